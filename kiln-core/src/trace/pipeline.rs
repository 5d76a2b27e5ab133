//! Describes the path tracer's kernels and state to the schedulers.

use device_api::{
    Budget, Choice, DeviceInfo, DeviceKind, KernelSet, Mode, Module, Pipeline, PoolShape, Result,
    Stage, Workload, WorkspaceDesc,
};
use kernel_std::{Columns, Kernel, SlotsArg, WaveArg};
use kernels_ptx::PTX;
use kernels_ptx::stages::{
    CATCH_SHADOWS, HITS, INTERSECT, JobArg, MEGA, MISSES, QUEUES, RAYS, SHADE_BACKGROUND,
    SHADE_SURFACE, SHADOWS, SORT_HITS, START_PATHS, SUM_RADIANCE, State, TRACE_SHADOWS,
};
use scene::Scene;
use tracer::Features;

use super::film_layout::FilmLayout;

/// The path tracer in one mode, with the plainest kernels that a scene allows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tracer {
    pub(crate) mode: Mode,
    pub(crate) features: Features,
}

impl Tracer {
    fn mega(self) -> &'static Kernel<(SlotsArg, JobArg)> {
        MEGA.pick(self.features)
    }

    fn stages(self) -> [&'static Kernel<(WaveArg, JobArg)>; 4] {
        [&INTERSECT, &SHADE_BACKGROUND, &SHADE_SURFACE, &TRACE_SHADOWS]
            .map(|stage| stage.pick(self.features))
    }

    fn catcher(self) -> Option<&'static Kernel<(WaveArg, JobArg)>> {
        self.features.contains(Features::CATCHER).then(|| CATCH_SHADOWS.pick(self.features))
    }

    /// The kernels that [`pipeline`](Tracer::pipeline) needs.
    pub(crate) fn kernels(self) -> KernelSet {
        let set = KernelSet::new(PTX).with(&SUM_RADIANCE);
        if self.mode == Mode::Mega {
            return set.with(self.mega());
        }
        self.stages()
            .into_iter()
            .chain(self.catcher())
            .fold(set.with(START_PATHS.pick(self.features)).with(&SORT_HITS), KernelSet::with)
    }

    /// The workspace that suits a device with memory to spare. A plan may shrink it.
    pub(crate) fn workspace(self, device: &DeviceInfo, layout: FilmLayout) -> WorkspaceDesc {
        let pool = (self.mode == Mode::Split)
            .then(|| PoolShape::new(bytes_per_path(self.features), QUEUES));
        WorkspaceDesc::for_device(device, None, layout.sampled_planes(), pool)
    }

    pub(crate) fn pipeline(self, module: &Module, job: JobArg) -> Result<Pipeline> {
        let sum = module.function(&SUM_RADIANCE)?.bind((job.listed, job.matte.0.shadow));
        if self.mode == Mode::Mega {
            return Ok(Pipeline::mega(module.function(self.mega())?.bind((job,)), sum));
        }
        let bound = |kernel| module.function(kernel).map(|function| function.bind((job,)));
        let [intersect, shade_background, shade_surface, trace_shadows] = self.stages();
        let mut stages = vec![
            Stage::reading(RAYS, bound(intersect)?),
            Stage::draining(
                RAYS,
                module.function(&SORT_HITS)?.bind((job.scene.geometry.leaves, job.scene.materials)),
            ),
            Stage::draining(MISSES, bound(shade_background)?),
        ];
        let catcher = self.catcher().map(bound).transpose()?;
        for hits in HITS {
            stages.extend(catcher.clone().map(|it| Stage::reading(hits, it)));
            stages.push(Stage::draining(hits, bound(shade_surface)?));
        }
        for shadows in SHADOWS {
            stages.push(Stage::draining(shadows, bound(trace_shadows)?));
        }
        Ok(Pipeline::split(bound(START_PATHS.pick(self.features))?, stages, sum))
    }
}

fn bytes_per_path(features: Features) -> u32 {
    Columns::bytes_per_path(|columns| State::new(columns, features.contains(Features::GLASS)))
}

/// The samples that a job is taken to have. The modes differ in memory, which must not depend on the
/// real number. Splitting a short job costs milliseconds, and not splitting a long one costs most of it.
const ASSUMED_SAMPLES: u64 = 1024;

/// The mode asked for, or else the faster one for this many pixels of a scene.
pub(crate) fn choose(
    asked: Option<Mode>,
    device: &DeviceInfo,
    budget: Budget,
    (scene, features): (&Scene, Features),
    pixels: u64,
) -> Choice {
    if asked.is_none() && device.kind == DeviceKind::Gpu {
        // Split mode wins even with a pool for half of the device's threads, beside as much again.
        let path_bytes = u64::from(bytes_per_path(features));
        if budget.available() < u64::from(device.threads) * path_bytes {
            let reason = "the memory has no room for a pool that keeps the device busy";
            return Choice::because(Mode::Mega, device, reason);
        }
        if features != Features::NONE {
            let reason = "one kernel for such materials is slow to compile and to run";
            return Choice::because(Mode::Split, device, reason);
        }
    }
    let mut workload = Workload::default();
    workload.primitives = Some(scene.triangle_count());
    workload.paths = Some(pixels * ASSUMED_SAMPLES);
    Choice::new(asked, device, workload)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_and_materials_can_overrule_the_size_of_a_job() {
        let gpu = DeviceInfo::new("gpu", "a GPU", DeviceKind::Gpu, 100_000);
        let cpu = device_cpu::CpuDevice::new(Some(1)).unwrap();
        let mode = |scene: &Scene, limit, pixels| {
            choose(None, &gpu, Budget::of(&cpu, Some(limit)), (scene, scene.features()), pixels)
                .mode
        };
        let plain = crate::example_scene();
        let layered = crate::example::shaded::layered();
        assert_eq!(mode(&plain, 1 << 30, 4096), Mode::Split);
        assert_eq!(mode(&plain, 1 << 30, 64), Mode::Mega);
        assert_eq!(mode(&plain, 1 << 25, 4096), Mode::Split);
        assert_eq!(mode(&plain, 1 << 24, 4096), Mode::Mega);
        assert_eq!(mode(&layered, 1 << 30, 64), Mode::Split);
        assert_eq!(mode(&layered, 1 << 24, 64), Mode::Mega);
    }
}
