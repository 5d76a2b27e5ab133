//! What the filter keeps, and what it takes out.

use device_api::Device;
use fastrand::Rng;
use kiln::{Denoise, DenoiseSettings, Picture, RenderPass};
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{Camera, Environment, Projection};

use crate::models::{GREEN, RED, changed, quad, scene_of};
use crate::{Cases, cases, error, settings};

pub const CASES: Cases = cases![
    it_lowers_the_error_keeps_the_light_and_fades_as_samples_converge,
    a_texture_and_a_gradient_come_back_from_under_noise,
    values_that_are_not_finite_spread_nowhere,
    guides_see_through_a_mirror_and_the_passes_do_not,
];

fn it_lowers_the_error_keeps_the_light_and_fades_as_samples_converge(device: &dyn Device) {
    let scene = kiln::example_scene();
    let render = |samples, denoise, seed| {
        let mut settings = settings([96, 54], samples);
        (settings.denoise, settings.tracing.seed) = (denoise, seed);
        kiln::render(device, &scene, &settings, &mut ()).unwrap().pictures.remove(0)
    };
    let light = |picture: &Picture| crate::models::mean(picture).element_sum();
    let truth = render(256, None, 1);
    for samples in [1, 8] {
        let [noisy, clean] = [None, Some(Denoise::Filter)].map(|it| render(samples, it, 0));
        let errors = [&noisy, &clean].map(|picture| error(picture.pixels(), truth.pixels()));
        assert!(errors[1] < 0.75 * errors[0], "{samples}: {errors:?}");
        assert!(samples == 1 || (light(&clean) / light(&noisy) - 1.0).abs() < 0.02);
    }
    let change = |samples, noisy: &Picture| {
        error(render(samples, Some(Denoise::Filter), 1).pixels(), noisy.pixels())
    };
    let changes = [change(8, &render(8, None, 1)), change(256, &truth)];
    assert!(changes[1] < changes[0] / 3.0, "{changes:?}");
}

fn filtered(device: &dyn Device, picture: &Picture, guides: Option<[&Picture; 2]>) -> Picture {
    let settings = changed(DenoiseSettings::default(), |it| it.method = Denoise::Filter);
    kiln::denoise(device, picture, guides, &settings, &mut ()).unwrap().pictures.remove(0)
}

fn picture(mut grey: impl FnMut(usize, usize) -> f32) -> Picture {
    let pixels = (0..64 * 64).map(|i| grey(i % 64, i / 64)).map(|grey| [grey, grey, grey, 0.5]);
    Picture::from_pixels([64, 64], pixels.collect()).unwrap()
}

fn a_texture_and_a_gradient_come_back_from_under_noise(device: &dyn Device) {
    let albedo = |x: usize, y: usize| if (x / 3 + y / 2).is_multiple_of(2) { 0.8 } else { 0.3 };
    let truth = |x: usize, y: usize| albedo(x, y) * (0.5 + x as f32 / 64.0);
    let mut random = Rng::with_seed(1);
    let noisy = picture(|x, y| truth(x, y) * (0.6 + 0.8 * random.f32()));
    let clean = filtered(device, &noisy, Some([&picture(albedo), &picture(|_, _| 0.0)]));
    let errors = [&noisy, &clean].map(|it| error(it.pixels(), picture(truth).pixels()));
    assert!(errors[1] < errors[0] / 3.0, "{errors:?}");
    assert!(clean.pixels().iter().all(|pixel| pixel[3] == 0.5));

    // With no noise and no guide, an edge stays as sharp as it is.
    let step = picture(|x, _| if x < 30 { 0.25 } else { 0.75 });
    assert_eq!(filtered(device, &step, None), step);
}

fn values_that_are_not_finite_spread_nowhere(device: &dyn Device) {
    let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -1.0, f32::MAX];
    let spoilt = picture(|x, y| if y == 3 && x % 13 == 0 { odd[x / 13] } else { 0.25 });
    let clean = filtered(device, &spoilt, Some([&spoilt, &spoilt]));
    assert!(clean.pixels().as_flattened().iter().all(|value| value.is_finite() && *value >= 0.0));
    assert!(clean.pixels()[64 * 30..].iter().all(|pixel| pixel[0] == 0.25));
}

/// The camera looks down −Z at a mirror, which shows a red wall behind the camera.
fn guides_see_through_a_mirror_and_the_passes_do_not(device: &dyn Device) {
    let wall = |z: f64| {
        quad(dvec3(9.0 * z.signum(), 9.0, z), DVec3::X * -18.0 * z.signum(), DVec3::Y * -18.0)
    };
    let mut scene = scene_of([("Mirror", wall(-1.0), GREEN), ("Wall", wall(2.0), RED)]);
    scene.environment = Environment::Color([1.0; 3]);
    scene.cameras.push(Camera::new(
        "",
        DAffine3::IDENTITY,
        Projection::Orthographic { half_height: 1.0 },
    ));
    let mut settings = settings([4, 4], 1);
    (settings.passes, settings.denoise) =
        (vec![RenderPass::Combined, RenderPass::Albedo], Some(Denoise::Filter));
    for (roughness, wanted) in
        [(0.0, [0.5, 0.0, 0.0, 0.0, 0.0, -1.0]), (0.5, [0.5, 1.0, 0.25, 0.0, 0.0, 1.0])]
    {
        let mirror = &mut scene.materials[0];
        (mirror.base_color, mirror.metallic, mirror.roughness) =
            ([0.5, 1.0, 0.25, 1.0], 1.0, roughness);
        let mut renderer = kiln::Renderer::new(device, &scene, &settings).unwrap();
        assert!(renderer.run(&mut ()).unwrap().is_complete());
        let albedo = renderer.film().picture(RenderPass::Albedo).unwrap();
        assert_eq!(albedo.pixels()[0], [0.5, 1.0, 0.25, 1.0]);
        let sums = renderer.film().sums().to_vec(&mut *device.queue().unwrap()).unwrap();
        assert_eq!([&sums[12..15], &sums[16..19]].concat(), wanted);
    }
}
