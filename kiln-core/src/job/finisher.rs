//! The device that a job may use once its tracing is done.

use std::sync::Once;

use device_api::{Device, Needs, Plan};

/// Lends the finishing phase a device, under the job's memory limit.
///
/// Finishing starts while another thread still frees the tracing buffers, since a GPU is slow to
/// free them. Only a finish that allocates waits for that.
pub(crate) struct Finisher<'a> {
    pub(super) device: &'a dyn Device,
    pub(super) memory_limit: Option<u64>,
    /// Completes when the tracing buffers are free.
    pub(super) freed: &'a Once,
}

impl<'a> Finisher<'a> {
    /// Plans and allocates as [`Plan::allocate`] does, with the job's whole budget.
    #[cfg_attr(not(test), expect(dead_code, reason = "renders and bakes finish on the host"))]
    pub(crate) fn allocate<T>(
        &self,
        needs: &Needs,
        mut allocate: impl FnMut(&'a dyn Device, &Plan) -> device_api::Result<T>,
    ) -> device_api::Result<(Plan, T)> {
        self.freed.wait();
        Plan::allocate(self.device, needs, self.memory_limit, |plan| allocate(self.device, plan))
    }
}
