//! The plan of the host's memory. What a job has prepared is measured, and the rest is computed.

use scene::host::{Account, SLACK_BYTES};
use serde::Serialize;

use crate::Result;

/// What a job takes of the host's memory. It traces, finishes and writes in turn, so its parts do not
/// add up to its peak.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct HostPlan {
    /// What the process holds once the job is prepared: the program, the driver, the scene and its
    /// BVHs. It is measured on Linux, and 0 elsewhere.
    pub scene_bytes: u64,
    /// A bake's list of texels.
    pub layout_bytes: u64,
    /// The running sums.
    pub sums_bytes: u64,
    /// The buffers of the CPU device.
    pub device_bytes: u64,
    /// The scene's buffers that devices have no room for.
    pub spilled_bytes: u64,
    /// Records and sums on their way to and from the devices.
    pub staging_bytes: u64,
    /// What finishing takes beside the sums: pictures, margins and seams.
    pub finishing_bytes: u64,
    /// What writing the files takes beside the pictures.
    pub encoding_bytes: u64,
    /// The most that the process holds at any time, its preparation included.
    pub peak_bytes: u64,
    /// The most that it may hold, if a limit is known.
    pub budget_bytes: Option<u64>,
    /// The name of that limit, such as `the cgroup's memory limit`.
    pub budget_source: Option<&'static str>,
}

/// The bytes that a job is yet to take of the host.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct HostNeeds {
    /// From now until the pictures are finished.
    pub(crate) layout: u64,
    pub(crate) sums: u64,
    /// While tracing, beside the sums.
    pub(crate) devices: u64,
    pub(crate) spilled: u64,
    pub(crate) staging: u64,
    /// After that, beside the sums.
    pub(crate) finishing: u64,
    /// The finished result, and what writing takes beside it.
    pub(crate) result: u64,
    pub(crate) encoding: u64,
    /// What is held now, and is freed before the writing.
    pub(crate) released: u64,
}

impl HostNeeds {
    /// The most that the job takes while it traces.
    pub(crate) fn tracing(&self) -> u64 {
        with_slack(self.layout + self.sums + self.devices + self.spilled + self.staging)
    }

    fn peak(&self) -> u64 {
        let finishing = self.layout + self.sums + self.finishing;
        let writing = self.result.saturating_add(self.encoding).saturating_sub(self.released);
        self.tracing().max(with_slack(finishing.max(writing)))
    }

    /// The plan, unless the host has no room for it.
    pub(crate) fn plan(&self, account: &Account) -> Result<HostPlan> {
        account.check(self.peak()).map_err(|error| error.within(self.largest()))?;
        Ok(HostPlan {
            scene_bytes: account.held_bytes,
            layout_bytes: self.layout,
            sums_bytes: self.sums,
            device_bytes: self.devices,
            spilled_bytes: self.spilled,
            staging_bytes: self.staging,
            finishing_bytes: self.finishing,
            encoding_bytes: self.encoding,
            peak_bytes: account.peak_bytes.max(account.held_bytes + self.peak()),
            budget_bytes: account.room.map(|room| account.held_bytes + room.bytes),
            budget_source: account.room.map(|room| room.limit),
        })
    }

    /// Fails unless the host has room now.
    pub(crate) fn check(&self) -> Result<()> {
        self.plan(&Account::read()?).map(drop)
    }

    fn largest(&self) -> String {
        let mut parts = [
            (self.layout, "the layout"),
            (self.sums, "the sums"),
            (self.devices, "the CPU device"),
            (self.spilled, "what a device has no room for"),
            (self.staging, "staging"),
            (self.finishing, "finishing"),
            (self.encoding, "writing"),
        ];
        parts.sort_by_key(|&(bytes, _)| std::cmp::Reverse(bytes));
        let named = parts.iter().take(3).filter(|(bytes, _)| *bytes > 0);
        let named: Vec<_> =
            named.map(|(bytes, name)| format!("{bytes} bytes for {name}")).collect();
        format!("the job needs {}", named.join(", "))
    }
}

/// Page tables and the allocator's own records grow with what is taken.
fn with_slack(bytes: u64) -> u64 {
    bytes.saturating_add(bytes / 256 + SLACK_BYTES)
}

/// Zeros that a plan has counted. They take no memory until they are written.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    bytemuck::try_zeroed_vec(len)
        .map_err(|()| scene::Error::OutOfMemory { place: Default::default(), bytes }.into())
}
