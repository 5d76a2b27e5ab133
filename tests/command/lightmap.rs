//! `kiln lightmap`, `kiln unwrap` and `kiln bake --unwrap`.

use serde_json::{Value, json};

use crate::support::Folder;

const SMALL: &str = "lightmap level.gltf --density 3 --samples 6 --bounces 2 --sun 80,30";

fn level() -> Folder {
    Folder::with_copies_of("examples/lightmap")
}

fn document(glb: &[u8]) -> Value {
    let len = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    serde_json::from_slice(&glb[20..][..len]).unwrap()
}

/// The first primitive of each node that has a mesh.
fn primitives(document: &Value) -> Vec<&Value> {
    let meshes =
        document["nodes"].as_array().unwrap().iter().filter_map(|node| node["mesh"].as_u64());
    meshes.map(|mesh| &document["meshes"][mesh as usize]["primitives"][0]).collect()
}

#[test]
fn every_way_to_run_gives_the_same_files() {
    let folder = level();
    let job = format!("{SMALL} --light indirect --directional --probes 2 --size 128x64");
    let files = |name: &str| {
        ["glb", "0.ktx2", "shadow.0.png", "sh-x.0.ktx2", "probes.json", "json"]
            .map(|ending| folder.read(&format!("{name}.{ending}")))
    };
    folder.run(&format!("{job} --device cpu --hdr ktx2 -o a.glb"));
    for device in folder.devices() {
        let job = format!("{job} --device {device}");
        folder.run(&format!(
            "{} --checkpoint {device}.ck -o b.glb",
            job.replace("--samples 6", "--samples 2")
        ));
        folder.run(&format!(
            "{job} --checkpoint {device}.ck --kernel split --memory-limit 4MiB --hdr ktx2 -o b.glb"
        ));
        assert!(files("a") == files("b"));
        (0..2).for_each(|part| _ = folder.run(&format!("{job} --part {part}/2 -o {part}.part")));
        folder.run("merge 0.part 1.part --scene level.gltf --hdr ktx2 -o c.glb");
        assert!(files("a") == files("c"));
    }
    folder.refuses(2, "merge 0.part 1.part -o d.glb", &["--scene"]);
    let mut moved = folder.json("level.gltf");
    moved["nodes"][0]["translation"][1] = 1.into();
    folder.write("moved.gltf", moved.to_string());
    folder.refuses(
        3,
        "merge 0.part 1.part --scene moved.gltf -o d.glb",
        &["another scene", "Floor"],
    );
}

#[test]
fn instances_share_their_vertices_and_each_has_its_own_rectangle() {
    let folder = level();
    folder.run(&format!("{SMALL} -o lit.glb --hdr exr,hdr,ktx2"));
    let (lit, manifest) = (document(&folder.read("lit.glb")), folder.json("lit.json"));
    let all = primitives(&lit);
    assert_eq!(all.len(), manifest["nodes"].as_array().unwrap().len());
    assert!(all[..6].iter().all(|tile| tile["attributes"] == all[0]["attributes"]));
    for (index, primitive) in all.iter().enumerate() {
        let map = &lit["materials"][primitive["material"].as_u64().unwrap() as usize]["extensions"]
            ["MOZ_lightmap"];
        let listed = &manifest["nodes"][index];
        assert!(primitive["attributes"]["TEXCOORD_1"].is_u64() && map["texCoord"] == 1);
        assert_eq!(
            map["extensions"]["KHR_texture_transform"],
            json!({"offset": listed["offset"], "scale": listed["scale"]})
        );
        assert!((0..index).all(|other| manifest["nodes"][other]["offset"] != listed["offset"]));
    }

    let exr = folder.exr("lit.0.exr");
    let radiance = kiln::Picture::load(folder.path("lit.0.hdr")).unwrap();
    let is_near =
        |(a, b): (&[f32; 4], &[f32; 4])| (a[0] - b[0]).abs() <= 0.01 * (a[0] + a[1] + a[2]) + 1e-6;
    assert!(
        exr.values.iter().any(|texel| texel[0] > 0.1)
            && exr.values.iter().zip(radiance.pixels()).all(is_near)
    );
    let ktx2 = ktx2::Reader::new(folder.read("lit.0.ktx2")).unwrap();
    let header = ktx2.header();
    assert_eq!(header.format, Some(ktx2::Format::R16G16B16A16_SFLOAT));
    assert_eq!([header.pixel_width, header.pixel_height].map(|it| it as usize), exr.size);
    let halves = ktx2.levels().next().unwrap().data.as_chunks().0;
    let values =
        Vec::from_iter(halves.iter().map(|&it| exr::prelude::f16::from_le_bytes(it).to_f32()));
    assert!(
        values
            .as_chunks::<4>()
            .0
            .iter()
            .map(|it| &it[..3])
            .eq(exr.values.iter().map(|it| &it[..3]))
    );

    // Lighting it again replaces the maps, and keeps the UVs.
    folder.run(&format!("{} -o again.glb", SMALL.replace("level.gltf", "lit.glb")));
    let again = document(&folder.read("again.glb"));
    for list in ["images", "textures", "materials", "meshes", "accessors"] {
        assert_eq!(
            again[list].as_array().unwrap().len(),
            lit[list].as_array().unwrap().len(),
            "{list}"
        );
    }
}

#[test]
fn gpu_instances_become_nodes_and_extras_are_obeyed() {
    let folder = Folder::with_card();
    folder.write_card("many.gltf", |scene| {
        scene["extensionsUsed"] = json!(["EXT_mesh_gpu_instancing", "KHR_materials_specular"]);
        scene["nodes"][0]["extensions"] =
            json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
        scene["nodes"][1]["extras"] = json!({"lightmap_receive": 0, "lightmap_scale": "large"});
    });
    let said = folder.run("unwrap many.gltf --density 8 --manifest -o out.glb").stderr;
    assert!(said.contains("lightmap_scale"), "{said}");
    let out = document(&folder.read("out.glb"));
    assert_eq!(out["nodes"][0]["children"], json!([4, 5, 6, 7]));
    assert_eq!(out["extensionsUsed"], json!(["KHR_materials_specular"]));
    let has_uvs = primitives(&out).into_iter().map(|it| it["attributes"]["TEXCOORD_1"].is_u64());
    assert!(has_uvs.eq([false, true, true, true, true]));
    assert_eq!(
        out["nodes"][5]["extras"]["lightmap"]["offset"],
        folder.json("out.json")["nodes"][1]["offset"]
    );
    let [before, after] = ["many.gltf", "out.glb"].map(|name| {
        folder.run(&format!("render {name} --size 16 --samples 1 -o view.exr"));
        folder.exr("view.exr")
    });
    assert_eq!(before, after);
}

#[test]
fn a_bake_can_unwrap_what_has_no_uvs() {
    let folder = level();
    folder.refuses(3, "bake level.gltf --pass ao -o out.glb", &["no UV set"]);
    folder.run("bake level.gltf --unwrap --pass ao,normal --size 256 --samples 1 --strict --report report.json -o out.glb");
    assert!(folder.json("report.json")["coverage"].as_f64().unwrap() > 0.3);
    let out = document(&folder.read("out.glb"));
    assert_eq!(out["materials"][0]["occlusionTexture"]["texCoord"], 1);
}

#[test]
fn what_cannot_work_is_refused() {
    let folder = level();
    for (code, flags, words) in [
        (2, "-o lit.png", "must end in .glb"),
        (2, "-o lit.glb --density 0", "density"),
        (2, "-o lit.glb --size 8", "at least 64"),
        (2, "-o lit.glb --probes -1", "spacing"),
        (2, "-o 0.part --part 0/2 --hdr exr", "kiln merge"),
        (3, "-o lit.glb --object Sofa", "Sofa"),
    ] {
        folder.refuses(code, &format!("lightmap level.gltf {flags}"), &[words]);
    }
    folder.refuses(2, "unwrap builtin:example -o out.glb", &["built-in"]);
    assert!(
        folder
            .exits(2, &format!("{SMALL} -o lit.glb --probes 0.001"))
            .stderr
            .contains("the limit is")
    );
    assert!(
        folder
            .exits(2, &format!("{SMALL} -o lit.glb --manifest --stats lit.json"))
            .stderr
            .contains("one file")
    );
}
