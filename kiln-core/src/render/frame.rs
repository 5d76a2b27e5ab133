//! Tracing for a window, in frames that keep to a time.

use std::time::{Duration, Instant};

use device_api::{Outcome, Progress, Samples, Task};
use kernel_std::math::vec2;

use super::film::coarse_tile;
use super::pace::{FilmState, Step};
use crate::{Renderer, Result};

impl Renderer<'_> {
    /// Traces for about this long, or until every pixel has its samples. Frames add up to the same bits as
    /// one [`run`](Renderer::run).
    ///
    /// If the film is empty and a sample of every pixel would take longer, the frame traces a coarse
    /// picture of the whole view. The film shows that wherever a pixel has no sample yet.
    ///
    /// A frame is sized by the time that those before it took, and always makes some progress. So it can
    /// be late if the view has just become much more costly, or the budget is a few milliseconds.
    ///
    /// # Errors
    ///
    /// If the device fails. The next call then starts again.
    pub fn frame(&mut self, budget: Duration) -> Result<Outcome> {
        let start = Instant::now();
        self.upload()?;
        let total = self.film.tile.pixels() * u64::from(self.settings.tracing.samples);
        let mut dropped_samples = 0;
        let mut spent = None;
        while self.done < total {
            let film =
                FilmState { tile: self.film.tile, done: self.traced, block: self.film.block() };
            let Some(step) = self.pace.next(film, budget, spent) else { break };
            let began = Instant::now();
            let paths = match step {
                Step::Coarse(block) => self.trace_coarse(block)?,
                Step::Fine(paths) => {
                    dropped_samples += self.trace(Some(paths as u32), &mut ())?.dropped_samples;
                    self.traced - film.done
                }
            };
            if paths > 0 {
                self.pace.record(paths, began.elapsed(), spent.is_none());
            }
            spent = Some(start.elapsed());
        }
        let mut outcome = Outcome::default();
        outcome.progress = Progress::new(self.done, total);
        outcome.dropped_samples = dropped_samples;
        Ok(outcome)
    }

    /// Traces one sample of a picture whose pixels each cover a square of this side. Returns its paths.
    pub(super) fn trace_coarse(&mut self, block: u32) -> Result<u64> {
        let film = &self.film;
        let tile = coarse_tile(&film.tile, block);
        let mut job = self.job()?;
        let camera = &mut job.camera.0;
        camera.centre =
            (camera.centre - vec2(film.tile.x as f32, film.tile.y as f32)) / block as f32;
        camera.right *= block as f32;
        camera.down *= block as f32;

        film.set_block(0);
        let pipeline = self.tracer.pipeline(&self.module, job)?;
        let workspace = self.workspace.as_mut().expect("the upload has made one");
        let samples = Samples::fresh(0..1).chunk_size(u32::MAX);
        let _ = film
            .device
            .task(Task::render(workspace, &pipeline, &film.coarse, tile, samples), &mut ())?;
        film.set_block(block);
        Ok(tile.pixels())
    }
}
