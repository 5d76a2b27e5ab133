//! Containers, URIs, and the files that a scene may read.

use std::fs;

use scene::{Error, ImportOptions, Scene};
use serde_json::json;

use crate::fixture::*;

#[track_caller]
fn assert_triangle(scene: Result<Scene, Error>) {
    assert_eq!(scene.unwrap().meshes[0].primitives[0].positions, TRIANGLE);
}

#[test]
fn content_decides_the_container() {
    let file = Gltf::triangle();
    let text = file.text(&data_uri(&file.binary));
    for name in ["a.GLB", "a.Gltf", "a"] {
        assert_triangle(with_file(name, &file.glb(), |path| Scene::load(path)));
        assert_triangle(with_file(name, text.as_bytes(), |path| Scene::load(path)));
    }
}

#[test]
fn text_as_exporters_save_it() {
    let file = Gltf::triangle().with("/nodes/0/name", json!("W?rfel"));
    let text = file.text(&data_uri(&file.binary));
    assert_triangle(load(format!("\u{feff}{text}\r\n\0\0").as_bytes()));
    assert_triangle(load(&file.with("/accessors/0/count", json!(3.0)).glb()));
    let latin1 = Vec::from_iter(text.bytes().map(|byte| if byte == b'?' { 0xfc } else { byte }));
    assert_eq!(load(&latin1).unwrap().instances[0].name, "W\u{fffd}rfel");
}

#[test]
fn names_of_buffers() {
    let file = Gltf::triangle();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.gltf");
    fs::create_dir(folder.path().join("data")).unwrap();
    fs::write(folder.path().join("data/a ❤.bin"), &file.binary).unwrap();
    for uri in ["data/a ❤.bin", "./data/a%20%E2%9D%A4.bin", r"data\a ❤.bin", "x/../data/a ❤.bin"]
    {
        fs::write(&path, file.text(uri)).unwrap();
        assert_triangle(Scene::load(&path));
    }
}

#[test]
fn outside_files_need_the_option() {
    let file = Gltf::triangle();
    let folder = tempfile::tempdir().unwrap();
    let outside = folder.path().join("a.bin");
    let path = folder.path().join("scene/a.gltf");
    fs::create_dir(path.parent().unwrap()).unwrap();
    fs::write(&outside, &file.binary).unwrap();
    let mut options = ImportOptions::default();
    options.allow_outside_files = true;
    let check = |uri: &str| {
        fs::write(&path, file.text(uri)).unwrap();
        assert!(matches!(Scene::load(&path), Err(Error::OutsideFolder { .. })), "{uri}");
        assert_triangle(Scene::load_with(&path, &options));
    };
    for uri in ["../a.bin", "%2E%2E%2Fa.bin", r"..\a.bin", outside.to_str().unwrap()] {
        check(uri);
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, path.with_file_name("link.bin")).unwrap();
        check("link.bin");
    }
}

#[test]
fn addresses_are_refused_with_any_options() {
    let mut options = ImportOptions::default();
    options.allow_outside_files = true;
    for uri in ["https:///a.bin", "FTP:a.bin", "file:a.bin", "///a.bin"] {
        let text = Gltf::triangle().text(uri);
        let result = with_file("a.gltf", text.as_bytes(), |path| Scene::load_with(path, &options));
        assert!(matches!(result, Err(Error::Address { .. })), "{uri}");
    }
}

#[test]
fn what_the_scene_does_not_use_is_not_read() {
    let mut file = Gltf::textured(&white_png());
    file.push("buffers", json!({"uri": "animation.bin", "byteLength": 4}));
    file.push("images", json!({"uri": "occlusion.png"}));
    file.push("textures", json!({"source": 1}));
    file.push("materials", json!({"emissiveTexture": {"index": 1}}));
    let scene = file.with("/materials/0/occlusionTexture", json!({"index": 1})).scene();
    assert_eq!((scene.materials.len(), scene.images.len()), (1, 1));
}

/// Five buffers of this size are past the limit on decoded bytes, if they are read whole.
#[cfg(unix)]
#[test]
fn only_the_views_of_a_large_buffer_are_read() {
    let mut file = Gltf::triangle();
    let size = scene::limits::FILE_BYTES;
    let folder = tempfile::tempdir().unwrap();
    let binary = folder.path().join("a.bin");
    let path = folder.path().join("a.gltf");
    fs::write(&binary, &file.binary).unwrap();
    fs::File::options().write(true).open(binary).unwrap().set_len(size).unwrap();
    file.json["buffers"] = vec![json!({"uri": "a.bin", "byteLength": size}); 5].into();
    for i in 1..5 {
        file.push("bufferViews", json!({"buffer": i, "byteLength": 36}));
        file.push(
            "accessors",
            file.with("/accessors/0/bufferView", json!(i)).json["accessors"][0].take(),
        );
        file.push("meshes", json!({"primitives": [{"attributes": {"POSITION": i}}]}));
        file.push("nodes", json!({"mesh": i}));
    }
    fs::write(&path, file.with("/scenes", json!([])).json.to_string()).unwrap();
    let meshes = Scene::load(&path).unwrap().meshes;
    assert_eq!(Vec::from_iter(meshes.iter().map(|m| &m.primitives[0].positions)), [&TRIANGLE; 5]);
}
