//! The flags that several commands share, and the scene and device that they name.

use std::path::{Path, PathBuf};

use kiln::{Device, DeviceSpec, Environment, Mode, Result, Scene, Tracing};
use scene::ImportOptions;

use crate::parse;
use crate::terminal::say;

/// Stands for [`kiln::example_scene`] in place of a file.
pub const EXAMPLE: &str = "builtin:example";

#[derive(Debug, clap::Args)]
pub struct ImportArgs {
    /// Let the scene read files outside its own folder
    #[arg(long)]
    allow_outside_files: bool,
}

impl ImportArgs {
    pub fn options(&self) -> ImportOptions {
        let mut options = ImportOptions::default();
        options.allow_outside_files = self.allow_outside_files;
        options
    }

    pub fn load(&self, path: &Path) -> Result<Scene> {
        if path == Path::new(EXAMPLE) {
            return Ok(kiln::example_scene());
        }
        Ok(Scene::load_with(path, &self.options())?)
    }
}

#[derive(Debug, clap::Args)]
pub struct JobArgs {
    #[command(flatten)]
    pub import: ImportArgs,
    /// Indirect bounces; 0 gives emission and direct light
    #[arg(long, value_name = "N", default_value_t = Tracing::default().bounces)]
    bounces: u32,
    /// Keys the random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// The sky, as an equirectangular EXR or HDR file
    #[arg(long, value_name = "FILE")]
    env: Option<PathBuf>,
    /// The sky, as one colour [default: white, or black if the scene has punctual lights]
    #[arg(long, value_name = "R,G,B", value_parser = parse::color, conflicts_with = "env", allow_hyphen_values = true)]
    env_color: Option<[f32; 3]>,
    /// Threads on the host [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

impl JobArgs {
    pub fn tracing(&self, samples: u32, mode: Option<Mode>) -> Tracing {
        let mut tracing = Tracing::default();
        (tracing.samples, tracing.bounces, tracing.seed, tracing.mode) =
            (samples, self.bounces, self.seed, mode);
        tracing
    }

    pub fn threads(&self) -> Option<usize> {
        self.threads.map(usize::from)
    }

    /// Loads the scene and its sky while the driver starts. `check` looks up the names that the job
    /// has, before anything is said, so that a wrong one gets one line.
    pub fn open(
        &self,
        path: &Path,
        device: DeviceSpec,
        check: impl FnOnce(&Scene) -> Result<()>,
    ) -> Result<(Scene, Box<dyn Device>)> {
        if let Some(threads) = self.threads() {
            // It fails only if the pool has been started, and then that one serves.
            let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
        }
        let (device, (scene, sky)) = std::thread::scope(|scope| {
            let device = scope.spawn(|| device.open(self.threads()));
            let loaded = rayon::join(
                || self.import.load(path),
                || self.env.as_ref().map(Environment::load).transpose(),
            );
            (device.join().expect("opening a device does not panic"), loaded)
        });
        let (mut scene, sky, device) = (scene?, sky?, device?);
        check(&scene)?;

        if let Some((sky, warnings)) = sky {
            scene.environment = sky;
            scene.warnings.extend(warnings);
        } else if let Some(color) = self.env_color {
            scene.environment = Environment::Color(color);
        } else if path != Path::new(EXAMPLE) {
            let (level, note) = if scene.lights.is_empty() {
                (1.0, "white")
            } else {
                (0.0, "black, since the scene has lights")
            };
            scene.environment = Environment::Color([level; 3]);
            say(format_args!("the sky is {note}; --env or --env-color sets another"));
        }
        scene.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
        Ok((scene, device))
    }
}

#[derive(Debug, clap::Args)]
pub struct DeviceArgs {
    /// auto, cpu, cuda or cuda:N
    #[arg(long, value_name = "SPEC", default_value = "auto")]
    pub device: DeviceSpec,
    /// A kernel for each stage, or one for whole paths; the bits are the same
    #[arg(long, value_name = "MODE", default_value = "auto",
          value_parser = parse::one_of([("auto", None), ("split", Some(Mode::Split)), ("mega", Some(Mode::Mega))]))]
    pub kernel: std::option::Option<Mode>,
}
