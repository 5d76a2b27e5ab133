//! `kiln render`.

use std::path::PathBuf;
use std::process::ExitCode;

use kiln::Result;

use crate::shot::ShotArgs;
use crate::signals::Signals;
use crate::sky::UsualSky;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY, STL or FBX file, or builtin:example
    scene: PathBuf,
    #[command(flatten)]
    shot: ShotArgs,
}

pub fn run(args: &Args, signals: &Signals) -> Result<ExitCode> {
    let ShotArgs { job, device, .. } = &args.shot;
    let shot = args.shot.shot(&args.scene, None, Default::default())?;
    shot.paths()?;
    let files = shot.files(signals)?;

    let (loaded, sky, devices) = job.start(&device.device, || shot.load())?;
    let (mut scene, motion) = loaded?;
    let (sky, devices) = (sky?, devices?);
    let usual = UsualSky::of(&args.scene, shot.is_lit());
    job.dress(&mut scene, sky, usual, shot.all_paths(motion.as_ref())?)?;
    shot.take((scene, motion), files, devices.into(), signals)
}
