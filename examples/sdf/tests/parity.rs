//! Holds a GPU, and a CPU without AVX2 or FMA, against the reference CPU device.
//!
//! The GPU's tests show as ignored where there is none. With `KILN_REQUIRE_GPU=1` they fail instead.

use std::ops::ControlFlow;
use std::process::ExitCode;
use std::time::Duration;

use device_api::parity::{self, Divergence, Tolerance};
use device_api::{Device, Mode, Outcome, Progress, Result, Watch};
use device_cpu::CpuDevice;
use device_cuda::CudaDevice;
use kernel_std::math::{Vec3, vec3};
use libtest_mimic::{Arguments, Trial};
use sdf::{Openness, Renderer, Scene, Settings};
use sdf_kernels::field::Shape;
use sdf_kernels::stages::{self, PIXEL_FLOATS};

type Open = fn() -> Result<Box<dyn Device>>;
type Test = fn(&dyn Device, &dyn Device) -> Result<()>;

const TESTS: [(&str, Test); 7] = [
    ("split_mode_gives_the_same_bits", |cpu, other| same_film(cpu, other, Mode::Split)),
    ("mega_mode_gives_the_same_bits", |cpu, other| same_film(cpu, other, Mode::Mega)),
    ("openness_gives_the_same_counts_in_tiles_and_with_cancels", same_openness),
    ("a_path_has_the_same_state_after_each_stage", same_states),
    ("tiles_cancels_and_the_mode_change_no_bit", any_way_gives_the_plain_picture),
    ("a_floor_has_its_closed_form", floor_radiance),
    ("a_ball_hides_its_share_of_the_sky", ball_openness),
];

fn main() -> ExitCode {
    let required = std::env::var_os("KILN_REQUIRE_GPU").is_some_and(|value| value == "1");
    let devices: [(&str, Open, bool); 2] = [
        ("cpu_baseline", || Ok(Box::new(CpuDevice::baseline(Some(1))?)), false),
        ("cuda", || Ok(Box::new(CudaDevice::new(0)?)), !required && device_cuda::list().is_err()),
    ];
    let trials = devices.into_iter().flat_map(|(device, open, ignored)| {
        TESTS.map(|(name, test)| {
            let run = move || Ok(test(&CpuDevice::new(None)?, &*open()?)?);
            Trial::test(format!("{device}::{name}"), run).with_ignored_flag(ignored)
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn settings(mode: Mode) -> Settings {
    Settings { size: [64, 36], samples: 6, mode: Some(mode), memory_limit: None }
}

fn render<'d>(device: &'d dyn Device, scene: &Scene, mode: Mode) -> Result<Renderer<'d>> {
    let mut renderer = Renderer::new(device, scene, settings(mode))?;
    assert!(renderer.run(&mut ())?.is_complete());
    Ok(renderer)
}

fn same_film(cpu: &dyn Device, other: &dyn Device, mode: Mode) -> Result<()> {
    let report = parity::compare([cpu, other], Tolerance::EXACT, |device, outputs| {
        outputs.floats(render(device, &Scene::still_life(), mode)?.film());
        Ok(())
    })?;
    assert!(report.agrees() && report.compared == 64 * 36 * 4, "{report}");
    Ok(())
}

/// Cancels as soon as a run has done anything.
struct Impatient(Option<u64>);

impl Watch for Impatient {
    fn progress(&mut self, Progress { done, .. }: Progress) -> ControlFlow<()> {
        match done > *self.0.get_or_insert(done) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    fn interval(&self) -> Duration {
        Duration::ZERO
    }
}

/// Cancels and resumes a job until it is finished, and counts the cancels.
fn in_fits(mut run: impl FnMut(&mut dyn Watch) -> Result<Outcome>) -> Result<u32> {
    let mut cancels = 0;
    while !run(&mut Impatient(None))?.is_complete() {
        cancels += 1;
    }
    Ok(cancels)
}

fn same_openness(cpu: &dyn Device, other: &dyn Device) -> Result<()> {
    let points: Vec<_> = (0..900).map(|i| vec3(i as f32 / 150.0 - 3.0, 0.05, 0.7)).collect();
    let mut plain = Openness::new(cpu, &Scene::still_life(), &points, 16, None)?;
    assert!(plain.run(&mut ())?.is_complete());
    let mut tight = Openness::new(other, &Scene::still_life(), &points, 16, Some(6 << 10))?;
    assert!(in_fits(|watch| tight.run(watch))? > 1 && tight.plan().is_split());
    assert_eq!(other.mem_stats().peak_bytes, tight.plan().bytes());
    assert_eq!(tight.counts(), plain.counts());
    Ok(())
}

fn same_states(cpu: &dyn Device, other: &dyn Device) -> Result<()> {
    let replay = |device, scene: &Scene| {
        let renderer = Renderer::new(device, scene, settings(Mode::Split))?;
        let desc = renderer.plan().workspace.unwrap();
        parity::replay(device, renderer.pipeline(), &desc, PIXEL_FLOATS, [5, 33], 3)
    };
    let mut scene = Scene::still_life();
    let mut steps = replay(cpu, &scene)?;
    assert_eq!(Divergence::find(&steps, &replay(other, &scene)?), None);

    // That pixel shows the floor, whose colour first counts when the path scatters.
    scene.shapes[0].albedo.x = 0.5;
    let divergence = Divergence::find(&steps, &replay(other, &scene)?).unwrap();
    assert_eq!((divergence.round, divergence.kernel), (0, "SCATTER"));
    let path = stages::paths(&mut steps[divergence.step].columns().unwrap()).get(0);
    assert_eq!((path.surfaces, path.throughput), (1, Vec3::splat(0.6)));
    Ok(())
}

fn any_way_gives_the_plain_picture(cpu: &dyn Device, other: &dyn Device) -> Result<()> {
    let scene = Scene::still_life();
    let tight = Settings { memory_limit: Some(96 << 10), size: [128, 72], ..settings(Mode::Split) };
    let mut plain =
        Renderer::new(cpu, &scene, Settings { size: tight.size, ..settings(Mode::Mega) })?;
    assert!(plain.run(&mut ())?.is_complete());

    let mut renderer = Renderer::new(other, &scene, tight)?;
    assert!(in_fits(|watch| renderer.run(watch))? > 1 && renderer.plan().is_split());
    assert_eq!(other.mem_stats().peak_bytes, renderer.plan().bytes());
    assert!(renderer.radiance() == plain.radiance());
    Ok(())
}

fn floor_radiance(_: &dyn Device, device: &dyn Device) -> Result<()> {
    let mut scene = Scene::still_life();
    scene.shapes.truncate(1);
    let albedo = scene.shapes[0].albedo;
    let light = scene.daylight;
    let sun = light.sun_irradiance * (light.to_sun.y / std::f32::consts::PI);
    let found = Vec3::from(*render(device, &scene, Mode::Split)?.radiance().last().unwrap());
    let wanted = albedo * (light.sky_radiance + sun);
    assert!((found - wanted).length() < 1e-3, "{found:?} is not {wanted:?}");
    Ok(())
}

/// Straight below a ball, the hidden share is the square of its radius over its distance.
fn ball_openness(_: &dyn Device, device: &dyn Device) -> Result<()> {
    let mut scene = Scene::still_life();
    scene.shapes = vec![Shape { centre: vec3(0.0, 2.0, 0.0), radius: 1.0, ..scene.shapes[2] }];
    let mut open = Openness::new(device, &scene, &[Vec3::ZERO], 20_000, None)?;
    assert!(open.run(&mut ())?.is_complete());
    // Four standard deviations of the count.
    assert!(open.counts()[0].abs_diff(15_000) < 245, "{:?}", open.counts());
    Ok(())
}
