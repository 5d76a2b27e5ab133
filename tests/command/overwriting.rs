//! No output replaces a file that the command reads, or another output.

use std::fs;

use serde_json::json;

use crate::support::Folder;

const CLASH: &[&str] = &["both an input and an output"];

/// `wood.gltf` has a texture of each of these names, and `graph.json` reads the first.
fn folder(textures: &[&str]) -> Folder {
    let folder = Folder::with_card();
    textures.iter().for_each(|name| folder.write_png(name));
    folder.write_card("wood.gltf", |scene| {
        scene["images"] = textures.iter().map(|uri| json!({ "uri": uri })).collect();
        scene["textures"] = (0..textures.len()).map(|index| json!({ "source": index })).collect();
        scene["materials"][0]["emissiveTexture"] = json!({ "index": 0 });
        scene["materials"][0]["occlusionTexture"] = json!({ "index": textures.len() - 1 });
    });
    let nodes = json!({ "photo": { "type": "image", "file": textures[0] } });
    folder.write(
        "graph.json",
        json!({ "version": 1, "output": "photo.r", "nodes": nodes }).to_string(),
    );
    folder
}

#[test]
fn what_a_scene_a_graph_or_a_sky_leads_to_is_an_input() {
    let folder = folder(&["ao.png"]);
    folder.write_graph("grey.json", json!(0.5));
    folder.run("bake wood.gltf --object Card --pass ao --size 2 --part 0/1 -o 0.part");
    for command in [
        "render wood.gltf -o ao.png",
        "render wood.gltf -o out.exr --stats card.bin",
        "render wood.gltf -o out.exr --checkpoint card.bin",
        "render wood.gltf -o card.bin --part 0/2",
        "render card.gltf -o ao.png --env graph.json",
        "render card.gltf -o ao.png --shader metallic=graph.json --shader metallic=grey.json",
        "bake wood.gltf --pass normal,ao -o {pass}.png",
        "bake wood.gltf --pass ao -o out.exr --mask ao.png",
        "bake card.gltf --pass ao -o ao.png --high wood.gltf",
        "merge 0.part --scene wood.gltf -o {pass}.png",
        "merge 0.part --scene wood.gltf -o out.glb --report card.bin",
        "eval graph.json -o ao.png",
        "parity wood.gltf --device cpu --differences ao.png",
    ] {
        folder.refuses(2, command, CLASH);
    }
    folder.write("height.glb", folder.read("ao.png"));
    folder.refuses(2, "displace card.gltf --object Card --height height.glb -o height.glb", CLASH);
}

#[test]
fn an_occlusion_map_is_an_input_only_of_a_glb_that_takes_it_in() {
    let folder = folder(&["glow.png", "ao.png"]);
    let bake = "bake wood.gltf --object Card --size 2";
    folder.refuses(2, &format!("{bake} --pass normal -o out.glb --mask ao.png"), CLASH);
    folder.run(&format!("{bake} --pass normal -o 0.part --part 0/1"));
    folder.refuses(2, "merge 0.part --scene wood.gltf -o out.glb --mask ao.png", CLASH);
    folder.run(&format!("{bake} --pass ao -o ao.png"));
    assert_eq!(folder.png("ao.png").size, [2, 2]);
}

#[test]
fn only_the_udim_tiles_that_are_baked_count() {
    let folder = folder(&["wood.1001.png"]);
    let bake = "bake wood.gltf --object Card --pass ao --size 2";
    folder.refuses(2, &format!("{bake} -o wood.{{udim}}.png"), CLASH);
    folder.refuses(2, &format!("{bake} -o {{udim}}.exr --mask wood.{{udim}}.png"), CLASH);
    folder.refuses(2, &format!("{bake} -o {{udim}}.exr --report 1001.exr"), &["one file"]);
    folder.run(&format!("{bake} --udim --part 0/1 -o 0.part"));
    folder.refuses(2, "merge 0.part -o {udim}.exr --stats 1001.exr", &["one file"]);
    fs::create_dir(folder.path("1001.exr")).unwrap();
    folder.refuses(6, &format!("{bake} -o {{udim}}.exr"), &["1001.exr", "directory"]);

    let folder = self::folder(&["wood.1002.png"]);
    folder.run(&format!("{bake} -o wood.{{udim}}.png"));
}

#[test]
#[cfg(unix)]
fn links_do_not_hide_a_file() {
    use std::os::unix::fs::symlink;

    let folder = folder(&["wood.png"]);
    symlink("wood.png", folder.path("soft.png")).unwrap();
    symlink(".", folder.path("here")).unwrap();
    symlink("new.exr", folder.path("dangling.json")).unwrap();
    fs::hard_link(folder.path("wood.png"), folder.path("hard.png")).unwrap();
    for output in ["soft.png", "here/here/wood.png", "hard.png"] {
        folder.refuses(2, &format!("render wood.gltf -o {output}"), CLASH);
    }
    folder.refuses(2, "render wood.gltf -o new.exr --stats dangling.json", &["one file"]);
}

#[test]
fn a_word_in_braces_that_is_not_filled_in_gets_a_warning() {
    let folder = Folder::with_card();
    let bake = "bake card.gltf --object Card --pass ao --size 2";
    for (command, word) in [
        (format!("{bake} -o {{objcet}}_{{pass}}.png"), "{objcet}"),
        (format!("{bake} -o a.png --report {{pass}}.json"), "{pass}"),
        ("render card.gltf --size 2 -o {udim}.png".into(), "{udim}"),
    ] {
        let said = folder.run(&command).stderr;
        assert!(said.contains(&format!("warning: {word} stays as it is")), "{said}");
    }
    for flags in ["", "--dry-run"] {
        let said = folder.run(&format!("{bake} -o {{pass}}.{{udim}}.png {flags}")).stderr;
        assert!(!said.contains("warning"), "{said}");
    }
}
