//! `kiln eval`, `kiln displace`, `--shader`, and the flags of the sky.

use serde_json::{Value, json};

use crate::support::Folder;

fn folder() -> Folder {
    let folder = Folder::with_card();
    let graph = |output: Value| json!({ "version": 1, "output": output }).to_string();
    folder.write("uv.json", graph("@uv".into()));
    folder.write("u.json", graph("@uv.x".into()));
    folder.write("red.json", graph(json!([0.5, 0, 0])));
    folder.write("way.JSON", graph("@direction".into()));
    let nodes = json!({ "Loop": { "type": "sine", "value": "Loop" } });
    folder.write("loop.json", json!({ "version": 1, "output": 0, "nodes": nodes }).to_string());
    folder.write("out.exr", "an older picture");
    folder
}

#[test]
fn eval_writes_floats_and_encodes_only_colour() {
    let folder = folder();
    for device in folder.devices() {
        folder.run(&format!("eval uv.json -o uv.exr --size 4x2 --device {device}"));
        assert_eq!(folder.exr("uv.exr").at(3, 0), [0.875, 0.25, 0.0, 1.0]);
    }
    for (arguments, pixel) in [
        ("uv.json", [137, 188, 0, 255]),
        ("uv.json --content data", [64, 128, 0, 255]),
        ("u.json", [64, 64, 64, 255]),
    ] {
        folder.run(&format!("eval {arguments} -o out.png --size 2x1"));
        assert_eq!(folder.png("out.png").at(0, 0), pixel, "{arguments}");
    }
}

#[test]
fn a_graph_drives_a_material_and_the_sky() {
    let folder = folder();
    let render = "render card.gltf -o out.exr --size 8 --samples 1 --shader emission=red.json";
    for (sky, radiance) in [
        ("--env way.JSON", [0.0, 0.0, 0.0]),
        ("--env way.JSON --env-rotation 90 --env-strength 3", [3.0, 0.0, 0.0]),
        ("--env-color 1,2,3 --env-strength 2", [2.0, 4.0, 6.0]),
    ] {
        folder.run(&format!("{render} {sky}"));
        let picture = folder.exr("out.exr");
        assert_eq!(picture.at(1, 1), [0.5, 0.0, 0.0, 1.0]);
        let found = picture.at(6, 6);
        assert!((0..3).all(|i| (found[i] - radiance[i]).abs() < 1e-5), "{sky}: {found:?}");
    }
}

#[test]
fn displace_moves_one_object_by_a_graph_or_a_picture() {
    let folder = folder();
    folder.run("eval u.json -o u.png --size 64x1 --png-bits 16");
    folder.run("eval u.json -o u.exr --size 64x1");
    for (source, top) in
        [("--shader u.json", 3.0), ("--height u.png", 2.9766), ("--height u.exr", 2.9766)]
    {
        folder.run(&format!(
            "displace card.gltf -o out.glb --object Card {source} --scale 3 --subdivide 1"
        ));
        let info = folder.run("info out.glb --json").json();
        assert_eq!((&info["triangles"], &info["bounds"]["min"][2]), (&json!(10), &json!(-2.0)));
        assert!(
            (info["bounds"]["max"][2].as_f64().unwrap() - top).abs() < 1e-3,
            "{source}: {info}"
        );
    }
}

#[test]
fn eval_and_displace_keep_to_a_memory_limit_with_the_same_result() {
    let folder = folder();
    let eval = "eval uv.json -o out.exr --size 300 --samples 2 --stats stats.json";
    let displace = "displace card.gltf -o out.glb --object Card --shader u.json --subdivide 6";
    for (job, file) in [(eval, "out.exr"), (displace, "out.glb")] {
        folder.run(job);
        let plain = folder.read(file);
        folder.run(&format!("{job} --memory-limit 64KiB"));
        assert!(folder.read(file) == plain);
        folder.refuses(5, &format!("{job} --memory-limit 1KiB"), &["needs at least"]);
    }
    let stats = folder.json("stats.json");
    assert_eq!(stats["planned_bytes"], stats["peak_bytes"]);
    assert!(stats["peak_bytes"].as_u64() <= Some(64 << 10) && stats["tiles"].as_u64() > Some(1));
}

#[test]
fn a_bad_graph_or_target_gets_one_line() {
    let folder = folder();
    let render = "render card.gltf -o out.exr";
    let displace = "displace card.gltf -o out.glb";
    for (code, arguments, words) in [
        (3, "eval loop.json -o out.exr".into(), &["loop.json", "Loop", "cycle"][..]),
        (3, "eval card.gltf -o out.exr".into(), &["card.gltf"]),
        (2, "eval u.json -o out.exr --size 65536".into(), &["limit"]),
        (3, format!("{render} --env loop.json"), &["loop.json", "Loop"]),
        (2, format!("{render} --env-strength -1"), &["--env-strength"]),
        (2, format!("{render} --shader gloss=u.json"), &["base-color", "roughness"]),
        (3, format!("{render} --shader roughness=uv.json"), &["uv.json", "scalar", "vector"]),
        (3, format!("{render} --shader Oak:roughness=u.json"), &["material", "Oak"]),
        (3, format!("{displace} --object Lid --shader u.json"), &["Lid", "Card", "Copy"]),
        (3, format!("{displace} --object Card --shader uv.json"), &["scalar", "vector"]),
        (3, format!("{displace} --object Card --height u.png --uv 1"), &["UV set 1", "set 0"]),
        (2, format!("{displace} --object Card --shader u.json --subdivide 13"), &["limit"]),
        (2, format!("{displace} --object Card"), &["--height", "--shader"]),
    ] {
        folder.refuses(code, &arguments, words);
    }
}
