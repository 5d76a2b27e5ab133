//! `kiln lightmap`.

mod files;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::PossibleValue;
use kiln::{Job, LightPaths, LightmapSettings, Result};

pub use self::files::{Contents, FileArgs, LevelFiles};
use crate::bake::{CheckArgs, SceneFile, judge};
use crate::job::{DeviceArgs, JobArgs};
use crate::noise::NoiseArgs;
use crate::output::{OutputArgs, bytes_of, conclude};
use crate::parse;
use crate::runner::RunnerArgs;
use crate::signals::Signals;
use crate::unwrap::{LayoutArgs, describe, require_file};

#[derive(Debug, clap::Args)]
#[command(mut_arg("denoise", |denoise| denoise.default_value("filter").help("How to denoise the lightmaps")))]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY, STL or FBX file
    scene: PathBuf,
    /// A .glb: the level with its lightmaps
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    layout: LayoutArgs,
    /// Samples for each texel [default: 256, or as many as --time-limit allows]
    #[arg(long, value_name = "N")]
    samples: Option<u32>,
    /// The light that the maps and the probes hold
    #[arg(long, default_value = "both", value_parser = parse::one_of([
        (PossibleValue::new("both").help("All of it"), LightPaths::Both),
        (PossibleValue::new("direct").help("What comes straight from lamps, emitters and the sky"), LightPaths::Direct),
        (PossibleValue::new("indirect").help("All but what comes straight from lamps, for an engine that keeps them; the first four get a shadow mask"), LightPaths::NoDirectLamps),
    ]))]
    light: LightPaths,
    /// Also write first-order spherical harmonics, for normal maps; it takes five times as long
    #[arg(long)]
    directional: bool,
    /// Also write a grid of light probes this far apart, for things that move
    #[arg(long, value_name = "SPACING", value_parser = parse::finite, allow_negative_numbers = true)]
    probes: Option<f32>,
    #[command(flatten)]
    files: FileArgs,
    /// Write the job's figures and digest as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    runner: RunnerArgs,
    #[command(flatten)]
    noise: NoiseArgs,
    #[command(flatten)]
    checks: CheckArgs,
}

pub fn run(args: &Args, signals: &Signals) -> Result<ExitCode> {
    let layout = args.layout.settings();
    let mut wanted = LightmapSettings::default();
    (wanted.light, wanted.directional, wanted.probes) = (args.light, args.directional, args.probes);
    let tracing =
        args.job.tracing(args.runner.samples(args.samples).unwrap_or(1), args.device.kernel);
    layout.check().and(wanted.check()).and(require_file(&args.scene))?;
    let output = OutputArgs {
        output: args.output.clone(),
        stats: args.stats.clone(),
        ..OutputArgs::default()
    };
    let paths = || {
        let mut paths = args.runner.paths(&output, &["diffuse"]);
        paths.outputs.extend(args.checks.paths());
        args.job.check_paths(&args.scene, paths)
    };
    let source = SceneFile { path: &args.scene, import: &args.job.import };
    let files = || LevelFiles::new(&args.output, &args.files, &args.checks, source);
    let files = args.runner.makes_pictures().then(files).transpose()?;
    let mut run =
        args.runner.start(&output, args.checks.is_given() || args.files.is_given(), signals)?;

    let mut fingerprint = None;
    let mut read_files = Vec::new();
    let (mut scene, devices) =
        args.job.open(&args.scene, true, &args.device.device, paths()?, |scene, _| {
            run.encoding = output.encoding(bytes_of(scene.files()));
            fingerprint = args.runner.writes_first_part().then(|| scene.fingerprint());
            scene.find_instances_of_each(&layout.objects)?;
            read_files =
                scene::GlbEdits::new(scene).check(&args.scene, &args.job.import.options())?;
            Ok(())
        })?;
    let atlas = kiln::unwrap(&scene, &layout)?.pack()?;
    describe(&atlas);
    if let Some(files) = &files {
        atlas.edits(&scene).check(&args.scene, &args.job.import.options())?;
        let mut paths = paths()?;
        paths.add_inputs(read_files);
        paths.add_inputs(scene.files());
        let has_mask = args.light == LightPaths::NoDirectLamps && !scene.lights.is_empty();
        let (has_harmonics, has_probes) = (args.directional, args.probes.is_some());
        files.check(
            Contents { pages: atlas.pages() as usize, has_mask, has_harmonics, has_probes },
            paths,
        )?;
    }

    let mut settings = wanted.prepare(&mut scene, atlas)?;
    settings.samples = args.runner.samples(args.samples).or(settings.samples);
    settings.source_fingerprint = fingerprint;
    settings.mask = args.checks.mask.is_some();
    args.noise.apply(&mut settings);
    (settings.bounces, settings.seed, settings.mode) =
        (tracing.bounces, tracing.seed, tracing.mode);
    let Some(files) = files else {
        return run.plan_or_part(&devices, &scene, Job::Bake(&settings));
    };
    let baked = run.with(&devices, |runner, watch| runner.bake(&scene, &settings, watch))?;
    let (stats, report) = (baked.stats.clone(), baked.report.clone());
    let written = files.write(baked, &settings, &mut scene)?;
    run.summarise(&stats);
    let verdict = judge(&report, &settings, args.checks.strict);
    Ok(conclude(written, &stats, run.stats.as_ref()).unwrap_or(verdict))
}
