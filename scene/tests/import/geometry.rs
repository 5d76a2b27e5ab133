//! Accessors, topologies and poses.

use scene::glam::DAffine3;
use serde_json::json;

use crate::fixture::*;

#[test]
fn every_index_type_and_none() {
    let mut file = Gltf::triangle();
    assert_eq!(file.first_primitive().triangles, [[0, 1, 2]]);
    for accessor in [
        file.accessor(U8, &[[2u8], [0], [1]]),
        file.accessor(U16, &[[2u16], [0], [1]]),
        file.accessor(U32, &[[2u32], [0], [1]]),
    ] {
        file.primitive()["indices"] = json!(accessor);
        assert_eq!(file.first_primitive().triangles, [[2, 0, 1]]);
    }
}

#[test]
fn strips_and_fans_keep_their_winding() {
    let in_mode = |mode| Gltf::new(&[[0.0; 3]; 5]).with("/meshes/0/primitives/0/mode", json!(mode));
    assert_eq!(in_mode(5).first_primitive().triangles, [[0, 1, 2], [1, 3, 2], [2, 3, 4]]);
    assert_eq!(in_mode(6).first_primitive().triangles, [[1, 2, 0], [2, 3, 0], [3, 4, 0]]);
    for mode in 0..4 {
        let scene = in_mode(mode).scene();
        assert_eq!((scene.triangle_count(), scene.bounds()), (0, None));
        assert_eq!(scene.warnings, ["points and lines are skipped: mesh 0"]);
    }
}

#[test]
fn interleaved_and_quantised_attributes() {
    let mut file = Gltf::triangle();
    // Position as three shorts, two bytes of UV, then a normal as three bytes and padding.
    let view = file.view(&[
        [-300, 0, 7, i16::from_le_bytes([255, 51]), 0x0080, 0],
        [1, 2, 3, 0, 0x7f00, 0],
        [4, 5, 6, 0, 0, 127],
    ]);
    file.json["bufferViews"][view]["byteStride"] = json!(12);
    for (name, offset, component, kind) in
        [("POSITION", 0, I16, "VEC3"), ("TEXCOORD_1", 6, U8, "VEC2"), ("NORMAL", 8, I8, "VEC3")]
    {
        let accessor = json!({
            "bufferView": view, "byteOffset": offset, "componentType": component, "count": 3,
            "type": kind, "normalized": name != "POSITION",
        });
        file.primitive()["attributes"][name] = json!(file.push("accessors", accessor));
    }
    let primitive = file.first_primitive();
    assert_eq!(primitive.positions, [[-300.0, 0.0, 7.0], [1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    assert_eq!(primitive.uvs, [vec![], vec![[1.0, 0.2], [0.0; 2], [0.0; 2]]]);
    assert_eq!(primitive.normals, [[-1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
}

#[test]
fn colours_without_alpha_are_opaque() {
    let mut file = Gltf::triangle();
    let colors = file.accessor(U16, &[[65535u16, 0, 13107]; 3]);
    file.json["accessors"][colors]["normalized"] = json!(true);
    file.primitive()["attributes"]["COLOR_0"] = json!(colors);
    assert_eq!(file.first_primitive().colors, [[1.0, 0.0, 0.2, 1.0]; 3]);
}

pub fn sparse() -> Gltf {
    let mut file = Gltf::triangle();
    let indices = file.view(&[0u8, 2]);
    let values = file.view(&[[7f32; 3], [9.0; 3]]);
    file.json["accessors"][0]["sparse"] = json!({
        "count": 2,
        "indices": {"bufferView": indices, "componentType": U8},
        "values": {"bufferView": values},
    });
    file
}

#[test]
fn sparse_values_replace_a_view_or_zeros() {
    assert_eq!(sparse().first_primitive().positions, [[7.0; 3], TRIANGLE[1], [9.0; 3]]);
    let zeros = sparse().with("/accessors/0/bufferView", json!(null));
    assert_eq!(zeros.first_primitive().positions, [[7.0; 3], [0.0; 3], [9.0; 3]]);
}

#[test]
fn a_primitive_takes_only_its_part_of_a_shared_array() {
    let mut file = Gltf::new(&Vec::from_iter((0..100).map(|i| [i as f32; 3])));
    file.indices(&[90, 5, 40]);
    let primitive = file.first_primitive();
    assert_eq!(primitive.positions, [[5.0; 3], [40.0; 3], [90.0; 3]]);
    assert_eq!(primitive.triangles, [[2, 0, 1]]);
}

#[test]
fn broken_shading_attributes_are_repaired_aloud() {
    let mut file = Gltf::triangle();
    file.attribute("NORMAL", &[[0.0; 3], [f32::NAN; 3], [0.0, 3.0, 4.0]]);
    file.attribute("TANGENT", &[[0.0; 4]; 3]);
    file.attribute("TEXCOORD_0", &[[f32::NAN, 0.5], [f32::INFINITY, 2.0], [-1.0; 2]]);
    let primitive = file.first_primitive();
    assert_eq!(primitive.normals, [[0.0, 0.0, 1.0], [0.0, 0.0, 1.0], [0.0, 0.6, 0.8]]);
    assert_eq!(primitive.uvs[0], [[0.0, 0.5], [0.0, 2.0], [-1.0; 2]]);
    assert!(primitive.tangents.is_empty());
    assert_eq!(file.scene().warnings.len(), 3);
}

pub fn morphed() -> Gltf {
    let mut file = Gltf::triangle();
    let up = file.floats(&[[0.0, 2.0, 0.0]; 3]);
    let out = file.floats(&[[0.0, 0.0, 4.0]; 3]);
    file.primitive()["targets"] = json!([{"POSITION": up}, {"POSITION": out}]);
    file.json["meshes"][0]["weights"] = json!([0.5, 0.25]);
    file.json["nodes"] = json!([{"mesh": 0}, {"mesh": 0, "weights": [-1, 0]}, {"mesh": 0}]);
    file.with("/scenes/0/nodes", json!([0, 1, 2]))
}

#[test]
fn a_node_may_override_morph_weights() {
    let scene = morphed().scene();
    assert_eq!(Vec::from_iter(scene.instances.iter().map(|i| i.mesh)), [0, 1, 0]);
    assert_eq!(scene.meshes[0].primitives[0].positions[1], [1.0, 1.0, 1.0]);
    assert_eq!(scene.meshes[1].primitives[0].positions[1], [1.0, -2.0, 0.0]);
}

pub fn skinned() -> Gltf {
    let mut file = Gltf::triangle();
    file.attribute("NORMAL", &[[0.6, 0.0, 0.8]; 3]);
    file.primitive()["attributes"]["JOINTS_0"] = json!(file.accessor(U8, &[[0u8, 1, 9, 9]; 3]));
    let weights = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.25, 0.25, 0.0, 0.0]];
    file.attribute("WEIGHTS_0", &weights);
    let shift = |x| {
        scene::glam::DMat4::from_translation([x, 0.0, 0.0].into()).to_cols_array().map(|x| x as f32)
    };
    let inverse_binds = file.floats(&[shift(0.0), shift(-1.0)]);
    file.json["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": inverse_binds}]);
    file.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [100, 0, 0]},
        {"translation": [0, 0, 5], "children": [2]},
        {"translation": [4, 0, 0], "scale": [1, 1, 4]},
    ]);
    file
}

#[test]
fn joints_place_a_skin_and_its_node_does_not() {
    let scene = skinned().scene();
    let primitive = &scene.meshes[0].primitives[0];
    assert_eq!(scene.instances[0].transform, DAffine3::IDENTITY);
    assert_eq!(primitive.positions, [[0.0, 0.0, 5.0], [4.0, 0.0, 5.0], [1.5, 2.0, 5.0]]);
    assert_close(&primitive.normals[1], &[3.0 / 10f32.sqrt(), 0.0, 1.0 / 10f32.sqrt()]);
}

#[test]
fn a_mirrored_skin_keeps_its_front() {
    let primitive = skinned().with("/nodes/1/scale", json!([-1, 1, 1])).first_primitive();
    assert_eq!(primitive.triangles, [[0, 2, 1]]);
    assert_close(&primitive.normals[0], &[-0.6, 0.0, 0.8]);
}
