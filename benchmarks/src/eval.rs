//! Shader evaluation: a graph over the UV square, and bakes of the hall's ground.

use anyhow::Result;
use kiln::scene::graph::{Graph, Shader};
use kiln::{BakePass, BakeSettings, EvalSettings, Stats};

use crate::hall::Hall;
use crate::{Bench, median, table};

/// A copy of the example, so that the figures stay comparable if that changes.
const MARBLE: &str = include_str!("marble.json");

pub fn run(bench: &Bench) -> Result<()> {
    table::start("Shader evaluation", &["Type", "Million samples a second", "Whole job, ms"]);
    let report = |name: &str, once: &dyn Fn() -> Result<Stats>| {
        let stats = median(once, |stats| stats.tracing_seconds)?;
        table::row(name, &[stats.samples_per_second / 1e6, stats.seconds * 1e3]);
        Ok::<_, anyhow::Error>(())
    };

    let marble = Shader::new(Graph::from_json(MARBLE)?)?;
    let mut settings = EvalSettings::default();
    settings.size = [bench.side; 2];
    settings.samples = bench.samples;
    report("A graph with seven octaves of noise", &|| {
        Ok(kiln::evaluate(bench.device, &marble, &settings, &mut ())?.stats)
    })?;

    let scene = bench.hall.scene();
    let mut settings = BakeSettings::default();
    settings.objects = vec![Hall::GROUND.into()];
    settings.size = [bench.side; 2];
    settings.samples = Some(bench.samples);
    for (name, pass) in [
        ("Bake of normals", BakePass::Normal),
        ("Bake of ambient occlusion", BakePass::AmbientOcclusion),
        ("Bake of a lightmap", BakePass::Diffuse),
    ] {
        settings.passes = vec![pass];
        report(name, &|| Ok(kiln::bake(bench.device, &scene, &settings, &mut ())?.stats))?;
    }
    Ok(())
}
