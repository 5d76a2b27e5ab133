//! `kiln devices`, `kiln info` and `kiln parity`.

use serde_json::json;

use crate::support::Folder;

#[test]
fn devices_lists_the_cpu_first_and_says_why_there_is_no_gpu() {
    let folder = Folder::new();
    let (ids, text) = (folder.devices(), folder.run("devices").stdout);
    assert_eq!(ids[0], "cpu");
    assert!(ids.iter().zip(text.lines()).all(|(id, line)| line.starts_with(id)), "{text}");
    assert!(text.lines().count() >= 2, "{text}");
}

#[test]
fn info_counts_instances_and_bounds_their_vertices() {
    let folder = Folder::with_card();
    let info = folder.run("info card.gltf --json").json();
    assert_eq!(info["triangles"], 4);
    assert_eq!(info["bounds"], json!({ "min": [-1.0, -1.0, -2.0], "max": [11.0, 1.0, 0.0] }));
    assert_eq!(info["objects"], json!(["Card", "Copy"]));
    assert_eq!(info["cameras"], json!(["Corner", "Close"]));
    assert!(folder.run("info card.gltf").stdout.contains("2: Card, Copy"));
}

#[test]
fn parity_finds_the_same_bits_on_each_device() {
    let folder = Folder::with_card();
    for device in folder.devices() {
        for scene in ["", "card.gltf"] {
            let printed = folder.run(&format!("parity {scene} --device {device} --size 16x9"));
            let runs = |mode| printed.stdout.lines().filter(|line| line.contains(mode)).count();
            assert!(runs("split") >= 2 && runs("mega") >= 2, "{}", printed.stdout);
            for job in ["extended render", "eval", "background", "displace"] {
                assert_eq!(runs(job) >= 2, scene.is_empty(), "{}", printed.stdout);
            }
            assert!(printed.stdout.contains("the same bits in all"), "{}", printed.stdout);
        }
    }
}
