//! A file that needs a codec whose feature is off is refused by the name of that feature.
//!
//! To run it with all of them off: `cargo test -p scene-core --no-default-features --test without_codecs`.

use std::fs;

use scene_core::{Environment, Scene};

/// Loads a triangle with more members in its buffer view and its primitive, and with this texture.
fn load(view: &str, primitive: &str, texture: &[u8]) -> Result<Scene, scene_core::Error> {
    let folder = tempfile::tempdir().unwrap();
    let text = format!(
        r#"{{"asset": {{"version": "2.0"}}, "nodes": [{{"mesh": 0}}],
        "meshes": [{{"primitives": [{{{primitive} "attributes": {{"POSITION": 0}}}}]}}],
        "accessors": [{{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}}],
        "bufferViews": [{{{view} "buffer": 0, "byteLength": 36}}],
        "buffers": [{{"uri": "buffer", "byteLength": 36}}],
        "materials": [{{"emissiveTexture": {{"index": 0}}}}],
        "textures": [{{"source": 0}}], "images": [{{"uri": "texture"}}]}}"#
    );
    for (name, bytes) in [("in.gltf", text.as_bytes()), ("buffer", &[0; 36]), ("texture", texture)]
    {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    Scene::load(folder.path().join("in.gltf"))
}

fn load_sky(bytes: &[u8]) -> Result<(), scene_core::Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Environment::load(&file).map(drop)
}

fn load_other(bytes: &[u8]) -> Result<(), scene_core::Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    Scene::load(&file).map(drop)
}

#[test]
fn a_plain_scene_needs_no_codec() {
    assert_eq!(load("", "", b"").unwrap().triangle_count(), 1);
}

#[test]
fn each_refusal_names_its_feature() {
    let texture = |bytes: &[u8]| load("", r#""material": 0,"#, bytes).map(drop);
    let draco =
        r#""extensions": {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {}}},"#;
    let meshopt = r#""extensions": {"EXT_meshopt_compression":
        {"buffer": 0, "byteLength": 36, "byteStride": 12, "count": 3, "mode": "ATTRIBUTES"}},"#;
    for (feature, is_on, loaded) in [
        ("png", cfg!(feature = "png"), texture(b"\x89PNG\r\n\x1a\n")),
        ("jpeg", cfg!(feature = "jpeg"), texture(b"\xff\xd8\xff")),
        ("webp", cfg!(feature = "webp"), texture(b"RIFF\0\0\0\0WEBP")),
        ("basisu", cfg!(feature = "basisu"), texture(b"\xabKTX 20")),
        ("exr", cfg!(feature = "exr"), load_sky(b"\x76\x2f\x31\x01")),
        ("hdr", cfg!(feature = "hdr"), load_sky(b"#?RADIANCE")),
        ("draco", cfg!(feature = "draco"), load("", draco, b"").map(drop)),
        ("meshopt", cfg!(feature = "meshopt"), load(meshopt, "", b"").map(drop)),
        ("obj", cfg!(feature = "obj"), load_other(b"v 0 0 0")),
        ("ply", cfg!(feature = "ply"), load_other(b"ply")),
        ("stl", cfg!(feature = "stl"), load_other(b"solid")),
        ("fbx", cfg!(feature = "fbx"), load_other(b"Kaydara FBX Binary")),
    ] {
        let message = loaded.unwrap_err().to_string();
        let remedy = format!("turn on the Cargo feature `{feature}`");
        assert_eq!(message.ends_with(&remedy), !is_on, "{message}");
    }
}
