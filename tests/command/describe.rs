//! `kiln devices`, `kiln info`, `kiln parity` and `kiln completions`.

use serde_json::json;

use crate::support::Folder;

#[test]
fn devices_lists_the_cpu_first_and_says_why_there_is_no_gpu() {
    let folder = Folder::new();
    let ids = folder.devices();
    let text = folder.run("devices").stdout;
    assert_eq!(ids[0], "cpu");
    assert!(ids.iter().zip(text.lines()).all(|(id, line)| line.starts_with(id)), "{text}");
    assert!(text.lines().count() >= 2, "{text}");
}

#[test]
fn info_counts_instances_and_bounds_their_vertices() {
    let folder = Folder::with_card();
    let info = folder.run("info card.gltf --json").json();
    assert_eq!(info["triangles"], 4);
    assert_eq!(info["bounds"], json!({ "min": [-1.0, -1.0, -2.0], "max": [11.0, 1.0, 0.0] }));
    assert_eq!(info["objects"], json!(["Card", "Copy"]));
    assert_eq!(info["cameras"], json!(["Corner", "Close"]));
    assert!(folder.run("info card.gltf").stdout.contains("2: Card, Copy"));
}

#[test]
fn info_shows_uv_sets_and_lights_with_their_units() {
    let folder = Folder::with_card();
    folder.write_card("lit.gltf", |card| {
        let lights = json!([
            { "type": "point", "intensity": 40, "color": [1, 0.5, 0] },
            { "type": "directional", "intensity": 683 },
        ]);
        card["extensions"] = json!({ "KHR_lights_punctual": { "lights": lights } });
        for light in 0..2 {
            card["nodes"][2 + light]["extensions"] =
                json!({ "KHR_lights_punctual": { "light": light } });
        }
        let bare = json!({ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5 }] });
        card["meshes"].as_array_mut().unwrap().push(bare);
        card["nodes"][1]["mesh"] = 1.into();
    });
    let text = folder.run("info lit.gltf").stdout;
    for line in [
        "point: 40 candela × [1.00, 0.50, 0.00], at [1.0, -1.0, 3.0]",
        "directional: 683 lux, along [0.0, 0.0, -1.0]",
        "emissive: 0.5 nits",
        "set 0: [0.0, 0.0] to [1.0, 1.0], missing on 1: Copy",
    ] {
        assert!(text.contains(line), "{text}");
    }
    let info = folder.run("info lit.gltf --json").json();
    assert!(info["lights"] == 2 && info["light_sources"][1]["unit"] == "lux", "{info}");
    let set = json!({ "set": 0, "min": [0.0, 0.0], "max": [1.0, 1.0], "missing_on": ["Copy"] });
    assert_eq!(info["uv_sets"], json!([set]));
}

#[test]
fn parity_finds_the_same_bits_on_each_device() {
    let folder = Folder::with_card();
    for device in folder.devices() {
        for scene in ["", "card.gltf"] {
            let printed = folder.run(&format!("parity {scene} --device {device} --size 16x9"));
            let runs = |mode| printed.stdout.lines().filter(|line| line.contains(mode)).count();
            assert!(runs("split") >= 2 && runs("mega") >= 2, "{}", printed.stdout);
            assert!(runs("render spilled") >= 4, "{}", printed.stdout);
            for job in ["extended render", "eval", "background", "displace"] {
                assert_eq!(runs(job) >= 2, scene.is_empty(), "{}", printed.stdout);
            }
            let pinned = if scene.is_empty() { 2 } else { 0 };
            assert_eq!(runs("21 of 21 pinned digests"), pinned, "{}", printed.stdout);
            assert!(printed.stdout.contains("the same bits in all"), "{}", printed.stdout);
        }
    }
}

#[test]
fn parity_replays_one_path_and_draws_no_difference_where_there_is_none() {
    let folder = Folder::with_card();
    for device in folder.devices() {
        let parity = format!("parity card.gltf --device {device} --size 4");
        let printed = folder.run(&format!("{parity} --replay 2,2,7")).stdout;
        assert!(
            printed.starts_with("bounce 0, START_PATHS: radiance [0.0, 0.0, 0.0]\n    ray from")
        );
        assert!(printed.ends_with("the same states on both devices\n"), "{printed}");

        let said = folder.run(&format!("{parity} --differences none.png")).stderr;
        assert!(said.contains("no picture") && !folder.path("none.png").exists(), "{said}");
    }
    folder.refuses(2, "parity --device cpu --size 4 --replay 4,0,0", &["pixel 4,0", "4x4"]);
    folder.refuses(2, "parity --device cpu --replay 4,0", &["X,Y,SAMPLE"]);
    folder.refuses(2, "parity --device cpu --differences a.tiff", &[".exr or .png"]);
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = folder.run(&format!("completions {shell}")).stdout;
        assert!(script.contains("displace") && script.contains("memory-limit"), "{shell}");
    }
    folder.refuses(2, "completions dos", &["bash"]);
}
