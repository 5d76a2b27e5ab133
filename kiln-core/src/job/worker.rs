//! One device's side of a job: it runs its share of the work, a tile at a time.

use std::sync::Mutex;
use std::time::Instant;

use device_api::{Choice, Device, Outcome, Plan, Result, Watch, run_tiles};
use rayon::prelude::*;

use super::accumulator::{Accumulator, lock};
use super::kind::Session;
use super::range::WorkRange;
use super::stats::DeviceStats;

pub(super) struct Worker<'a> {
    pub(super) device: &'a dyn Device,
    session: Box<dyn Session + 'a>,
    tile_items: u32,
    /// Samples a second in the last round in which it did any.
    pub(super) speed: Option<f64>,
    pub(super) stats: DeviceStats,
}

impl<'a> Worker<'a> {
    pub(super) fn new(
        device: &'a dyn Device,
        choice: Choice,
        plan: &Plan,
        session: Box<dyn Session + 'a>,
    ) -> Self {
        let stats = DeviceStats::new(device.info(), choice.mode, choice.reason, plan.bytes());
        Self { device, session, tile_items: plan.tile_items, speed: None, stats }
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
                let most = range.len().min(self.tile_items);
                tiles.push(range.take(self.session.fitting(first..first + most)));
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
        let buffer = self.session.sums().clone();
        let bytes = size_of_val(lock(accumulator).sums(tile));
        let region = buffer.region(0..bytes as u64)?;
        if !tile.is_untouched() {
            let mut queue = self.device.queue()?;
            queue.write(region, bytemuck::cast_slice(lock(accumulator).sums(tile)))?;
            queue.fence()?;
        }

        if self.session.load(&tile.items, watch)?.is_break() {
            return Ok(tile.cancelled());
        }
        let start = Instant::now();
        let outcome = self.session.run(tile, watch)?;
        self.stats.tracing_seconds += start.elapsed().as_secs_f64();
        let done = outcome.progress.done;
        if done == ahead {
            return Ok(outcome);
        }

        let mut queue = self.device.queue()?;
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
        self.stats.samples += done - ahead;
        self.stats.tiles += u32::from(done - ahead == tile.left());
        Ok(outcome)
    }
}
