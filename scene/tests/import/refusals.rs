//! Bad and oversized files: each gives a line with the element and the cause.

use scene::{Error, Scene, limits};
use serde_json::{Value, json};

use crate::fixture::*;
use crate::{compression, geometry};

#[test]
fn files_that_are_not_whole() {
    let glb = Gltf::triangle().glb();
    assert_eq!(refusal(b""), "the file is empty");
    assert_eq!(
        refusal(b"#usda 1.0\ndef Mesh\n"),
        "it is not GLB, glTF's JSON in UTF-8, OBJ, PLY, STL or FBX"
    );
    assert_eq!(refusal(b"{\n\"asset\": {"), "the JSON is cut short at line 2");
    assert_eq!(
        refusal(&glb[..99]),
        format!("the GLB is cut short: it has 99 of {} bytes", glb.len())
    );
    assert!((0..glb.len()).all(|length| load(&glb[..length]).is_err()));
    assert_eq!(refusal(b"{}"), "it is JSON, but has no glTF version");
    let old = br#"{"nodes": {}, "asset": {"version": "1.0"}}"#;
    assert_eq!(refusal(old), r#"glTF version "1.0" is not supported; export glTF 2.0"#);

    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(Scene::load(folder.path()), Err(Error::Read { .. })));
    assert!(matches!(Scene::load(folder.path().join("absent.glb")), Err(Error::Read { .. })));
}

#[test]
fn elements_at_fault_are_named() {
    let mut file = Gltf::textured(&white_png());
    file.indices(&[0, 1, 2]);
    let check = |pointer: &str, value: Value, expected: &str| {
        let message = file.with(pointer, value).refusal();
        assert!(message.contains(expected), "{message}");
    };
    check("/scene", json!(4), "scene 4 does not exist (there are 1)");
    check("/nodes/0/mesh", json!(1), "node 0: mesh 1 does not exist (there are 1)");
    check("/nodes/0/mesh", json!(-1), "nodes[0].mesh: -1 is not a whole number");
    check("/nodes/0/children", json!([0]), "node 0: its ancestors form a cycle");
    check("/nodes", json!([{"children": [1, 1]}, {}]), "node 1: it is a child of both");
    check(
        "/nodes/0/scale",
        json!([1e39, 1, 1]),
        "instance 0 \"node0\": the transform is not finite",
    );
    check("/textures/0/source", json!(3), "material 0: texture 0: image 3 does not exist");
    check("/images/0", json!({"uri": "wood.png"}), "image 0: \"wood.png\": cannot be read");
    check("/accessors/0/count", json!(2), "triangle 0 has index 2, but there are only 2 vertices");
    check(
        "/accessors/0/byteOffset",
        json!(4),
        "POSITION: accessor 0: it ends at byte 40, past the 36",
    );
    check("/accessors/0/type", json!("VEC2"), "POSITION: its elements have 2 components, not 3");
    check("/accessors/1/count", json!(2), "TEXCOORD_0: it has 2 elements, not 3");
    check("/accessors/2/componentType", json!(I16), "indices: its components are not unsigned");
    check("/bufferViews/0/byteOffset", json!(1000), "buffer view 0: it ends at byte 1036, past");
    check("/buffers/0/byteLength", json!(1000), "buffer 0: it is cut short");

    assert_eq!(
        Gltf::new(&[[0.0; 3], [f32::NAN; 3], [1.0; 3]]).refusal(),
        "mesh 0: primitive 0: the position of vertex 1 is not finite"
    );
    let joints = geometry::skinned().with("/skins/0/joints", json!([1])).refusal();
    assert!(joints.ends_with("vertex 1: joint 1 does not exist (there are 1)"), "{joints}");
}

#[test]
fn unknown_extensions_are_refused_only_if_required() {
    let names = json!(["KHR_texture_transform", "ACME_paint", "ACME_paint"]);
    assert_eq!(
        Gltf::triangle().with("/extensionsUsed", names).scene().warnings,
        [r#"unsupported extensions are ignored: "ACME_paint""#]
    );
    let required = Gltf::triangle().with("/extensionsRequired", json!(["EXT_texture_avif"]));
    assert!(required.refusal().starts_with(r#"the required extension "EXT_texture_avif" is not"#));
}

#[test]
fn names_stay_text() {
    let name = format!("a\n\x1b[2J\u{202e}{}", "x".repeat(10_000));
    let file = Gltf::triangle().with("/nodes/0/name", json!(name));
    assert_eq!(file.scene().instances[0].name, name);
    for message in [
        file.with("/nodes/0/mesh", json!(7)).refusal(),
        file.with("/materials", json!([{"alphaMode": name}]))
            .with("/meshes/0/primitives/0/material", json!(0))
            .refusal(),
        file.with("/buffers/0/uri", json!(name)).refusal(),
        file.with("/extensionsUsed", json!([name])).scene().warnings.remove(0),
        file.scene().find_instances("b").unwrap_err().to_string(),
    ] {
        assert!(message.contains(r"a\n\u{1b}[2J\u{202e}x") && message.len() < 600, "{message}");
    }
}

#[track_caller]
fn assert_past(file: &Gltf, expected: u64) {
    let error = load(&file.glb()).map(drop).unwrap_err();
    assert!(matches!(error, Error::Limit { limit, .. } if limit == expected), "{error}");
}

#[test]
fn sizes_are_refused_from_the_json_alone() {
    let zeros = |count: u64| json!({"componentType": F32, "count": count, "type": "VEC3"});
    let file = Gltf::triangle();
    assert_past(&file.with("/accessors/0", zeros(3 * limits::TRIANGLES + 3)), limits::TRIANGLES);
    assert_past(&file.with("/accessors/0", zeros(u64::MAX)), limits::TRIANGLES);

    let strip = json!({"attributes": {"POSITION": 0}, "mode": 5});
    let many = file.with("/meshes/0/primitives", json!(vec![strip; 257]));
    assert_past(&many.with("/accessors/0", zeros((1 << 20) + 2)), limits::TRIANGLES);

    let mut forest = file.clone();
    let scale = forest.push("accessors", zeros(limits::INSTANCES + 1));
    let pointer = "/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/SCALE";
    assert_past(&forest.with(pointer, json!(scale)), limits::INSTANCES);

    let count = "/bufferViews/3/extensions/EXT_meshopt_compression/count";
    assert_past(
        &compression::meshopt("INDICES").with(count, json!(1u64 << 31)),
        limits::DECODED_BYTES,
    );
}

#[test]
fn emitters_are_counted_before_any_bvh_is_built() {
    let zeros = |count: u64| json!({"componentType": F32, "count": count, "type": "VEC3"});
    let mut file = Gltf::triangle().with("/accessors/0", zeros(3 << 13));
    file.material(json!({"emissiveFactor": [1, 0, 0]}));
    let scale = file.push("accessors", zeros((limits::EMITTERS >> 13) + 1));
    let pointer = "/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/SCALE";
    assert_past(&file.with(pointer, json!(scale)), limits::EMITTERS);
}

#[test]
fn a_list_past_the_limit() {
    let nodes = "{},".repeat(limits::ELEMENTS as usize);
    let text = format!(r#"{{"asset": {{"version": "2.0"}}, "nodes": [{nodes}{{}}]}}"#);
    assert_eq!(
        refusal(text.as_bytes()),
        "nodes: 4194305 entries are more than the limit of 4194304"
    );
}

#[test]
fn a_nested_list_past_the_limit_is_found_before_it_is_parsed() {
    // A primitive must be an object, so parsing the first entry would give another error.
    let long = format!("[{}0]", "0,".repeat(limits::ELEMENTS as usize));
    let text = |members: &str| {
        format!(
            r#"{{"asset": {{"version": "2.0"}}, "meshes": [{{"name": "\"[,"}}, {{{members}}}]}}"#
        )
    };
    assert_eq!(
        refusal(text(&format!(r#""primitives": {long}"#)).as_bytes()),
        "meshes[1].primitives: 4194305 entries are more than the limit of 4194304"
    );
    load(text(&format!(r#""extras": {{"weights": {long}}}"#)).as_bytes()).unwrap();
}

#[test]
fn node_depth_up_to_the_limit() {
    let chain = |depth: u64| {
        let links = (1..depth).map(|child| json!({"children": [child], "translation": [1, 0, 0]}));
        Gltf::triangle().with("/nodes", links.chain([json!({"mesh": 0})]).collect())
    };
    let deepest = chain(limits::NODE_DEPTH).scene();
    assert_eq!(deepest.instances[0].transform.translation.x, (limits::NODE_DEPTH - 1) as f64);
    assert_past(&chain(limits::NODE_DEPTH + 1), limits::NODE_DEPTH);
}

#[test]
fn image_sizes_are_refused_from_their_headers() {
    let jpeg_claiming = |width: u16, height: u16| {
        let mut bytes = jpeg();
        let frame = bytes.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
        bytes[frame + 5..][..4]
            .copy_from_slice([height, width].map(u16::to_be_bytes).as_flattened());
        bytes
    };
    let claiming = |width, height| Gltf::textured(&jpeg_claiming(width, height));
    assert_past(&claiming(32769, 1), limits::IMAGE_SIDE);
    assert_past(&claiming(16384, 16385), limits::TEXTURE_TEXELS);

    let mut file = claiming(16384, 16384);
    for i in 1..17 {
        // Equal images would count once.
        let view = file.view(&[jpeg_claiming(16384, 16384), vec![i]].concat());
        file.push("images", json!({"bufferView": view}));
        file.push("textures", json!({"source": i}));
        file.push("materials", json!({"emissiveTexture": {"index": i}}));
        file.push(
            "meshes",
            json!({"primitives": [{"attributes": {"POSITION": 0}, "material": i}]}),
        );
        file.push("nodes", json!({"mesh": i}));
    }
    assert_past(&file.with("/scenes", json!([])), limits::DECODED_BYTES);
}
