//! What a job reports of itself.

use device_api::{Device, Mode};
use serde::Serialize;

use crate::Picture;

/// The figures of a finished job. It serialises to what `--stats` writes.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// The device's id, such as `cuda:0`.
    pub device: String,
    /// What its maker calls it.
    pub device_name: String,
    /// `split` or `mega`. A bake that traces no whole paths is one kernel, hence `mega`.
    pub kernel: String,
    /// Why that mode ran.
    pub kernel_reason: String,
    /// Covered pixels times samples, over the time of tracing.
    pub samples_per_second: f64,
    /// From the loaded scene to pixels on the host, with the building of trees and the upload.
    pub seconds: f64,
    /// The part of that which was tracing.
    pub tracing_seconds: f64,
    /// The device memory that the job was known to need before it allocated any.
    pub planned_bytes: u64,
    /// The most that the device has had allocated.
    pub peak_bytes: u64,
    /// The pieces that the picture was traced in.
    pub tiles: u32,
    /// Samples that were not finite, and count as black.
    pub dropped_samples: u64,
    /// The [digest](Picture::digest) of the pictures.
    pub digest: String,
}

impl Stats {
    /// The figures that follow from a job's device and results. The others are zero.
    pub(crate) fn new(device: &dyn Device, mode: Mode, reason: &str, pictures: &[Picture]) -> Self {
        Self {
            device: device.info().id.clone(),
            device_name: device.info().name.clone(),
            kernel: mode.to_string(),
            kernel_reason: reason.into(),
            peak_bytes: device.mem_stats().peak_bytes,
            digest: Picture::digest(pictures),
            ..Self::default()
        }
    }
}
