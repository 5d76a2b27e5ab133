//! How long frames with a budget take, while the camera moves and while it rests.

use std::time::{Duration, Instant};

use anyhow::Result;
use kiln::scene::glam::DAffine3;
use kiln::{RenderSettings, Renderer, Scene};

use crate::{Bench, table};

const BUDGET: Duration = Duration::from_millis(16);

pub fn run(bench: &Bench, scene: &Scene) -> Result<()> {
    let columns = ["Picture", "First", "Median", "Longest", "Million paths in a frame"];
    table::start("Milliseconds for a frame with a budget of 16", &columns);
    for scale in [1, 2, 4] {
        let mut settings = RenderSettings::default();
        settings.size = [960, 540].map(|side| side * scale * bench.side / 1024);
        settings.tracing.samples = 1 << 16;
        let mut renderer = Renderer::new(bench.device, scene, &settings)?;
        let mut camera = renderer.camera().clone();
        for (state, turn) in [("turning", 0.03), ("at rest", 0.0)] {
            let mut times = Vec::new();
            let mut paths = 0;
            let mut done = 0;
            for frame in 0..bench.samples * 3 {
                let start = Instant::now();
                if turn > 0.0 || frame == 0 {
                    camera.transform *= DAffine3::from_rotation_y(turn);
                    renderer.set_camera(&camera)?;
                    done = 0;
                }
                let progress = renderer.frame(BUDGET)?.progress;
                times.push(start.elapsed().as_secs_f64() * 1e3);
                paths += progress.done - std::mem::replace(&mut done, progress.done);
            }
            let first = times[0];
            times.sort_by(f64::total_cmp);
            let [width, height] = settings.size;
            let each = paths as f64 / times.len() as f64 / 1e6;
            let figures = [first, times[times.len() / 2], times[times.len() - 1], each];
            table::row(&format!("{width}×{height}, {state}"), &figures);
        }
    }
    Ok(())
}
