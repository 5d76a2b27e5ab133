//! Describes the path tracer's kernels and state to the schedulers.

use device_api::{
    Budget, Choice, DeviceInfo, KernelSet, Mode, Module, Pipeline, PoolShape, Result, Stage,
    Workload, WorkspaceDesc,
};
use kernel_std::{Columns, Kernel, SlotsArg, WaveArg};
use kernels_ptx::PTX;
use kernels_ptx::entries::{
    INTERSECT, INTERSECT_EXTENDED, MEGA, MEGA_EXTENDED, SHADE_BACKGROUND,
    SHADE_BACKGROUND_EXTENDED, SHADE_SURFACE, SHADE_SURFACE_EXTENDED, SORT_HITS, START_PATHS,
    SUM_RADIANCE, TRACE_SHADOWS, TRACE_SHADOWS_EXTENDED,
};
use kernels_ptx::stages::{HITS, JobArg, MISSES, QUEUES, RAYS, SHADOWS, State};
use scene::Extended;

/// The path tracer in one mode, with the plainest kernels that a scene allows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tracer {
    pub(crate) mode: Mode,
    pub(crate) extended: Extended,
}

impl Tracer {
    fn mega(self) -> &'static Kernel<(SlotsArg, JobArg)> {
        if self.extended.any() { &MEGA_EXTENDED } else { &MEGA }
    }

    /// Those that intersect, shade the background, shade surfaces and trace shadows.
    fn stages(self) -> [&'static Kernel<(WaveArg, JobArg)>; 4] {
        let Extended { alpha, sky, .. } = self.extended;
        [
            if alpha { &INTERSECT_EXTENDED } else { &INTERSECT },
            if sky { &SHADE_BACKGROUND_EXTENDED } else { &SHADE_BACKGROUND },
            if self.extended.any() { &SHADE_SURFACE_EXTENDED } else { &SHADE_SURFACE },
            if alpha { &TRACE_SHADOWS_EXTENDED } else { &TRACE_SHADOWS },
        ]
    }

    /// The kernels that [`pipeline`](Tracer::pipeline) needs.
    pub(crate) fn kernels(self) -> KernelSet {
        let set = KernelSet::new(PTX).with(&SUM_RADIANCE);
        if self.mode == Mode::Mega {
            return set.with(self.mega());
        }
        self.stages().into_iter().fold(set.with(&START_PATHS).with(&SORT_HITS), KernelSet::with)
    }

    /// The workspace that suits a device with memory to spare. A plan may shrink it.
    pub(crate) fn workspace(self, device: &DeviceInfo, planes: u32) -> WorkspaceDesc {
        let pool = (self.mode == Mode::Split)
            .then(|| PoolShape::new(Columns::bytes_per_path(State::new), QUEUES));
        WorkspaceDesc::for_device(device, None, planes, pool)
    }

    pub(crate) fn pipeline(self, module: &Module, job: JobArg) -> Result<Pipeline> {
        let sum = module.function(&SUM_RADIANCE)?.bind(());
        if self.mode == Mode::Mega {
            return Ok(Pipeline::mega(module.function(self.mega())?.bind((job,)), sum));
        }
        let bound = |kernel| module.function(kernel).map(|function| function.bind((job,)));
        let [intersect, shade_background, shade_surface, trace_shadows] = self.stages();
        let stages = vec![
            Stage::reading(RAYS, bound(intersect)?),
            Stage::draining(RAYS, module.function(&SORT_HITS)?.bind(())),
            Stage::draining(MISSES, bound(shade_background)?),
            Stage::draining(HITS, bound(shade_surface)?),
            Stage::draining(SHADOWS[0], bound(trace_shadows)?),
            Stage::draining(SHADOWS[1], bound(trace_shadows)?),
        ];
        Ok(Pipeline::split(bound(&START_PATHS)?, stages, sum))
    }
}

/// The mode asked for, or else the faster one. Split mode is that only with a pool that fills the
/// device twice over, and the slots of mega mode take far less memory than that.
pub(crate) fn choose(
    asked: Option<Mode>,
    device: &DeviceInfo,
    budget: Budget,
    workload: Workload,
) -> Choice {
    let pool_bytes = 2 * u64::from(device.threads) * u64::from(Columns::bytes_per_path(State::new));
    if asked.is_some() || budget.available() / 2 >= pool_bytes {
        return Choice::new(asked, device, workload);
    }
    let mut choice = Choice::new(Some(Mode::Mega), device, workload);
    choice.reason = "the memory has no room for a pool that fills the device";
    choice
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
