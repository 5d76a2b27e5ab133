//! `kiln render`.

use std::path::PathBuf;
use std::process::ExitCode;

use kiln::{
    Display, Error, ImageFile, Job, Picture, RenderPass, RenderSettings, Result, ToneMap, Tracing,
};

use crate::job::{DeviceArgs, JobArgs};
use crate::noise::NoiseArgs;
use crate::output::{OutputArgs, conclude};
use crate::runner::RunnerArgs;
use crate::signals::Signals;
use crate::{advice, parse};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A glTF or GLB file, or builtin:example
    scene: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    /// Samples for each pixel [default: 128, or as many as --time-limit allows]
    #[arg(long, value_name = "N")]
    samples: Option<u32>,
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
    #[command(flatten)]
    look: LookArgs,
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    device: DeviceArgs,
    #[command(flatten)]
    runner: RunnerArgs,
    #[command(flatten)]
    noise: NoiseArgs,
}

/// How a render's PNG looks.
#[derive(Debug, clap::Args)]
pub struct LookArgs {
    /// Brighten a PNG by this many stops
    #[arg(long, value_name = "STOPS", value_parser = parse::finite, allow_negative_numbers = true)]
    exposure: Option<f32>,
    /// The tone map of a PNG [default: neutral, which is Khronos PBR Neutral]
    #[arg(long, value_parser = parse::one_of([("neutral", ToneMap::Neutral), ("none", ToneMap::None)]))]
    tonemap: Option<ToneMap>,
}

/// The file of each pass of a render.
pub struct RenderFiles(Vec<ImageFile>, Display);

impl LookArgs {
    /// The files, found to be writable and to suit the flags.
    pub fn files(&self, output: &OutputArgs, passes: &[&str]) -> Result<RenderFiles> {
        let files = output.images(passes)?;
        if self.is_given() && !files.iter().all(ImageFile::is_png) {
            return Err(Error::Settings(
                "--exposure and --tonemap are for a PNG; an EXR holds linear radiance".into(),
            ));
        }
        let mut display = output.display();
        display.exposure = self.exposure.unwrap_or_default();
        display.tone_map = self.tonemap.unwrap_or_default();
        Ok(RenderFiles(files, display))
    }

    pub fn is_given(&self) -> bool {
        self.exposure.is_some() || self.tonemap.is_some()
    }
}

impl RenderFiles {
    /// Tries each file, and says what is amiss with its picture. One that is of no scene gets no hints at that.
    pub fn write(&self, pictures: &[Picture], may_have_lamps: Option<bool>) -> Vec<Result<()>> {
        let Self(files, display) = self;
        let write = |(file, picture): (&ImageFile, &Picture)| {
            file.write(picture, display)?;
            if file.is_png() {
                advice::warn_of_png_clipping(std::slice::from_ref(picture), display);
            }
            if let Some(may_have_lamps) = may_have_lamps {
                advice::hint_at_render(picture, file.is_png().then_some(display), may_have_lamps);
            }
            Ok(())
        };
        files.iter().zip(pictures).map(write).collect()
    }
}

pub fn run(args: &Args, signals: &Signals) -> Result<ExitCode> {
    let mut settings = RenderSettings::default();
    settings.size = args.output.size;
    settings.region = args.region;
    settings.camera = args.camera.clone();
    settings.passes = args.pass.clone();
    let samples = args.runner.samples(args.samples).unwrap_or(Tracing::default().samples);
    settings.tracing = args.job.tracing(samples, args.device.kernel);
    settings.tracing.noise = args.noise.noise;
    settings.tracing.clamp = args.noise.clamp;
    settings.denoise = args.noise.denoise;
    settings.weights = args.noise.weights.folder.clone();
    settings.check()?;
    let passes: Vec<_> = args.pass.iter().map(|pass| pass.name()).collect();
    let paths = args.job.check_paths(&args.scene, args.runner.paths(&args.output, &passes))?;
    let files = args.runner.makes_pictures().then(|| args.look.files(&args.output, &passes));
    let files = files.transpose()?;
    let run = args.runner.start(&args.output, args.look.is_given(), signals)?;

    let (scene, devices) = args.job.open(&args.scene, &args.device.device, paths, |scene, _| {
        Ok(args.camera.iter().try_for_each(|name| scene.find_camera(name).map(drop))?)
    })?;
    let Some(files) = files else {
        return run.plan_or_part(&devices, &scene, Job::Render(&settings));
    };
    let rendered = run.with(&devices, |runner, watch| runner.render(&scene, &settings, watch))?;
    let written = files.write(&rendered.pictures, Some(!scene.lights.is_empty()));
    run.summarise(&rendered.stats);
    Ok(conclude(written, &rendered.stats, run.stats.as_ref()).unwrap_or(ExitCode::SUCCESS))
}
