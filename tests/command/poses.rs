//! `--variant`, `--time` and `--animation`.

use serde_json::json;

use crate::support::{CARD_RADIANCE, Folder, card};

const BLUE: [f32; 3] = [0.0, 0.0, 1.0];

/// In `moving.gltf` the card is blue in the variant Night. Its animation Slide takes the copy, in two
/// seconds, from out of sight to half a unit in front of the card.
pub fn folder() -> Folder {
    let folder = Folder::with_card();
    let mut json = card();
    let keys = [0.0_f32, 2.0, 100.0, 0.0, 0.5, 0.0, 0.0, 0.5];
    folder.write("keys.bin", bytemuck::bytes_of(&keys));
    let mut blue = json["materials"][0].clone();
    blue["emissiveFactor"] = json!(BLUE);
    for (list, entry) in [
        ("materials", blue),
        ("buffers", json!({"uri": "keys.bin", "byteLength": 32})),
        ("bufferViews", json!({"buffer": 1, "byteLength": 32})),
        (
            "accessors",
            json!({"bufferView": 1, "componentType": 5126, "count": 2, "type": "SCALAR"}),
        ),
        (
            "accessors",
            json!({"bufferView": 1, "byteOffset": 8, "componentType": 5126, "count": 2, "type": "VEC3"}),
        ),
    ] {
        json[list].as_array_mut().unwrap().push(entry);
    }
    json["animations"] = json!([{
        "name": "Slide",
        "samplers": [{"input": 2, "output": 3}],
        "channels": [{"sampler": 0, "target": {"node": 1, "path": "translation"}}],
    }]);
    json["extensions"]["KHR_materials_variants"]["variants"] = json!([{"name": "Night"}]);
    json["meshes"][0]["primitives"][0]["extensions"]["KHR_materials_variants"]["mappings"] =
        json!([{"material": 1, "variants": [0]}]);
    folder.write("moving.gltf", json.to_string());
    folder
}

fn first_pixel(folder: &Folder, job: &str) -> [f32; 3] {
    folder.run(&format!("{job} --size 1 --samples 4 --device cpu -o out.exr"));
    let [r, g, b, _] = folder.exr("out.exr").at(0, 0);
    [r, g, b]
}

#[test]
fn a_variant_is_rendered_and_baked() {
    let folder = folder();
    for job in
        ["render moving.gltf --camera Close", "bake moving.gltf --object Card --pass combined"]
    {
        assert_eq!(first_pixel(&folder, job), CARD_RADIANCE);
        assert_eq!(first_pixel(&folder, &format!("{job} --variant Night")), BLUE);
    }
    folder.refuses(3, "render moving.gltf --variant Day -o no.exr", &["\"Day\"", "\"Night\""]);
    folder.refuses(3, "render builtin:example --variant Day -o no.exr", &["no variants"]);
}

#[test]
fn a_time_poses_a_render_and_a_bake() {
    let folder = folder();
    let depth = |flags| {
        first_pixel(&folder, &format!("render moving.gltf --camera Close --pass depth {flags}"))[0]
    };
    assert_eq!(["--seed 0", "--time -1", "--animation Slide"].map(depth), [2.0; 3]);
    assert_eq!(["--time 2", "--animation 0 --time 2"].map(depth), [1.5; 2]);

    let position = |flags| {
        first_pixel(
            &folder,
            &format!("bake moving.gltf --object Copy --pass position --texels centre {flags}"),
        )
    };
    assert_eq!(position("--time 0.5").map(f32::round)[0], 75.0);
    folder.refuses(
        3,
        "bake moving.gltf --pass ao --animation Spin -o no.exr",
        &["\"Spin\"", "\"Slide\""],
    );
    folder.exits(2, "render moving.gltf --time nan -o no.exr");
}

#[test]
fn the_high_file_need_not_have_the_names() {
    let job =
        "bake moving.gltf --object Card --high card.gltf --cage-extrusion 0.1 --pass combined";
    let found = first_pixel(&folder(), &format!("{job} --variant Night --animation Slide"));
    assert_eq!(found, CARD_RADIANCE);
}

#[test]
fn a_checkpoint_is_of_one_pose_and_info_lists_the_names() {
    let folder = folder();
    let job = "render moving.gltf --size 2 --samples 1 --device cpu --checkpoint ck -o out.exr";
    folder.run(&format!("{job} --time 1"));
    folder.run(&format!("{job} --time 1"));
    folder.exits(3, &format!("{job} --time 2"));
    let info = folder.run("info moving.gltf --json").json();
    assert_eq!([&info["variants"], &info["animations"]], [&json!(["Night"]), &json!(["Slide"])]);
}
