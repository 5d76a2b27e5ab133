//! Files that break glTF's rules in ways whose meaning is plain.

use scene::glam::DVec3;
use scene::{Alpha, Wrap};
use serde_json::{Value, json};

use crate::fixture::*;

/// The slip gives the scene of the sound value, and one warning that names its place.
#[track_caller]
fn assert_mended(pointer: &str, slip: Value, sound: Value) {
    let file = Gltf::textured(&white_png()).with("/extras", json!({"name": null}));
    let mended = file.with(pointer, slip).scene();
    assert_eq!(mended.fingerprint(), file.with(pointer, sound).scene().fingerprint());
    let member = pointer.rsplit('/').next().unwrap();
    assert!(
        matches!(&mended.warnings[..], [line] if line.ends_with(member)),
        "{:?}",
        mended.warnings
    );
}

#[test]
fn a_slip_does_not_let_a_number_past_f32_through() {
    let lights = json!({"lights": [{"type": "point", "color": [1, 1, -1e308]}]});
    let file = Gltf::triangle().with("/extensions", json!({"KHR_lights_punctual": lights}));
    let cause = "lights[0].color[2]: number out of range";
    assert!(file.refusal().contains(cause), "{}", file.refusal());
    let slipped = file.with("/nodes/0/translation", json!([0, 0, 0, 1])).refusal();
    assert!(slipped.ends_with(cause), "{slipped}");
}

#[test]
fn null_is_read_as_absent() {
    for list in ["scenes", "nodes", "meshes", "materials", "images"] {
        assert_mended(&format!("/{list}/0/name"), Value::Null, json!(""));
    }
    assert_mended("/animations", Value::Null, json!([]));
    assert_mended("/nodes/0/children", Value::Null, json!([]));
    assert_mended("/meshes/0/primitives/0/extensions", Value::Null, json!({}));
    assert_mended("/accessors/0/byteOffset", Value::Null, json!(0));
    assert_mended("/materials/0/doubleSided", Value::Null, json!(false));
    let without_count = Gltf::triangle().with("/accessors/0/count", Value::Null).refusal();
    assert_eq!(without_count, "accessors[0]: missing field `count`");
}

#[test]
fn colours_and_vectors_of_the_wrong_length() {
    assert_mended("/materials/0/emissiveFactor", json!([0.5, 0.25, 0, 1]), json!([0.5, 0.25, 0]));
    let base_color = "/materials/0/pbrMetallicRoughness/baseColorFactor";
    assert_mended(base_color, json!([0.5, 0.25, 0]), json!([0.5, 0.25, 0, 1]));
    let tint = "/materials/0/extensions/KHR_materials_specular/specularColorFactor";
    assert_mended(tint, json!([0.5, 0.25, 0, 1]), json!([0.5, 0.25, 0]));
    assert_mended("/nodes/0/translation", json!([1, 2, 3, 1]), json!([1, 2, 3]));
    let short = Gltf::triangle().with("/nodes/0/translation", json!([1, 2])).refusal();
    assert!(short.starts_with("nodes[0].translation: invalid length 2"), "{short}");
}

#[test]
fn names_modes_and_repeated_members() {
    assert_mended("/nodes/0/name", json!(7), json!("7"));
    let file = Gltf::textured(&white_png())
        .with("/materials/0/alphaMode", json!("blend"))
        .with("/samplers", json!([{"wrapS": 0, "wrapT": 33071}]))
        .with("/textures/0/sampler", json!(0));
    let scene = file.scene();
    assert_eq!(scene.materials[0].alpha, Alpha::Blend);
    assert_eq!(scene.materials[0].base_color_texture.unwrap().wrap, [Wrap::Repeat, Wrap::Clamp]);
    assert_eq!(scene.warnings.len(), 2);

    let file = Gltf::triangle();
    let twice = r#""mesh":0,"translation":[1,0,0],"translation":[0,1,0]"#;
    let scene =
        load(file.text(&data_uri(&file.binary)).replace(r#""mesh":0"#, twice).as_bytes()).unwrap();
    assert_eq!(scene.instances[0].transform.translation, DVec3::Y);
    assert!(scene.warnings[0].contains("`translation`"));
}

#[test]
fn every_factor_out_of_range_is_warned_of() {
    let mut file = Gltf::triangle();
    file.material(json!({"emissiveFactor": [2, 1, 0]}));
    let scene = file.scene();
    assert_eq!(scene.materials[0].emission, [2.0, 1.0, 0.0]);
    assert_eq!(
        scene.warnings,
        ["emissive factors above glTF's limit of 1 are used as they are: material 0"]
    );

    let mut file = Gltf::triangle();
    file.attribute("COLOR_0", &[[2.0, 0.5, -1.0]; 3]);
    assert_eq!(file.first_primitive().colors, [[1.0, 0.5, 0.0, 1.0]; 3]);
    assert_eq!(file.scene().warnings, ["vertex colours outside 0 to 1 are clamped: mesh 0"]);
}

#[test]
fn a_missing_file_names_its_near_match() {
    let refusal = |stored: &str, uri: &str| {
        let file = Gltf::textured(&[]).with("/images/0", json!({"uri": uri}));
        with_file("model.glb", &file.glb(), |path| {
            let image = path.with_file_name(stored);
            std::fs::create_dir_all(image.parent().unwrap()).unwrap();
            std::fs::write(image, white_png()).unwrap();
            scene::Scene::load(path).err().map(|error| error.to_string().replace('\\', "/"))
        })
    };
    // Where the file system itself ignores the difference, the file is simply read.
    for (stored, uri, expected) in [
        ("Wood.PNG", "wood.png", r#""Wood.PNG" differs only in letter case"#),
        ("Maps/wood.png", "maps/Wood.png", r#""Maps/wood.png" differs only in letter case"#),
        ("e\u{301}.png", "%C3%A9.png", "\"e\u{301}.png\" differs only in Unicode form"),
    ] {
        match refusal(stored, uri) {
            Some(message) => assert!(message.ends_with(expected), "{message}"),
            None => assert_ne!(std::env::consts::OS, "linux"),
        }
    }
    assert!(!refusal("wool.png", "wood.png").unwrap().contains("wool"));
}
