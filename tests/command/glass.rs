//! Glass between a lamp and what it lights, and clipping planes in a checkpoint.

use serde_json::{Value, json};

use crate::support::Folder;

/// The card is white, and a sun shines on it through its copy, which is glass and behind the camera.
fn glazed(gltf: &mut Value, thickness: f32) {
    gltf["materials"] = json!([
        { "pbrMetallicRoughness": { "metallicFactor": 0 } },
        {
            "pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 0 },
            "extensions": {
                "KHR_materials_transmission": { "transmissionFactor": 1 },
                "KHR_materials_volume": { "thicknessFactor": thickness },
            },
        },
    ]);
    let mut glass = gltf["meshes"][0].clone();
    glass["primitives"][0]["material"] = json!(1);
    gltf["meshes"].as_array_mut().unwrap().push(glass);
    gltf["nodes"][1] = json!({ "mesh": 1, "translation": [0, 0, 5], "scale": [2, 2, 2] });
    gltf["nodes"][3]["extensions"] = json!({ "KHR_lights_punctual": { "light": 0 } });
    gltf["extensions"] =
        json!({ "KHR_lights_punctual": { "lights": [{ "type": "directional" }] } });
}

#[test]
fn solid_glass_that_hides_a_lamp_is_warned_of_and_can_be_passed() {
    let folder = Folder::with_card();
    folder.write_card("pane.gltf", |gltf| glazed(gltf, 0.0));
    folder.write_card("solid.gltf", |gltf| glazed(gltf, 1.0));
    for job in ["render {} --camera Close", "bake {} --object Card --pass diffuse"] {
        let run = |scene: &str| {
            let job = job.replace("{}", scene);
            let said =
                folder.run(&format!("{job} --size 2 --samples 4 --bounces 0 -o a.exr")).stderr;
            (folder.exr("a.exr").at(0, 0)[0], said.contains("glass hides a lamp"))
        };
        let (light, is_warned) = run("pane.gltf");
        assert!(light > 0.25 && !is_warned, "{job}: {light}");
        assert_eq!(run("solid.gltf"), (0.0, true), "{job}");
        assert_eq!(run("solid.gltf --shadows-through-glass"), (light, false), "{job}");
    }
}

#[test]
fn a_checkpoint_is_refused_once_a_clipping_plane_has_moved() {
    let folder = Folder::with_card();
    let job = "render card.gltf --size 2 --samples 2 --env-color 1,1,1 --checkpoint saved -o a.exr";
    folder.run(job);
    folder.write_card("card.gltf", |gltf| gltf["cameras"][0]["orthographic"]["znear"] = json!(4));
    folder.refuses(3, job, &["is of another scene or sky"]);
}
