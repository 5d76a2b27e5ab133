//! Runs a job within a memory limit, from a checkpoint, on several devices, or in parts.
//!
//! Work is shared out by items and never by samples, and each item's samples are summed in order.
//! So however a job is cut, its bits are those of a plain run.

mod checkpoint;
mod deal;
mod format;
mod merge;
mod part;
mod round;
mod run;
pub(crate) mod stats;
mod tally;
pub(crate) mod work;
mod worker;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use device_api::{Device, Watch};
use scene::Scene;

pub use self::merge::{MergeSettings, Merged, merge};
pub use self::part::Part;
use crate::bake::BakeOrder;
use crate::render::RenderOrder;
use crate::{
    BakeSettings, Baked, DevicePlan, OutputFile, Picture, RenderSettings, Rendered, Result, Stats,
};

/// Names the arithmetic and the random numbers. Releases with the same version give the same bits.
/// Checkpoints and parts of another version still resume and merge, with a warning.
pub const NUMERICS_VERSION: u32 = 1;

/// A render or a bake, by its settings.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Job<'a> {
    /// Pictures through a camera.
    Render(&'a RenderSettings),
    /// Surfaces to textures or vertices.
    Bake(&'a BakeSettings),
}

/// Where and how jobs run. Nothing here changes a result.
///
/// ```
/// use kiln::{DeviceSpec, Job, Merged, OutputFile, Part, RenderSettings, Runner};
///
/// let (device, scene) = (DeviceSpec::Cpu.open(None)?, kiln::example_scene());
/// let mut settings = RenderSettings::default();
/// (settings.size, settings.tracing.samples) = ([32, 18], 2);
/// let mut runner = Runner::new([&*device]);
/// runner.memory_limit = Some(16 << 20);
///
/// let folder = tempfile::tempdir()?;
/// let paths = ["0.part", "1.part"].map(|name| folder.path().join(name));
/// for (index, path) in (0..).zip(&paths) {
///     let (part, file) = (Part::new(index, 2)?, OutputFile::new(path)?);
///     runner.part(&scene, Job::Render(&settings), part, &file, &mut ())?;
/// }
/// let Merged::Render(merged) = kiln::merge(&paths, &Default::default())? else { unreachable!() };
/// assert_eq!(merged.pictures, runner.render(&scene, &settings, &mut ())?.pictures);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Runner<'d> {
    /// They share the work by their measured speed.
    pub devices: Vec<&'d dyn Device>,
    /// The most bytes that a job allocates on each device.
    pub memory_limit: Option<u64>,
    /// A job goes on from this file if it is there. It writes the file at intervals, at its end,
    /// when it is cancelled and when a device fails.
    pub checkpoint: Option<PathBuf>,
    /// The time from one checkpoint to the next. It starts as a minute.
    pub checkpoint_interval: Duration,
}

impl<'d> Runner<'d> {
    /// One with no memory limit and no checkpoint.
    pub fn new(devices: impl IntoIterator<Item = &'d dyn Device>) -> Self {
        Self {
            devices: devices.into_iter().collect(),
            memory_limit: None,
            checkpoint: None,
            checkpoint_interval: Duration::from_secs(60),
        }
    }

    /// Renders a scene. If the watch cancels, that is [`Error::Cancelled`](crate::Error::Cancelled).
    /// The watch is first asked once the scene is on the devices.
    pub fn render(
        &self,
        scene: &Scene,
        settings: &RenderSettings,
        watch: &mut dyn Watch,
    ) -> Result<Rendered> {
        let order = RenderOrder::new(scene, settings)?;
        let (pictures, mut stats) = self.whole(&order, watch, |work, sums| work.finish(sums))?;
        stats.digest = Picture::digest(&pictures);
        Ok(Rendered { pictures, stats })
    }

    /// Bakes some passes of a scene, on the terms of [`render`](Runner::render).
    pub fn bake(
        &self,
        scene: &Scene,
        settings: &BakeSettings,
        watch: &mut dyn Watch,
    ) -> Result<Baked> {
        let order = BakeOrder::new(scene, settings)?;
        let (baked, mut stats) = self.whole(&order, watch, |plan, sums| plan.finish(sums))?;
        stats.digest = Picture::digest(&baked.pictures);
        Ok(Baked { stats, ..baked })
    }

    /// Does one part of a job, and writes it for [`merge`]. The digest is that of the part's sums.
    pub fn part(
        &self,
        scene: &Scene,
        job: Job,
        part: Part,
        file: &OutputFile,
        watch: &mut dyn Watch,
    ) -> Result<Stats> {
        match job {
            Job::Render(settings) => {
                self.write_part(&RenderOrder::new(scene, settings)?, part, file, watch)
            }
            Job::Bake(settings) => {
                self.write_part(&BakeOrder::new(scene, settings)?, part, file, watch)
            }
        }
    }

    /// What a job, or a part of it, would allocate on each device. It allocates nothing there.
    pub fn plan(&self, scene: &Scene, job: Job, part: Option<Part>) -> Result<Vec<DevicePlan>> {
        let part = part.unwrap_or(Part::WHOLE);
        match job {
            Job::Render(settings) => self.plans(&RenderOrder::new(scene, settings)?, part),
            Job::Bake(settings) => self.plans(&BakeOrder::new(scene, settings)?, part),
        }
    }
}

impl std::fmt::Debug for Runner<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let devices: Vec<_> = self.devices.iter().map(|device| &device.info().id).collect();
        f.debug_struct("Runner")
            .field("devices", &devices)
            .field("memory_limit", &self.memory_limit)
            .field("checkpoint", &self.checkpoint)
            .finish_non_exhaustive()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
