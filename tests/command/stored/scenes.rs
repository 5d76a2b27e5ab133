//! Checkpoints that release 0.1.0 made of scenes with textures, lights, glass, graphs and high meshes.
//!
//! A checkpoint names its scene by a hash of the loaded model, so these fail if a later release loads the
//! same files into a model with another hash. `textured.gltf` has `checks.png` as two images, and uses
//! one of them both as a colour and as data.

use crate::support::Folder;

/// Each checkpoint was made by its job with this for `--samples`.
const STORED_SAMPLES: u64 = 512;
/// Runs with different random numbers differ by up to 3% of their values, and may by this much.
const NOISE: f32 = 0.05;

/// Resumes a checkpoint to twice its samples. That must trace only the second half, and give the
/// picture of a plain run: its very bits under the same numerics, and within the noise under any.
#[track_caller]
fn resumes(name: &str, job: &str, passes: &[&str]) {
    resumes_from_pixel(0, name, job, passes);
}

#[track_caller]
fn resumes_from_pixel(first: usize, name: &str, job: &str, passes: &[&str]) {
    let folder = Folder::with_copies_of("tests/command/stored/scenes");
    let job = format!("{job} --pass {} --samples {}", passes.join(","), 2 * STORED_SAMPLES);
    let run = |out: &str, flags: &str| {
        let printed =
            folder.run(&format!("{job} {flags} -o {out}.{{pass}}.exr --stats stats.json"));
        (folder.json("stats.json"), printed.stderr)
    };
    let (resumed, said) = run("resumed", &format!("--checkpoint {name}.checkpoint"));
    let same_numerics = kiln::NUMERICS_VERSION == 1;
    assert_eq!(said.contains("samples of numerics version 1"), !same_numerics, "{said}");
    if same_numerics {
        assert_eq!(resumed["digest"], run("plain", "").0["digest"]);
    }

    let (reseeded, _) = run("reseeded", "--seed 1");
    let [added, whole] =
        [resumed, reseeded].map(|it| it["devices"][0]["samples"].as_u64().unwrap());
    assert_eq!(2 * added, whole);
    for pass in passes {
        let [found, expected] = ["resumed", "reseeded"].map(|out| {
            let pixels = folder.exr(&format!("{out}.{pass}.exr")).values;
            pixels[first..].iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>()
        });
        let error: f32 = found.iter().zip(&expected).map(|(a, b)| (a - b).abs()).sum();
        let total: f32 = expected.iter().map(|value| value.abs()).sum();
        assert!(error < NOISE * total, "{pass} is off by {error} in {total}");
    }
}

#[test]
fn a_textured_render_resumes() {
    resumes("textured", "render textured.gltf --size 8x6", &["combined"]);
}

#[test]
fn a_render_with_each_kind_of_light_resumes() {
    resumes("lit", "render lit.gltf --size 8x6", &["combined"]);
}

#[test]
fn a_render_with_glass_clearcoat_and_graphs_resumes() {
    let job = "render layered.gltf --size 8x6 --shader Floor:base-color=nodes.json --env sky.json";
    resumes("layered", job, &["combined"]);
}

#[test]
fn a_render_of_the_example_resumes() {
    resumes("example", "render builtin:example --size 8x6", &["combined"]);
}

/// The wall stands on the first two rows. The stored samples there include those behind it, which a plain run leaves out.
#[test]
fn a_lightmap_resumes() {
    resumes_from_pixel(2 * 8, "lightmap", "bake lit.gltf --object Floor --size 8", &["diffuse"]);
}

#[test]
fn bakes_from_high_to_low_resume() {
    for (name, scene) in [
        ("high-file", "low.glb --high high.glb --cage-extrusion 0.3"),
        ("high-named", "paired.glb --object Tile_low --from Tile_high --cage Tile_cage"),
        ("high-matched", "paired.glb --match-names"),
    ] {
        resumes(name, &format!("bake {scene} --size 8"), &["normal", "diffuse"]);
    }
}
