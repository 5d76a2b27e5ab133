//! `kiln render`.

use std::path::PathBuf;
use std::process::ExitCode;

use kiln::{Error, ImageFile, RenderPass, RenderSettings, Result, ToneMap, Tracing};

use crate::job::{DeviceArgs, JobArgs};
use crate::output::OutputArgs;
use crate::parse;
use crate::terminal::{Bar, summarise};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A glTF or GLB file, or builtin:example
    scene: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    /// Samples for each pixel
    #[arg(long, value_name = "N", default_value_t = Tracing::default().samples)]
    samples: u32,
    /// The camera [default: the first, or a view of the whole scene]
    #[arg(long, value_name = "NAME|N")]
    camera: Option<String>,
    /// Render only this part of the picture
    #[arg(long, value_name = "X,Y,W,H", value_parser = parse::region)]
    region: Option<[u32; 4]>,
    /// The pictures to write
    #[arg(long, value_name = "P[,P...]", value_delimiter = ',', default_value = "combined",
          value_parser = parse::one_of(RenderPass::ALL.iter().map(|&pass| (pass.name(), pass))))]
    pass: Vec<RenderPass>,
    /// Brighten a PNG by this many stops
    #[arg(long, value_name = "STOPS", value_parser = parse::finite, allow_negative_numbers = true)]
    exposure: Option<f32>,
    /// The tone map of a PNG [default: neutral, which is Khronos PBR Neutral]
    #[arg(long, value_parser = parse::one_of([("neutral", ToneMap::Neutral), ("none", ToneMap::None)]))]
    tonemap: Option<ToneMap>,
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut settings = RenderSettings::default();
    (settings.size, settings.region, settings.camera) =
        (args.output.size, args.region, args.camera.clone());
    (settings.passes, settings.tracing) =
        (args.pass.clone(), args.job.tracing(args.samples, args.device.kernel));
    settings.check()?;
    let files =
        args.output.images(&args.pass.iter().map(|pass| pass.name()).collect::<Vec<_>>())?;
    if (args.exposure.is_some() || args.tonemap.is_some()) && !files.iter().all(ImageFile::is_png) {
        return Err(Error::Settings(
            "--exposure and --tonemap are for a PNG; an EXR holds linear radiance".into(),
        ));
    }
    let mut display = args.output.display();
    (display.exposure, display.tone_map) =
        (args.exposure.unwrap_or_default(), args.tonemap.unwrap_or_default());
    let stats_file = args.output.stats()?;

    let (scene, device) = args.job.open(&args.scene, args.device.device, |scene| {
        Ok(args.camera.iter().try_for_each(|name| scene.find_camera(name).map(drop))?)
    })?;
    let rendered = kiln::render(&*device, &scene, &settings, &mut Bar::new())?;
    files
        .iter()
        .zip(&rendered.pictures)
        .try_for_each(|(file, picture)| file.write(picture, &display))?;
    stats_file.map(|file| file.write_json(&rendered.stats)).transpose()?;
    summarise(&rendered.stats);
    Ok(ExitCode::SUCCESS)
}
