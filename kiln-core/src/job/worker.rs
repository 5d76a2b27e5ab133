//! One device's side of a job: it runs its share of the work, a tile at a time.

use std::sync::Mutex;
use std::time::Instant;

use device_api::{
    Choice, Device, DeviceInfo, MemDesc, Mode, Module, Needs, Outcome, Plan, Result, Watch,
    run_tiles,
};
use kernels_ptx::ListedArg;
use kernels_ptx::film::noise::Sampling;
use rayon::prelude::*;

use super::accumulator::{Accumulator, lock};
use super::kind::{PreparedJob, Session};
use super::range::WorkRange;
use super::stats::DeviceStats;
use crate::trace::adaptive::{Adaptive, Tally};

pub(super) struct Worker<'a> {
    pub(super) device: &'a dyn Device,
    session: Box<dyn Session + 'a>,
    /// That of each layer, if it is measured.
    samplings: Vec<Option<Sampling>>,
    /// There is one if any is.
    adaptive: Option<Adaptive>,
    tile_items: u32,
    /// Samples a second in the last round in which it did any.
    pub(super) speed: Option<f64>,
    pub(super) stats: DeviceStats,
}

/// The items by which a tile can be longer than its plan says, to end on the grain.
fn spare_items(job: &impl PreparedJob) -> u32 {
    job.layers().iter().map(|layer| layer.grain - 1).max().unwrap_or(0)
}

impl<'a> Worker<'a> {
    /// What [`new`](Self::new) allocates, but for the number of items.
    pub(super) fn needs(job: &impl PreparedJob, device: &DeviceInfo, mode: Mode) -> Needs {
        let mut needs = job.needs(device, mode);
        if let spare @ 1.. = spare_items(job) {
            needs.bytes_per_item += Adaptive::ITEM_BYTES;
            let spare =
                MemDesc::new("the end of a tile's blocks", u64::from(spare) * needs.bytes_per_item);
            needs.fixed.extend([spare, Adaptive::counters()]);
        }
        needs
    }

    pub(super) fn new(
        job: &'a impl PreparedJob,
        (device, module): (&'a dyn Device, &Module),
        choice: Choice,
        plan: &Plan,
    ) -> Result<Self> {
        let spare = spare_items(job);
        let mut roomy = *plan;
        roomy.tile_items += spare;
        let adaptive = (spare > 0).then(|| Adaptive::new(device, module, roomy.tile_items));
        Ok(Self {
            device,
            adaptive: adaptive.transpose()?,
            session: job.open(device, module, choice.mode, &roomy)?,
            samplings: (0..job.layers().len()).map(|layer| job.sampling(layer)).collect(),
            tile_items: plan.tile_items,
            speed: None,
            stats: DeviceStats::new(device.info(), choice.mode, choice.reason, plan.bytes()),
        })
    }

    /// Runs ranges until all are done or the watch stops it. The watch hears of these ranges alone.
    /// After a failure the accumulator holds the tiles before the one that failed.
    pub(super) fn run(
        &mut self,
        share: Vec<WorkRange>,
        accumulator: &Mutex<Accumulator>,
        watch: &mut dyn Watch,
    ) -> Result<()> {
        let mut tiles = Vec::new();
        for mut range in share {
            while range.len() > 0 {
                let first = range.items.start;
                let most = range.len().min(self.tile_items.next_multiple_of(range.grain));
                let fitting = self.session.fitting(first..first + most);
                let whole_grains = fitting - fitting % range.grain;
                tiles.push(range.take(if fitting < most { whole_grains } else { most }));
            }
        }
        // Layers share their input records, so a session can keep them from one to the next.
        tiles.sort_by_key(|tile| tile.items.start);

        let tiles = tiles.iter().map(|tile| (tile, tile.pending()));
        run_tiles(tiles, 0, watch, |tile, watch| self.run_tile(tile, accumulator, watch)).map(drop)
    }

    /// Uploads the tile's sums if it has any, adds samples, and brings the sums back.
    fn run_tile(
        &mut self,
        tile: &WorkRange,
        accumulator: &Mutex<Accumulator>,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        let ahead = u64::from(tile.ahead);
        let buffer = self.session.sums().raw().clone();
        let bytes = size_of_val(lock(accumulator).sums(tile));
        let region = buffer.region(0..bytes as u64)?;
        let mut queue = self.device.queue()?;
        if !tile.is_untouched() {
            queue.write(region, bytemuck::cast_slice(lock(accumulator).sums(tile)))?;
        } else if self.samplings[tile.layer].is_some() {
            queue.zero(region)?;
        }
        queue.fence()?;

        if self.session.load(&tile.items, watch)?.is_break() {
            return Ok(tile.cancelled());
        }
        let start = Instant::now();
        if self.session.begin(tile, watch)?.is_break() {
            return Ok(tile.cancelled());
        }
        let Tally { outcome, traced } = self.trace(tile, watch)?;
        self.session.end(tile)?;
        self.stats.tracing_seconds += start.elapsed().as_secs_f64();
        let Some(done) = self.recorded(tile, outcome, traced) else { return Ok(outcome) };

        let mut read = |sums: &mut [[f32; 4]]| {
            // Fresh pages are touched on all cores, so that the copy does not wait for each in turn.
            sums.par_chunks_mut(1 << 16).for_each(|sums| sums.fill([0.0; 4]));
            queue.read(region, bytemuck::cast_slice_mut(sums))
        };
        if tile.is_untouched() {
            read(lock(accumulator).sums(tile))?;
        } else {
            // A copy that fails midway must not spoil the sums that a checkpoint will get.
            let mut sums = vec![[0.0; 4]; bytes / size_of::<[f32; 4]>()];
            read(&mut sums)?;
            lock(accumulator).sums(tile).copy_from_slice(&sums);
        }
        lock(accumulator).record(tile, done, outcome.dropped_samples);
        self.stats.samples += traced;
        self.stats.tiles += u32::from(done - ahead == tile.left());
        Ok(outcome)
    }

    fn trace(&mut self, tile: &WorkRange, watch: &mut dyn Watch) -> Result<Tally> {
        let Self { device, session, samplings, adaptive, .. } = self;
        let Some((sampling, adaptive)) = samplings[tile.layer].zip(adaptive.as_mut()) else {
            let outcome = session.run(tile, ListedArg::default(), watch)?;
            return Ok(Tally { outcome, traced: outcome.progress.done - u64::from(tile.ahead) });
        };
        let items = tile.len();
        let width = if sampling.width == 0 { items } else { sampling.width };
        let sampling = Sampling { items, width, most: tile.samples.end, ..sampling };
        let sums = session.sums().clone();
        let mut tally = Tally::new(tile.progress());
        adaptive.run((*device, &sums, sampling), &mut tally, watch, |selection, watch| {
            let items = tile.items.start..tile.items.start + selection.len;
            let (samples, first_chunk) = (selection.samples.clone(), selection.first_chunk);
            let range = WorkRange { items, samples, ahead: 0, first_chunk, ..*tile };
            session.run(&range, selection.listed, watch)
        })?;
        Ok(tally)
    }

    /// The progress to record for a tile, unless it has nothing to keep. A measured tile must not be cut off its
    /// grain, must count as touched if it has any sample, and must not count as complete unless it is.
    fn recorded(&self, tile: &WorkRange, outcome: Outcome, traced: u64) -> Option<u64> {
        let done = outcome.progress.done;
        if outcome.is_complete() || self.samplings[tile.layer].is_none() {
            return (done > tile.ahead.into()).then_some(done);
        }
        let len = u64::from(tile.len());
        let least = if tile.samples.start == 0 { len } else { tile.ahead.into() };
        Some((done - done % len).max(least)).filter(|&done| traced > 0 && done < tile.pending().end)
    }
}
