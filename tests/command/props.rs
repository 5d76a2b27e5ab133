//! A high mesh baked to a whole material, and texture sets.

use scene::{Alpha, Scene};
use serde_json::{Value, json};

use crate::support::Folder;

const PROP: &str =
    "bake prop.gltf --from High --unwrap --cage-extrusion auto --size 64 --samples 4";

/// `Card` has no UVs and dark vertex colours. `High` lies just in front of it, with this material.
fn prop(material: Value) -> Folder {
    let folder = Folder::with_card();
    folder.write_card("prop.gltf", |scene| {
        let mut high = scene["meshes"][0].clone();
        high["primitives"][0]["material"] = json!(1);
        scene["meshes"][0]["primitives"][0]["attributes"] = json!({"POSITION": 0, "COLOR_0": 0});
        scene["meshes"].as_array_mut().unwrap().push(high);
        scene["materials"] = json!([{"name": "Low", "emissiveFactor": [1, 1, 1]}, material]);
        scene["nodes"][1] = json!({"name": "High", "mesh": 1, "translation": [0, 0, 0.03]});
        scene["extensionsUsed"] = json!(["KHR_materials_emissive_strength", "KHR_materials_unlit"]);
    });
    folder
}

fn painted() -> Value {
    json!({
        "pbrMetallicRoughness": {"baseColorFactor": [0.8, 0.4, 0.1, 0.6], "metallicFactor": 0.2, "roughnessFactor": 0.4},
        "emissiveFactor": [1, 0.5, 0],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 3}},
        "alphaMode": "BLEND",
        "doubleSided": true,
    })
}

fn document(glb: &[u8]) -> Value {
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&glb[20..][..length]).unwrap()
}

/// The value of a pass in the middle of the baked card, as Kiln reads its material back.
fn read_back(folder: &Folder, file: &str, pass: &str) -> [f32; 3] {
    folder.run(&format!("bake {file} --pass {pass} --size 3 -o back.exr"));
    let [r, g, b, _] = folder.exr("back.exr").at(1, 1);
    [r, g, b]
}

#[test]
fn the_low_mesh_gets_the_whole_material_and_the_high_one_is_left_out() {
    let folder = prop(painted());
    let printed = folder.run(&format!("{PROP} -o out.glb --strict"));
    // The low mesh's positions serve as its colours.
    let mut warnings = printed.stderr.lines().filter(|line| line.contains("warning"));
    assert!(warnings.all(|line| line.contains("vertex colours outside")), "{}", printed.stderr);
    for (pass, wanted) in [
        ("albedo", [0.8, 0.4, 0.1]),
        ("opacity", [0.6; 3]),
        ("roughness", [0.4; 3]),
        ("metallic", [0.2; 3]),
        ("emit", [3.0, 1.5, 0.0]),
    ] {
        let found = read_back(&folder, "out.glb", pass);
        let is_near = |(found, wanted): (&f32, f32)| (found - wanted).abs() <= 0.02 * wanted;
        // A texel's four rays stop in the blend by chance.
        let is_rough = pass == "opacity" && (found[0] - 0.6).abs() < 0.1;
        assert!(is_rough || found.iter().zip(wanted).all(is_near), "{pass} is {found:?}");
    }
    let file = document(&folder.read("out.glb"));
    assert_eq!(
        ["meshes", "materials", "images"].map(|it| file[it].as_array().unwrap().len()),
        [1, 1, 4]
    );
    let material = &file["materials"][0];
    assert_eq!(
        material["occlusionTexture"],
        material["pbrMetallicRoughness"]["metallicRoughnessTexture"]
    );
    assert_eq!(material["normalTexture"]["texCoord"], 0);
    assert_eq!((&material["alphaMode"], &material["doubleSided"]), (&json!("BLEND"), &json!(true)));
}

#[test]
fn a_layer_that_is_not_baked_gets_a_warning() {
    let folder = prop(json!({"extensions": {"KHR_materials_clearcoat": {"clearcoatFactor": 1}}}));
    let warns = |flags| folder.run(&format!("{PROP} {flags}")).stderr.contains("no pass bakes");
    assert!(warns("-o prop.glb"));
    assert!(!warns("--pass normal -o normal.png"));
}

#[test]
fn a_texture_that_is_not_baked_keeps_its_own_uvs() {
    let folder = Folder::with_card();
    folder.write_png("grey.png");
    folder.write_card("glowing.gltf", |scene| {
        scene["images"] = json!([{"uri": "grey.png"}]);
        scene["textures"] = json!([{"source": 0}]);
        scene["materials"][0]["emissiveTexture"] = json!({"index": 0});
    });
    folder.run("bake glowing.gltf --object Card --unwrap --pass albedo --size 64 -o out.glb");
    let scene = Scene::load(folder.path("out.glb")).unwrap();
    let [card, copy] = [0, 1].map(|it| &scene.meshes[scene.instances[it].mesh].primitives[0]);
    let [baked, kept] = [card, copy].map(|it| &scene.materials[it.material]);
    let sets = [baked.base_color_texture, baked.emission_texture, kept.emission_texture];
    assert_eq!(sets.map(|it| it.unwrap().uv_set), [0, 1, 0]);
    assert!(card.corner_uvs(1).eq(copy.corner_uvs(0)));
}

#[test]
fn a_solid_dark_or_unlit_high_mesh_gives_such_a_material() {
    for unlit in [false, true] {
        let folder = prop(if unlit {
            json!({"extensions": {"KHR_materials_unlit": {}}})
        } else {
            json!({})
        });
        folder.run(&format!("{PROP} -o out.glb"));
        let material = &Scene::load(folder.path("out.glb")).unwrap().materials[0];
        assert_eq!(
            (material.alpha, material.unlit, material.emission),
            (Alpha::Opaque, unlit, [0.0; 3])
        );
        assert!(material.emission_texture.is_none() && material.base_color_texture.is_some());
    }
}

#[test]
fn a_scene_that_is_baked_onto_itself_keeps_its_high_mesh() {
    let folder = prop(painted());
    folder.run(&format!("{PROP} --pass normal -o both.glb"));
    let again =
        "bake both.glb --from High --uv 1 --cage-extrusion auto --size 8 --samples 1 -o both.glb";
    assert!(folder.run(again).stderr.contains("keeps its high meshes"));
    assert_eq!(Scene::load(folder.path("both.glb")).unwrap().instances.len(), 2);
}

#[test]
fn parts_threads_and_a_checkpoint_give_the_same_prop() {
    let folder = prop(painted());
    folder.run(&format!("{PROP} -o whole.glb --threads 1"));
    for device in folder.devices() {
        let job = format!("{PROP} --device {device} --threads 3");
        folder.run(&format!("{job} --pass pbr --part 0/2 -o 0.part"));
        folder.run(&format!("{job} --pass pbr --part 1/2 -o 1.part"));
        folder.run("merge 1.part 0.part --scene prop.gltf --unwrap -o merged.glb");
        assert!(folder.read("merged.glb") == folder.read("whole.glb"));
    }
    folder.run(&format!("{} -o early.glb --checkpoint c", PROP.replace("samples 4", "samples 1")));
    folder.run(&format!("{PROP} -o resumed.glb --checkpoint c"));
    assert!(folder.read("resumed.glb") == folder.read("whole.glb"));
    folder.exits(3, &format!("{} -o other.glb --checkpoint c", PROP.replace("auto", "0")));
}

#[test]
fn texture_sets_go_to_files_of_their_names_or_into_one_glb() {
    let folder = Folder::with_card();
    let job = "bake card.gltf --object C* --size 2 --pass scaled-position";
    folder.run(&format!("{job} -o {{object}}.exr --mask {{object}}-mask.png --strict"));
    assert_eq!(folder.exr("Card.exr").at(0, 0)[1..], [0.75, 1.0, 1.0]);
    assert_eq!(folder.exr("Copy.exr").at(0, 1)[1..], [0.25, 0.0, 1.0]);
    assert_eq!(folder.png("Copy-mask.png").size, [2, 2]);

    folder.run(&format!("{job} --sets object --part 0/1 -o 0.part"));
    folder.run("merge 0.part -o merged-{object}.exr");
    assert_eq!(folder.exr("merged-Copy.exr"), folder.exr("Copy.exr"));
    folder.refuses(2, "merge 0.part -o {material}.exr", &["{object}"]);

    folder.run("bake card.gltf --sets object --size 2 --pass albedo,ao -o sets.glb --strict");
    let file = document(&folder.read("sets.glb"));
    assert_eq!(["materials", "images"].map(|it| file[it].as_array().unwrap().len()), [2, 4]);
}

#[test]
fn what_a_glb_or_a_name_cannot_hold_is_refused() {
    let folder = prop(painted());
    for (flags, words) in [
        ("-o out.png", &["--pass"][..]),
        ("--pass roughness -o out.glb", &["metallic"]),
        ("--pass opacity -o out.glb", &["albedo"]),
        ("--pass albedo --object High -o out.glb", &["opacity"]),
        ("--pass ao -o {material}-{udim}.png", &["not both"]),
        ("--pass ao -o {object}/ao.png", &["folder"]),
        ("--pass ao -o {object}.glb", &["--sets"]),
        ("--pass ao -o out.png --sets material", &["{material}"]),
        ("--pass ao -o {object}.png --unwrap", &["--unwrap"]),
        ("--pass ao -o out.png --from High --cage-extrusion far", &["auto"]),
    ] {
        folder.refuses(2, &format!("bake prop.gltf {flags}"), words);
    }
}
