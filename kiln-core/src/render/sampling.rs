//! Adds samples to a [`Renderer`]'s film.

use std::mem::take;
use std::ops::ControlFlow;
use std::time::Duration;

use device_api::{Outcome, Progress, Samples, Task, Watch};
use kernels_ptx::stages::JobArg;

use super::film::Film;
use crate::trace::adaptive::{Selection, Tally};
use crate::{Renderer, Result};

impl Renderer<'_> {
    /// Traces until the film is complete or the watch cancels, or else one chunk of at most this size. If the
    /// device fails, the film counts as empty.
    pub(super) fn trace(
        &mut self,
        chunk_size: Option<u32>,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        self.has_traced = true;
        let job = self.job()?;
        let total = self.film.tile.pixels() * u64::from(self.settings.tracing.samples);
        let mut tally = Tally::new(Progress::new(take(&mut self.done), total));
        tally.traced = take(&mut self.traced);
        let mut most_samples = take(&mut self.most_samples);

        let Film { ref device, ref sums, tile, .. } = self.film;
        let workspace = self.workspace.as_mut().expect("the upload has made one");
        let mut trace = |job, pixels, samples: Samples, watch: &mut dyn Watch| {
            let pipeline = self.tracer.pipeline(&self.module, job)?;
            let samples = chunk_size.into_iter().fold(samples, Samples::chunk_size);
            let task = Task::render_range(workspace, &pipeline, sums, tile, 0..pixels, samples);
            match chunk_size {
                Some(_) => device.task(task, &mut OneChunk(None)),
                None => device.task(task, watch),
            }
        };
        if let Some((sampling, adaptive)) = self.settings.sampling().zip(self.adaptive.as_mut()) {
            if tally.traced == 0 {
                let queue = &mut *device.queue()?;
                sums.zero(queue).and_then(|()| queue.fence())?;
            }
            let trace = |selection: &Selection, watch: &mut dyn Watch| {
                let &Selection { listed, len, ref samples, .. } = selection;
                let outcome = trace(JobArg { listed, ..job }, len, selection.sweep(), watch)?;
                let reached = samples.start + outcome.progress.done.div_ceil(len.into()) as u32;
                most_samples = most_samples.max(reached);
                Ok(outcome)
            };
            let film = (&**device, sums, sampling);
            match chunk_size {
                Some(_) => adaptive.step(film, &mut tally, watch, trace).map(drop)?,
                None => adaptive.run(film, &mut tally, watch, trace)?,
            }
        } else {
            let samples = Samples::fresh(0..self.settings.tracing.samples).resume(tally.traced);
            tally.outcome = trace(job, tile.pixels() as u32, samples, watch)?;
            tally.traced = tally.outcome.progress.done;
            most_samples = tally.traced.div_ceil(tile.pixels()) as u32;
        }
        (self.done, self.traced) = (tally.outcome.progress.done, tally.traced);
        self.most_samples = most_samples;
        Ok(tally.outcome)
    }

    /// Has the pixels that have stopped asked again whether they need samples.
    pub(super) fn reopen(&mut self) {
        self.done = self.traced;
    }
}

/// Cancels a job once it has gone on from its first report.
struct OneChunk(Option<u64>);

impl Watch for OneChunk {
    fn progress(&mut self, progress: Progress) -> ControlFlow<()> {
        let has_gone_on = progress.done > *self.0.get_or_insert(progress.done);
        if has_gone_on { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn interval(&self) -> Duration {
        Duration::ZERO
    }
}
