//! Images that are mentioned several times, and the files that a load reads.

use std::fs;
use std::path::Path;

use image::ExtendedColorType;
use scene::graph::{Graph, Shader};
use scene::{Environment, ImportOptions, MaterialInput, Scene, Texture};
use serde_json::{Value, json};

use crate::environments::radiance;
use crate::fixture::*;

fn grey(level: u8) -> Vec<u8> {
    png(1, ExtendedColorType::L8, &[level])
}

/// An object for each image, with that as its emissive texture.
fn showing(mut file: Gltf, images: &[Value]) -> Gltf {
    let numbers = || 0..images.len();
    let attributes = file.primitive()["attributes"].take();
    let mesh = |i| json!({"primitives": [{"attributes": attributes, "material": i}]});
    file.with("/images", json!(images))
        .with("/textures", numbers().map(|i| json!({"source": i})).collect())
        .with("/materials", numbers().map(|i| json!({"emissiveTexture": {"index": i}})).collect())
        .with("/meshes", numbers().map(mesh).collect())
        .with("/nodes", numbers().map(|i| json!({"mesh": i})).collect())
        .with("/scenes", json!([]))
}

/// The fingerprint of a scene like this one in which each emissive texture has an image of its own.
fn fingerprint_with_copies(scene: &Scene) -> u128 {
    let mut copy = Scene::default();
    copy.meshes = scene.meshes.clone();
    copy.instances = scene.instances.clone();
    copy.materials = scene.materials.clone();
    for texture in copy.materials.iter_mut().filter_map(|it| it.emission_texture.as_mut()) {
        copy.images.push(scene.images[texture.image].clone());
        let transform = texture.transform;
        *texture = Texture::new(copy.images.len() - 1);
        texture.transform = transform;
    }
    copy.fingerprint()
}

fn mentioned_in_every_way(folder: &Path) -> Scene {
    let mut file = Gltf::textured(&grey(10));
    let copy = file.view(&grey(10));
    let images = [
        json!({"uri": "a.png"}),
        json!({"uri": "b.png"}),
        json!({"uri": "./%61.png"}),
        json!({"bufferView": 2}),
        json!({"uri": "b.png"}),
        json!({"bufferView": copy}),
        json!({"uri": data_uri(&grey(20))}),
    ];
    fs::write(folder.join("a.png"), grey(10)).unwrap();
    fs::write(folder.join("b.png"), grey(20)).unwrap();
    fs::write(folder.join("in.glb"), showing(file, &images).glb()).unwrap();
    Scene::load(folder.join("in.glb")).unwrap()
}

#[test]
fn equal_images_are_held_once() {
    let scene = mentioned_in_every_way(tempfile::tempdir().unwrap().path());
    let shown = scene.materials.iter().map(|material| material.emission_texture.unwrap().image);
    assert_eq!(Vec::from_iter(shown), [0, 1, 0, 0, 1, 0, 1]);
    assert_eq!(scene.images.len(), 2);
    assert_eq!(scene.materials[2].emission_texture, Some(Texture::new(0)));
}

#[test]
fn sharing_does_not_change_the_fingerprint_and_an_edit_does() {
    let mut scene = mentioned_in_every_way(tempfile::tempdir().unwrap().path());
    assert_eq!(scene.fingerprint(), fingerprint_with_copies(&scene));
    scene.add_objects(scene.clone());
    let whole = scene.fingerprint();
    assert_eq!(whole, fingerprint_with_copies(&scene));

    let edited = |edit: fn(&mut Scene)| {
        let mut scene = scene.clone();
        edit(&mut scene);
        scene.fingerprint()
    };
    assert_ne!(whole, edited(|it| it.materials[5].emission_texture.as_mut().unwrap().image = 1));
    assert_ne!(whole, edited(|it| it.images.swap(0, 1)));
    assert_ne!(whole, edited(|it| it.images.push(it.images[0].clone())));
    assert_ne!(whole, edited(|it| it.images.clear()));
}

fn write_graph(folder: &Path, first: &str, second: &str) -> Shader {
    let nodes = json!({
        "a": {"type": "image", "file": first},
        "b": {"type": "image", "file": second},
        "sum": {"type": "add", "a": "a", "b": "b"},
    });
    let path = folder.join("graph.json");
    fs::write(&path, json!({"version": 1, "output": "sum", "nodes": nodes}).to_string()).unwrap();
    Shader::load(path, &ImportOptions::default()).unwrap()
}

#[test]
fn a_graph_holds_a_file_once_under_two_names() {
    let folder = tempfile::tempdir().unwrap();
    let scene = mentioned_in_every_way(folder.path());
    let shared = write_graph(folder.path(), "a.png", "./a.png");
    assert_eq!(shared.graph().compile().unwrap().images.len(), 1);

    let mut copies = Graph::from_json(&shared.graph().to_json().unwrap()).unwrap();
    for name in ["a.png", "./a.png"] {
        copies.set_image(name, scene.images[0].clone());
    }
    let [shared, copies] = [shared, Shader::new(copies).unwrap()].map(|shader| {
        let mut scene = scene.clone();
        scene.set_shader(&[0], MaterialInput::BaseColor, &shader).unwrap();
        scene.fingerprint()
    });
    assert_eq!(shared, copies);
}

#[test]
fn a_scene_lists_every_file_that_was_read_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let folder = &folder.path().canonicalize().unwrap();
    let mut scene = mentioned_in_every_way(folder);
    let file = Gltf::textured(&white_png())
        .with("/images", json!([{"bufferView": 2}, {"uri": "unused.png"}]));
    fs::write(folder.join("more.gltf"), file.text("more.bin")).unwrap();
    fs::write(folder.join("more.bin"), &file.binary).unwrap();
    fs::write(folder.join("sky.hdr"), radiance("RADIANCE", "-Y 1 +X 8")).unwrap();
    for name in ["c.png", "unused.png"] {
        fs::write(folder.join(name), grey(30)).unwrap();
    }
    scene.add_objects(Scene::load(folder.join("./more.gltf")).unwrap());
    scene
        .set_shader(&[0], MaterialInput::BaseColor, &write_graph(folder, "a.png", "c.png"))
        .unwrap();
    scene.environment = Environment::load(folder.join("sky.hdr")).unwrap().0;
    let names =
        ["a.png", "b.png", "c.png", "graph.json", "in.glb", "more.bin", "more.gltf", "sky.hdr"];
    assert_eq!(scene.files(), names.map(|name| folder.join(name)));
}
