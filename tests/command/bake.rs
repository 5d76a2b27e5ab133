//! `kiln bake`.

use serde_json::json;

use crate::support::{CARD_RADIANCE, Folder};

const CARD: &str = "bake card.gltf --object Card --size 4x2 --env-color 1,1,1";

#[test]
fn several_passes_go_to_files_of_their_names() {
    let folder = Folder::with_card();
    folder.run(&format!("{CARD} --pass emit,position,ao -o {{pass}}.exr --stats stats.json"));
    let [r, g, b] = CARD_RADIANCE;
    assert_eq!(folder.exr("emit.exr").values, [[r, g, b, 1.0]; 8]);
    assert_eq!(folder.exr("position.exr").at(0, 0), [-0.75, 0.5, 0.0, 1.0]);
    assert_eq!(folder.exr("ao.exr").values, [[1.0; 4]; 8]);
    let stats = folder.json("stats.json");
    assert_eq!(stats["planned_bytes"], stats["peak_bytes"]);
}

#[test]
fn a_png_holds_colour_as_srgb_and_data_as_it_is() {
    let folder = Folder::with_card();
    folder.run(&format!("{CARD} --pass emit,normal -o {{pass}}-{{udim}}.PNG"));
    assert_eq!(folder.png("emit-1001.PNG").values, [[188, 137, 99, 255]; 8]);
    assert_eq!(folder.png("normal-1001.PNG").values, [[128, 128, 255, 255]; 8]);
    folder.run(&format!("{CARD} --pass normal -o deep.png --png-bits 16"));
    assert_eq!(folder.png("deep.png").values, [[32768, 32768, 65535, 65535]; 8]);
}

#[test]
fn a_png_that_clips_a_pass_gets_a_warning() {
    let folder = Folder::with_card();
    let warned = |output| folder.run(&format!("{CARD} --pass position,uv -o {output}")).stderr;
    assert_eq!(warned("{pass}.png").matches("which a PNG clips").count(), 1);
    assert!(warned("{pass}.png").contains("warning: position has values outside 0 to 1"));
    assert!(!warned("{pass}.exr").contains("warning"));
}

#[test]
fn the_high_mesh_may_be_another_file_with_the_same_names() {
    let folder = Folder::with_card();
    let mut high = folder.json("card.gltf");
    high["materials"][0]["emissiveFactor"] = json!([0, 1, 0]);
    folder.write("high.gltf", high.to_string());
    let job = format!("{CARD} --high high.gltf --cage-extrusion 0.1 --average-normals --strict");
    folder.run(&format!("{job} --pass emit -o emit.exr"));
    assert_eq!(folder.exr("emit.exr").values, [[0.0, 1.0, 0.0, 1.0]; 8]);
    folder.run(&format!("{job} --pass normal -o baked.glb"));
    assert_eq!(kiln::Scene::load(folder.path("baked.glb")).unwrap().instances.len(), 2);
}

#[test]
fn a_glb_comes_back_with_its_maps_or_vertex_colours() {
    let folder = Folder::with_card();
    folder.run(&format!("{CARD} --pass ao,normal -o maps.glb"));
    folder.run("bake card.gltf --pass emit --vertex-colors -o colors.glb");
    let [maps, colors] =
        ["maps.glb", "colors.glb"].map(|name| kiln::Scene::load(folder.path(name)).unwrap());
    let mapped = |object: usize| {
        let primitive = &maps.meshes[maps.instances[object].mesh].primitives[0];
        maps.materials[primitive.material].normal_texture.is_some()
    };
    assert_eq!([mapped(0), mapped(1)], [true, false]);
    let [r, g, b] = CARD_RADIANCE;
    assert_eq!(colors.meshes[0].primitives[0].colors, [[r, g, b, 1.0]; 4]);
}

#[test]
fn faults_are_reported_and_fail_a_strict_bake() {
    let folder = Folder::with_card();
    let both = "bake card.gltf --pass uv --size 4x2 -o uv.exr";
    assert!(folder.run(both).stderr.contains("warning: UVs overlap on 8 texels"));
    let printed = folder.exits(1, &format!("{both} --strict --report report.json --mask mask.png"));
    assert!(printed.stderr.contains("error: UVs overlap on 8 texels"));
    let report = folder.json("report.json");
    assert_eq!((&report["overlapping_texels"], &report["coverage"]), (&json!(8), &json!(1.0)));
    assert_eq!(report["overlaps"][5], json!({"udim": 1001, "x": 1, "y": 1}));
    assert_eq!(folder.png("mask.png").values, [[255, 0, 0, 255]; 8]);
    folder.run(&format!("{both} --strict --object Card"));
    let missed = folder.exits(1, &format!("{both} --strict --object Card --from Copy"));
    assert!(
        missed.stderr.contains("8 texels miss") && missed.stderr.contains("set --cage-extrusion")
    );
    let chosen = folder.run(&format!("{both} --object Card --from Copy --cage-extrusion 0"));
    assert!(!chosen.stderr.contains("set --cage-extrusion"));
}

#[test]
fn one_digest_holds_for_every_device_mode_and_thread_count() {
    let folder = Folder::new();
    let job = "bake builtin:example --object Jar --pass ao,normal,combined --size 40 --samples 3";
    let mut digests = Vec::new();
    for device in folder.devices() {
        for flags in ["--kernel split --threads 1", "--kernel mega --threads 5"] {
            folder.run(&format!("{job} --device {device} {flags} -o {{pass}}.exr --stats s.json"));
            digests.push(folder.json("s.json")["digest"].as_str().unwrap().to_owned());
        }
    }
    assert!(digests.iter().all(|digest| *digest == digests[0]), "{digests:?}");
}

#[test]
fn a_bake_that_cannot_be_done_gets_one_line_and_writes_nothing() {
    let folder = Folder::with_card();
    folder.write("out.png", "old");
    for (code, flags, words) in [
        (3, "--pass ao -o out.png --object Cart", &["Cart", "Card", "Copy"][..]),
        (3, "--pass ao -o out.png --object Card --uv 1", &["Card", "no UV set 1", "only set 0"]),
        (3, "--pass ao -o out.png --from High", &["High", "Card"]),
        (3, "--pass ao -o out.png --match-names", &["_high"]),
        (3, "--pass ao -o out.png --high none.glb", &["none.glb"]),
        (2, "--pass gloss -o out.png", &["gloss", "bent-normal"]),
        (2, "--pass ao,uv -o out.png", &["{pass}"]),
        (2, "--pass ao,ao -o {pass}.png", &["twice"]),
        (2, "--pass ao -o out.png --size 0", &["size"]),
        (2, "--pass ao -o out.png --ao-distance -1", &["positive"]),
        (2, "--pass ao -o out.png --from Copy --cage-extrusion nan", &["extrusion"]),
        (2, "--pass ao -o out.png --cage-extrusion 1", &["--from"]),
        (2, "--pass ao -o out.png --vertex-colors", &[".glb"]),
        (2, "--pass ao -o {udim}.png --mask out.png", &["{udim}"]),
        (2, "--pass ao -o out.tga", &[".exr, .png or .glb"]),
        (2, "--pass curvature -o out.glb", &["curvature", "albedo"]),
        (2, "--pass normal -o out.glb --green down", &["green up"]),
        (2, "--pass ao -o {udim}.glb", &["UDIM"]),
        (6, "--pass ao -o out.png --report missing/report.json", &["report.json"]),
    ] {
        folder.refuses(code, &format!("bake card.gltf {flags}"), words);
    }
    folder.refuses(2, "bake builtin:example --pass ao -o out.glb", &["no file"]);
}

#[test]
fn uvs_that_leave_the_picture_or_fill_little_of_it_get_a_warning() {
    let folder = Folder::with_card();
    let bake = |scale: f32| {
        let mut bytes = folder.read("card.bin");
        let uvs = [0.0, scale, scale, scale, 0.0, 0.0, scale, 0.0];
        bytes[48..].copy_from_slice(bytemuck::bytes_of(&uvs));
        folder.write("card.bin", bytes);
        folder.run("bake card.gltf --object Card --pass uv --size 64 -o uv.exr").stderr
    };
    assert!(!bake(1.005).contains("warning"));
    let tiling = bake(4.0);
    assert!(tiling.contains("warning: 2 triangles reach outside") && tiling.contains("--unwrap"));
    assert!(bake(0.0625).contains("warning: the UVs cover less than 1%"));
}
