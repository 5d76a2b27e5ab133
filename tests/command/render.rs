//! `kiln render`.

use crate::support::{CARD_RADIANCE, Folder};

const CARD: &str = "render card.gltf --size 8 --samples 4 --env-color 0,1,2";

#[test]
fn an_exr_holds_linear_radiance_with_the_top_row_first() {
    let folder = Folder::with_card();
    let [r, g, b] = CARD_RADIANCE;
    for device in folder.devices() {
        folder.write("out.exr", "an older picture");
        assert_eq!(folder.run(&format!("{CARD} -o out.exr --device {device}")).stdout, "");
        let card = |i: usize| i % 8 < 4 && i / 8 < 4;
        let pixel = |i| if card(i) { [r, g, b, 1.0] } else { [0.0, 1.0, 2.0, 1.0] };
        assert_eq!(folder.exr("out.exr").values, (0..64).map(pixel).collect::<Vec<_>>());
    }
}

#[test]
fn a_png_is_exposed_tone_mapped_and_encoded() {
    let folder = Folder::with_card();
    // The tone map takes 0.04 from a colour that is neither very dark nor very bright.
    for (flags, scale, toe, largest) in [
        ("", 1.0, 0.04, 255.0),
        ("--tonemap none", 1.0, 0.0, 255.0),
        ("--tonemap none --exposure -1", 0.5, 0.0, 255.0),
        ("--png-bits 16", 1.0, 0.04, 65535.0),
    ] {
        folder.run(&format!("{CARD} -o out.png {flags}"));
        let picture = folder.png("out.png");
        let linear = CARD_RADIANCE.map(f64::from);
        let wanted =
            linear.map(|x| (1.055 * f64::powf(x * scale - toe, 1.0 / 2.4) - 0.055) * largest);
        let found = picture.at(1, 2).map(f64::from);
        assert_eq!((picture.size, found[3]), ([8, 8], largest));
        assert!(
            (0..3).all(|i| (found[i] - wanted[i]).abs() < 1.0),
            "{flags}: {found:?} {wanted:?}"
        );
    }
}

#[test]
fn a_camera_is_chosen_by_name_or_number() {
    let folder = Folder::with_card();
    let [r, g, b] = CARD_RADIANCE;
    for (camera, covered) in [("Corner", 16), ("0", 16), ("Close", 64), ("1", 64)] {
        folder.run(&format!("{CARD} -o out.exr --camera {camera}"));
        let pixels = folder.exr("out.exr").values;
        assert_eq!(pixels.iter().filter(|&&pixel| pixel == [r, g, b, 1.0]).count(), covered);
    }
}

#[test]
fn each_pass_goes_to_its_own_file() {
    let folder = Folder::with_card();
    folder.run(&format!("{CARD} -o {{pass}}.exr --pass albedo,normal,depth"));
    for (pass, [x, y, z]) in
        [("albedo", [0.0; 3]), ("normal", [0.0, 0.0, 1.0]), ("depth", [3.0; 3])]
    {
        let picture = folder.exr(&format!("{pass}.exr"));
        let near = picture.at(1, 1).iter().zip([x, y, z, 1.0]).all(|(a, b)| (a - b).abs() < 1e-5);
        assert!(near && picture.at(6, 6) == [0.0; 4], "{pass}: {:?}", picture.at(1, 1));
    }
}

#[test]
fn the_sky_is_white_unless_it_is_given_and_the_command_says_so() {
    let folder = Folder::with_card();
    let printed = folder.run("render card.gltf --size 8 --samples 1 -o out.exr");
    assert!(printed.stderr.contains("the sky is white"), "{}", printed.stderr);
    assert_eq!(folder.exr("out.exr").at(7, 7), [1.0; 4]);
    folder.run(&format!("{CARD} -o sky.exr --camera Close"));
    folder.run("render card.gltf --size 8 --samples 1 -o out.exr --env sky.exr");
    assert_eq!(folder.exr("out.exr").at(7, 7)[..3], CARD_RADIANCE);
}

#[test]
fn a_region_is_a_part_of_the_whole_picture() {
    let folder = Folder::new();
    let job = "render builtin:example --size 24x16 --samples 2";
    folder.run(&format!("{job} -o whole.exr"));
    folder.run(&format!("{job} -o part.exr --region 5,3,7,11"));
    let whole = folder.exr("whole.exr");
    let part = folder.exr("part.exr");
    assert_eq!(part.size, [7, 11]);
    assert_eq!(part.values, (0..77).map(|i| whole.at(5 + i % 7, 3 + i / 7)).collect::<Vec<_>>());
}

#[test]
fn the_statistics_describe_the_job_and_the_digest_follows_the_seed_alone() {
    let folder = Folder::new();
    let render = |flags: &str| {
        folder.run(&format!(
            "render builtin:example --size 16 --samples 2 -o a.exr --stats a.json {flags}"
        ));
        (folder.json("a.json"), folder.exr("a.exr"))
    };
    let (first, picture) = render("--device cpu --threads 1");
    for device in folder.devices() {
        for kernel in ["split", "mega"] {
            let (stats, same) = render(&format!("--device {device} --kernel {kernel} --threads 3"));
            assert!(stats["device"] == device && stats["kernel"] == kernel, "{stats}");
            assert!(stats["digest"] == first["digest"] && same == picture, "{stats}");
            assert!(stats["device_name"].is_string() && stats["dropped_samples"] == 0, "{stats}");
            assert_eq!(stats["planned_bytes"], stats["peak_bytes"]);
            for figure in ["samples_per_second", "seconds", "peak_bytes", "tiles"] {
                assert!(stats[figure].as_f64().unwrap() > 0.0, "{figure} of {stats}");
            }
        }
    }
    assert_ne!(render("--seed 1").0["digest"], first["digest"]);
}

#[test]
fn a_million_samples_keep_their_mean() {
    let folder = Folder::with_card();
    let graph = r#"{"version": 1, "output": "@uv", "nodes": {}}"#;
    folder.write("uv.json", graph);
    let sky = "--env-color 0.7,0.3,0.1 --bounces 0";
    for (job, wanted) in [
        (format!("render card.gltf --size 4 --region 3,3,1,1 {sky}"), [0.7, 0.3, 0.1]),
        (
            "bake card.gltf --object Card --size 1 --pass albedo --shader base-color=uv.json"
                .into(),
            [0.5, 0.5, 0.0],
        ),
        ("eval uv.json --size 1".into(), [0.5, 0.5, 0.0]),
    ] {
        folder.run(&format!("{job} --samples 1048576 --device cpu -o out.exr"));
        let found = folder.exr("out.exr").values[0];
        assert!((0..3).all(|i| (found[i] - wanted[i]).abs() < 5e-5), "{job}: {found:?}");
    }
}
