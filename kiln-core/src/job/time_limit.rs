//! Runs a job for a given time: in steps that each take all items to one sample count, while the next still fits.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use device_api::{Progress, Relay, Watch};

use super::accumulator::{Accumulator, LayerSums, lock};
use crate::{Error, Result};

/// A step adds at most this many times the samples so far, since a short step says little of a long one.
const MOST_GROWTH: u32 = 7;

/// A step is planned to take this part of the time that is left.
const SHARE: f64 = 0.95;

/// Raises the layers' samples step by step, and has `rounds` reach each, until `end` or their own samples. There is no
/// end if it is too far off for a clock. Returns the seconds of all the steps, and the last one's unsaved checkpoint.
pub(super) fn within(
    end: Option<Instant>,
    accumulator: &Mutex<Accumulator>,
    watch: &mut dyn Watch,
    mut rounds: impl FnMut(&mut dyn Watch) -> Result<(f64, Option<Error>)>,
) -> Result<(f64, Option<Error>)> {
    let before = lock(accumulator).progress();
    let asked = Vec::from_iter(lock(accumulator).layers.iter().map(|state| state.layer.samples));
    let most = asked.iter().copied().max().unwrap_or(1);
    let had = lock(accumulator).layers.iter().map(LayerSums::most_samples).max().unwrap_or(0);
    let mut relay = Relay::new(watch, before);
    relay.start_step(before.done, before.done..before.total);
    relay.report_now(before.done);
    let mut timed = Timed { watch: &mut relay, start: Instant::now(), end, before };
    let mut step = [had, had.max(1)];
    let mut tracing_seconds = 0.0;
    loop {
        for (state, &asked) in lock(accumulator).layers.iter_mut().zip(&asked) {
            state.set_samples(asked.min(step[1]));
        }
        let start = Instant::now();
        let (seconds, unsaved) = rounds(&mut timed)?;
        tracing_seconds += seconds;
        let Some(next) = next_target(step, start.elapsed(), timed.left(), most) else {
            relay.report_now(before.total);
            return Ok((tracing_seconds, unsaved));
        };
        step = [step[1], next];
    }
}

/// The sample count to go on to, after a step that took `took` from `from` to `reached`, unless no sample fits.
fn next_target(
    [from, reached]: [u32; 2],
    took: Duration,
    left: Duration,
    most: u32,
) -> Option<u32> {
    // A step that only evens out a checkpoint is no measure, so one sample follows it.
    let samples = match reached - from {
        0 => u32::from(!left.is_zero()),
        added => {
            (SHARE * f64::from(added) * left.as_secs_f64() / took.as_secs_f64().max(1e-9)) as u32
        }
    };
    Some(most.min(reached + samples.min(MOST_GROWTH * reached))).filter(|&next| next > reached)
}

/// Shows a watch the steps as one job, which is as far on as its samples or its time, whichever is further.
struct Timed<'a> {
    watch: &'a mut dyn Watch,
    start: Instant,
    end: Option<Instant>,
    /// The progress of the whole job at the start.
    before: Progress,
}

impl Timed<'_> {
    fn left(&self) -> Duration {
        self.end.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()))
    }
}

impl Watch for Timed<'_> {
    fn progress(&mut self, step: Progress) -> ControlFlow<()> {
        let Progress { done, total, .. } = self.before;
        let spent = self.start.elapsed().as_secs_f64();
        let share = spent / (spent + self.left().as_secs_f64()).max(1e-9);
        let by_time = done + (share * (total - done) as f64) as u64;
        self.watch
            .progress(Progress::new(by_time.max(step.done).min(total.saturating_sub(1)), total))
    }

    fn is_cancelled(&mut self) -> bool {
        self.watch.is_cancelled()
    }

    fn interval(&self) -> Duration {
        self.watch.interval()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The count and the milliseconds at which a job ends, if a step takes 20 ms and a sample this many.
    fn play(sample: u64, limit: u64, most: u32) -> (u32, u64) {
        let (mut step, mut spent) = ([0, 1], 0);
        loop {
            let took = 20 + sample * u64::from(step[1] - step[0]);
            spent += took;
            let [took, left] = [took, limit.saturating_sub(spent)].map(Duration::from_millis);
            match next_target(step, took, left, most) {
                Some(next) => step = [step[1], next],
                None => return (step[1], spent),
            }
        }
    }

    #[test]
    fn the_steps_fill_the_time_and_keep_to_it() {
        for sample in [1, 7, 100, 900] {
            let (_, spent) = play(sample, 10_000, 1 << 24);
            assert!((9_000..=10_020).contains(&spent), "{sample}: {spent}");
        }
    }

    #[test]
    fn there_is_always_one_sample_and_never_more_than_were_asked_for() {
        assert_eq!(play(5000, 10, 100).0, 1);
        assert_eq!(play(1, 10_000, 100).0, 100);
    }
}
