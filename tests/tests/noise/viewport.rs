//! Adaptive sampling and denoising in a `Renderer`.

use std::time::Duration;

use device_api::Device;
use kiln::{Denoise, Picture, RenderPass, RenderSettings, Renderer};

use crate::models::changed;
use crate::{Cases, cases, settings};

pub const CASES: Cases = cases![
    frames_and_changed_settings_add_up_to_the_bits_of_a_render,
    a_coarse_frame_is_denoised_and_memory_is_as_planned,
];

fn clean(noise: f32, samples: u32) -> RenderSettings {
    changed(settings([37, 22], samples), |it| {
        (it.tracing.noise, it.denoise) = (Some(noise), Some(Denoise::Filter));
    })
}

fn shown(renderer: &mut Renderer) -> Vec<Picture> {
    let samples = renderer.film().picture(RenderPass::Samples).unwrap();
    vec![renderer.denoised().unwrap().picture(RenderPass::Combined).unwrap(), samples]
}

fn frames_and_changed_settings_add_up_to_the_bits_of_a_render(device: &dyn Device) {
    let scene = kiln::example_scene();
    let mut renderer = Renderer::new(device, &scene, &clean(0.05, 50)).unwrap();
    let plain = changed(clean(0.05, 20), |it| (it.tracing.noise, it.denoise) = (None, None));
    let unfiltered = changed(clean(0.02, 70), |it| it.denoise = None);
    let steps = [
        (clean(0.05, 50), false),
        (clean(0.02, 50), true),
        (unfiltered, true),
        (clean(0.02, 90), true),
        (clean(0.04, 90), false),
        (plain, false),
        (clean(0.05, 17), false),
    ];
    for (step, (settings, keeps_samples)) in steps.into_iter().enumerate() {
        renderer.set_settings(&settings).unwrap();
        let first = renderer.film().picture(RenderPass::Samples).unwrap().pixels()[0][0];
        assert_eq!(first > 0.0, keeps_samples, "step {step}");
        let mut done = 0;
        loop {
            let frame = renderer.frame(Duration::from_micros(200)).unwrap();
            assert!(std::mem::replace(&mut done, frame.progress.done) <= done);
            if frame.is_complete() || step % 2 == 1 && renderer.run(&mut ()).unwrap().is_complete()
            {
                break;
            }
        }
        let wanted = kiln::render(device, &scene, &settings, &mut ()).unwrap().pictures;
        if settings.denoise.is_some() {
            assert!(shown(&mut renderer) == wanted, "step {step}");
        } else {
            assert!(
                renderer.film().picture(RenderPass::Combined).unwrap() == wanted[0],
                "step {step}"
            );
            assert_eq!(renderer.denoised().unwrap_err().exit_code(), 2);
        }
    }
}

fn a_coarse_frame_is_denoised_and_memory_is_as_planned(device: &dyn Device) {
    let settings = changed(clean(0.05, 50), |it| it.size = [1024, 576]);
    let mut renderer = Renderer::new(device, &kiln::example_scene(), &settings).unwrap();
    assert_eq!(renderer.plan().bytes(), device.mem_stats().bytes);
    assert_eq!(renderer.frame(Duration::ZERO).unwrap().progress.done, 0);
    let noisy = renderer.film().picture(RenderPass::Combined).unwrap();
    let [clean, _] = &shown(&mut renderer)[..] else { unreachable!() };
    assert!(clean.pixels().iter().all(|pixel| pixel[3] == 1.0));
    assert!((1e-3..0.2).contains(&crate::error(clean.pixels(), noisy.pixels())));

    renderer.set_settings(&changed(settings, |it| it.denoise = None)).unwrap();
    assert_eq!(renderer.plan().bytes(), device.mem_stats().bytes);
}
