//! One device's side of a job: it runs the pieces that it is dealt, a tile at a time.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use device_api::{Choice, Device, Plan, Progress, Result, Watch};
use rayon::prelude::*;

use super::lock;
use super::tally::{Piece, Tally};
use super::work::Session;
use crate::DeviceStats;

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

    /// Runs pieces until all are done or the watch stops it. The watch hears of these pieces alone.
    /// After a failure the tally holds the tiles before the one that failed.
    pub(super) fn run(
        &mut self,
        hand: Vec<Piece>,
        tally: &Mutex<Tally>,
        watch: &mut dyn Watch,
    ) -> Result<()> {
        let mut tiles = Vec::new();
        for mut piece in hand {
            while piece.len() > 0 {
                let (first, most) = (piece.items.start, piece.len().min(self.tile_items));
                tiles.push(piece.take(self.session.fitting(first..first + most)));
            }
        }
        // Layers share their input records, so a session can keep them from one to the next.
        tiles.sort_by_key(|tile| tile.items.start);

        let progress = Progress::new(0, tiles.iter().map(Piece::left).sum());
        let mut relay = Relay { watch, progress, in_tile: 0, is_stopped: false };
        for tile in &tiles {
            self.run_tile(tile, tally, &mut relay)?;
            if relay.is_stopped {
                break;
            }
        }
        Ok(())
    }

    fn run_tile(&mut self, tile: &Piece, tally: &Mutex<Tally>, relay: &mut Relay) -> Result<()> {
        let ahead = u64::from(tile.ahead);
        let (buffer, bytes) = (self.session.sums().clone(), size_of_val(lock(tally).sums(tile)));
        let region = buffer.region(0..bytes as u64)?;
        if !tile.is_untouched() {
            let mut queue = self.device.queue()?;
            queue.write(region, bytemuck::cast_slice(lock(tally).sums(tile)))?;
            queue.fence()?;
        }

        relay.in_tile = ahead;
        if self.session.load(&tile.items, relay)?.is_break() {
            return Ok(());
        }
        let start = Instant::now();
        let outcome = self.session.run(tile, relay)?;
        self.stats.tracing_seconds += start.elapsed().as_secs_f64();
        let done = outcome.progress.done;
        if done == ahead {
            return Ok(());
        }

        let mut queue = self.device.queue()?;
        let mut read = |sums: &mut [[f32; 4]]| {
            // Fresh pages are touched on all cores, so that the copy does not wait for each in turn.
            sums.par_chunks_mut(1 << 16).for_each(|sums| sums.fill([0.0; 4]));
            queue.read(region, bytemuck::cast_slice_mut(sums))
        };
        if tile.is_untouched() {
            read(lock(tally).sums(tile))?;
        } else {
            // A copy that fails midway must not spoil the sums that a checkpoint will get.
            let mut sums = vec![[0.0; 4]; bytes / size_of::<[f32; 4]>()];
            read(&mut sums)?;
            lock(tally).sums(tile).copy_from_slice(&sums);
        }
        lock(tally).record(tile, done, outcome.dropped_samples);
        self.stats.samples += done - ahead;
        self.stats.tiles += u32::from(done - ahead == tile.left());
        Ok(())
    }
}

/// Turns the progress of one tile after another into that of all of them.
struct Relay<'a> {
    watch: &'a mut dyn Watch,
    progress: Progress,
    in_tile: u64,
    is_stopped: bool,
}

impl Watch for Relay<'_> {
    fn progress(&mut self, tile: Progress) -> ControlFlow<()> {
        self.progress.done += tile.done - std::mem::replace(&mut self.in_tile, tile.done);
        let flow = self.watch.progress(self.progress);
        self.is_stopped |= flow.is_break();
        flow
    }

    fn is_cancelled(&mut self) -> bool {
        self.is_stopped |= self.watch.is_cancelled();
        self.is_stopped
    }

    fn interval(&self) -> Duration {
        Duration::ZERO
    }
}
