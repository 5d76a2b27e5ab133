//! Runs the tiles of a plan as one job.

use std::ops::{ControlFlow, Range};
use std::time::Duration;

use super::watch::Reporter;
use crate::{Error, Outcome, Plan, Progress, Result, Samples, Watch};

impl Plan {
    /// Gives every item these samples, a tile after another, with one progress and one cancel for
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
        let Some(total) = total.filter(|_| samples.start <= samples.end) else {
            return Err(Error::Invalid(format!(
                "{} items cannot get samples {samples:?} and resume after {done}",
                self.items
            )));
        };
        let mut outcome = Outcome { progress: Progress::new(done, total), dropped_samples: 0 };
        let mut whole = Whole { reporter: Reporter::new(watch), before: 0, total };
        whole.reporter.report(outcome.progress);
        for items in self.tiles().filter(|items| items.end * each > done) {
            if whole.reporter.is_cancelled() {
                break;
            }
            whole.before = items.start * each;
            let samples = Samples::fresh(samples.clone()).resume(done.saturating_sub(whole.before));
            let tile = run_tile(items, samples, &mut whole)?;
            outcome.progress.done = whole.before + tile.progress.done;
            outcome.dropped_samples += tile.dropped_samples;
            if !tile.is_complete() {
                break;
            }
        }
        whole.reporter.report_now(outcome.progress);
        Ok(outcome)
    }
}

/// Turns a tile's progress into the job's.
struct Whole<'a> {
    reporter: Reporter<'a>,
    before: u64,
    total: u64,
}

impl Watch for Whole<'_> {
    fn progress(&mut self, tile: Progress) -> ControlFlow<()> {
        self.reporter.report(Progress::new(self.before + tile.done, self.total));
        if self.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn is_cancelled(&mut self) -> bool {
        self.reporter.is_cancelled()
    }

    fn interval(&self) -> Duration {
        Duration::ZERO
    }
}
