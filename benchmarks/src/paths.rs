//! Whole paths in both modes, and where split mode's time goes.

use anyhow::Result;
use kiln::{Mode, RenderSettings, Scene, Stats};

use crate::{Bench, launches, median, table};

pub fn run(bench: &Bench) -> Result<()> {
    let hall = bench.hall.scene();
    let mut settings = settings(bench);
    table::start("Million paths a second", &["Scene", "Split", "Mega", "Auto"]);
    for (name, scene) in [("Hall", &hall), ("Example", &kiln::example_scene())] {
        let mut rates = Vec::new();
        for mode in [Some(Mode::Split), Some(Mode::Mega), None] {
            settings.tracing.mode = mode;
            rates.push(render(bench, scene, &settings)?.samples_per_second / 1e6);
        }
        table::row(name, &rates);
    }

    settings.tracing.mode = Some(Mode::Split);
    let once = || Ok(kiln::render(bench.device, &hall, &settings, &mut ()).map(drop)?);
    let times = median(|| launches::time(once), launches::Times::total)?;
    table::start("The hall's time by stage", &["Kernel", "Milliseconds", "Percent"]);
    for (kernel, seconds) in &times.0 {
        table::row(kernel, &[seconds * 1e3, 100.0 * seconds / times.total()]);
    }
    Ok(())
}

pub fn settings(bench: &Bench) -> RenderSettings {
    let mut settings = RenderSettings::default();
    settings.size = [bench.side; 2];
    settings.tracing.samples = bench.samples;
    settings
}

pub fn render(bench: &Bench, scene: &Scene, settings: &RenderSettings) -> Result<Stats> {
    let once = || Ok(kiln::render(bench.device, scene, settings, &mut ())?.stats);
    median(once, |stats| stats.tracing_seconds)
}
