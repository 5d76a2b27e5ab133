//! `--turntable` and `--frames`.

use std::fs;

use serde_json::json;

use crate::poses::folder;
use crate::support::{Folder, card};

#[test]
fn a_frame_is_the_render_of_its_time() {
    let folder = folder();
    let job = "render moving.gltf --eye 0,0,90 --look-at 50,0,0 --fov 70 --size 64 --samples 2 --pass depth";
    let said = folder.run(&format!("{job} --frames --fps 2 -o f.exr")).stderr;
    assert!(
        said.ends_with("wrote f.0000.exr, f.0001.exr, f.0002.exr, f.0003.exr, f.0004.exr\n"),
        "{said}"
    );
    folder.run(&format!("{job} --frames 2-3 --fps 4 --time 1 -o {{frame}}.exr"));
    assert!(!folder.path("0001.exr").exists());
    for (file, time) in
        [("f.0000.exr", 0.0), ("f.0002.exr", 1.0), ("0002.exr", 1.5), ("0003.exr", 1.75)]
    {
        folder.run(&format!("{job} --time {time} -o still.exr"));
        let [frame, still] = [file, "still.exr"].map(|it| folder.exr(it).values.into_flattened());
        assert!(frame.iter().zip(&still).all(|(a, b)| (a - b).abs() < 1e-3), "{file}");
    }
    assert!(folder.exr("0002.exr") != folder.exr("0003.exr"));
    folder.refuses(3, "render card.gltf --frames -o no.png", &["no animation"]);
    folder.refuses(2, "render moving.gltf --frames 5-2 -o no.png", &["range"]);
    folder.refuses(2, "render moving.gltf --frames 0-4000000 -o no.png", &["100000"]);
}

/// Both cards share a mesh and their weights at first, and only one of them then morphs. The camera moves too.
#[test]
fn morphs_and_cameras_play() {
    let folder = Folder::with_card();
    let mut json = card();
    let numbers =
        [[0.0_f32, 1.0].as_slice(), &[0.0, 0.0, 2.0, 0.0, 0.0, 4.0], &[0.0, 0.0, 1.0].repeat(4)]
            .concat();
    folder.write("keys.bin", bytemuck::cast_slice::<_, u8>(&numbers));
    json["buffers"].as_array_mut().unwrap().push(json!({"uri": "keys.bin", "byteLength": 80}));
    json["bufferViews"].as_array_mut().unwrap().push(json!({"buffer": 1, "byteLength": 80}));
    for (offset, count, kind) in [(0, 2, "SCALAR"), (8, 2, "VEC3"), (32, 4, "VEC3")] {
        let accessor = json!({"bufferView": 1, "byteOffset": offset, "componentType": 5126, "count": count, "type": kind});
        json["accessors"].as_array_mut().unwrap().push(accessor);
    }
    json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 4}]);
    json["nodes"][1]["weights"] = json!([0]);
    json["animations"] = json!([{
        "samplers": [{"input": 2, "output": 2}, {"input": 2, "output": 3}],
        "channels": [
            {"sampler": 0, "target": {"node": 0, "path": "weights"}},
            {"sampler": 1, "target": {"node": 3, "path": "translation"}},
        ],
    }]);
    folder.write("morph.gltf", json.to_string());
    for (view, depths) in [
        ("--camera Close", [2.0, 2.5, 3.0]),
        ("--eye 10,0,3 --look-at 10,0,0 --fov 0.01", [5.0; 3]),
    ] {
        folder.run(&format!("render morph.gltf {view} --frames --fps 2 --size 1 --samples 1 --pass depth -o {{frame}}.exr"));
        let found = [0, 1, 2].map(|frame| folder.exr(&format!("000{frame}.exr")).at(0, 0)[0]);
        assert!((0..3).all(|i| (found[i] - depths[i]).abs() < 1e-4), "{view}: {found:?}");
    }
}

#[test]
fn parts_and_resumed_runs_write_the_frames_of_a_whole_one() {
    let folder = folder();
    for (motion, name) in [("--turntable 5", "turn"), ("--frames 5 --fps 2", "play")] {
        let job = format!("preview moving.gltf {motion} --size 16 --samples 2");
        folder.run(&format!("{job} --device cpu -o {name}-whole.png --stats whole.json"));
        for (part, device) in (0..2).zip(folder.devices().iter().cycle()) {
            let said = folder
                .run(&format!("{job} --part {part}/2 --device {device} -o {name}-part.png"))
                .stderr;
            assert_eq!(said.matches(".png").count(), 3 - part, "{said}");
        }
        let resumable =
            format!("{job} --checkpoint {name}.json -o {name}-resumed.png --stats resumed.json");
        // A folder in the way stops it at frame 3.
        let blocked = folder.path(&format!("{name}-resumed.0003.png"));
        fs::create_dir(&blocked).unwrap();
        folder.exits(6, &resumable);
        fs::remove_dir(blocked).unwrap();
        fs::remove_file(folder.path(&format!("{name}-resumed.0001.png"))).unwrap();
        folder.run(&resumable);
        let stats = folder.json("resumed.json");
        assert_eq!(stats["devices"][0]["samples"], 3 * 16 * 16 * 2);
        assert_eq!(stats["digest"], folder.json("whole.json")["digest"]);
        for frame in 0..5 {
            let [whole, part, resumed] = ["whole", "part", "resumed"]
                .map(|it| folder.read(&format!("{name}-{it}.000{frame}.png")));
            assert!(whole == part && whole == resumed, "{name} {frame}");
        }
        let before = folder.read(&format!("{name}.json"));
        assert!(
            folder
                .exits(3, &format!("{resumable} --seed 1"))
                .stderr
                .contains("differs in its seed")
        );
        assert!(
            folder
                .exits(3, &format!("{resumable} --exposure 1"))
                .stderr
                .contains("differs in its output")
        );
        assert!(folder.read(&format!("{name}.json")) == before);
    }
}
