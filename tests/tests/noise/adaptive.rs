//! What `noise` and `clamp` promise.

use device_api::Device;
use kiln::{BakePass, Picture, Rendered, Scene};
use scene::glam::{DVec3, dvec3};
use scene::{Environment, Light, LightKind};

use crate::models::{GREY, bake, changed, floor, job, mean, quad, scene_of, strip};
use crate::{Cases, cases, error, settings};

pub const CASES: Cases = cases![
    the_error_is_about_the_threshold_and_the_samples_go_where_it_is_large,
    a_pixel_has_the_bits_of_a_plain_run_of_its_own_samples,
    light_that_is_rarely_found_does_not_stay_black,
    a_clamp_dims_indirect_light_alone,
];

fn render(device: &dyn Device, samples: u32, noise: Option<f32>, seed: u32) -> Rendered {
    let mut settings = settings([46, 27], samples);
    (settings.tracing.noise, settings.tracing.seed) = (noise, seed);
    settings.tracing.bounces = 0;
    kiln::render(device, &kiln::example_scene(), &settings, &mut ()).unwrap()
}

fn counts(picture: &Picture) -> Vec<u32> {
    picture.pixels().iter().map(|pixel| pixel[0] as u32).collect()
}

fn the_error_is_about_the_threshold_and_the_samples_go_where_it_is_large(device: &dyn Device) {
    let truth = render(device, 2048, None, 9).pictures.remove(0);
    let mut traced = Vec::new();
    for noise in [0.016, 0.008] {
        let Rendered { pictures, stats, .. } = render(device, 2048, Some(noise), 0);
        let found = error(pictures[0].pixels(), truth.pixels()) / f64::from(noise);
        assert!((0.4..1.1).contains(&found), "the error is {found} of {noise}");
        let counts = counts(&pictures[1]);
        assert_eq!(u64::from(counts.iter().sum::<u32>()), stats.devices[0].samples);
        assert!(counts.iter().max().unwrap() >= &(4 * counts.iter().min().unwrap()));
        traced.push(stats.devices[0].samples);
    }
    assert!(3 * traced[0] < 2 * traced[1] && traced[1] < 46 * 27 * 256, "{traced:?}");
}

fn a_pixel_has_the_bits_of_a_plain_run_of_its_own_samples(device: &dyn Device) {
    let adaptive = render(device, 50, Some(0.02), 0).pictures;
    let counts = counts(&adaptive[1]);
    let distinct = std::collections::BTreeSet::from_iter(counts.iter().copied());
    assert!(distinct.len() >= 3 && distinct.contains(&50), "{distinct:?}");
    for samples in distinct {
        let plain = render(device, samples, None, 0).pictures.remove(0);
        for pixel in (0..counts.len()).filter(|&pixel| counts[pixel] == samples) {
            assert_eq!(adaptive[0].pixels()[pixel], plain.pixels()[pixel]);
        }
    }
}

/// A floor under a black roof with a gap. No light sample looks for a plain sky, so one ray in 800 finds it.
fn light_that_is_rarely_found_does_not_stay_black(device: &dyn Device) {
    let roof =
        |from: f64, to: f64| quad(dvec3(from, 4.0, -5e3), DVec3::X * (to - from), DVec3::Z * 1e4);
    let mut scene = scene_of([
        ("Floor", floor(), GREY),
        ("Left", roof(-5e3, 0.495), [0.0; 3]),
        ("Right", roof(0.505, 5e3), [0.0; 3]),
    ]);
    scene.environment = Environment::Color([200.0; 3]);
    let mut job = job(&["Floor"], &[BakePass::Diffuse], [8, 8], 1 << 15);
    job.noise = Some(0.05);
    let lit = bake(device, &scene, &job).pictures.remove(0);
    // The gap's share of the cosine-weighted sky is its width over twice its height.
    let wanted = 200.0 * 0.01 / 8.0;
    assert!((mean(&lit).x / wanted - 1.0).abs() < 0.15, "{}", mean(&lit));
    assert!(lit.pixels().iter().all(|texel| texel[0] > 0.0));
}

fn a_clamp_dims_indirect_light_alone(device: &dyn Device) {
    let ceiling = quad(dvec3(-50.0, 1.0, 50.0), DVec3::X * 100.0, DVec3::NEG_Z * 100.0);
    let mut scene: Scene =
        scene_of([("Floor", strip([0.0, 1.0], 0.0), GREY), ("Roof", ceiling, GREY)]);
    scene.lights.push(Light::new(LightKind::Point { position: DVec3::splat(0.5) }, [500.0; 3]));
    let light = |bounces, clamp| {
        let job = changed(job(&["Floor"], &[BakePass::Diffuse], [4, 4], 64), |job| {
            (job.bounces, job.clamp) = (bounces, clamp);
        });
        mean(&bake(device, &scene, &job).pictures[0]).x
    };
    let direct = light(0, None);
    assert!(direct > 100.0 && light(0, Some(0.01)) == direct);
    assert!(light(1, None) > direct + 10.0);
    // Nearly every ray meets the roof, and finds more light there than the clamp lets through.
    assert!((light(1, Some(0.01)) - direct - 0.01).abs() < 1e-3);
}
