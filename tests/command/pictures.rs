//! EXR and PNG files against their specifications.

use exr::meta::MetaData;
use exr::prelude::{IntegerBounds, Vec2};
use serde_json::json;

use crate::support::Folder;

#[test]
fn the_exr_of_a_region_has_its_place_in_the_whole_picture() {
    let folder = Folder::with_card();
    let job = "render card.gltf --size 24x16 --samples 1";
    folder.run(&format!("{job} -o whole.exr"));
    folder.run(&format!("{job} --region 5,3,9,11 -o region.exr"));
    folder.run(&format!("{job} --region 5,3,9,11 --part 0/1 -o 0.part"));
    folder.run("merge 0.part -o merged.exr");
    let whole = IntegerBounds::new(Vec2(0, 0), Vec2(24, 16));
    let region = IntegerBounds::new(Vec2(5, 3), Vec2(9, 11));
    for (name, data) in [("whole.exr", whole), ("region.exr", region), ("merged.exr", region)] {
        let header = &MetaData::read_from_file(folder.path(name), true).unwrap().headers[0];
        assert_eq!((header.shared_attributes.display_window, header.data_window()), (whole, data));
    }
}

/// The card's edge runs down the middle of pixel (1, 0), which is therefore half covered.
#[test]
fn a_renders_alpha_is_straight_in_a_png_and_premultiplied_in_an_exr() {
    let folder = Folder::with_card();
    folder.write_card("white.gltf", |scene| {
        scene["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 1, 1, 1]);
        scene["nodes"][2]["translation"][2] = json!(0.75);
    });
    for ending in ["png", "exr"] {
        folder.run(&format!("render white.gltf --size 3 --samples 64 --pass albedo,normal,depth -o {{pass}}.{ending}"));
    }
    for (pass, png, exr) in [
        ("albedo", [255, 255, 255, 128], [0.5, 0.5, 0.5, 0.5]),
        ("normal", [128, 128, 255, 128], [0.0, 0.0, 0.5, 0.5]),
        ("depth", [191, 191, 191, 128], [0.375, 0.375, 0.375, 0.5]),
    ] {
        assert_eq!(folder.png(&format!("{pass}.png")).at(1, 0), png, "{pass}");
        let found = folder.exr(&format!("{pass}.exr")).at(1, 0);
        assert!((0..4).all(|i| (found[i] - exr[i]).abs() < 1e-5), "{pass}: {found:?}");
    }
}

#[test]
fn a_graphs_alpha_is_straight_in_a_png_and_premultiplied_in_an_exr() {
    let folder = Folder::new();
    folder.write_graph("veil.json", json!([1, 0.5, 0, 0.25]));
    folder.run("eval veil.json --size 1 -o out.png");
    folder.run("eval veil.json --size 1 -o out.exr");
    assert_eq!(folder.png("out.png").values, [[255, 188, 0, 64]]);
    assert_eq!(folder.exr("out.exr").values, [[0.25, 0.125, 0.0, 0.25]]);
}
