//! `kiln denoise`.

use std::path::PathBuf;
use std::process::ExitCode;

use kiln::{Denoise, DenoiseSettings, Picture, Result, Stats};

use crate::job::OneDeviceArgs;
use crate::look::LookArgs;
use crate::noise::{self, WeightsArgs};
use crate::output::{OutputArgs, conclude};
use crate::paths::Paths;
use crate::terminal::note;

#[derive(Debug, clap::Args)]
#[command(mut_arg("size", |size| size.hide(true).conflicts_with("picture")))]
#[command(mut_arg("output", |it| it.help("A .png, .jpg, .webp or .exr (linear float)")))]
pub struct Args {
    /// A noisy picture of linear light: OpenEXR or Radiance HDR
    #[arg(value_name = "IN.exr")]
    picture: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    /// The colours of its surfaces, from 0 to 1, which keep textures sharp
    #[arg(long, value_name = "FILE", requires = "normal")]
    albedo: Option<PathBuf>,
    /// Their normals, from -1 to 1
    #[arg(long, value_name = "FILE", requires = "albedo")]
    normal: Option<PathBuf>,
    /// It is a lightmap: use that network, and leave texels with alpha 0 alone
    #[arg(long, conflicts_with_all = ["albedo", "normal"])]
    lightmap: bool,
    /// How to denoise
    #[arg(long, value_name = "METHOD", default_value = "neural", value_parser = noise::method())]
    denoise: Denoise,
    #[command(flatten)]
    weights: WeightsArgs,
    #[command(flatten)]
    look: LookArgs,
    #[command(flatten)]
    device: OneDeviceArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut settings = DenoiseSettings::default();
    settings.method = args.denoise;
    settings.is_lightmap = args.lightmap;
    settings.weights = args.weights.folder.clone();
    settings.memory_limit = args.device.memory_limit;
    settings.encoding = args.output.encoding(0);
    let inputs = Vec::from_iter(
        [&args.picture].into_iter().chain(&args.albedo).chain(&args.normal).cloned(),
    );
    Paths { inputs: inputs.clone(), ..args.output.paths(&["combined"]) }.check_finally()?;
    let files = args.look.files(&args.output, &["combined"])?;
    let stats_file = args.output.stats()?;

    let (device, pictures) =
        args.device.open_while(|| inputs.iter().map(Picture::load).collect::<Result<Vec<_>>>())?;
    let guides = pictures.get(1).zip(pictures.get(2)).map(Into::into);
    let clean = kiln::denoise(&*device, &pictures[0], guides, &settings, &mut ())?;
    let written = files.write(&clean.pictures);
    let Stats { seconds, device, device_name, .. } = &clean.stats;
    note(format_args!("{seconds:.2} s on {device} ({device_name})"));
    Ok(conclude(written, &clean.stats, stats_file.as_ref()).unwrap_or(ExitCode::SUCCESS))
}
