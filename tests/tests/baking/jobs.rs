//! What a bake promises on every device.

use std::ops::ControlFlow;

use device_api::{Device, Mode, Progress};
use device_cpu::CpuDevice;
use kiln::BakePass::{self, *};
use kiln::Error;

use crate::models::*;

pub const CASES: crate::Cases = crate::cases![
    every_pass_has_the_bits_of_the_cpu_alone_or_in_company,
    memory_is_as_planned_whatever_the_samples,
    progress_ends_on_its_total_and_a_cancel_stops_it,
    a_sum_that_would_overflow_drops_its_sample,
];

fn every_pass_has_the_bits_of_the_cpu_alone_or_in_company(device: &dyn Device) {
    let mut scene = scene_of([("Cube", cube(), RED), ("Ball", sphere(1.2), GREY)]);
    scene.environment = scene::Environment::Color([1.0; 3]);
    scene.materials[1].emission = [0.5; 3];
    let reference = CpuDevice::new(Some(3)).unwrap();
    let fitted = from(&["Ball"], 0.0).map(|it| changed(it, |it| it.auto_cage = true));
    for high_to_low in [None, from(&["Ball"], 0.3), fitted] {
        let mut job = job(&["Cube"], BakePass::ALL, [17, 11], 11);
        job.high_to_low = high_to_low;
        job.margin = 2;
        job.mode = Some(Mode::Split);
        let together = bake(device, &scene, &job).pictures;
        // The count of samples is that of the other passes.
        let pictures = BakePass::ALL.iter().zip(together);
        for (&pass, picture) in pictures.filter(|(pass, _)| **pass != BakePass::Samples) {
            job.passes = vec![pass];
            job.mode = Some(Mode::Mega);
            let alone = bake(&reference, &scene, &job).stats.digest;
            assert_eq!(kiln::Picture::digest(&[picture]), alone, "{pass:?}");
        }
    }
}

fn memory_is_as_planned_whatever_the_samples(device: &dyn Device) {
    for (shape, auto_cage) in [(floor(), false), (floor(), true), (cube(), true)] {
        let scene = scene_of([("Low", shape.clone(), GREY), ("High", shape, GREY)]);
        let [few, many] = [1, 64].map(|samples| {
            let mut job = job(&["Low"], &[Normal, AmbientOcclusion, Diffuse], [9, 9], samples);
            job.high_to_low =
                from(&["High"], 0.1).map(|it| changed(it, |it| it.auto_cage = auto_cage));
            job.mode = Some(Mode::Split);
            let stats = bake(device, &scene, &job).stats;
            [stats.planned_bytes, stats.peak_bytes]
        });
        assert_eq!([few, many], [[few[0]; 2]; 2]);
    }
    assert_eq!(device.mem_stats().bytes, 0);
}

fn progress_ends_on_its_total_and_a_cancel_stops_it(device: &dyn Device) {
    let scene = scene_of([("Low", floor(), GREY), ("High", floor(), GREY)]);
    let mut job = job(&["Low"], &[AmbientOcclusion, Position, Diffuse], [5, 4], 20);
    job.high_to_low = from(&["High"], 0.1);
    let mut seen = Vec::new();
    let mut record = |progress: Progress| {
        seen.push((progress.done, progress.total));
        ControlFlow::Continue(())
    };
    kiln::bake(device, &scene, &job, &mut record).unwrap();
    assert!(seen.is_sorted() && seen.last() == Some(&(20 * 41, 20 * 41)), "{seen:?}");
    let cancelled = kiln::bake(device, &scene, &job, &mut |_: Progress| ControlFlow::Break(()));
    assert!(matches!(cancelled, Err(Error::Cancelled)));
}

fn a_sum_that_would_overflow_drops_its_sample(device: &dyn Device) {
    let mut scene = scene_of([("Floor", floor(), GREY)]);
    scene.materials[0].emission = [1e38, 0.0, 0.0];
    let baked = bake(device, &scene, &job(&[], &[Emit], [2, 1], 4));
    assert_eq!(baked.stats.dropped_samples, 2);
    assert_near(mean(&baked.pictures[0]) / 1e38, [0.75, 0.0, 0.0].into(), 1e-6);
}
