//! The flags that several commands share, and the scene and device that they name.

use std::path::Path;

use kiln::{Device, DeviceList, Environment, Mode, Result, Scene, Tracing};
use scene::ImportOptions;

use crate::lamps::LampArgs;
use crate::parse;
use crate::paths::Paths;
use crate::shader::Assignment;
use crate::sky::{SkyArgs, SkyFile, UsualSky};
use crate::terminal::say;
use crate::threads::{allotted_cores, beside, start_pool};

/// Stands for [`kiln::example_scene`] in place of a file.
pub const EXAMPLE: &str = "builtin:example";

#[derive(Clone, Debug, clap::Args)]
pub struct ImportArgs {
    /// Let the scene read files outside its own folder
    #[arg(long)]
    allow_outside_files: bool,
    /// The index of the glTF scene to read [default: the file's own choice]
    #[arg(long, value_name = "N")]
    scene_index: Option<usize>,
    /// Use the materials of this variant, by name or index; `kiln info` lists them
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Pose the scene as its animations have it at this time [default: the stored pose]
    #[arg(long, value_name = "SECONDS", value_parser = parse::finite, allow_negative_numbers = true)]
    time: Option<f32>,
    /// Play only this animation, by name or index, at --time or else at 0
    #[arg(long, value_name = "NAME")]
    animation: Option<String>,
}

impl ImportArgs {
    pub fn options(&self) -> ImportOptions {
        let mut options = ImportOptions::default();
        options.allow_outside_files = self.allow_outside_files;
        options.scene = self.scene_index;
        options.variant = self.variant.clone();
        options.time = self.time.map(f64::from);
        options.animation = self.animation.clone();
        options
    }

    /// The same flags, with a time if an animation is to play.
    pub fn playing(&self, plays: bool) -> Self {
        Self { time: self.time.or(plays.then_some(0.0)), ..self.clone() }
    }

    /// Loads a further file. `--scene-index` does not apply to it, and nor does a variant or an
    /// animation that it lacks.
    pub fn load_beside(&self, path: &Path) -> Result<Scene> {
        if path == Path::new(EXAMPLE) {
            return Ok(kiln::example_scene());
        }
        let mut options = self.options();
        options.scene = None;
        loop {
            match Scene::load_with(path, &options) {
                Err(scene::Error::NotFound { kind: "variant", .. }) => options.variant = None,
                Err(scene::Error::NotFound { kind: "animation", .. }) => {
                    options.animation = None;
                    options.time = None;
                }
                loaded => return Ok(loaded?),
            }
        }
    }

    pub fn load(&self, path: &Path) -> Result<Scene> {
        if path == Path::new(EXAMPLE) {
            if self.variant.is_some() || self.time.is_some() || self.animation.is_some() {
                let cause = "the built-in scene has no variants and no animations";
                return Err(scene::Error::Invalid {
                    place: Default::default(),
                    cause: cause.into(),
                }
                .into());
            }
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
    #[command(flatten)]
    pub sky: SkyArgs,
    #[command(flatten)]
    pub lamps: LampArgs,
    /// Let light pass straight through solid and rough glass, such as a bulb or a pane modelled as a box, as it does through thin, smooth glass
    #[arg(long)]
    shadows_through_glass: bool,
    /// Drive an input of the materials of a name, or of all, by a shader graph; it can be repeated
    #[arg(long, value_name = "[MATERIAL:]INPUT=GRAPH.json")]
    shader: Vec<Assignment>,
    /// Threads on the host [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

/// What was loaded, the sky and the devices. Each may have failed.
type Started<T> = (T, Result<Option<SkyFile>>, Result<Vec<Box<dyn Device>>>);

impl JobArgs {
    pub fn tracing(&self, samples: u32, mode: Option<Mode>) -> Tracing {
        let mut tracing = Tracing::default();
        tracing.samples = samples;
        tracing.bounces = self.bounces;
        tracing.seed = self.seed;
        tracing.mode = mode;
        tracing
    }

    pub fn threads(&self) -> Option<usize> {
        self.threads.map(usize::from).or_else(allotted_cores)
    }

    /// Checks the other files of a command against the scene and the files that these flags name.
    pub fn check_paths(&self, scene: &Path, mut paths: Paths) -> Result<Paths> {
        paths.scene = Some(scene.into());
        paths.inputs.extend(self.sky.env.clone());
        paths.inputs.extend(self.shader.iter().map(|shader| shader.graph.clone()));
        paths.check().map(|()| paths)
    }

    /// Loads the scene and its sky while the driver starts. `check` gets the scene as it was loaded.
    /// It and the last check of `paths` come before anything is said, so that a refusal is one line.
    /// `is_lit` says whether the job shows the sky's light.
    pub fn open(
        &self,
        path: &Path,
        is_lit: bool,
        device: &DeviceList,
        mut paths: Paths,
        check: impl FnOnce(&mut Scene, &mut Paths) -> Result<()>,
    ) -> Result<(Scene, Vec<Box<dyn Device>>)> {
        let (scene, sky, devices) = self.start(device, || self.import.load(path))?;
        let (mut scene, sky, devices) = (scene?, sky?, devices?);
        check(&mut scene, &mut paths)?;
        self.dress(&mut scene, sky, UsualSky::of(path, is_lit), paths)?;
        Ok((scene, devices))
    }

    /// Calls `load` and loads the sky, while the driver starts.
    pub fn start<T: Send>(
        &self,
        device: &DeviceList,
        load: impl FnOnce() -> T + Send,
    ) -> Result<Started<T>> {
        start_pool(self.threads())?;
        let (devices, (loaded, sky)) = beside(
            || device.open(self.threads()),
            || rayon::join(load, || self.sky.load(&self.import.options(), self.threads())),
        );
        Ok((loaded, sky, devices))
    }

    /// Gives a scene the graphs, the lamps and the sky of the flags, after the last check of `paths`.
    pub fn dress(
        &self,
        scene: &mut Scene,
        sky: Option<SkyFile>,
        usual: UsualSky,
        mut paths: Paths,
    ) -> Result<()> {
        let options = self.import.options();
        for assignment in &self.shader {
            paths.add_inputs(assignment.apply(scene, &options)?.files());
        }
        if let Some(SkyFile { sky: Environment::Map(map), .. }) = &sky {
            paths.add_inputs(map.shader.iter().flat_map(|shader| shader.files()));
        }
        paths.add_inputs(scene.files());
        paths.check_finally()?;

        scene.shadows_pass_glass = self.shadows_through_glass;
        let mut lighting = self.sky.apply(sky, scene, usual);
        self.lamps.apply(&mut lighting, scene);
        lighting.apply(scene)?;
        scene.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
        Ok(())
    }
}

#[derive(Debug, clap::Args)]
pub struct DeviceArgs {
    /// auto, cpu, cuda, cuda:N, or several with commas to share the work
    #[arg(long, value_name = "SPEC", default_value = "auto")]
    pub device: DeviceList,
    /// A kernel for each stage, or one for whole paths; the bits are the same
    #[arg(long, value_name = "MODE", default_value = "auto",
          value_parser = parse::one_of([("auto", None), ("split", Some(Mode::Split)), ("mega", Some(Mode::Mega))]))]
    pub kernel: std::option::Option<Mode>,
}

/// The device of a command that runs one short kernel.
#[derive(Debug, clap::Args)]
pub struct OneDeviceArgs {
    /// auto, cpu, cuda or cuda:N
    #[arg(long, value_name = "SPEC", default_value = "auto")]
    device: kiln::DeviceSpec,
    /// The most memory to allocate on the device, such as 512MiB [default: what is free]
    #[arg(long, value_name = "BYTES", value_parser = parse::bytes)]
    pub memory_limit: Option<u64>,
    /// Threads on the host [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

impl OneDeviceArgs {
    /// Loads the command's input while the driver starts.
    pub fn open_while<T>(&self, load: impl FnOnce() -> Result<T>) -> Result<(Box<dyn Device>, T)> {
        let threads = self.threads.map(usize::from).or_else(allotted_cores);
        start_pool(threads)?;
        let (device, loaded) = beside(|| self.device.open(threads), load);
        let loaded = loaded?;
        Ok((device?, loaded))
    }
}
