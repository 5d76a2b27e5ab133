//! `kiln preview`, and the flags and formats that it shares with `render`.

use exr::prelude::{FlatSamples, read_all_flat_layers_from_file};
use serde_json::json;

use crate::support::{CARD_RADIANCE, Folder};

const SMALL: &str = "--size 16 --samples 4";

#[test]
fn many_models_get_a_picture_each_and_a_bad_one_stops_no_other() {
    let folder = Folder::with_card();
    folder.write("bad.gltf", "{");
    folder.write_card("empty.gltf", |card| card["scenes"] = json!([{"nodes": [2]}]));
    let models = "bad.gltf card.gltf empty.gltf missing.glb builtin:example";
    let said = folder
        .exits(3, &format!("preview {models} {SMALL} -o {{name}}.png --stats {{name}}.json"))
        .stderr;
    for words in
        ["error: bad.gltf", "empty.gltf has no triangles", "missing.glb", "3 of 5 models failed"]
    {
        assert!(said.contains(words), "{said}");
    }
    let files = "wrote card.png, card.json, builtin_example.png, builtin_example.json";
    assert_eq!(said.lines().last(), Some(files));
    assert_eq!(folder.png("card.png").at(0, 0), [255; 4]);
    for device in folder.devices() {
        folder.run(&format!(
            "preview card.gltf {SMALL} -o alone.png --stats alone.json --device {device}"
        ));
        assert_eq!(folder.json("alone.json")["digest"], folder.json("card.json")["digest"]);
    }
    folder.refuses(2, "preview card.gltf bad.gltf -o one.png", &["{name}"]);
    folder.refuses(2, "preview card.gltf card.gltf -o {name}.png", &["two outputs"]);
    folder.write_card("painted.gltf", |card| card["images"] = json!([{"uri": "card.png"}]));
    folder.refuses(2, "preview card.gltf painted.gltf -o {name}.png", &["card.png is both"]);
    folder.refuses(3, "preview bad.gltf -o bad.png", &["bad.gltf"]);
}

#[test]
fn a_preview_in_parts_or_resumed_has_the_same_picture() {
    let folder = Folder::with_card();
    let job = "preview card.gltf --size 24 --background 0.1,0.2,0.3 --orbit -30,25 --aperture 0.1";
    folder.run(&format!("{job} --samples 8 -o whole.png"));
    for part in 0..2 {
        folder.run(&format!("{job} --samples 8 --part {part}/2 -o {part}.part"));
    }
    folder.run("merge 0.part 1.part -o merged.png");
    for samples in [3, 8] {
        folder
            .run(&format!("{job} --samples {samples} --checkpoint job.checkpoint -o resumed.png"));
    }
    assert!(folder.png("merged.png") == folder.png("whole.png"));
    assert!(folder.png("resumed.png") == folder.png("whole.png"));
}

#[test]
fn a_background_is_apart_from_exposure_and_the_tone_map() {
    let folder = Folder::with_card();
    let job = "render card.gltf --size 2 --samples 4";
    folder.run(&format!("{job} --background 1,0.2158,0 --exposure -3 --tonemap agx -o colour.png"));
    assert_eq!(folder.png("colour.png").at(1, 1), [255, 128, 0, 255]);
    folder.run(&format!("{job} --background none -o clear.exr"));
    let [r, g, b] = CARD_RADIANCE;
    assert_eq!(folder.exr("clear.exr").values, [[r, g, b, 1.0], [0.0; 4], [0.0; 4], [0.0; 4]]);
    folder.refuses(2, &format!("{job} --background none -o no.jpg"), &["JPEG has no alpha"]);
    folder.refuses(2, &format!("{job} --background white -o no.png"), &["none, sky or R,G,B"]);
}

#[test]
fn flags_move_the_files_camera_or_replace_it() {
    let folder = Folder::with_card();
    let depth = |flags: &str| {
        folder.run(&format!(
            "render card.gltf --size 1 --samples 1 --fov 0.001 --pass depth -o depth.exr {flags}"
        ));
        folder.exr("depth.exr").at(0, 0)[0]
    };
    for (flags, wanted) in [
        ("--camera Close", 2.0),
        ("--look-at 0,0,0", 11f32.sqrt()),
        ("--eye 10,0,5 --look-at 10,0,-2", 7.0),
        ("--orbit -40,30 --distance 6 --look-at 0.5,-0.5,0", 6.0),
    ] {
        assert!((depth(flags) - wanted).abs() < 1e-3, "{flags}: {}", depth(flags));
    }
    for (flags, words) in [
        ("--fov 180", "field of view"),
        ("--orbit 0,91", "elevation"),
        ("--distance -1", "distance"),
        ("--focus 2", "aperture"),
        ("--eye 1,1,1 --look-at 1,1,1", "one point"),
    ] {
        folder.refuses(2, &format!("render card.gltf -o no.png {flags}"), &[words]);
    }
    folder.refuses(3, "render card.gltf -o no.png --shadow-catcher Floor", &["\"Floor\""]);
}

#[test]
fn one_exr_holds_every_pass_in_full_or_half_floats() {
    let folder = Folder::new();
    let job =
        format!("render builtin:example {SMALL} --pass depth,combined,normal --background none");
    for out in ["{pass}.exr", "all.exr", "half.exr --half"] {
        folder.run(&format!("{job} -o {out}"));
    }
    for (file, is_half) in [("all.exr", false), ("half.exr", true)] {
        let image = read_all_flat_layers_from_file(folder.path(file)).unwrap();
        let channels = &image.layer_data[0].channel_data.list;
        assert_eq!((image.layer_data.len(), channels.len()), (1, 12));
        for channel in channels {
            let name = channel.name.to_string();
            let (pass, letter) = name.split_once('.').unwrap_or(("combined", &name));
            let wanted = folder
                .exr(&format!("{pass}.exr"))
                .values
                .into_iter()
                .map(|it| it["RGBA".find(letter).unwrap()]);
            let stored = |value: f32| {
                if is_half { exr::prelude::f16::from_f32(value).to_f32() } else { value }
            };
            assert_eq!(matches!(channel.sample_data, FlatSamples::F16(_)), is_half);
            assert!(channel.sample_data.values_as_f32().eq(wanted.map(stored)), "{file} {name}");
        }
    }
    let said = folder
        .run(&format!("render builtin:example {SMALL} --env-color 1e5,1,1 --half -o hot.exr"))
        .stderr;
    assert!(said.contains("half floats clip"), "{said}");
    assert!(folder.exr("hot.exr").values.as_flattened().iter().all(|it| it.is_finite()));
    folder.refuses(2, "render builtin:example --pass depth,depth -o no.exr", &["twice"]);
}

#[test]
fn a_webp_has_the_pixels_of_a_png_and_a_jpeg_comes_near() {
    let folder = Folder::new();
    let job = "preview builtin:example --size 48 --samples 2";
    let read = |out: &str, flags: &str| {
        folder.run(&format!("{job} -o {out} {flags}"));
        image::open(folder.path(out)).unwrap().into_rgba8().into_raw()
    };
    assert!(read("a.webp", "--background none") == read("a.png", "--background none"));
    let exact = read("b.png", "");
    let error = |found: Vec<u8>| {
        found.iter().zip(&exact).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>()
            / exact.len() as f64
    };
    let [usual, poor] = [read("b.JPG", ""), read("c.jpeg", "--quality 10")].map(error);
    assert!(usual < 3.0 && poor > 1.5 * usual, "{usual} {poor}");
    for (flags, words) in [
        ("-o no.png --half", "EXR"),
        ("-o no.png --quality 5", "JPEG"),
        ("-o no.webp --size 20000x1", "16383"),
    ] {
        folder.refuses(2, &format!("render builtin:example {flags}"), &[words]);
    }
}

#[test]
fn a_run_ends_by_naming_its_files_and_quiet_leaves_only_warnings() {
    let folder = Folder::with_card();
    for job in ["render card.gltf --pass depth", "bake card.gltf --object Card --pass albedo"] {
        let job = format!("{job} --size 4 -o a.exr --stats a.json");
        let said = folder.run(&job).stderr;
        assert!(
            said.ends_with("\nwrote a.exr, a.json\n")
                && !said.contains("sky")
                && !said.contains(" mode"),
            "{said}"
        );
        let said = folder.run(&format!("{job} -v")).stderr;
        assert!(said.contains("the sky is white") && said.contains(" mode: "), "{said}");
    }
    assert_eq!(folder.run("render card.gltf --size 4 -o a.png --quiet").stderr, "");
    let said = folder.run("-q render card.gltf --size 4 -o a.png --light-scale 2").stderr;
    assert!(said.starts_with("warning: ") && said.lines().count() == 1, "{said}");
}
