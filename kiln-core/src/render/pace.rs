//! Decides what a frame traces next, from the time that is left and the time that earlier steps took.

use std::time::Duration;

use kernel_std::Tile;

use super::film::{FINEST_BLOCK, coarse_tile};

/// A step is planned to take this part of the time that is left, if it covers the whole picture.
const WHOLE_SHARE: f64 = 0.9;
/// The same for some of the rows, which may cost more than those before them.
const ROWS_SHARE: f64 = 0.6;
/// No step begins once less than this part of the budget is left. Each has a cost that its size does not
/// lower, and on a GPU that is milliseconds.
const LEAST_LEFT: f64 = 0.3;
/// A step is at most this many times the one that it is judged by.
const MOST_GROWTH: f64 = 16.0;

/// One launch of paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    /// One sample of a picture whose pixels each cover a square of this side.
    Coarse(u32),
    /// This many of the film's next samples.
    Fine(u64),
}

/// How far a film has come.
#[derive(Clone, Copy, Debug)]
pub(super) struct FilmState {
    pub(super) tile: Tile,
    pub(super) done: u64,
    /// That of its coarse picture, or 0.
    pub(super) block: u32,
}

/// The size and the time of the step that the next is judged by.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    paths: u64,
    /// Before any step, the next has `paths`.
    took: Option<Duration>,
    most_paths: u64,
}

impl Pace {
    /// For a device with this many threads, and a workspace with this many sample slots.
    pub(super) fn new(threads: u32, slots: u32) -> Self {
        Self { paths: u64::from(threads / 4).max(256), took: None, most_paths: slots.into() }
    }

    /// The next step of a frame, unless the frame is over. Its first always has one.
    pub(super) fn next(
        &self,
        film: FilmState,
        budget: Duration,
        spent: Option<Duration>,
    ) -> Option<Step> {
        let left = budget.saturating_sub(spent.unwrap_or_default());
        if spent.is_some() && left <= budget.mul_f64(LEAST_LEFT) {
            return None;
        }
        let pixels = film.tile.pixels();
        let whole = self.fitting(left.mul_f64(WHOLE_SHARE));
        let rest_of_sample = pixels - film.done % pixels;
        if whole >= rest_of_sample {
            let paths =
                if rest_of_sample == pixels { whole / pixels * pixels } else { rest_of_sample };
            return Some(Step::Fine(paths.min(self.most_paths)));
        }
        if film.done == 0 && film.block != FINEST_BLOCK {
            let side = film.tile.width.max(film.tile.height).max(FINEST_BLOCK);
            let fits = |&block: &u32| coarse_tile(&film.tile, block).pixels() <= whole;
            let block = (FINEST_BLOCK..side).find(fits).unwrap_or(side);
            // A finer one is worth its time only if it has at least twice the pixels.
            if film.block == 0 || 3 * block <= 2 * film.block {
                return Some(Step::Coarse(block));
            }
        }
        Some(Step::Fine(self.fitting(left.mul_f64(ROWS_SHARE)).min(self.most_paths)))
    }

    fn fitting(&self, time: Duration) -> u64 {
        let growth =
            self.took.map_or(1.0, |took| time.as_secs_f64() / took.as_secs_f64().max(1e-9));
        ((self.paths as f64 * growth.min(MOST_GROWTH)) as u64).max(1)
    }

    /// Takes in a step. A small one that ends a frame is mostly overhead, and says little.
    pub(super) fn record(&mut self, paths: u64, took: Duration, is_first: bool) {
        if is_first || paths >= self.paths {
            self.paths = paths;
            self.took = Some(took);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUDGET: Duration = Duration::from_millis(16);

    /// Plays frames on a device that takes 2 ms for a step and so many nanoseconds for a path. Gives each
    /// frame's milliseconds and steps.
    fn play(pace: &mut Pace, nanos: u64, frames: usize) -> Vec<(f64, Vec<Step>)> {
        let mut film = FilmState { tile: Tile::packed(0, 0, 1920, 1080, 4), done: 0, block: 0 };
        let frame = |_| {
            let mut spent = None;
            let mut steps = Vec::new();
            while let Some(step) = pace.next(film, BUDGET, spent) {
                let paths = match step {
                    Step::Coarse(block) => {
                        film.block = block;
                        coarse_tile(&film.tile, block).pixels()
                    }
                    Step::Fine(paths) => {
                        film.done += paths;
                        paths
                    }
                };
                let took = Duration::from_nanos(2_000_000 + nanos * paths);
                pace.record(paths, took, spent.is_none());
                spent = Some(spent.unwrap_or_default() + took);
                steps.push(step);
            }
            (spent.unwrap().as_secs_f64() * 1e3, steps)
        };
        (0..frames).map(frame).collect()
    }

    #[test]
    fn frames_fill_their_budget_and_keep_it_at_any_speed() {
        for nanos in [1, 6, 30, 100] {
            let frames = play(&mut Pace::new(270_000, 1 << 26), nanos, 40);
            assert!(
                frames.iter().all(|(time, _)| (11.0..18.0).contains(time)),
                "{nanos}: {frames:?}"
            );
        }
    }

    #[test]
    fn a_first_frame_is_coarse_only_if_a_whole_sample_does_not_fit() {
        let first_step = |nanos| {
            let pace = &mut Pace::new(270_000, 1 << 26);
            play(pace, nanos, 10);
            play(pace, nanos, 1)[0].1[0]
        };
        assert!(matches!(first_step(1), Step::Fine(paths) if paths % (1920 * 1080) == 0));
        assert!(matches!(first_step(100), Step::Coarse(4..=6)));
    }
}
