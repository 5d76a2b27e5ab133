//! OBJ, PLY, STL and FBX as the scenes of commands.

use crate::support::Folder;

/// A square from −1 to 1 that faces +Z, with no UVs.
const LOW: &str = "mtllib low.mtl\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n";

/// A larger, red one, whose normal is (−0.28, 0, 0.96).
const HIGH: &str = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\n\
    property float z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n\
    element face 1\nproperty list uchar int vertex_indices\nend_header\n\
    -2.4 -2 -0.7 204 0 0\n2.4 -2 0.7 204 0 0\n2.4 2 0.7 204 0 0\n-2.4 2 -0.7 204 0 0\n4 0 1 2 3\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("low.obj", LOW);
    folder.write("high.ply", HIGH);
    folder
}

#[test]
fn a_scans_normals_and_colours_are_baked_to_an_obj_with_no_uvs() {
    let folder = folder();
    let bake = "bake low.obj --high high.ply --unwrap --cage-extrusion 1 --size 64 --device cpu";
    folder.run(&format!("{bake} --pass normal,albedo --normal-space object -o {{pass}}.exr"));
    for (name, expected) in [("normal.exr", [0.36, 0.5, 0.98]), ("albedo.exr", [0.6038, 0.0, 0.0])]
    {
        let found = folder.exr(name).at(32, 32);
        assert!((0..3).all(|i| (found[i] - expected[i]).abs() < 1e-3), "{name}: {found:?}");
    }

    let said = folder.run(&format!("{bake} --pass normal -o baked.glb")).stderr;
    assert_eq!(said.matches("their files are not read: \"low.mtl\"").count(), 1, "{said}");
    let info = folder.run("info baked.glb --json").json();
    assert!(info["objects"][0] == "low" && info["triangles"] == 2 && info["images"] == 1, "{info}");
}

#[test]
fn the_commands_that_edit_a_scene_make_a_glb_of_it() {
    let folder = folder();
    folder.write_graph("height.json", 0.5.into());
    for (command, triangles) in [
        ("unwrap high.ply", 2),
        ("lightmap high.ply --density 2 --samples 1 --env-color 1,1,1 --device cpu", 2),
        ("displace high.ply --object high --shader height.json --subdivide 1 --device cpu", 8),
    ] {
        folder.run(&format!("{command} -o out.glb"));
        let info = folder.run("info out.glb --json").json();
        assert!(info["triangles"] == triangles && info["vertex_colors"][0] == "high", "{info}");
    }
}

#[test]
fn a_damaged_high_mesh_is_bad_input() {
    let folder = folder();
    folder.write("high.ply", HIGH.replace("4 0 1 2 3\n", ""));
    let bake = "bake low.obj --high high.ply --pass normal --device cpu -o out.png";
    folder.refuses(3, bake, &["high.ply", "face", "cut short"]);
}
