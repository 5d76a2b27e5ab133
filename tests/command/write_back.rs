//! A bake takes its roles from the flags, and goes only onto the scene that it was made from.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::Folder;

#[test]
fn a_merge_refuses_any_other_scene_and_takes_a_copy_of_its_own() {
    let folder = Folder::with_card();
    folder.write_graph("grey.json", json!(0.5));
    folder.run(
        "bake card.gltf --object Card --pass ao,normal --size 4 --part 0/1 -o 0.part --env-color 1,2,3 \
         --shader alpha=grey.json --high card.gltf --cage-extrusion 0.1",
    );
    let mut flipped = folder.read("card.bin");
    flipped[48..].rotate_left(16);
    folder.write("flipped.bin", flipped);
    type Change = fn(&mut Value);
    let changes: [(Change, &str); 4] = [
        (|scene| scene["buffers"][0]["uri"] = json!("flipped.bin"), "\"Card\" has another"),
        (|scene| scene["nodes"][1]["translation"][0] = json!(0), "\"Copy\" has another"),
        (|scene| scene["scenes"][0]["nodes"] = json!([0, 2, 3]), "1 objects, not 2"),
        (|scene| scene["materials"][0]["doubleSided"] = json!(true), "a material"),
    ];
    for (change, words) in changes {
        folder.write_card("other.gltf", change);
        folder.refuses(3, "merge 0.part --scene other.gltf -o out.glb", &["another scene", words]);
    }
    folder.write_card("other.gltf", |scene| scene["asset"]["generator"] = json!("a newer one"));
    folder.run("merge 0.part --scene other.gltf -o out.glb");
}

#[test]
fn a_file_that_is_exported_again_during_the_bake_gets_no_map() {
    let folder = Folder::with_card();
    let bake =
        "bake card.gltf --object Card --pass ao --size 64 --samples 4096 --device cpu --threads 1";
    let mut command = folder.command(&format!("{bake} -o out.glb --progress json"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    // The bake has millions of rays still to trace, against this one small write.
    folder.write_card("card.gltf", |scene| scene["nodes"][1]["translation"][0] = json!(0));
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(3) && said.contains("has changed"), "{said}");
    assert!(!folder.path("out.glb").exists());
}

#[test]
fn what_would_stop_the_writing_is_found_before_the_tracing() {
    let folder = Folder::with_card();
    folder.write_card("gone.gltf", |scene| {
        scene["images"] = json!([{ "uri": "gone.png" }]);
        scene["textures"] = json!([{ "source": 0 }]);
        scene["materials"][0]["occlusionTexture"] = json!({ "index": 0 });
    });
    folder.write_card("copies.gltf", |scene| {
        let copies = json!({ "attributes": { "TRANSLATION": 0 } });
        scene["nodes"][0]["extensions"] = json!({ "EXT_mesh_gpu_instancing": copies });
    });
    // Any tracing would print progress, which a refusal must not.
    let job = "-o out.glb --progress json";
    folder.refuses(3, &format!("bake gone.gltf --pass normal {job}"), &["gone.png"]);
    let colors = format!("bake copies.gltf --pass ao --vertex-colors {job}");
    folder.refuses(3, &colors, &["EXT_mesh_gpu_instancing"]);
    folder.run("bake gone.gltf --pass ao --size 2 -o out.glb");
}

#[test]
fn a_glb_that_is_baked_onto_itself_does_not_grow() {
    let folder = Folder::with_card();
    let sizes = ["card.gltf", "a.glb", "a.glb"].map(|scene| {
        folder.run(&format!("bake {scene} --object Card --pass ao,normal --size 8 -o a.glb"));
        folder.read("a.glb").len()
    });
    assert!(sizes[2] <= sizes[1] && sizes[1] <= sizes[0] + 8, "{sizes:?}");
}

#[test]
fn a_buffer_that_declares_too_few_bytes_is_written_whole() {
    let folder = Folder::with_card();
    folder.write_card("short.gltf", |scene| scene["buffers"][0]["byteLength"] = json!(8));
    let written = ["card", "short"].map(|name| {
        folder.run(&format!("bake {name}.gltf --object Card --pass ao --size 8 -o {name}.glb"));
        folder.read(&format!("{name}.glb"))
    });
    assert!(written[0] == written[1]);
}

#[test]
fn a_low_object_may_have_high_in_its_name() {
    let folder = Folder::with_card();
    folder.write_card("low.gltf", |scene| scene["nodes"][0]["name"] = json!("Chair_high_back"));
    folder.write_card("high.gltf", |scene| {
        scene["materials"][0]["emissiveFactor"] = json!([0, 1, 0])
    });
    folder.write_card("both.gltf", |scene| {
        scene["nodes"][0]["name"] = json!("Chair_high_back");
        scene["nodes"][1]["translation"] = json!([0, 0, -0.05]);
    });
    let job = "--cage-extrusion 0.1 --pass emit,position --size 2 -o {pass}.exr";
    folder.run(&format!("bake low.gltf --high high.gltf {job}"));
    assert_eq!(folder.exr("emit.exr").values, [[0.0, 1.0, 0.0, 1.0]; 4]);
    assert!((folder.exr("position.exr").at(0, 0)[0] + 0.5).abs() < 1e-4);
    folder.run(&format!("bake both.gltf --from Copy {job}"));
    assert!((folder.exr("position.exr").at(0, 0)[2] + 0.05).abs() < 1e-6);
    let named = format!("bake low.gltf --high high.gltf --object Card_high {job}");
    folder.refuses(3, &named, &["Card_high", "among the high objects"]);
}
