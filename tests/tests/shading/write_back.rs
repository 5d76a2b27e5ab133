//! [`GlbEdits`], on a file with shared meshes and materials, two buffers and an external image.

use std::fs;
use std::path::PathBuf;

use libtest_mimic::Trial;
use scene::{GlbEdits, ImportOptions, Primitive, Scene};
use serde_json::{Value, json};
use tempfile::TempDir;
use tests::validator;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::from(crate::plain![
        everything_else_is_kept,
        a_map_reaches_only_its_objects,
        a_material_with_no_other_user_is_not_copied,
        the_scenes_tangents_come_back,
        colours_come_back_clamped,
        new_geometry_keeps_the_other_attributes,
        edits_that_do_not_fit_are_refused,
        packed_uvs_are_unpacked_and_a_map_follows_them,
        a_posed_mesh_loses_tangents_of_the_other_uv_set,
        gpu_instances_take_one_edit_and_refuse_two,
    ]);
    trials.push(validator::trial("passes_every_edit_and_fails_a_bad_file", || {
        let (file, scene) = with_tangents();
        let mut edits = GlbEdits::new(&scene);
        edits.attach_occlusion(&[0, 1], png(), 0);
        edits.attach_normal_map(&[0, 2], png(), 0);
        edits.set_colors(0, 0, vec![[0.5; 4]; scene.meshes[0].primitives[0].positions.len()]);
        let (geometry, origins) = corner();
        edits.replace_geometry(1, 0, geometry, origins);
        let mut glb = file.apply(&edits);
        assert_eq!(validator::complaints(&glb), [""; 0]);
        let at = glb.windows(4).position(|word| word == b"VEC3").unwrap();
        glb[at + 3] = b'7';
        assert_ne!(validator::complaints(&glb), [""; 0]);
    }));
    trials
}

fn png() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[128, 128, 255]).unwrap();
    bytes
}

struct File {
    folder: TempDir,
    path: PathBuf,
}

impl File {
    /// Nodes A and B share a flat, folded strip with mirrored UVs, after some points. Node C has
    /// a mesh of its own with normals and no material.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let positions = [[-1.0f32, 0.0, 1.0], [0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 0.0, 1.0]];
        let uvs = [[1.0f32, 1.0], [0.0, 1.0], [0.0, 0.0], [1.0, 1.0]];
        let normals = [[0.0f32, 0.0, 1.0]; 4];
        let ids = [[7u8, 0, 0, 0], [8, 0, 0, 0], [9, 0, 0, 0], [10, 0, 0, 0]];
        let second = [bytemuck::bytes_of(&uvs), bytemuck::bytes_of(&normals), ids.as_flattened()];
        fs::write(folder.path().join("first.bin"), bytemuck::bytes_of(&positions)).unwrap();
        fs::write(folder.path().join("second one.bin"), second.concat()).unwrap();
        fs::write(folder.path().join("paint.png"), png()).unwrap();
        let json = json!({
            "asset": {"version": "2.0", "copyright": "Kiln"},
            "extensionsUsed": ["ACME_paint"],
            "extras": {"ratio": 0.300_000_000_000_000_04},
            "scene": 0,
            "scenes": [{"nodes": [0, 1, 2]}],
            "nodes": [{"name": "A", "mesh": 0}, {"name": "B", "mesh": 0}, {"name": "C", "mesh": 1}],
            "meshes": [
                {"extras": [1], "primitives": [
                    {"attributes": {"POSITION": 0}, "mode": 0, "targets": [{"POSITION": 0}]},
                    {"attributes": {"POSITION": 0, "TEXCOORD_0": 1, "_ID": 3}, "mode": 5, "material": 0,
                     "targets": [{"POSITION": 0}]},
                ]},
                {"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1, "NORMAL": 2}, "mode": 5}]},
            ],
            "materials": [{"extensions": {"ACME_paint": {"coats": 2}},
                           "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
            "textures": [{"source": 0}],
            "images": [{"uri": "paint.png"}],
            "accessors": [
                {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3",
                 "min": [-1, 0, 0], "max": [1, 1, 1]},
                {"bufferView": 1, "componentType": 5126, "count": 4, "type": "VEC2"},
                {"bufferView": 2, "componentType": 5126, "count": 4, "type": "VEC3"},
                {"bufferView": 3, "componentType": 5121, "count": 4, "type": "SCALAR"},
            ],
            "bufferViews": [
                {"buffer": 0, "byteLength": 48},
                {"buffer": 1, "byteLength": 32},
                {"buffer": 1, "byteOffset": 32, "byteLength": 48},
                {"buffer": 1, "byteOffset": 80, "byteLength": 16, "byteStride": 4},
            ],
            "buffers": [{"uri": "first.bin", "byteLength": 48}, {"uri": "second%20one.bin", "byteLength": 96}],
        });
        let path = folder.path().join("in.gltf");
        fs::write(&path, json.to_string()).unwrap();
        Self { folder, path }
    }

    fn changed(change: impl FnOnce(&mut Value)) -> Self {
        let file = Self::new();
        let mut json = serde_json::from_slice(&fs::read(&file.path).unwrap()).unwrap();
        change(&mut json);
        fs::write(&file.path, json.to_string()).unwrap();
        file
    }

    fn scene(&self) -> Scene {
        Scene::load(&self.path).unwrap()
    }

    fn apply(&self, edits: &GlbEdits) -> Vec<u8> {
        edits.apply(&self.path, &ImportOptions::default()).unwrap()
    }

    /// The result's JSON, its binary chunk, and its scene as read from a folder with no other file.
    fn result(&self, edits: &GlbEdits) -> (Value, Vec<u8>, Scene) {
        let glb = self.apply(edits);
        let path = self.folder.path().join("alone/out.glb");
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &glb).unwrap();
        let end = 20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
        let json = serde_json::from_slice(&glb[20..end]).unwrap();
        (json, glb[end + 8..].to_vec(), Scene::load(path).unwrap())
    }
}

fn with_tangents() -> (File, Scene) {
    let file = File::new();
    let mut scene = file.scene();
    scene.meshes.iter_mut().for_each(|mesh| mesh.primitives[0].generate_tangents(0).unwrap());
    (file, scene)
}

fn primitive(scene: &Scene, instance: usize) -> &Primitive {
    &scene.meshes[scene.instances[instance].mesh].primitives[0]
}

/// One triangle within the strip's first.
fn corner() -> (Primitive, Vec<(u32, [f32; 2])>) {
    let geometry =
        Primitive::new([[0.0, 0.0, 5.0], [2.0, 0.0, 5.0], [0.0, 3.0, 5.0]], [[0, 1, 2]], 0);
    (geometry, vec![(0, [0.0, 0.0]), (0, [0.75, 0.0]), (0, [0.0, 0.25])])
}

fn everything_else_is_kept() {
    let file = File::new();
    let scene = file.scene();
    let (mut json, _, back) = file.result(&GlbEdits::new(&scene));
    let mut stored: Value = serde_json::from_slice(&fs::read(&file.path).unwrap()).unwrap();
    for moved in ["buffers", "bufferViews", "images"] {
        (json[moved], stored[moved]) = (Value::Null, Value::Null);
    }
    assert_eq!(json, stored);
    assert_eq!(
        (primitive(&back, 0), primitive(&back, 2)),
        (primitive(&scene, 0), primitive(&scene, 2))
    );
    assert_eq!(back.images.len(), 1);
}

fn a_map_reaches_only_its_objects() {
    let file = File::new();
    let scene = file.scene();
    let mut edits = GlbEdits::new(&scene);
    edits.attach_occlusion(&[1, 2], png(), 0);
    let (json, ..) = file.result(&edits);
    let material = |node: usize, primitive: usize| {
        let mesh = &json["meshes"][json["nodes"][node]["mesh"].as_u64().unwrap() as usize];
        &json["materials"][mesh["primitives"][primitive]["material"].as_u64().unwrap() as usize]
    };
    let map = json!({"index": 1, "texCoord": 0});
    assert!(material(0, 1)["occlusionTexture"].is_null());
    assert_eq!(material(1, 1)["occlusionTexture"], map);
    assert_eq!(material(1, 1)["extensions"], json!({"ACME_paint": {"coats": 2}}));
    assert_eq!(*material(2, 0), json!({"occlusionTexture": map}));
    assert_eq!(json["meshes"][2]["extras"], json!([1]));
}

fn a_material_with_no_other_user_is_not_copied() {
    let file = File::new();
    let scene = file.scene();
    let mut edits = GlbEdits::new(&scene);
    edits.attach_occlusion(&[0, 1], png(), 0);
    let (json, ..) = file.result(&edits);
    let count = |list: &str| json[list].as_array().unwrap().len();
    assert_eq!((count("meshes"), count("materials"), count("accessors")), (2, 1, 4));
    assert_eq!(json["materials"][0]["occlusionTexture"]["index"], 1);
}

fn the_scenes_tangents_come_back() {
    let (file, mut scene) = with_tangents();
    // Not MikkTSpace's, so that the importer cannot have made them again.
    let primitives = scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    primitives.flat_map(|primitive| &mut primitive.tangents).for_each(|tangent| tangent[3] *= -1.0);
    let mut edits = GlbEdits::new(&scene);
    edits.attach_normal_map(&[0, 2], png(), 0);
    let (.., back) = file.result(&edits);
    let corners = |p: &Primitive| -> Vec<_> {
        let rounded = |tangent: [f32; 4]| tangent.map(|x| (x * 1e4).round());
        let corner = |&i: &u32| {
            (p.positions[i as usize], p.uvs[0][i as usize], rounded(p.tangents[i as usize]))
        };
        p.triangles.as_flattened().iter().map(corner).collect()
    };
    for instance in [0, 2] {
        assert_eq!(corners(primitive(&back, instance)), corners(primitive(&scene, instance)));
        assert!(back.materials[primitive(&back, instance).material].normal_texture.is_some());
    }
    assert!(primitive(&back, 1).tangents.is_empty());
}

fn colours_come_back_clamped() {
    let file = File::new();
    let scene = file.scene();
    let mut edits = GlbEdits::new(&scene);
    edits.set_colors(1, 0, [0.25, 2.0, -1.0, f32::NAN].map(|x| [x, 0.5, 0.5, 1.0]).into());
    let (.., back) = file.result(&edits);
    assert_eq!(primitive(&back, 1).colors, [0.25, 1.0, 0.0, 0.0].map(|x| [x, 0.5, 0.5, 1.0]));
    assert!(primitive(&back, 0).colors.is_empty());
}

fn new_geometry_keeps_the_other_attributes() {
    let file = File::new();
    let scene = file.scene();
    let mut edits = GlbEdits::new(&scene);
    let (geometry, origins) = corner();
    edits.replace_geometry(0, 0, geometry.clone(), origins);
    let (json, binary, back) = file.result(&edits);
    assert_eq!(primitive(&back, 0).positions, geometry.positions);
    assert_eq!(primitive(&back, 0).uvs[0], [[1.0, 1.0], [0.25, 1.0], [0.75, 0.75]]);
    assert_eq!(primitive(&back, 1), primitive(&scene, 1));

    let index = |value: &Value| value.as_u64().unwrap() as usize;
    let stored = &json["meshes"][2]["primitives"][1];
    let ids = &json["bufferViews"]
        [index(&json["accessors"][index(&stored["attributes"]["_ID"])]["bufferView"])];
    assert_eq!(binary[index(&ids["byteOffset"])..][..12], [7, 0, 0, 0, 8, 0, 0, 0, 7, 0, 0, 0]);
    let offsets = &json["accessors"][index(&stored["targets"][0]["POSITION"])];
    assert_eq!((&offsets["count"], &offsets["max"]), (&json!(3), &json!([-0.25, 0.25, 1.0])));
}

fn edits_that_do_not_fit_are_refused() {
    let file = File::new();
    let scene = file.scene();
    let refusal = |edit: fn(&mut GlbEdits)| {
        let mut edits = GlbEdits::new(&scene);
        edit(&mut edits);
        edits.apply(&file.path, &ImportOptions::default()).unwrap_err().to_string()
    };
    assert!(
        refusal(|e| e.attach_occlusion(&[0], png(), 1)).ends_with("has no TEXCOORD_1 for the map")
    );
    assert!(refusal(|e| e.attach_occlusion(&[3], png(), 0)).contains("instance 3 does not exist"));
    assert!(refusal(|e| e.set_colors(0, 0, vec![])).ends_with("0 colours for 4 vertices"));
    assert!(refusal(|e| e.set_colors(0, 1, vec![])).contains("primitive 1 does not exist"));
}

fn packed_uvs_are_unpacked_and_a_map_follows_them() {
    let transform = |scale: f64| json!({"KHR_texture_transform": {"offset": [0.25, 0.0], "scale": [scale, 2.0]}});
    let made_by = |generator: &str| {
        File::changed(|json| {
            json["asset"]["generator"] = generator.into();
            json["accessors"][1] =
                json!({"bufferView": 3, "componentType": 5121, "count": 4, "type": "VEC2"});
            let material = &mut json["materials"][0];
            material["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = transform(0.25);
            material["emissiveTexture"] = json!({"index": 0, "extensions": transform(0.0625)});
        })
    };
    assert_eq!(primitive(&made_by("Blender").scene(), 0).uvs[0][1], [8.0, 0.0]);

    let file = made_by("gltfpack 0.25");
    let scene = file.scene();
    assert_eq!(primitive(&scene, 0).uvs[0][1], [0.75, 0.0]);
    let tiled =
        scene.materials[primitive(&scene, 0).material].base_color_texture.unwrap().transform;
    assert_eq!(tiled, [[4.0, 0.0, -0.75], [0.0, 1.0, 0.0]]);
    let mut edits = GlbEdits::new(&scene);
    edits.attach_occlusion(&[0, 1], png(), 0);
    let (json, ..) = file.result(&edits);
    assert_eq!(json["materials"][0]["occlusionTexture"]["extensions"], transform(0.0625));
}

fn a_posed_mesh_loses_tangents_of_the_other_uv_set() {
    let file = File::changed(|json| {
        json["materials"][0]["normalTexture"] = json!({"index": 0});
        json["meshes"][0]["weights"] = json!([0.5]);
        let tangents = json!({"bufferView": 3, "componentType": 5120, "normalized": true, "count": 4, "type": "VEC4"});
        json["accessors"].as_array_mut().unwrap().push(tangents);
        let attributes = &mut json["meshes"][0]["primitives"][1]["attributes"];
        (attributes["NORMAL"], attributes["TANGENT"], attributes["TEXCOORD_1"]) =
            (2.into(), 4.into(), 1.into());
    });
    let scene = file.scene();
    let has_tangents = |uv_set| {
        let mut edits = GlbEdits::new(&scene);
        edits.attach_normal_map(&[0, 1], png(), uv_set);
        file.result(&edits).0["meshes"][0]["primitives"][1]["attributes"].get("TANGENT").is_some()
    };
    assert_eq!([0, 1].map(has_tangents), [true, false]);
}

fn gpu_instances_take_one_edit_and_refuse_two() {
    let file = File::changed(|json| {
        json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["TRANSLATION"] =
            0.into();
    });
    let scene = file.scene();
    let mut edits = GlbEdits::new(&scene);
    (0..4).for_each(|copy| edits.set_colors(copy, 0, vec![[0.5; 4]; 4]));
    assert_eq!(primitive(&file.result(&edits).2, 3).colors, [[0.5; 4]; 4]);
    edits.set_colors(2, 0, vec![[1.0; 4]; 4]);
    let refusal = edits.apply(&file.path, &ImportOptions::default()).unwrap_err().to_string();
    assert!(refusal.contains("node 0 \"A\"") && refusal.contains("GPU instances"), "{refusal}");
}
