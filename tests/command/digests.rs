//! The command's flags and defaults give the digests that are pinned for the library.

use crate::support::Folder;

/// The name of each pinned job that has its scene in a file or built in, and the command that does it.
const JOBS: &[(&str, &str)] = &[
    ("render", "render builtin:example --size 32x18 --samples 8"),
    ("many samples", "render builtin:example --size 2 --samples 4200 --bounces 1"),
    (
        "sky graph",
        "render builtin:example --size 32x18 --samples 8 --env sky.json --shader Vase:base-color=marble.json",
    ),
    (
        "bake",
        "bake builtin:example --object Vase --size 16 --samples 8 --pass ao,bent-normal,curvature,thickness,shadow,normal,combined",
    ),
    ("glass", "render glass.glb --size 32x18 --samples 8 --env-color 0.5,0.75,1"),
    ("clearcoat", "render clearcoat.glb --size 32x18 --samples 8 --env-color 0.5,0.75,1"),
    (
        "graph",
        "render builtin:example --size 32x18 --samples 8 --shader Vase:base-color=nodes.json",
    ),
    (
        "high to low",
        "bake paired.glb --object Tile_low --match-names --size 16 --samples 8 --pass normal,ao,albedo,diffuse --env-color 0.5,0.75,1",
    ),
    ("diffuse", "bake builtin:example --object Jar --size 16 --samples 8 --pass diffuse"),
    ("PNG", "render png.glb --size 32x18 --samples 8 --env-color 0.5,0.75,1"),
    ("JPEG", "render jpeg.glb --size 32x18 --samples 8 --env-color 0.5,0.75,1"),
    ("Draco", "render draco.glb --size 32x18 --samples 8 --env-color 0.5,0.75,1"),
];

#[test]
fn the_commands_give_the_pinned_digests() {
    let folder = Folder::with_copies_of("kiln-core/src/parity/pinned");
    let pinned = String::from_utf8(folder.read("digests.txt")).unwrap();
    for device in folder.devices() {
        for (name, job) in JOBS {
            folder.run(&format!("{job} --device {device} -o {{pass}}.exr --stats stats.json"));
            let found =
                format!("{}  {name}", folder.json("stats.json")["digest"].as_str().unwrap());
            assert!(pinned.lines().any(|line| line == found), "{device}: {found}");
        }
    }
}
