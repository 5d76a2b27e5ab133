//! Small jobs, and one way to run any of them.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use device_api::Error::DoesNotFit;
use device_cpu::CpuDevice;
use fastrand::Rng;
use kiln::{
    BakePass, BakeSettings, Device, Error, HighToLow, Job, MergeSettings, Merged, Mode, OutputFile,
    Part, Progress, RenderPass, RenderSettings, Result, Runner, Scene, Stats, Texels, Watch,
};
use scene::glam::{DAffine3, dvec3};
use scene::{Environment, Instance, Material, Mesh, Primitive};

use crate::Cases;

#[derive(Clone)]
pub enum Settings {
    Render(RenderSettings),
    Bake(BakeSettings),
}

#[derive(Clone)]
pub struct Sample {
    pub scene: Scene,
    pub settings: Settings,
}

/// A field of a job's settings that renders and bakes both have.
macro_rules! shared {
    ($sample:expr, $field:ident) => {
        match &mut $sample.settings {
            Settings::Render(settings) => &mut settings.tracing.$field,
            Settings::Bake(settings) => &mut settings.$field,
        }
    };
}

impl Sample {
    pub const ALL: Cases<fn() -> Self> = &[
        ("render", Self::render),
        ("lightmap", Self::lightmap),
        ("high_to_low", Self::high_to_low),
    ];

    pub fn render() -> Self {
        let mut settings = RenderSettings::default();
        settings.size = [41, 29];
        settings.tracing.bounces = 2;
        Self { scene: shelves(3), settings: Settings::Render(settings) }.with_samples(5)
    }

    pub fn lightmap() -> Self {
        let mut settings = BakeSettings::default();
        settings.passes = vec![BakePass::Diffuse];
        settings.size = [61, 59];
        settings.bounces = 2;
        settings.margin = 3;
        Self { scene: shelves(3), settings: Settings::Bake(settings) }.with_samples(5)
    }

    /// Some of its rays miss, and its samples take more than one ray.
    pub fn high_to_low() -> Self {
        let mut sample = Self::lightmap().with_size([47, 97]).with_samples(11);
        let Settings::Bake(settings) = &mut sample.settings else { unreachable!() };
        settings.objects = vec!["Shelf0".into(), "Shelf2".into()];
        settings.passes = vec![BakePass::AmbientOcclusion, BakePass::Normal];
        let high = settings.high_to_low.insert(HighToLow::default());
        high.sources = vec!["Shelf1".into()];
        high.extrusion = 0.6;
        sample
    }

    pub fn with_samples(mut self, samples: u32) -> Self {
        match &mut self.settings {
            Settings::Render(settings) => settings.tracing.samples = samples,
            Settings::Bake(settings) => settings.samples = Some(samples),
        }
        self
    }

    pub fn with_size(mut self, size: [u32; 2]) -> Self {
        match &mut self.settings {
            Settings::Render(settings) => settings.size = size,
            Settings::Bake(settings) => settings.size = size,
        }
        self
    }

    pub fn with_mode(mut self, mode: Mode) -> Self {
        *shared!(self, mode) = Some(mode);
        self
    }

    pub fn with_seed(mut self, seed: u32) -> Self {
        *shared!(self, seed) = seed;
        self
    }

    pub fn with_bounces(mut self, bounces: u32) -> Self {
        *shared!(self, bounces) = bounces;
        self
    }

    /// The same kind of job, with a random scene, passes, size and mode.
    pub fn shuffled(&self, random: &mut Rng) -> Self {
        let mut sample = Self { scene: shelves(random.u32(3..40)), ..self.clone() };
        if random.bool() {
            sample.scene.environment = kiln::example_scene().environment;
        }
        let passes = random.usize(1..4);
        match &mut sample.settings {
            Settings::Render(settings) => {
                settings.passes = random.choose_multiple(RenderPass::ALL.iter().copied(), passes);
            }
            Settings::Bake(settings) => {
                settings.passes = random.choose_multiple(BakePass::ALL.iter().copied(), passes);
                settings.objects.clear();
                settings.texels = if random.bool() { Texels::Area } else { Texels::Centre };
            }
        }
        let height = if matches!(self.settings, Settings::Render(_)) { 24 } else { 200 };
        let mode = if random.bool() { Mode::Split } else { Mode::Mega };
        sample.with_size([random.u32(4..64), random.u32(4..height)]).with_samples(2).with_mode(mode)
    }

    pub fn job(&self) -> Job<'_> {
        match &self.settings {
            Settings::Render(settings) => Job::Render(settings),
            Settings::Bake(settings) => Job::Bake(settings),
        }
    }

    pub fn run(&self, runner: &Runner, watch: &mut dyn Watch) -> Result<Stats> {
        match &self.settings {
            Settings::Render(settings) => Ok(runner.render(&self.scene, settings, watch)?.stats),
            Settings::Bake(settings) => Ok(runner.bake(&self.scene, settings, watch)?.stats),
        }
    }

    /// The figures of a plain run on the CPU.
    pub fn plain(&self) -> Stats {
        self.run(&Runner::new([&*cpu()]), &mut ()).unwrap()
    }

    /// The smallest memory limit that it runs under.
    pub fn least_bytes(&self, device: &dyn Device) -> u64 {
        match runner(device, Some(0), None).plan(&self.scene, self.job(), None) {
            Err(Error::Device(DoesNotFit { needed, .. })) => needed,
            other => panic!("a limit of 0 gave {other:?}"),
        }
    }

    /// Writes a part to a file of this name.
    pub fn part(&self, runner: &Runner, part: &str, path: PathBuf) -> (PathBuf, Stats) {
        let part: Part = part.parse().unwrap();
        let file = OutputFile::new(&path).unwrap();
        (path, runner.part(&self.scene, self.job(), part, &file, &mut ()).unwrap())
    }

    /// Writes all of this many parts to a folder.
    pub fn parts(&self, count: u32, folder: &Path) -> Vec<PathBuf> {
        let device = cpu();
        let part = |index| {
            let path = folder.join(format!("{index}-of-{count}"));
            self.part(&Runner::new([&*device]), &format!("{index}/{count}"), path).0
        };
        (0..count).map(part).collect()
    }
}

/// Tilted squares above each other, the top one glowing. Each has a strip of the UV square.
fn shelves(count: u32) -> Scene {
    let mut scene = Scene::default();
    for index in 0..count {
        let corners = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.2], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.1]];
        let mut shelf = Primitive::new(corners, [[0, 1, 2], [0, 2, 3]], index as usize);
        let [top, bottom] = [0.2, 0.8].map(|v| (index as f32 + v) / count as f32);
        // The two triangles lie apart, so that their shared edge is a seam.
        shelf.positions.extend([corners[0], corners[2]]);
        shelf.triangles[1] = [4, 5, 3];
        shelf.uvs[0] = vec![
            [0.05, bottom],
            [0.45, bottom],
            [0.45, top],
            [0.55, top],
            [0.55, bottom],
            [0.95, top],
        ];
        let mut material = Material::diffuse([0.8, 0.5, 0.3]);
        material.emission = [if index + 1 == count { 2.0 } else { 0.0 }; 3];
        material.double_sided = true;
        scene.materials.push(material);
        scene.meshes.push(Mesh::new("", [shelf]));
        let place = DAffine3::from_translation(dvec3(0.3, 0.2, 0.4) * f64::from(index));
        scene.instances.push(Instance::new(format!("Shelf{index}"), index as usize, place));
    }
    scene.environment = Environment::Color([0.5, 0.7, 1.0]);
    scene
}

pub fn cpu() -> Box<dyn Device> {
    Box::new(CpuDevice::new(Some(1)).unwrap())
}

pub fn runner<'d>(
    device: &'d dyn Device,
    memory_limit: Option<u64>,
    checkpoint: Option<&Path>,
) -> Runner<'d> {
    let mut runner = Runner::new([device]);
    runner.memory_limit = memory_limit;
    runner.checkpoint = checkpoint.map(Path::to_owned);
    runner
}

pub fn merged(parts: &[PathBuf]) -> Result<Stats> {
    let mut settings = MergeSettings::default();
    settings.mask = true;
    match kiln::merge(parts, &settings)? {
        Merged::Render(rendered) => Ok(rendered.stats),
        Merged::Bake(bake) => Ok(bake.0.stats),
        other => panic!("{other:?} is of no known kind"),
    }
}

/// The samples that a run traced.
pub fn traced(stats: &Stats) -> u64 {
    stats.devices.iter().map(|device| device.samples).sum()
}

/// Checks that an error has this exit code, and all of these words.
#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T>, code: u8, words: &[&str]) {
    let error = result.unwrap_err();
    let has_words = words.iter().all(|word| error.to_string().contains(word));
    assert!(error.exit_code() == code && has_words, "`{error}` must say {words:?}, with {code}");
}

/// Cancels a job once it has been asked this often, which may be in the middle of a chunk.
pub struct StopAfter {
    polls: u32,
    pub seen: Vec<Progress>,
}

impl StopAfter {
    pub fn new(polls: u32) -> Self {
        Self { polls, seen: Vec::new() }
    }
}

impl Watch for StopAfter {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        self.seen.push(progress);
        ControlFlow::Continue(())
    }

    fn is_cancelled(&mut self) -> bool {
        self.polls = self.polls.saturating_sub(1);
        self.polls == 0
    }

    fn interval(&self) -> Duration {
        Duration::ZERO
    }
}

/// Calls a closure with every step of progress. It cancels by returning false.
pub struct EachStep<F>(pub F);

impl<F: FnMut(Progress) -> bool> Watch for EachStep<F> {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        if self.0(progress) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    fn interval(&self) -> Duration {
        Duration::ZERO
    }
}
