//! `kiln bake`.

mod args;
mod files;
mod names;
mod unwrapped;

use std::process::ExitCode;

use kiln::{BakeReport, BakeSettings, BakeTarget, Job, Result};

pub use self::args::{Args, CheckArgs};
pub use self::files::{BakeFiles, SceneFile};
pub use self::unwrapped::Unwrapped;
use crate::output::{bytes_of, conclude};
use crate::signals::Signals;
use crate::terminal::{note, say};
use crate::threads::{closing, start_pool};

pub fn run(args: &Args, signals: &Signals) -> Result<ExitCode> {
    let mut settings = args.settings()?;
    settings.check()?;
    let mut paths = args.check_paths(&settings)?;
    let source = SceneFile { path: &args.scene, import: &args.job.import };
    let files = |source| {
        let files = || BakeFiles::new(&args.output, &args.checks, Some(source), &settings);
        args.runner.makes_pictures().then(files).transpose()
    };
    files(source)?;
    let mut run = args.runner.start(&args.output, args.checks.is_given(), signals)?;
    start_pool(args.job.threads())?;
    let unwrapped =
        args.unwrap.then(|| Unwrapped::for_bake(source, &settings, &mut paths)).transpose()?;
    let source =
        SceneFile { path: unwrapped.as_ref().map_or(source.path, |it| &it.path), ..source };
    let files = files(source)?;

    let mut own_objects = 0;
    let (mut scene, devices) = args.job.open(
        source.path,
        settings.shows_light(),
        &args.device.device,
        paths,
        |scene, paths| {
            own_objects = scene.instances.len();
            unwrapped.iter().for_each(|copy| scene.warnings.clone_from(&copy.warnings));
            run.encoding = args.output.encoding(bytes_of(scene.files()));
            settings.source_fingerprint =
                args.runner.writes_first_part().then(|| scene.fingerprint());
            args.add_high(scene, &mut settings)?;
            settings.check_loaded_scene(scene)?;
            args.drop_needless_opacity(scene, &mut settings)?;
            match &files {
                Some(files) => files.check(scene, &settings, paths),
                // A dry run writes no tile, so it leaves {udim} and its like as they are.
                None if args.runner.dry_run => {
                    paths.outputs.retain(|path| !names::is_pattern(path));
                    Ok(())
                }
                None => Ok(()),
            }
        },
    )?;
    if args.lacks_extrusion(&scene) {
        say(
            "warning: rays start on the low mesh and miss what stands out; set --cage-extrusion auto",
        );
    }
    if args.unwrap && files.is_some() && !args.output.ends_in("glb") {
        say(
            "warning: only OUT.glb keeps the new UVs; for images, run kiln unwrap --separate and bake that with --uv 1",
        );
    }
    let Some(files) = files else {
        return run.plan_or_part(&devices, &scene, Job::Bake(&settings));
    };
    let baked = run.with(&devices, |runner, watch| runner.bake(&scene, &settings, watch))?;
    scene.instances.truncate(own_objects);
    let has_lamps = !scene.lights.is_empty();
    let edits = files.edits(&baked, &mut scene, &settings, Some(&args.scene));
    let written = closing(devices, || files.write(&baked, edits, &settings, has_lamps));
    run.summarise(&baked.stats);
    let verdict = judge(&baked.report, &settings, args.checks.strict);
    Ok(conclude(written, &baked.stats, run.stats.as_ref()).unwrap_or(verdict))
}

/// Says what is wrong with the UVs or the projection.
pub fn judge(report: &BakeReport, settings: &BakeSettings, strict: bool) -> ExitCode {
    let outside = report.outside_triangles;
    if outside > 0 {
        let is_udim = settings.target == BakeTarget::Udim;
        let hint =
            if is_udim { "" } else { "; for UVs that tile, --unwrap gives a layout to bake to" };
        say(format_args!(
            "warning: {outside} triangles reach outside the picture, where nothing is baked{hint}"
        ));
    }
    if !settings.is_lightmap() && report.covered_texels > 0 && report.coverage < 0.01 {
        say("warning: the UVs cover less than 1% of the picture; they may be packed or scaled");
    }
    let faults = report.faults();
    let level = if strict { "error" } else { "warning" };
    faults.iter().for_each(|fault| say(format_args!("{level}: {fault}")));
    let is_fitted = settings.high_to_low.as_ref().is_some_and(|high| high.auto_cage);
    if is_fitted && report.missed_texels + report.inside_texels > 0 {
        note(
            "hint: with a fitted cage, that is mostly where the low mesh strays from the high one or is hidden in it; --mask shows where",
        );
    }
    if strict && !faults.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
