//! Warnings of clipped values, hints at pictures that show nothing, and the units of light.

use serde_json::json;

use crate::support::Folder;

/// `sun.gltf` is a white card that faces a sun of 683 π lux.
fn folder() -> Folder {
    let folder = Folder::with_card();
    folder.write_card("sun.gltf", |scene| {
        let sun = json!({ "type": "directional", "intensity": 683.0 * std::f64::consts::PI });
        scene["extensions"] = json!({ "KHR_lights_punctual": { "lights": [sun] } });
        scene["nodes"][2]["extensions"] = json!({ "KHR_lights_punctual": { "light": 0 } });
        scene["materials"][0]["emissiveFactor"] = json!([0, 0, 0]);
        scene["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 1, 1, 1]);
    });
    folder
}

#[test]
fn light_scale_multiplies_lamps_alone() {
    let folder = folder();
    for (flags, radiance) in [("", 683.0), ("--light-scale 0.001464", 1.0)] {
        folder.run(&format!("render sun.gltf --size 4 --samples 1 -o out.exr {flags}"));
        folder.run(&format!(
            "bake sun.gltf --object Card --pass diffuse --size 1 -o map.exr {flags}"
        ));
        for name in ["out.exr", "map.exr"] {
            assert!((folder.exr(name).at(0, 0)[0] / radiance - 1.0).abs() < 1e-3, "{name} {flags}");
        }
    }
    let said = folder.run("render card.gltf --size 4 -o out.exr --light-scale 2").stderr;
    assert!(said.contains("warning: --light-scale does nothing"), "{said}");
    assert_eq!([folder.exr("out.exr").at(0, 0)[0], folder.exr("out.exr").at(3, 3)[0]], [0.5, 1.0]);
    folder.refuses(2, "render sun.gltf -o out.exr --light-scale -1", &["--light-scale"]);
}

#[test]
fn whatever_is_clipped_or_clamped_gets_a_warning() {
    let folder = folder();
    folder.write_graph("two.json", json!(2));
    folder.write_graph("uv.json", json!("@uv"));
    let spot = json!({ "spot": { "type": "greater_than", "a": "@uv.x", "b": 0.997 }, "bright": { "type": "multiply", "a": "spot", "b": 9 } });
    folder
        .write("spot.json", json!({ "version": 1, "output": "bright", "nodes": spot }).to_string());
    let render = "render card.gltf --size 8 --samples 1";
    let bake = "bake card.gltf --object Card --pass emit --samples 1";
    let colors = format!("{bake} --vertex-colors -o out.glb");
    for (command, words) in [
        (
            format!("{render} --pass depth -o out.png"),
            "depth has values outside 0 to 1, which a PNG clips: as far as 3.000, in 16 of 64",
        ),
        (
            format!("{render} --tonemap none --exposure 1 -o out.png"),
            "outside 0 to 0.5, which a PNG",
        ),
        ("eval two.json --size 2 -o out.png".into(), "as far as 2.000, in 4 of 4 pixels"),
        (format!("{bake} --size 256x1 --shader emission=spot.json -o out.png"), "in 1 of 256"),
        (
            format!("{colors} --shader emission=two.json"),
            "vertex colours clamp: as far as 2.000, in 4 of 4",
        ),
    ] {
        let said = folder.run(&command).stderr;
        assert!(
            said.lines().any(|line| line.starts_with("warning") && line.contains(words)),
            "{said}"
        );
    }
    for command in [
        format!("{render} --pass depth -o out.exr"),
        format!("{render} --pass combined,albedo,normal --env-color 2,2,2 -o {{pass}}.png"),
        "eval uv.json --size 2 -o out.png".into(),
        colors,
    ] {
        let said = folder.run(&command).stderr;
        assert!(!said.contains("warning"), "{command}: {said}");
    }
}

#[test]
fn a_picture_that_is_blown_out_black_or_blank_gets_a_hint() {
    let folder = folder();
    folder.write_card("away.gltf", |scene| scene["nodes"][2]["translation"][0] = json!(-50));
    let hints = |command: &str| {
        let said = folder.run(&format!("{command} --size 8 --samples 2")).stderr;
        said.lines().filter(|line| line.starts_with("hint: ")).collect::<String>()
    };
    let bake = "bake sun.gltf --object Card --pass diffuse -o out.exr";
    for (command, words) in [
        ("render sun.gltf -o out.png", &["blown out", "--exposure -9", "--light-scale"][..]),
        ("render sun.gltf -o out.exr", &["blown out", "--light-scale"]),
        ("render sun.gltf -o out.png --exposure -20", &["black", "--exposure -9"]),
        ("render sun.gltf -o out.exr --light-scale 0", &["black", "--env"]),
        ("render away.gltf -o out.png", &["blank", "--camera"]),
        ("render away.gltf -o out.png --pass normal", &["normal is blank"]),
        (bake, &["diffuse is blown out", "--light-scale"]),
        (&format!("{bake} --light-scale 0"), &["diffuse is mostly black"]),
    ] {
        let hints = hints(command);
        assert!(words.iter().all(|word| hints.contains(word)), "{command}: {hints}");
    }
    for command in [
        "render sun.gltf -o out.png --exposure -9",
        "render sun.gltf -o out.exr --light-scale 0.001464",
        "render builtin:example -o out.png",
        &format!("{bake} --light-scale 0.001464"),
    ] {
        assert_eq!(hints(command), "", "{command}");
    }
}
