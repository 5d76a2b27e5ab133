//! The tile driver: runs tiles one after another as one job.

use std::ops::Range;

use crate::{Error, Outcome, Plan, Progress, Relay, Result, Samples, Watch};

impl Plan {
    /// Gives every item these samples, one tile after another, with one progress and one cancel for
    /// them all.
    ///
    /// `run_tile` gets a tile's items, and passes the samples and the watch on to
    /// [`Device::task`](crate::Device::task) or [`Device::shader_eval`](crate::Device::shader_eval).
    /// `done` is 0, or the [`Progress::done`] of a cancelled run of this plan, whose last tile must
    /// still be in its buffers.
    ///
    /// # Errors
    ///
    /// The first of `run_tile`, or [`Error::Invalid`] if `done` is past the end.
    pub fn run(
        &self,
        samples: Range<u32>,
        done: u64,
        watch: &mut dyn Watch,
        mut run_tile: impl FnMut(Range<u64>, Samples, &mut dyn Watch) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let each = samples.len() as u64;
        let total = self.items.checked_mul(each).filter(|&total| done <= total);
        if total.is_none() || samples.start > samples.end {
            return Err(Error::Invalid(format!(
                "{} items cannot get samples {samples:?} and resume after {done}",
                self.items
            )));
        }
        let tiles = self.tiles().map(|items| {
            let len = (items.end - items.start) * each;
            let resumed = done.saturating_sub(items.start * each).min(len);
            ((items, resumed), resumed..len)
        });
        run_tiles(tiles, done, watch, |(items, resumed), watch| {
            run_tile(items, Samples::fresh(samples.clone()).resume(resumed), watch)
        })
    }
}

/// The loop of [`Plan::run`], for a job that cuts its own tiles: one that shares its items among
/// devices, or whose tiles have had different samples.
///
/// Each tile comes with the work that it has left, as a stretch of the progress that `run_tile`
/// reports for it: from where it resumes to its total. The job's progress starts at `done`. The loop
/// ends early if the watch cancels, or if a tile comes back incomplete.
///
/// # Errors
///
/// The first of `run_tile`.
pub fn run_tiles<T>(
    tiles: impl Iterator<Item = (T, Range<u64>)> + Clone,
    done: u64,
    watch: &mut dyn Watch,
    mut run_tile: impl FnMut(T, &mut dyn Watch) -> Result<Outcome>,
) -> Result<Outcome> {
    let tiles = tiles.filter(|(_, left)| !left.is_empty());
    let lengths = tiles.clone().map(|(_, left)| left.end - left.start);
    let mut progress = Progress::new(done, lengths.fold(done, u64::saturating_add));
    let mut dropped_samples = 0;
    let mut relay = Relay::new(watch, progress);
    relay.report_now(done);
    for (tile, left) in tiles {
        if relay.is_cancelled() {
            break;
        }
        relay.start_step(progress.done, left.clone());
        let outcome = run_tile(tile, &mut relay)?;
        progress.done += outcome.progress.done.saturating_sub(left.start);
        dropped_samples += outcome.dropped_samples;
        if !outcome.is_complete() {
            break;
        }
    }
    relay.report_now(progress.done);
    Ok(Outcome { progress, dropped_samples })
}
