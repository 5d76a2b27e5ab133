//! The devices, the memory limit and the checkpoint that a job runs with.

use std::path::PathBuf;
use std::time::Duration;

use device_api::Device;

use crate::Encoding;

/// Where and how jobs run. Nothing here changes a result, but that a time limit chooses its samples.
///
/// ```
/// use kiln::{DeviceSpec, Job, Merged, OutputFile, Part, RenderSettings, Runner};
///
/// let device = DeviceSpec::Cpu.open(None)?;
/// let scene = kiln::example_scene();
/// let mut settings = RenderSettings::default();
/// settings.size = [32, 18];
/// settings.tracing.samples = 2;
/// let mut runner = Runner::new([&*device]);
/// runner.memory_limit = Some(16 << 20);
///
/// let folder = tempfile::tempdir()?;
/// let paths = ["0.part", "1.part"].map(|name| folder.path().join(name));
/// for (index, path) in (0..).zip(&paths) {
///     let part = Part::new(index, 2)?;
///     let file = OutputFile::new(path)?;
///     runner.part(&scene, Job::Render(&settings), part, &file, &mut ())?;
/// }
/// let Merged::Render(merged) = kiln::merge(&paths, &Default::default())? else { unreachable!() };
/// assert_eq!(merged.pictures, runner.render(&scene, &settings, &mut ())?.pictures);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Runner<'d> {
    /// The devices, which share the work by their measured speed.
    pub devices: Vec<&'d dyn Device>,
    /// The most bytes that a job allocates on each device.
    pub memory_limit: Option<u64>,
    /// The most bytes of a scene that may lie in the host's memory, where it does not fit a device. Without
    /// this, any may if the device itself is too small, and none if the memory limit is.
    pub host_memory: Option<u64>,
    /// A job goes on from this file if it is there. It writes the file at intervals, at its end,
    /// when it is cancelled and when a device fails. A write that fails does not stop the job: see
    /// [`Stats::checkpoint_error`](crate::Stats::checkpoint_error). While one run uses the file, any
    /// other gets [`Error::Output`](crate::Error::Output).
    pub checkpoint: Option<PathBuf>,
    /// The time from one checkpoint to the next. The default is a minute.
    pub checkpoint_interval: Duration,
    /// Ends a job's tracing about this long after its start, at a whole sample count of at least 1 and at most
    /// that of its settings. [`Stats::samples`](crate::Stats::samples) has the count, which gives the same bits
    /// without a limit. A part cannot have one.
    pub time_limit: Option<Duration>,
    /// How the caller will write the pictures. A job is refused if the host has no room for that.
    pub encoding: Encoding,
}

impl<'d> Runner<'d> {
    /// A runner with no memory limit and no checkpoint.
    pub fn new(devices: impl IntoIterator<Item = &'d dyn Device>) -> Self {
        Self {
            devices: devices.into_iter().collect(),
            memory_limit: None,
            host_memory: None,
            checkpoint: None,
            checkpoint_interval: Duration::from_secs(60),
            time_limit: None,
            encoding: Encoding::default(),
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
