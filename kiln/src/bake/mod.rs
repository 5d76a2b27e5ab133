//! Surfaces baked to their UV layout, or to their vertices.
//!
//! A bake has three phases. [`Plan::new`] prepares a list of records on the host, one for each
//! covered texel. An [`Evaluator`] gives the sums of any range of them on a device, and those depend
//! on the record alone. [`finish`] makes pictures and a report of the sums.

mod evaluate;
mod face;
mod finish;
mod glb;
mod layout;
mod margin;
mod parts;
mod pass;
mod plan;
mod raster;
mod records;
mod report;
mod seams;
mod settings;
mod tables;
mod vertices;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use device_api::{Device, Progress, Watch};
use rayon::prelude::*;
use scene::Scene;

use self::evaluate::{Evaluator, Footprint};
use self::finish::finish;
pub use self::pass::BakePass;
use self::plan::Plan;
pub use self::report::{BakeReport, TexelPlace, TrianglePlace};
pub use self::settings::{
    BakeSettings, BakeTarget, Green, HighToLow, IdSource, LightPaths, NormalSpace, Texels,
};
use crate::tracer::overlap;
use crate::{Picture, Result, Stats};

/// The records on the device at once: enough to keep any GPU busy, in a few hundred MiB.
const BAND: u32 = 1 << 22;

/// A finished bake.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Baked {
    /// For each pass in order, a picture for each tile. A covered texel or one of the margin has
    /// alpha 1, and any other is all zeros.
    pub pictures: Vec<Picture>,
    /// The UDIM number of each tile. Only [`BakeTarget::Udim`] has others than 1001.
    pub tiles: Vec<u32>,
    /// The indices of the instances that were baked, in rising order.
    pub objects: Vec<usize>,
    /// What is wrong with the UVs or the projection.
    pub report: BakeReport,
    /// Where that is, for each tile, if [`BakeSettings::mask`] asks: a sound texel is grey, an
    /// overlap red, a miss blue, and a triangle without UV area green.
    pub masks: Vec<Picture>,
    /// Its figures.
    pub stats: Stats,
}

/// Bakes some passes of a scene. If the watch cancels, that is [`Error::Cancelled`](crate::Error).
///
/// ```
/// use kiln::{BakePass, BakeSettings};
///
/// let device = kiln::DeviceSpec::Auto.open(None)?;
/// let mut settings = BakeSettings::default();
/// settings.objects = vec!["Vase".into()];
/// settings.passes = vec![BakePass::AmbientOcclusion, BakePass::Normal];
/// (settings.size, settings.samples) = ([32, 32], Some(4));
/// let baked = kiln::bake(&*device, &kiln::example_scene(), &settings, &mut ())?;
/// assert_eq!(baked.pictures[1].pass(), "normal");
/// assert!(baked.report.faults().is_empty());
/// # Ok::<(), kiln::Error>(())
/// ```
pub fn bake(
    device: &dyn Device,
    scene: &Scene,
    settings: &BakeSettings,
    watch: &mut dyn Watch,
) -> Result<Baked> {
    let start = Instant::now();
    settings.check()?;
    let choice = Evaluator::choose(device.info(), scene, settings);
    let (module, plan) = overlap(
        || device.load(&Evaluator::kernels(scene, settings, choice.mode)),
        || Plan::new(scene, settings),
    );
    let (plan, module) = (plan?, module?);
    let footprint = Footprint::new(device, &plan, choice.mode, BAND);
    let mut evaluator = Evaluator::new(device, module, &plan, footprint)?;

    let records = plan.records();
    let total = plan.passes.iter().map(|pass| u64::from(records) * u64::from(pass.samples)).sum();
    let mut watch = Overall { watch, finished: 0, total, reported: None };
    // Filled on all cores, so that reading back does not wait for fresh pages one by one.
    let blank = |_| rayon::iter::repeat_n([0.0; 4], records as usize).collect();
    let mut sums: Vec<Vec<[f32; 4]>> = plan.passes.iter().map(blank).collect();
    for first in (0..records).step_by(BAND as usize) {
        for (pass, sums) in plan.passes.iter().zip(&mut sums) {
            let band = first..records.min(first + BAND);
            let sums = &mut sums[band.start as usize..band.end as usize];
            evaluator.run(pass, band, 0..pass.samples, sums, &mut watch)?;
            watch.finished += sums.len() as u64 * u64::from(pass.samples);
        }
    }
    let (tracing_seconds, dropped_samples) = (evaluator.seconds, evaluator.dropped_samples);
    // A GPU takes a while to free its buffers.
    let ((), baked) = overlap(|| drop(evaluator), || finish(&plan, sums));
    let stats = Stats {
        seconds: start.elapsed().as_secs_f64(),
        tracing_seconds,
        samples_per_second: total as f64 / tracing_seconds.max(f64::MIN_POSITIVE),
        planned_bytes: footprint.bytes(),
        tiles: records.div_ceil(BAND),
        dropped_samples,
        ..Stats::new(device, choice.mode, choice.reason, &baked.pictures)
    };
    Ok(Baked { stats, ..baked })
}

/// Shows a watch the passes of all bands as one job.
struct Overall<'a> {
    watch: &'a mut dyn Watch,
    finished: u64,
    total: u64,
    reported: Option<Instant>,
}

impl Watch for Overall<'_> {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        let done = self.finished + progress.done;
        if done < self.total && self.reported.is_some_and(|time| time.elapsed() < self.interval()) {
            return ControlFlow::Continue(());
        }
        self.reported = Some(Instant::now());
        self.watch.progress(Progress::new(done, self.total))
    }

    fn is_cancelled(&mut self) -> bool {
        self.watch.is_cancelled()
    }

    fn interval(&self) -> Duration {
        self.watch.interval()
    }
}
