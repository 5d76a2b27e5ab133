//! `kiln bake`.

mod args;
mod files;

use std::process::ExitCode;

use kiln::{BakeReport, BakeSettings, BakeTarget, Result};

pub use self::args::Args;
use self::files::Files;
use crate::terminal::{Bar, say, summarise};

pub fn run(args: &Args) -> Result<ExitCode> {
    let settings = args.settings();
    settings.check()?;
    let files = Files::new(args, &settings)?;
    let (mut scene, device) =
        args.job.open(&args.scene, args.device.device, |scene| settings.check_scene(scene))?;
    let baked = kiln::bake(&*device, &scene, &settings, &mut Bar::new())?;
    files.write(&baked, &mut scene, &settings)?;
    summarise(&baked.stats);
    Ok(judge(&baked.report, &settings, args.checks.strict))
}

/// Says what is wrong with the UVs or the projection.
fn judge(report: &BakeReport, settings: &BakeSettings, strict: bool) -> ExitCode {
    let outside = report.outside_triangles;
    if outside > 0 {
        let is_udim = settings.target == BakeTarget::Udim;
        let hint = if is_udim { "" } else { "; {udim} in OUT bakes UDIM tiles" };
        say(format_args!("{outside} triangles lie outside the picture and are not baked{hint}"));
    }
    let (faults, level) = (report.faults(), if strict { "error" } else { "warning" });
    faults.iter().for_each(|fault| say(format_args!("{level}: {fault}")));
    if strict && !faults.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
