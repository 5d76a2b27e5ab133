//! Split or mega, and how to choose.

use std::fmt;

use crate::{DeviceInfo, DeviceKind};

/// How paths are traced. Both ways give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// Wavefront path tracing: a kernel for each stage, with queues between them.
    Split,
    /// A megakernel: one kernel traces whole paths.
    Mega,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Split => "split",
            Self::Mega => "mega",
        })
    }
}

/// What is known of a job before it starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Workload {
    /// The primitives that a ray could hit, instances counted.
    pub primitives: Option<u64>,
    /// The paths to trace. For a plan that does not depend on the samples, assume a number of those.
    pub paths: Option<u64>,
}

/// The mode that a job runs in, with the reason for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice {
    /// The mode that was chosen.
    pub mode: Mode,
    /// Why, as a clause for logs and statistics.
    pub reason: &'static str,
}

impl Workload {
    /// With fewer paths than this for each of a GPU's threads, a pool spends its time filling and
    /// draining. Paths through a small scene are cheap, so it takes more of them.
    fn least_paths_to_split(&self) -> u64 {
        if self.primitives.is_some_and(|primitives| primitives > 1000) { 1 } else { 8 }
    }
}

impl Choice {
    /// The mode asked for, or else the faster one for this job on this device. It logs the choice.
    pub fn new(asked: Option<Mode>, device: &DeviceInfo, job: Workload) -> Self {
        let (mode, reason) = match (asked, device.kind, job.paths) {
            (Some(mode), ..) => (mode, "it was asked for"),
            (_, DeviceKind::Cpu, _) => (Mode::Mega, "a CPU has no warps to keep full"),
            (.., None) => (Mode::Mega, "too little is known of the job"),
            (.., Some(paths)) if paths < job.least_paths_to_split() * u64::from(device.threads) => {
                (Mode::Mega, "the job is too small to fill a pool")
            }
            _ => (Mode::Split, "small kernels keep a GPU's warps full"),
        };
        Self::because(mode, device, reason)
    }

    /// A mode that a renderer has chosen by a rule of its own. It logs the choice.
    pub fn because(mode: Mode, device: &DeviceInfo, reason: &'static str) -> Self {
        tracing::info!(device = device.id, %mode, reason, "chose the kernel mode");
        Self { mode, reason }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_job_on_a_gpu_is_split_unless_asked() {
        let mode = |asked, kind, primitives, paths| {
            Choice::new(
                asked,
                &DeviceInfo::new("d", "d", kind, 100_000),
                Workload { primitives, paths },
            )
            .mode
        };
        let large = Some(3_000_000);
        let many = Some(1 << 30);
        assert_eq!(mode(None, DeviceKind::Gpu, large, many), Mode::Split);
        assert_eq!(mode(None, DeviceKind::Cpu, large, many), Mode::Mega);
        assert_eq!(mode(None, DeviceKind::Gpu, Some(50), many), Mode::Split);
        assert_eq!(mode(None, DeviceKind::Gpu, large, Some(1000)), Mode::Mega);
        assert_eq!(mode(None, DeviceKind::Gpu, large, Some(200_000)), Mode::Split);
        assert_eq!(mode(None, DeviceKind::Gpu, Some(50), Some(200_000)), Mode::Mega);
        assert_eq!(mode(None, DeviceKind::Gpu, large, None), Mode::Mega);
        assert_eq!(mode(Some(Mode::Mega), DeviceKind::Gpu, large, many), Mode::Mega);
        assert_eq!(mode(Some(Mode::Split), DeviceKind::Cpu, None, None), Mode::Split);
    }
}
