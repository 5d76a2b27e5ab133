//! A graph by itself, over the UV square and over the sphere.

use std::f32::consts::{PI, TAU};
use std::ops::ControlFlow;

use device_api::{Device, Progress};
use kiln::{Content, Error, EvalSettings};
use libtest_mimic::Trial;

use crate::shader;

pub fn trials() -> Vec<Trial> {
    crate::on_devices![
        each_pixel_is_its_centre_across_batches,
        samples_average_over_the_pixel,
        a_watch_sees_one_job_and_can_cancel_it,
        the_skys_map_holds_each_direction,
    ]
}

fn settings(size: [u32; 2], samples: u32) -> EvalSettings {
    let mut settings = EvalSettings::default();
    (settings.size, settings.samples) = (size, samples);
    settings
}

fn each_pixel_is_its_centre_across_batches(device: &dyn Device) {
    let evaluated = kiln::evaluate(device, &shader("@uv"), &settings([1024, 257], 1), &mut ());
    let evaluated = evaluated.unwrap();
    for (i, &pixel) in evaluated.pictures[0].pixels().iter().enumerate() {
        let [x, y] = [i % 1024, i / 1024].map(|i| i as f32 + 0.5);
        assert_eq!(pixel, [x / 1024.0, y / 257.0, 0.0, 1.0]);
    }
    assert_eq!(evaluated.stats.planned_bytes, evaluated.stats.peak_bytes);
}

fn samples_average_over_the_pixel(device: &dyn Device) {
    let mut graph = scene::graph::Graph::new();
    let step = graph.add("step", scene::graph::Node::less_than("@uv.x", 0.25));
    graph.set_output(step);
    let step = scene::graph::Shader::new(graph).unwrap();
    let picture = kiln::evaluate(device, &step, &settings([1, 1], 64), &mut ()).unwrap().pictures;
    let [r, g, b, a] = picture[0].pixels()[0];
    assert!((r - 0.25).abs() < 1e-5 && [g, b, a] == [r, r, 1.0], "{r} {g} {b} {a}");
    assert_eq!(picture[0].content(), Content::Data);
}

fn a_watch_sees_one_job_and_can_cancel_it(device: &dyn Device) {
    let (settings, mut seen) = (settings([1024, 300], 1), Vec::new());
    let mut watch = |progress: Progress| {
        seen.push((progress.done, progress.total));
        ControlFlow::Continue(())
    };
    kiln::evaluate(device, &shader("@uv"), &settings, &mut watch).unwrap();
    assert!(seen.is_sorted() && seen.last() == Some(&(307_200, 307_200)), "{seen:?}");
    let mut cancel = |_: Progress| ControlFlow::Break(());
    let cancelled = kiln::evaluate(device, &shader("@uv"), &settings, &mut cancel);
    assert!(matches!(cancelled, Err(Error::Cancelled)));
}

/// Negative radiance counts as none.
fn the_skys_map_holds_each_direction(device: &dyn Device) {
    let map = kiln::evaluate_sky(device, &shader("@direction"), &mut ()).unwrap();
    for (i, texel) in (0..).zip(&map.radiance).step_by(97) {
        let azimuth = TAU * (((i % map.width) as f32 + 0.5) / map.width as f32 - 0.5);
        let (sin, cos) = (PI * ((i / map.width) as f32 + 0.5) / map.height as f32).sin_cos();
        let wanted = [azimuth.cos() * sin, cos, azimuth.sin() * sin];
        let is_near = texel.iter().zip(wanted).all(|(a, b)| (a - b.max(0.0)).abs() < 0.005);
        assert!(is_near, "texel {i} is {texel:?}, not {wanted:?}");
    }
}
