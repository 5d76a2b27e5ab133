//! Describes the path tracer's kernels and state to the schedulers.

use device_api::{
    Device, KernelSet, Mode, Module, Pipeline, PoolShape, Result, Stage, WorkspaceDesc,
};
use kernel_std::Columns;
use kernels_ptx::PTX;
use kernels_ptx::entries::{
    INTERSECT, MEGA, SHADE_BACKGROUND, SHADE_SURFACE, SORT_HITS, START_PATHS, SUM_RADIANCE,
    TRACE_SHADOWS,
};
use kernels_ptx::stages::{HITS, JobArg, MISSES, QUEUES, RAYS, SHADOWS, State};

/// The path tracer in one mode.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tracer {
    pub(crate) mode: Mode,
}

impl Tracer {
    /// The kernels that [`pipeline`](Tracer::pipeline) needs.
    pub(crate) fn kernels(self) -> KernelSet {
        let set = KernelSet::new(PTX).with(&SUM_RADIANCE);
        if self.mode == Mode::Mega {
            return set.with(&MEGA);
        }
        set.with(&START_PATHS)
            .with(&INTERSECT)
            .with(&SORT_HITS)
            .with(&SHADE_BACKGROUND)
            .with(&SHADE_SURFACE)
            .with(&TRACE_SHADOWS)
    }

    /// The workspace that suits a device, once `other_bytes` of its free memory have gone elsewhere.
    pub(crate) fn workspace(
        self,
        device: &dyn Device,
        planes: u32,
        other_bytes: u64,
    ) -> WorkspaceDesc {
        let pool = (self.mode == Mode::Split)
            .then(|| PoolShape::new(Columns::bytes_per_path(State::new), QUEUES));
        let free_bytes = device.mem_stats().free_bytes.map(|free| free.saturating_sub(other_bytes));
        WorkspaceDesc::for_device(device.info(), free_bytes, planes, pool)
    }

    pub(crate) fn pipeline(self, module: &Module, job: JobArg) -> Result<Pipeline> {
        let sum = module.function(&SUM_RADIANCE)?.bind(());
        if self.mode == Mode::Mega {
            return Ok(Pipeline::mega(module.function(&MEGA)?.bind((job,)), sum));
        }
        let bound = |kernel| module.function(kernel).map(|function| function.bind((job,)));
        let stages = vec![
            Stage::reading(RAYS, bound(&INTERSECT)?),
            Stage::draining(RAYS, module.function(&SORT_HITS)?.bind(())),
            Stage::draining(MISSES, bound(&SHADE_BACKGROUND)?),
            Stage::draining(HITS, bound(&SHADE_SURFACE)?),
            Stage::draining(SHADOWS, bound(&TRACE_SHADOWS)?),
        ];
        Ok(Pipeline::split(bound(&START_PATHS)?, stages, sum))
    }
}

/// Runs `first` on a thread of its own and `second` on this one: the driver compiles kernels while
/// the cores build trees.
pub(crate) fn overlap<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (first.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload)), second)
    })
}
