//! The unit of work that is given to a device.

use std::ops::Range;

use device_api::{Outcome, Progress, Samples};

/// Neighbouring items that lack the same samples, so that one task can go on with them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct WorkRange {
    pub(crate) layer: usize,
    pub(crate) items: Range<u32>,
    /// The samples that are lacking.
    pub(crate) samples: Range<u32>,
    /// A stop can fall in the middle of a sample. This many items, from the first, have already had
    /// `samples.start`. It is less than the number of items.
    pub(crate) ahead: u32,
    /// That of its layer.
    pub(crate) grain: u32,
    /// See [`Samples::first_chunk`].
    pub(crate) first_chunk: u32,
}

impl WorkRange {
    pub(crate) fn len(&self) -> u32 {
        self.items.end - self.items.start
    }

    /// Its samples, as a scheduler takes them.
    pub(crate) fn sweep(&self) -> Samples {
        let start = if self.samples.start == 0 { Samples::fresh } else { Samples::continuing };
        start(self.samples.clone()).resume(self.ahead.into()).first_chunk(self.first_chunk)
    }

    /// Items times samples still to do.
    pub(super) fn left(&self) -> u64 {
        self.pending().end - self.pending().start
    }

    pub(crate) fn is_untouched(&self) -> bool {
        self.samples.start == 0 && self.ahead == 0
    }

    /// Takes off the first `most` items, rounded up to its grain, or all that there are.
    pub(super) fn take(&mut self, most: u32) -> Self {
        let len = most.checked_next_multiple_of(self.grain).unwrap_or(u32::MAX).min(self.len());
        let mut taken = Self { items: self.items.start..self.items.start + len, ..self.clone() };
        if self.ahead >= len {
            taken.samples.start += 1;
            taken.ahead = 0;
        }
        self.items.start = taken.items.end;
        self.ahead = self.ahead.saturating_sub(len);
        taken
    }

    /// The progress of a task on it, at its start.
    pub(crate) fn progress(&self) -> Progress {
        Progress::new(self.pending().start, self.pending().end)
    }

    /// The outcome of a task on it that was cancelled before it added a sample.
    pub(crate) fn cancelled(&self) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.progress = self.progress();
        outcome
    }

    /// What is left, as a stretch of the progress of a task on it.
    pub(crate) fn pending(&self) -> Range<u64> {
        self.ahead.into()..u64::from(self.len()) * self.samples.len() as u64
    }
}
