//! Adaptive sampling: takes a tile from level to level, and at each traces only the items that are still noisy.
//!
//! The sums say how many samples each item has had, so this keeps no state that a stop could lose.

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use device_api::{
    Buffer, Device, KernelSet, MemDesc, Module, Outcome, Progress, Relay, Result, Samples, Watch,
};
use kernel_std::Plain;
use kernels_ptx::ListedArg;
use kernels_ptx::film::noise::{self, Sampling, counter, next_level};
use kernels_ptx::film::{COUNT_SAMPLES, SELECT_NOISY};

const FIRST_CHUNK_TIME: Duration = Duration::from_millis(25);

/// Items of a tile that are to get the same samples.
pub(crate) struct Selection {
    /// They count from the tile's first item.
    pub(crate) listed: ListedArg,
    pub(crate) len: u32,
    pub(crate) samples: Range<u32>,
    /// See [`Samples::first_chunk`].
    pub(crate) first_chunk: u32,
}

impl Selection {
    /// Its samples, as a scheduler takes them.
    pub(crate) fn sweep(&self) -> Samples {
        Samples::continuing(self.samples.clone()).first_chunk(self.first_chunk)
    }
}

/// What a tile has come to.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    /// Its total is that of a tile in which no item stops. Each selection is given the part of what is left that
    /// its samples are of those that are still expected. So progress keeps pace with the work, and never falls.
    pub(crate) outcome: Outcome,
    /// The samples that were really traced.
    pub(crate) traced: u64,
}

impl Tally {
    pub(crate) fn new(progress: Progress) -> Self {
        let mut tally = Self::default();
        tally.outcome.progress = progress;
        tally
    }
}

/// The list of a tile's noisy items on a device.
#[derive(Debug)]
pub(crate) struct Adaptive {
    module: Module,
    list: Buffer<u32>,
    counters: Buffer<u64>,
    /// The samples that the next selection has most likely had. A wrong guess costs a launch.
    guess: u32,
    /// What the last selection of the tile traced in [`FIRST_CHUNK_TIME`].
    first_chunk: u32,
}

impl Adaptive {
    /// What it takes for each item of a tile.
    pub(crate) const ITEM_BYTES: u64 = size_of::<u32>() as u64;

    /// What it takes beside that.
    pub(crate) fn counters() -> MemDesc {
        MemDesc::new("counters of noisy items", size_of_val(&counter::START) as u64)
    }

    pub(crate) fn kernels(set: KernelSet) -> KernelSet {
        set.with(&SELECT_NOISY).with(&COUNT_SAMPLES)
    }

    pub(crate) fn new(device: &dyn Device, module: &Module, items: u32) -> Result<Self> {
        Ok(Self {
            module: module.clone(),
            list: Buffer::zeroed(device, "noisy items", items as usize)?,
            counters: Buffer::allocate(device, &Self::counters())?,
            guess: 0,
            first_chunk: 0,
        })
    }

    /// Has `trace` add samples to one selection after another, until no item needs more or the watch cancels.
    /// The sums of a new tile must be zeros.
    pub(crate) fn run(
        &mut self,
        tile: (&dyn Device, &Buffer<f32>, Sampling),
        tally: &mut Tally,
        watch: &mut dyn Watch,
        mut trace: impl FnMut(&Selection, &mut dyn Watch) -> Result<Outcome>,
    ) -> Result<()> {
        self.first_chunk = 0;
        let Progress { done, total, .. } = tally.outcome.progress;
        let mut relay = Relay::new(watch, tally.outcome.progress);
        relay.start_step(done, done..total);
        relay.report_now(done);
        while !relay.is_cancelled() && self.step(tile, tally, &mut relay, &mut trace)?.is_continue()
        {
        }
        relay.report_now(tally.outcome.progress.done);
        Ok(())
    }

    /// One turn of [`run`](Self::run). It breaks if there was nothing to select, or `trace` left some samples out.
    pub(crate) fn step(
        &mut self,
        (device, sums, sampling): (&dyn Device, &Buffer<f32>, Sampling),
        tally: &mut Tally,
        watch: &mut dyn Watch,
        trace: impl FnOnce(&Selection, &mut dyn Watch) -> Result<Outcome>,
    ) -> Result<ControlFlow<()>> {
        let before = tally.outcome.progress;
        let Some((selection, expected)) = self.select(device, sums, sampling)? else {
            tally.outcome.progress.done = before.total;
            return Ok(ControlFlow::Break(()));
        };
        let mut scaled = Scaled { watch, before, expected };
        let start = Instant::now();
        let outcome = trace(&selection, &mut scaled)?;
        let done = outcome.progress.done;
        self.first_chunk =
            (done as f64 * FIRST_CHUNK_TIME.div_duration_f64(start.elapsed())) as u32;

        let Selection { len, samples, .. } = selection;
        let whole = samples.start + (done / u64::from(len)) as u32;
        let ahead = (done % u64::from(len)) as u32;
        let mut queue = device.queue()?;
        let counts = (self.list.input(), sums.output(), sampling.planes, whole, ahead);
        self.module.function(&COUNT_SAMPLES)?.launch(&mut *queue, len, counts)?;
        queue.fence()?;
        self.guess = whole;

        tally.outcome.progress = scaled.after(done);
        tally.outcome.dropped_samples += outcome.dropped_samples;
        tally.traced += done;
        Ok(if outcome.is_complete() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    }

    /// The noisy items that have had the fewest samples, and the samples that all noisy items are expected to need.
    /// The selection ends at the next level, or where it catches up with items that a stop has left ahead.
    fn select(
        &mut self,
        device: &dyn Device,
        sums: &Buffer<f32>,
        sampling: Sampling,
    ) -> Result<Option<(Selection, u64)>> {
        let kernel = self.module.function(&SELECT_NOISY)?;
        let queue = &mut *device.queue()?;
        loop {
            self.counters.write(queue, 0, &counter::START)?;
            let (list, counters) = (self.list.output(), self.counters.output());
            let all = (sums.output(), list, counters, Plain(sampling), self.guess);
            kernel.launch(queue, sampling.blocks(), all)?;
            let counters = self.counters.to_vec(queue)?;
            let count = |index: u32| u32::try_from(counters[index as usize]).ok();
            let Some(fewest) = count(counter::FEWEST) else { return Ok(None) };
            if std::mem::replace(&mut self.guess, fewest) == fewest {
                let end = next_level(fewest).min(sampling.most);
                let selection = Selection {
                    listed: ListedArg { items: self.list.input(), ..ListedArg::default() },
                    len: counters[counter::LISTED as usize] as u32,
                    samples: fewest..end.min(count(counter::FEWEST_ABOVE).unwrap_or(end)),
                    first_chunk: self.first_chunk,
                };
                return Ok(Some((selection, counters[counter::EXPECTED as usize])));
            }
        }
    }
}

/// The samples that an item has had, by all its planes.
pub(crate) fn samples_of(planes: &[[f32; 4]]) -> u32 {
    planes[planes.len() - noise::PLANES as usize][3] as u32
}

/// Shows a watch the progress of a selection as that of its tile.
struct Scaled<'a> {
    watch: &'a mut dyn Watch,
    before: Progress,
    expected: u64,
}

impl Scaled<'_> {
    /// Only an empty selection shows that a tile is complete, so this stays short of the total.
    fn after(&self, traced: u64) -> Progress {
        let Progress { done, total, .. } = self.before;
        let left = total - done;
        let gained = u128::from(left) * u128::from(traced) / u128::from(self.expected.max(1));
        Progress::new(done + gained.min(left.saturating_sub(1).into()) as u64, total)
    }
}

impl Watch for Scaled<'_> {
    fn progress(&mut self, selection: Progress) -> ControlFlow<()> {
        let progress = self.after(selection.done);
        self.watch.progress(progress)
    }

    fn is_cancelled(&mut self) -> bool {
        self.watch.is_cancelled()
    }

    fn interval(&self) -> Duration {
        self.watch.interval()
    }
}
