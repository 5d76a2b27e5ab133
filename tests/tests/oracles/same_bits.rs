//! One picture whatever the device, the mode and the way that the work is cut up, in planned memory.

use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::Duration;

use device_api::{Device, Mode, Progress, Watch};
use device_cpu::CpuDevice;
use fastrand::Rng;
use kiln::{Picture, RenderPass, RenderSettings, Renderer, Scene};
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{Environment, EnvironmentMap, Instance};

use crate::measure::{render, settings};
use crate::models::*;

pub const CASES: crate::DeviceCases = crate::cases![
    both_modes_give_the_reference,
    the_combined_pass_is_the_same_alone,
    a_region_has_the_pixels_of_the_whole,
    a_cancelled_render_resumes,
    samples_may_be_added_in_steps,
    memory_is_as_planned_and_does_not_grow_with_samples,
];

const MODES: [Mode; 2] = [Mode::Mega, Mode::Split];
const SIZE: [u32; 2] = [37, 23];
const SAMPLES: u32 = 11;

/// The example under a mapped sky, with so many pebbles that they share one tree.
static SCENE: LazyLock<Scene> = LazyLock::new(|| {
    let (mut scene, rng) = (kiln::example_scene(), &mut Rng::with_seed(1));
    let texels: Vec<_> = (0..32).map(|_| floats(point(rng) + 1.0)).collect();
    scene.environment = Environment::Map(EnvironmentMap::new(8, 4, texels));
    let pebble = room(8, |p| -0.1 * p.normalize());
    let mesh = add(&mut scene, pebble, glossy(dvec3(0.9, 0.6, 0.3), 0.5, 0.3)).mesh;
    for _ in 0..200 {
        let place = DAffine3::from_translation(point(rng) * dvec3(2.0, 0.3, 2.0));
        let transform = place * rotation(rng) * DAffine3::from_scale(2.0 * point(rng));
        scene.instances.push(Instance::new("", mesh, transform));
    }
    scene
});

static REFERENCE: LazyLock<Vec<Picture>> =
    LazyLock::new(|| render(&CpuDevice::new(Some(1)).unwrap(), &SCENE, &job(Mode::Mega)).pictures);

fn job(mode: Mode) -> RenderSettings {
    changed(settings(SIZE, SAMPLES, 6), |settings| {
        (settings.passes, settings.tracing.mode) = (RenderPass::ALL.into(), Some(mode));
    })
}

#[track_caller]
fn assert_reference(renderer: &Renderer, mode: Mode) {
    let pictures = RenderPass::ALL.iter().map(|&pass| renderer.film().picture(pass).unwrap());
    assert_eq!(
        Picture::digest(&pictures.collect::<Vec<_>>()),
        Picture::digest(&REFERENCE),
        "{mode}"
    );
}

fn both_modes_give_the_reference(device: &dyn Device) {
    assert!(REFERENCE[0].pixels().iter().filter(|pixel| pixel[0] > 0.01).count() > 400);
    for mode in MODES {
        let stats = render(device, &SCENE, &job(mode)).stats;
        assert_eq!((stats.kernel, stats.digest), (mode.to_string(), Picture::digest(&REFERENCE)));
    }
}

fn the_combined_pass_is_the_same_alone(device: &dyn Device) {
    for mode in MODES {
        let alone = changed(job(mode), |job| job.passes = vec![RenderPass::Combined]);
        assert_eq!(render(device, &SCENE, &alone).stats.digest, Picture::digest(&REFERENCE[..1]));
    }
}

fn a_region_has_the_pixels_of_the_whole(device: &dyn Device) {
    let regions = [[5, 7, 19, 9], [36, 22, 1, 1], [0, 11, 37, 1], [20, 0, 1, 23]];
    for (region, mode) in regions.into_iter().zip(MODES.into_iter().cycle()) {
        let [x, y, width, height] = region;
        let parts = render(device, &SCENE, &changed(job(mode), |job| job.region = Some(region)));
        for (part, whole) in parts.pictures.iter().zip(&*REFERENCE) {
            let pixel = |i| whole.pixels()[((y + i / width) * SIZE[0] + x + i % width) as usize];
            let wanted: Vec<_> = (0..width * height).map(pixel).collect();
            assert!(part.pixels() == wanted, "{} of {region:?}", part.pass());
        }
    }
}

/// Cancels when it has been polled this many times.
struct Impatient(u32);

impl Watch for Impatient {
    fn progress(&mut self, _: Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn is_cancelled(&mut self) -> bool {
        self.0 = self.0.saturating_sub(1);
        self.0 == 0
    }

    fn interval(&self) -> Duration {
        Duration::ZERO
    }
}

fn a_cancelled_render_resumes(device: &dyn Device) {
    for mode in MODES {
        let mut renderer = Renderer::new(device, &SCENE, &job(mode)).unwrap();
        let mut patience = 1;
        while !renderer.run(&mut Impatient(patience)).unwrap().is_complete() {
            patience += patience.div_ceil(2);
        }
        assert!(patience > 1, "it was never cancelled");
        assert_reference(&renderer, mode);
    }
}

fn samples_may_be_added_in_steps(device: &dyn Device) {
    for mode in MODES {
        let first = changed(job(mode), |job| job.tracing.samples = 1);
        let mut renderer = Renderer::new(device, &SCENE, &first).unwrap();
        for more in [0, 3, 0, SAMPLES - 4] {
            renderer.add_samples(more).unwrap();
            assert!(renderer.run(&mut ()).unwrap().is_complete());
        }
        assert_reference(&renderer, mode);
    }
}

/// A device's peak never falls, so the mode that takes less goes first.
fn memory_is_as_planned_and_does_not_grow_with_samples(device: &dyn Device) {
    let scene = scene_of(ground(DVec3::Z), glowing(DVec3::ZERO, DVec3::ONE));
    for mode in MODES {
        let [few, many] = [16, 4096].map(|samples| {
            let job = changed(job(mode), |job| (job.size, job.tracing.samples) = ([5, 3], samples));
            render(device, &scene, &job).stats
        });
        assert_eq!([few.planned_bytes, many.planned_bytes, many.peak_bytes], [few.peak_bytes; 3]);
        assert_eq!((device.mem_stats().bytes, device.mem_stats().peak_bytes), (0, few.peak_bytes));
    }
}
