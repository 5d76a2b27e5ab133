//! What `render` and `preview` share: the flags of a picture, and the way from a scene to its files.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::builder::PossibleValue;
use kiln::{
    Background, Device, Error, ImageFile, Job, Motion, Part, RenderPass, RenderSettings, Result,
    Scene, Staging,
};

use crate::job::{DeviceArgs, JobArgs};
use crate::look::{LookArgs, RenderFiles};
use crate::noise::NoiseArgs;
use crate::output::{OutputArgs, conclude};
use crate::parse;
use crate::paths::Paths;
use crate::runner::RunnerArgs;
use crate::sequence::{FrameFiles, SequenceArgs, frame_output};
use crate::signals::Signals;
use crate::stage::StageArgs;
use crate::threads::closing;

#[derive(Debug, clap::Args)]
pub struct ShotArgs {
    #[command(flatten)]
    pub output: OutputArgs,
    /// Samples for each pixel [default: 128, or as many as --time-limit allows]
    #[arg(long, value_name = "N")]
    samples: Option<u32>,
    /// The pictures to write: each to a file of its own if OUT has {pass}, and else as the layers of one EXR
    #[arg(long, value_name = "P[,P...]", value_delimiter = ',', default_value = "combined",
          value_parser = parse::one_of(RenderPass::ALL.iter().map(|&pass| (describe(pass), pass))))]
    pass: Vec<RenderPass>,
    #[command(flatten)]
    look: LookArgs,
    #[command(flatten)]
    stage: StageArgs,
    /// Render only this part of the picture
    #[arg(long, value_name = "X,Y,W,H", value_parser = parse::region)]
    region: Option<[u32; 4]>,
    #[command(flatten)]
    sequence: SequenceArgs,
    #[command(flatten)]
    pub job: JobArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
    #[command(flatten)]
    runner: RunnerArgs,
    #[command(flatten)]
    noise: NoiseArgs,
}

fn describe(pass: RenderPass) -> PossibleValue {
    PossibleValue::new(pass.name()).help(match pass {
        RenderPass::Combined => "The picture: all the light that the camera sees",
        RenderPass::Albedo => "The base colour of the first surface, with no light",
        RenderPass::Normal => "Its shading normal, in world space",
        RenderPass::Depth => "Its distance from the camera",
        _ => "The samples that each pixel has had",
    })
}

/// One scene's picture or sequence, as the flags ask for it.
pub struct Shot<'a> {
    args: &'a ShotArgs,
    pub path: &'a Path,
    pub staging: Staging,
    settings: RenderSettings,
    passes: Vec<&'static str>,
    output: OutputArgs,
    runner: RunnerArgs,
    /// A part of a sequence is some of its frames, so the runner's flags do not have it.
    part: Option<Part>,
}

impl ShotArgs {
    /// `name` fills in `{name}`. The staging and the settings have the command's defaults.
    pub fn shot<'a>(
        &'a self,
        path: &'a Path,
        name: Option<&str>,
        (mut staging, mut settings): (Staging, RenderSettings),
    ) -> Result<Shot<'a>> {
        settings.size = self.output.size;
        settings.region = self.region;
        settings.passes = self.pass.clone();
        let samples = self.runner.samples(self.samples).unwrap_or(settings.tracing.samples);
        settings.tracing = self.job.tracing(samples, self.device.kernel);
        settings.tracing.noise = self.noise.noise;
        settings.tracing.clamp = self.noise.clamp;
        settings.denoise = self.noise.denoise;
        settings.weights = self.noise.weights.folder.clone();
        self.stage.apply(&mut staging, &mut settings);
        staging.added_lamps = self.job.lamps.added();
        staging.memory_limit = self.runner.memory_limit;
        settings.check().and(staging.view.check())?;

        let (mut output, mut runner) = (self.output.clone(), self.runner.clone());
        if let Some(name) = name {
            (output, runner) = (output.filled("{name}", name), runner.filled("{name}", name));
        }
        let part = runner.part.take_if(|_| self.sequence.is_given());
        let passes = self.pass.iter().map(|pass| pass.name()).collect();
        Ok(Shot { args: self, path, staging, settings, passes, output, runner, part })
    }
}

impl Shot<'_> {
    /// The flags for its files, or for those of a sequence's frame 0.
    fn first_output(&self) -> OutputArgs {
        match self.args.sequence.is_given() {
            true => {
                OutputArgs { stats: self.output.stats.clone(), ..frame_output(&self.output, 0) }
            }
            false => self.output.clone(),
        }
    }

    /// Its files, as far as they are known without the scene.
    pub fn paths(&self) -> Result<Paths> {
        self.args.job.check_paths(self.path, self.runner.paths(&self.first_output(), &self.passes))
    }

    /// Checks that its files can be written and suit the flags. There are none for a plan or a part.
    pub fn files(&self, signals: &Signals) -> Result<Option<RenderFiles>> {
        let output = self.first_output();
        let files = self
            .runner
            .makes_pictures()
            .then(|| self.args.look.files(&output, &self.passes))
            .transpose()?;
        if self.settings.background == Background::None
            && files.iter().flat_map(RenderFiles::files).any(ImageFile::is_jpeg)
        {
            return Err(Error::Settings(
                "a JPEG has no alpha; give --background a colour, or write a PNG or a WebP".into(),
            ));
        }
        self.runner.start(&output, self.args.look.is_given(), signals).map(|_| files)
    }

    /// Whether any pass shows light.
    pub fn is_lit(&self) -> bool {
        self.settings.passes.contains(&RenderPass::Combined)
    }

    /// Loads the scene, and its animation if that plays.
    pub fn load(&self) -> Result<(Scene, Option<Motion>)> {
        let import = self.args.job.import.playing(self.args.sequence.plays());
        let mut scene = import.load(self.path)?;
        self.settings.camera.iter().try_for_each(|name| scene.find_camera(name).map(drop))?;
        scene.find_instances_of_each(&self.staging.catchers)?;
        let motion = self.args.sequence.motion(&mut scene, self.path, &import.options())?;
        Ok((scene, motion))
    }

    /// Its files, with all those of a sequence's frames.
    pub fn all_paths(&self, motion: Option<&Motion>) -> Result<Paths> {
        let mut paths = self.paths()?;
        motion.map_or(Ok(()), Motion::check)?;
        for frame in motion.into_iter().flat_map(Motion::frames).filter(|&frame| frame != 0) {
            paths.outputs.extend(frame_output(&self.output, frame).paths(&self.passes).outputs);
        }
        Ok(paths)
    }

    /// Stages the scene, renders it and writes the files.
    pub fn take(
        &self,
        (mut scene, mut motion): (Scene, Option<Motion>),
        files: Option<RenderFiles>,
        devices: Arc<[Box<dyn Device>]>,
        signals: &Signals,
    ) -> Result<ExitCode> {
        let run = self.runner.start(&self.first_output(), false, signals)?;
        let mut settings = self.settings.clone();
        self.staging.apply(&*devices[0], &mut scene, &mut settings, motion.as_mut())?;
        let may_have_lamps = !scene.lights.is_empty();
        let (written, stats) = match (files, motion) {
            (None, _) => return run.plan_or_part(&devices, &scene, Job::Render(&settings)),
            (Some(files), None) => {
                let rendered =
                    run.with(&devices, |runner, watch| runner.render(&scene, &settings, watch))?;
                let written = closing(devices, || files.write(&rendered.pictures));
                if written.iter().all(Result::is_ok) {
                    files.hint(&rendered.pictures, may_have_lamps);
                }
                (written, rendered.stats)
            }
            (Some(_), Some(motion)) => {
                let (output, look, passes) = (&self.output, &self.args.look, &self.passes);
                let mut frames =
                    FrameFiles { output, look, passes, may_have_lamps: Some(may_have_lamps) };
                let stats = run.with(&devices, |runner, watch| {
                    runner.sequence((&scene, &settings), &motion, self.part, &mut frames, watch)
                })?;
                (Vec::new(), stats)
            }
        };
        run.summarise(&stats);
        Ok(conclude(written, &stats, run.stats.as_ref()).unwrap_or(ExitCode::SUCCESS))
    }
}
