//! What the GLB writer drops, keeps and refuses.

use std::fs;
use std::path::PathBuf;

use image::ExtendedColorType;
use scene::{Error, GlbEdits, ImportOptions, Scene};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixture::*;
use crate::{compression, variants};

struct Asset {
    folder: TempDir,
    options: ImportOptions,
}

impl Asset {
    fn new(file: &Gltf) -> Self {
        let asset =
            Self { folder: tempfile::tempdir().unwrap(), options: ImportOptions::default() };
        asset.save("in.glb", &file.glb());
        asset
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("in.glb")
    }

    fn save(&self, name: &str, bytes: &[u8]) {
        fs::write(self.folder.path().join(name), bytes).unwrap();
    }

    fn scene(&self) -> Scene {
        Scene::load_with(self.path(), &self.options).unwrap()
    }

    /// Writes the edits over the file itself.
    fn edit(&self, edit: impl FnOnce(&mut GlbEdits)) -> Vec<u8> {
        let scene = self.scene();
        let mut edits = GlbEdits::new(&scene);
        edit(&mut edits);
        edits.check(self.path(), &self.options).unwrap();
        let glb = edits.apply(self.path(), &self.options).unwrap();
        self.save("in.glb", &glb);
        glb
    }

    fn check(&self, edit: impl FnOnce(&mut GlbEdits)) -> Result<Vec<PathBuf>, Error> {
        let scene = self.scene();
        let mut edits = GlbEdits::new(&scene);
        edit(&mut edits);
        edits.check(self.path(), &self.options)
    }
}

fn json_of(glb: &[u8]) -> Value {
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&glb[20..][..length]).unwrap()
}

fn map(level: u8) -> Vec<u8> {
    png(1, ExtendedColorType::L8, &[level])
}

fn holds(glb: &[u8], bytes: &[u8]) -> bool {
    glb.windows(bytes.len()).any(|window| window == bytes)
}

fn occlude(level: u8) -> impl FnOnce(&mut GlbEdits) {
    move |edits| edits.attach_occlusion(&[0], map(level), 0)
}

/// The old occlusion map comes first in every list and in the buffer, so all else has to move.
fn with_old_map() -> Gltf {
    let mut file = Gltf::textured(&map(1));
    let view = file.view(&map(2));
    file.push("images", json!({"bufferView": view}));
    file.json["samplers"] = json!([{}, {"wrapS": 33071}]);
    file.json["textures"] = json!([{"source": 0, "sampler": 0}, {"source": 1, "sampler": 1}]);
    file.material(json!({"occlusionTexture": {"index": 0}, "emissiveTexture": {"index": 1}}));
    file.attribute("NORMAL", &[[0.0, 0.6, 0.8]; 3]);
    file
}

#[test]
fn a_replaced_map_is_dropped_and_the_rest_is_renumbered() {
    let asset = Asset::new(&with_old_map());
    let before = asset.scene().fingerprint();
    let first = asset.edit(occlude(3));
    assert!(!holds(&first, &map(1)) && holds(&first, &map(3)));
    assert_eq!(asset.scene().fingerprint(), before);
    let json = json_of(&first);
    let count = |list: &str| json[list].as_array().unwrap().len();
    assert_eq!(["textures", "samplers", "images", "bufferViews"].map(count), [2, 2, 2, 5]);

    asset.edit(occlude(4));
    assert_eq!(asset.edit(occlude(3)), first);
}

#[test]
fn replaced_colours_are_dropped_and_animations_keep_their_accessors() {
    let mut file = Gltf::triangle();
    file.attribute("COLOR_0", &[[0.75; 4]; 3]);
    let times = file.floats(&[[0.0], [2.0]]);
    let places = file.floats(&[[0.0; 3], [8.0; 3]]);
    file.json["animations"] = json!([{
        "samplers": [{"input": times, "output": places}],
        "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
    }]);
    let mut asset = Asset::new(&file);
    let paint = |level: f32| asset.edit(|edits| edits.set_colors(0, 0, vec![[level; 4]; 3]));
    let first = paint(0.25);
    assert!(!holds(&first, bytemuck::bytes_of(&[0.75f32; 2])));
    paint(0.5);
    assert_eq!(paint(0.25), first);
    asset.options.time = Some(1.0);
    assert_eq!(asset.scene().instances[0].transform.translation.to_array(), [4.0; 3]);
}

#[test]
fn a_map_that_something_else_may_use_stays() {
    for (pointer, value) in [
        ("/materials/0/pbrMetallicRoughness/metallicRoughnessTexture", json!({"index": 0})),
        ("/materials/0/extensions/KHR_materials_future/futureTexture", json!({"index": 0})),
        ("/extensions/ACME_decals/textures", json!([0])),
        ("/textures/1/source", json!(0)),
        ("/images/1/bufferView", json!(2)),
    ] {
        let asset = Asset::new(&with_old_map().with(pointer, value));
        let before = asset.scene().fingerprint();
        assert!(holds(&asset.edit(occlude(3)), &map(1)), "{pointer}");
        assert_eq!(asset.scene().fingerprint(), before, "{pointer}");
    }
}

#[test]
fn bytes_that_another_view_shares_stay() {
    let mut file = with_old_map();
    let whole_buffer = json!({"buffer": 0, "byteLength": file.binary.len()});
    file.push("bufferViews", whole_buffer);
    assert!(holds(&Asset::new(&file).edit(occlude(3)), &file.binary));
}

#[test]
fn a_missing_image_stops_the_check_unless_it_is_replaced() {
    let asset = Asset::new(&with_old_map().with("/images/0", json!({"uri": "gone.png"})));
    let normal_map = |edits: &mut GlbEdits| edits.attach_normal_map(&[0], Vec::new(), 0);
    let message = asset.check(normal_map).unwrap_err().to_string();
    assert!(message.contains(r#"image 0: "gone.png": cannot be read"#), "{message}");
    assert_eq!(asset.check(occlude(3)).unwrap().len(), 1);

    asset.save("gone.png", &map(1));
    assert!(asset.check(normal_map).unwrap().iter().any(|path| path.ends_with("gone.png")));
    assert!(!holds(&asset.edit(occlude(3)), b"gone.png"));
}

#[test]
fn colours_on_gpu_instances_stop_the_check() {
    let pointer = "/nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION";
    let asset = Asset::new(&with_old_map().with(pointer, json!(0)));
    let colors =
        |edits: &mut GlbEdits| (0..3).for_each(|copy| edits.set_colors(copy, 0, vec![[1.0; 4]; 3]));
    assert!(matches!(asset.check(colors), Err(Error::Unsupported { .. })));
    asset.check(|edits| edits.attach_occlusion(&[0, 1, 2], Vec::new(), 0)).unwrap();
}

#[test]
fn a_meshopt_buffer_needs_no_fallback_tag() {
    let asset = Asset::new(&compression::meshopt("TRIANGLES"));
    let before = asset.scene();
    asset.edit(|edits| edits.set_colors(0, 0, vec![[0.5; 4]; 3]));
    let after = asset.scene();
    assert_eq!(after.meshes[0].primitives[0].colors, [[0.5; 4]; 3]);
    assert_eq!(after.meshes[0].primitives[0].positions, before.meshes[0].primitives[0].positions);
    assert_eq!(after.instances, before.instances);
}

/// For each of the materials that a mesh's primitive names, whether it has an occlusion map.
fn occluded(json: &Value, mesh: usize) -> Vec<bool> {
    let primitive = &json["meshes"][mesh]["primitives"][0];
    let mappings = primitive["extensions"]["KHR_materials_variants"]["mappings"].as_array();
    let users = [primitive].into_iter().chain(mappings.into_iter().flatten());
    let material = |user: &Value| &json["materials"][user["material"].as_u64().unwrap() as usize];
    users.map(|user| material(user).get("occlusionTexture").is_some()).collect()
}

#[test]
fn a_map_does_not_leak_through_a_variant() {
    let second =
        Asset::new(&variants::shoes()).edit(|edits| edits.attach_occlusion(&[1], map(3), 0));
    assert_eq!(occluded(&json_of(&second), 0), [false, false, false]);
    assert_eq!(occluded(&json_of(&second), 1), [true]);

    let mut asset = Asset::new(&variants::shoes());
    asset.options.variant = Some("Sea".into());
    let first = asset.edit(occlude(3));
    assert_eq!(occluded(&json_of(&first), 0), [false, false, true]);
    assert_eq!(occluded(&json_of(&first), 1), [false]);
}

#[test]
fn edits_go_only_onto_the_bytes_that_were_loaded() {
    let file = with_old_map().with("/images/1", json!({"uri": "glow.png"}));
    let mut moved_uvs = file.binary.clone();
    moved_uvs[36] ^= 1;
    let moved_node = file.with("/nodes/0/translation", json!([0, 1, 0])).text("in.bin");
    for (name, bytes, is_same) in [
        ("in.glb", moved_node.into_bytes(), false),
        ("in.bin", moved_uvs, false),
        ("glow.png", map(9), false),
        ("in.bin", file.binary.clone(), true),
    ] {
        let asset = Asset::new(&file);
        asset.save("in.glb", file.text("in.bin").as_bytes());
        asset.save("in.bin", &file.binary);
        asset.save("glow.png", &map(2));
        let scene = asset.scene();
        let mut edits = GlbEdits::new(&scene);
        occlude(3)(&mut edits);
        asset.save(name, &bytes);
        match edits.apply(asset.path(), &asset.options) {
            Ok(_) => assert!(is_same, "{name}"),
            Err(error) => {
                assert!(!is_same && error.to_string().ends_with("has changed since"), "{error}")
            }
        }
    }
}

#[test]
fn slips_are_written_mended() {
    let asset = Asset::new(&with_old_map().with("/nodes/0/name", Value::Null));
    assert_eq!(json_of(&asset.edit(occlude(3)))["nodes"], json!([{"mesh": 0}]));
}
