//! What a job reports of itself.

use device_api::{DeviceInfo, Mode, Plan};
use serde::Serialize;

/// The figures of a finished job. It serialises to what `--stats` writes.
///
/// With several devices, names are joined by commas, and bytes are the most of any one device.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// The device's id, such as `cuda:0`.
    pub device: String,
    /// The device's product name.
    pub device_name: String,
    /// `split` or `mega`. A bake that traces no whole paths is one kernel, hence `mega`.
    pub kernel: String,
    /// Why that mode ran.
    pub kernel_reason: String,
    /// The samples that a pixel could get: those of the settings, or those at which a time limit ended the job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<u32>,
    /// The samples that this run traced, over the time of tracing.
    pub samples_per_second: f64,
    /// From the loaded scene to pixels on the host, with the BVH build and the upload.
    pub seconds: f64,
    /// The part of `seconds` that was spent tracing.
    pub tracing_seconds: f64,
    /// The device memory that the job was known to need before it allocated any.
    pub planned_bytes: u64,
    /// The most that the device has had allocated.
    pub peak_bytes: u64,
    /// The number of tiles that the picture was traced in.
    pub tiles: u32,
    /// Samples that were not finite, and count as black.
    pub dropped_samples: u64,
    /// The [digest](crate::Picture::digest) of the pictures.
    pub digest: String,
    /// What each device did.
    pub devices: Vec<DeviceStats>,
    /// Why the checkpoint at the job's end was not written, if it was not. The result is whole all
    /// the same, and any earlier checkpoint is as it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint_error: Option<String>,
}

impl Stats {
    /// The figures that follow from those of the devices. The others are zero.
    pub(crate) fn of(devices: Vec<DeviceStats>, tracing_seconds: f64) -> Self {
        let names = |name: fn(&DeviceStats) -> &str, separator| {
            devices.iter().map(name).collect::<Vec<_>>().join(separator)
        };
        let most = |bytes: fn(&DeviceStats) -> u64| devices.iter().map(bytes).max().unwrap_or(0);
        let samples: u64 = devices.iter().map(|device| device.samples).sum();
        Self {
            device: names(|device| &device.device, ","),
            device_name: names(|device| &device.device_name, ", "),
            kernel: names(|device| &device.kernel, ","),
            kernel_reason: names(|device| &device.kernel_reason, ", and "),
            samples_per_second: if samples == 0 { 0.0 } else { samples as f64 / tracing_seconds },
            tracing_seconds,
            planned_bytes: most(|device| device.planned_bytes),
            peak_bytes: most(|device| device.peak_bytes),
            tiles: devices.iter().map(|device| device.tiles).sum(),
            devices,
            ..Self::default()
        }
    }
}

/// One device's share of a job. A field that [`Stats`] has too means the same here.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct DeviceStats {
    /// The device's id.
    pub device: String,
    /// The device's product name.
    pub device_name: String,
    /// `split` or `mega`.
    pub kernel: String,
    /// Why that mode ran.
    pub kernel_reason: String,
    /// The samples that it traced. Those of a checkpoint are not among them.
    pub samples: u64,
    /// The time that it spent tracing them.
    pub tracing_seconds: f64,
    /// The memory of its plan.
    pub planned_bytes: u64,
    /// The most that it has had allocated.
    pub peak_bytes: u64,
    /// The number of tiles that it finished.
    pub tiles: u32,
    /// The scene's buffers that it read from the host's memory.
    pub on_host: Vec<SpilledBuffer>,
}

/// A buffer of a scene that a device has no room for, and reads from the host's memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SpilledBuffer {
    /// Its name, such as `scene texels`.
    pub name: String,
    /// Its size.
    pub bytes: u64,
}

impl DeviceStats {
    pub(crate) fn new(device: &DeviceInfo, mode: Mode, reason: &str, planned_bytes: u64) -> Self {
        Self {
            device: device.id.clone(),
            device_name: device.name.clone(),
            kernel: mode.to_string(),
            kernel_reason: reason.into(),
            planned_bytes,
            ..Self::default()
        }
    }
}

/// What a job would take of one device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DevicePlan {
    /// The device that the plan is for.
    pub device: DeviceInfo,
    /// The kernel mode that would run.
    pub mode: Mode,
    /// The bytes that the job would allocate there, and its tiles.
    pub plan: Plan,
    /// The scene's buffers that would lie in the host's memory.
    pub on_host: Vec<SpilledBuffer>,
    /// What denoising would allocate there, once the plan's buffers are free.
    pub denoising_bytes: u64,
}

impl DevicePlan {
    /// The most that the job would have allocated there at once.
    pub fn peak_bytes(&self) -> u64 {
        self.plan.bytes().max(self.denoising_bytes)
    }
}
