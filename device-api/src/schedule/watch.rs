//! Progress and cancelling.

use std::ops::ControlFlow;
use std::time::Duration;

/// How far a job has come. One sample of one item counts as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The samples that have been added to the output.
    pub done: u64,
    /// The samples of the whole job, those that are done included.
    pub total: u64,
}

impl Progress {
    /// `done` out of `total`.
    pub fn new(done: u64, total: u64) -> Self {
        Self { done, total }
    }
}

/// How a job ended, if it did not fail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "the job may have been cancelled"]
pub struct Outcome {
    /// How far it came. [`Samples::resume`](crate::Samples::resume) goes on from `done`.
    pub progress: Progress,
    /// The samples of paths that were left out because they were not finite.
    pub dropped_samples: u64,
}

impl Outcome {
    /// Whether it did everything, as opposed to being cancelled.
    pub fn is_complete(&self) -> bool {
        self.progress.done == self.progress.total
    }
}

/// Follows a job, and may cancel it. A closure is one, and so is `()`, which does neither.
pub trait Watch {
    /// Called before the first launch, then at most once an [`interval`](Watch::interval), and at
    /// the end. The job's queue is idle meanwhile, so its output may be read or converted.
    fn progress(&mut self, progress: Progress) -> ControlFlow<()>;

    /// Polled between launches, however short they are.
    fn is_cancelled(&mut self) -> bool {
        false
    }

    /// The least time between two reports, but for the last.
    fn interval(&self) -> Duration {
        Duration::from_millis(50)
    }
}

impl<F: FnMut(Progress) -> ControlFlow<()>> Watch for F {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        self(progress)
    }
}

impl Watch for () {
    fn progress(&mut self, _: Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
