//! The adapter between a job's steps and its watch.

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use crate::{Progress, Watch};

/// Shows a [`Watch`] a sequence of steps, such as tiles, as one job.
///
/// Pass the relay to each step as its watch. It converts the step's progress to the job's, keeps to
/// the watch's interval, never reports the same progress twice, and remembers a cancel.
pub struct Relay<'a> {
    watch: &'a mut dyn Watch,
    /// The job's progress when the current step began.
    before: Progress,
    /// The stretch of the step's own progress that is new work for the job.
    step: Range<u64>,
    deadline: Option<Instant>,
    /// When the watch last heard, and how much was done then.
    last_report: Option<(Instant, u64)>,
    is_cancelled: bool,
}

impl<'a> Relay<'a> {
    /// A relay for a job that has come this far. Until [`start_step`](Relay::start_step) is called,
    /// work that reports to it can be cancelled, and adds nothing to the job's progress.
    pub fn new(watch: &'a mut dyn Watch, progress: Progress) -> Self {
        Self {
            watch,
            before: progress,
            step: 0..0,
            deadline: None,
            last_report: None,
            is_cancelled: false,
        }
    }

    /// Begins a step. As its own progress goes through `step`, the job's rises from `done`.
    pub fn start_step(&mut self, done: u64, step: Range<u64>) {
        self.before.done = done;
        self.step = step;
    }

    /// Stops a step at its first report after this time, provided that it has done some work. This
    /// does not count as a cancel.
    pub fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline;
    }

    /// Tells the watch that this much of the job is done, without waiting for its interval.
    pub fn report_now(&mut self, done: u64) {
        if self.last_report.is_none_or(|(_, last)| done > last) {
            let progress = Progress::new(done, self.before.total);
            self.is_cancelled |= self.watch.progress(progress).is_break();
            self.last_report = Some((Instant::now(), done));
        }
    }

    pub(super) fn report(&mut self, done: u64) {
        if self.last_report.is_none_or(|(time, _)| time.elapsed() >= self.watch.interval()) {
            self.report_now(done);
        }
    }
}

impl Watch for Relay<'_> {
    fn progress(&mut self, step: Progress) -> ControlFlow<()> {
        let gained = step.done.min(self.step.end).saturating_sub(self.step.start);
        self.report(self.before.done + gained);
        let is_late = gained > 0 && self.deadline.is_some_and(|time| Instant::now() >= time);
        if self.is_cancelled || is_late {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn is_cancelled(&mut self) -> bool {
        self.is_cancelled = self.is_cancelled || self.watch.is_cancelled();
        self.is_cancelled
    }

    /// The relay wants every report, since it throttles them itself.
    fn interval(&self) -> Duration {
        Duration::ZERO
    }
}

impl std::fmt::Debug for Relay<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut debug = f.debug_struct("Relay");
        debug.field("before", &self.before).field("step", &self.step).finish_non_exhaustive()
    }
}
