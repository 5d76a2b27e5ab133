//! Bad input gets one line and its exit code, and an existing output survives.

use serde_json::json;

use crate::support::{Folder, card};

fn folder() -> Folder {
    let folder = Folder::with_card();
    folder.write("out.exr", "an older picture");
    folder
}

#[test]
fn a_bad_flag_is_a_usage_error() {
    let folder = folder();
    for (flags, word) in [
        ("--size 0", "0x0"),
        ("--size 8x0", "8x0"),
        ("--size 65536", "limit"),
        ("--size big", "WxH"),
        ("--samples 0", "samples"),
        ("--bounces 1000", "bounces"),
        ("--threads 0", "--threads"),
        ("--size 8 --region 4,4,5,1", "region"),
        ("--region 0,0,0,1", "region"),
        ("--env-color 1,-1,1", "--env-color"),
        ("--env-color 1,1,1 --env sky.exr", "--env"),
        ("--device abacus", "cuda:N"),
        ("--kernel tiny", "split"),
        ("--exposure 1", "PNG"),
        ("--sampels 4", "--samples"),
    ] {
        folder.refuses(2, &format!("render card.gltf -o out.exr {flags}"), &[word]);
    }
    folder.refuses(2, "render card.gltf -o out.png --pass albedo,depth", &["{pass}"]);
    folder.refuses(2, "render card.gltf -o out.tiff", &["out.tiff", ".exr"]);
    folder.refuses(2, "render card.gltf", &["--output"]);
}

#[test]
fn a_missing_cut_or_malformed_scene_is_bad_input() {
    let folder = folder();
    let whole = card().to_string();
    let changed = |pointer: &str, value| {
        let mut scene = card();
        *scene.pointer_mut(pointer).unwrap() = value;
        scene.to_string().into_bytes()
    };
    folder.write("short.bin", &folder.read("card.bin")[..40]);
    let files = [
        ("empty.gltf", Vec::new(), "empty"),
        ("cut.gltf", whole.as_bytes()[..whole.len() / 2].to_vec(), "line 1"),
        ("cut.glb", b"glTF\x02\0\0\0\0\x10\0\0\x40\0\0\0JSON{".to_vec(), "4096"),
        ("words.gltf", b"not a scene".to_vec(), "glTF"),
        ("index.gltf", changed("/nodes/0/mesh", json!(7)), "mesh 7"),
        ("lonely.gltf", changed("/buffers/0/uri", json!("gone.bin")), "gone.bin"),
        ("short.gltf", changed("/buffers/0/uri", json!("short.bin")), "40"),
    ];
    files.iter().for_each(|(name, contents, _)| folder.write(name, contents));
    let faults = files.map(|(name, _, cause)| [name, cause]);
    for words in faults.into_iter().chain([["absent.glb", "os error 2"]]) {
        for command in ["info", "render -o out.exr", "parity --device cpu"] {
            folder.refuses(3, &format!("{command} {}", words[0]), &words);
        }
    }
}

#[test]
fn a_bad_sky_or_an_unknown_camera_is_bad_input() {
    let folder = folder();
    folder.run("render card.gltf -o sky.exr --size 8 --samples 1");
    let sky = folder.read("sky.exr");
    folder.write("cut.exr", &sky[..sky.len() - 9]);
    for (flags, words) in [
        ("--env absent.exr", &["absent.exr"][..]),
        ("--env cut.exr", &["cut.exr"]),
        ("--env card.bin", &["card.bin"]),
        ("--camera Far", &["Far", "Corner", "Close"]),
        ("--camera 2", &["2", "camera"]),
    ] {
        folder.refuses(3, &format!("render card.gltf -o out.exr {flags}"), words);
    }
}

#[test]
fn an_absent_device_is_never_replaced() {
    let folder = folder();
    folder.refuses(4, "render card.gltf -o out.exr --device cuda:99", &["CUDA"]);
    folder.refuses(4, "parity --device cuda:99", &["CUDA"]);
}

#[test]
fn an_output_that_cannot_be_written_is_found_before_the_work() {
    let folder = folder();
    std::fs::create_dir(folder.path("folder.exr")).unwrap();
    folder.refuses(6, "render card.gltf -o absent/out.exr", &["absent/out.exr"]);
    folder.refuses(6, "render card.gltf -o folder.exr", &["folder.exr", "directory"]);
    folder.refuses(6, "render card.gltf -o out.exr --stats absent/a.json", &["absent/a.json"]);
    folder.refuses(6, "render card.gltf -o new.exr/", &["new.exr/", "directory"]);
    folder.refuses(6, &format!("render card.gltf -o {}.exr", "a".repeat(300)), &["aaa.exr"]);
    folder.refuses(6, "merge absent.part -o absent/{pass}.exr", &["absent/"]);
}

#[test]
fn no_output_takes_the_place_of_an_input_or_of_another_output() {
    let folder = folder();
    std::fs::create_dir(folder.path("in")).unwrap();
    folder.run("render card.gltf -o 0.part --part 0/1 --size 4 --samples 1");
    folder.write("graph.json", r#"{"version": 1, "output": 0.5, "nodes": {}}"#);
    for command in [
        "render card.gltf -o card.gltf --part 0/1",
        "render card.gltf -o a.exr --stats in/../card.gltf --dry-run",
        "render card.gltf -o out.exr --env out.exr",
        "render card.gltf -o a.exr --shader metallic=graph.json --stats graph.json",
        "bake card.gltf --pass ao -o a.exr --high out.exr --mask out.exr",
        "merge 0.part -o a.exr --stats 0.part",
        "eval graph.json -o a.exr --stats graph.json",
        "parity card.gltf --device cpu --env out.exr --differences out.exr",
    ] {
        folder.refuses(2, command, &["both an input and an output"]);
    }
    for command in [
        "render card.gltf -o a.exr --stats a.exr",
        "render card.gltf -o a.exr --checkpoint in/../a.exr",
        "render card.gltf -o {pass}.exr --pass combined,albedo --checkpoint albedo.exr",
        "render card.gltf -o {pass}.exr --pass depth,depth",
        "bake card.gltf --pass ao -o a.exr --mask a.exr",
        "bake card.gltf --pass ao -o a.glb --report saved --checkpoint saved",
    ] {
        folder.refuses(2, command, &["two outputs are one file"]);
    }
    folder.refuses(2, "bake card.gltf --pass ao -o {udim}/a.exr", &["{udim}", "folder"]);
    for scene in ["card.gltf", "a.glb"] {
        folder.run(&format!("bake {scene} --object Card --pass ao --size 2 -o a.glb"));
    }
}
