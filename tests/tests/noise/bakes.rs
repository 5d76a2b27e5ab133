//! Denoising in a bake.

use std::path::Path;

use device_api::Device;
use kiln::{BakePass, BakeSettings, BakeTarget, Denoise, Picture, Scene};
use scene::Environment;
use scene::glam::{DAffine3, DVec3, dvec3};

use crate::models::{
    GREY, RED, bake, changed, floor, island, job, mean, quad, rgb, scene_of, sphere,
};
use crate::{Cases, cases, error};

pub const CASES: Cases = cases![
    the_filter_cleans_every_pass_with_rays,
    the_filter_keeps_charts_apart,
    the_samples_pass_counts_what_was_traced,
    vertices_are_refused,
];

/// A floor under a ball, beside a glowing wall.
pub fn yard() -> Scene {
    let wall = quad(dvec3(0.0, 1.0, 1.0), DVec3::NEG_Z, DVec3::NEG_Y);
    let mut scene =
        scene_of([("Floor", floor(), GREY), ("Ball", sphere(0.2), RED), ("Wall", wall, GREY)]);
    scene.instances[1].transform = DAffine3::from_translation(dvec3(0.5, 0.35, 0.5));
    scene.materials[2].emission = [2.0, 1.0, 0.5];
    scene.environment = Environment::Color([0.5, 0.7, 1.0]);
    scene
}

fn with(mut job: BakeSettings, (denoise, weights): (Denoise, Option<&Path>)) -> BakeSettings {
    (job.denoise, job.weights) = (Some(denoise), weights.map(Into::into));
    job
}

pub fn cleans_every_pass_with_rays(device: &dyn Device, method: (Denoise, Option<&Path>)) {
    use BakePass::*;
    let passes = [AmbientOcclusion, Diffuse, Combined, Shadow, BentNormal, Albedo];
    let noisy_job = job(&["Floor"], &passes, [48, 48], 8);
    let truth = bake(device, &yard(), &job(&["Floor"], &passes, [48, 48], 512)).pictures;
    let noisy = bake(device, &yard(), &noisy_job).pictures;
    let clean = bake(device, &yard(), &with(noisy_job, method)).pictures;
    for (index, pass) in passes[..5].iter().enumerate() {
        let errors = [&noisy, &clean].map(|all| error(all[index].pixels(), truth[index].pixels()));
        assert!(errors[1] < 0.5 * errors[0], "{pass:?}: {errors:?}");
        assert!(mean(&clean[index]).abs_diff_eq(mean(&truth[index]), 0.015), "{pass:?}");
    }
    assert!(clean[0].pixels().iter().all(|it| it[0] == it[1] && it[0] == it[2] && it[0] <= 1.0));
    assert!(
        clean[4].pixels().iter().all(|&it| ((rgb(it) * 2.0 - 1.0).length() - 1.0).abs() < 1e-5)
    );
    assert_eq!(clean[5], noisy[5]);
}

/// Two floors far apart touch in the atlas. Nothing on the right one may reach the left one, or its margin.
pub fn keeps_charts_apart(device: &dyn Device, method: (Denoise, Option<&Path>)) {
    let baked = |glow: f32| -> Picture {
        let mut scene = scene_of([
            ("Left", island(floor(), [0.125, 0.125], [0.5, 0.875]), GREY),
            ("Right", island(floor(), [0.5, 0.125], [0.875, 0.875]), GREY),
            ("Ball", sphere(0.3), RED),
        ]);
        // Back to back, neither sees the other.
        scene.instances[1].transform = DAffine3::from_translation(dvec3(9.0, -1.0, 0.0));
        scene.materials[1].base_color = [glow, glow, glow, 1.0];
        scene.environment = Environment::Color([1.0; 3]);
        let mut job = with(job(&["Left", "Right"], &[BakePass::Combined], [40, 40], 4), method);
        (job.margin, job.bounces) = (2, 0);
        bake(device, &scene, &job).pictures.remove(0)
    };
    let [dark, bright] = [0.0, 1.0].map(baked);
    let rows = || dark.pixels().chunks(40).zip(bright.pixels().chunks(40));
    assert!(rows().all(|(dark, bright)| dark[..20] == bright[..20]));
    for (dark, bright) in rows().skip(3).take(34) {
        assert!(dark[20..].iter().all(|texel| texel[0] == 0.0));
        assert!(bright[20..36].iter().all(|texel| (texel[0] - 1.0).abs() < 0.05), "{bright:?}");
        assert_eq!([dark[2][3], dark[4][3]], [0.0, 1.0]);
    }
}

fn the_filter_cleans_every_pass_with_rays(device: &dyn Device) {
    cleans_every_pass_with_rays(device, (Denoise::Filter, None));
}

fn the_filter_keeps_charts_apart(device: &dyn Device) {
    keeps_charts_apart(device, (Denoise::Filter, None));
}

fn the_samples_pass_counts_what_was_traced(device: &dyn Device) {
    for pass in
        [BakePass::AmbientOcclusion, BakePass::Shadow, BakePass::BentNormal, BakePass::Diffuse]
    {
        let mut job = job(&["Floor"], &[pass, BakePass::Samples], [31, 31], 1024);
        let truth = bake(device, &yard(), &changed(job.clone(), |job| job.seed = 1)).pictures;
        job.noise = Some(0.01);
        let baked = bake(device, &yard(), &job);
        let samples: f32 = baked.pictures[1].pixels().iter().map(|texel| texel[0]).sum();
        // The pass takes one sample of its own.
        assert_eq!(samples as u64 + 31 * 31, baked.stats.devices[0].samples);
        let error = error(baked.pictures[0].pixels(), truth[0].pixels());
        assert!(
            samples < 31.0 * 31.0 * 400.0 && (0.003..0.011).contains(&error),
            "{pass:?} {error}"
        );
    }
}

fn vertices_are_refused(device: &dyn Device) {
    let mut job = with(job(&["Floor"], &[BakePass::Diffuse], [4, 4], 32), (Denoise::Filter, None));
    job.target = BakeTarget::Vertices;
    let error = kiln::bake(device, &yard(), &job, &mut ()).unwrap_err();
    assert!(error.exit_code() == 2 && error.to_string().contains("vertices"), "{error}");
    (job.denoise, job.noise) = (None, Some(0.05));
    assert!(mean(&bake(device, &yard(), &job).pictures[0]).x > 0.3);
}
