//! Cuts a job into chunks that each take about the same short time.
//!
//! The job is laid out on a line: sample by sample, and within a sample item by item. A chunk is a
//! stretch of that line, so each item gets its samples in order, and one number says where a
//! cancelled job goes on.

use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use kernel_std::Chunk;

use crate::{DeviceInfo, Error, Launch, Progress, Relay, Result, Watch};

/// The samples that every item of a job gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Samples {
    range: Range<u32>,
    continues: bool,
    done: u64,
    chunk_size: Option<u32>,
    first_chunk: u32,
}

impl Samples {
    /// Samples whose sums overwrite the output, wherever the range starts.
    pub fn fresh(range: Range<u32>) -> Self {
        Self { range, continues: false, done: 0, chunk_size: None, first_chunk: 0 }
    }

    /// Samples that are added to the sums in the output.
    pub fn continuing(range: Range<u32>) -> Self {
        Self { continues: true, ..Self::fresh(range) }
    }

    /// Skips what a cancelled run of the same job had done: its [`Progress::done`].
    #[must_use]
    pub fn resume(self, done: u64) -> Self {
        Self { done, ..self }
    }

    /// Fixes the most items × samples in a chunk, which is otherwise set by measured time.
    #[must_use]
    pub fn chunk_size(self, size: u32) -> Self {
        Self { chunk_size: Some(size), ..self }
    }

    /// Starts with a chunk of this many items × samples, where like work has shown that it takes no more than
    /// 25 ms. Without that, the first chunks are small.
    #[must_use]
    pub fn first_chunk(self, size: u32) -> Self {
        Self { first_chunk: size, ..self }
    }

    /// The chunk of at most `budget` that starts `done` along the line.
    fn chunk(&self, items: &Range<u32>, done: u64, budget: u32) -> Chunk {
        let len = items.len() as u32;
        let sample = (done / u64::from(len)) as u32;
        let item = (done % u64::from(len)) as u32;
        let first_sample = self.range.start + sample;
        let (count, samples) = if item == 0 && budget >= len {
            (len, (budget / len).min(self.range.end - first_sample))
        } else {
            (budget.min(len - item), 1)
        };
        let continues = u32::from(self.continues || sample > 0);
        Chunk { first_item: items.start + item, items: count, first_sample, samples, continues }
    }
}

/// The bounds on a chunk's size, and the time that one should take.
pub(super) struct Pace {
    first: u32,
    most: u32,
    target: Duration,
}

impl Pace {
    /// For chunks that are one launch each, of at most `most` items × samples.
    pub(super) fn single_launch(device: &DeviceInfo, most: u32) -> Self {
        let most = most.min(Launch::MAX_INDICES);
        let target = Duration::from_millis(if device.has_watchdog { 25 } else { 60 });
        Self { first: device.threads.max(1024).min(most), most, target }
    }

    /// For chunks of many launches, which may be longer: the pool drains at the end of each.
    pub(super) fn many_launches(device: &DeviceInfo, most: u32) -> Self {
        Self { target: Duration::from_millis(120), ..Self::single_launch(device, most) }
    }

    /// The budget that follows a chunk of `size`. It grows by bounded steps, since a small chunk's
    /// time says little, and the next items may cost more than the last.
    fn next(&self, budget: u32, size: u32, took: Duration) -> u32 {
        let fitting = f64::from(size) * self.target.as_secs_f64() / took.as_secs_f64().max(1e-9);
        // A chunk cut short by the end of a sample has more than its share of overhead.
        let fitting = if took < self.target { fitting.max(f64::from(budget)) } else { fitting };
        (fitting.min(8.0 * f64::from(budget)) as u32).clamp(1, self.most)
    }
}

/// Calls `run` on each chunk, until the job is done or cancelled. `run` waits for its chunk, or
/// gives it up without touching the output.
pub(super) fn sweep(
    items: Range<u32>,
    samples: &Samples,
    pace: &Pace,
    watch: &mut dyn Watch,
    mut run: impl FnMut(Chunk, &mut dyn Watch) -> Result<ControlFlow<()>>,
) -> Result<Progress> {
    let total = items.len() as u64 * samples.range.len() as u64;
    if items.start > items.end || samples.range.start > samples.range.end {
        return Err(Error::Invalid(format!(
            "items {items:?} or samples {:?} run backwards",
            samples.range
        )));
    }
    if samples.done > total {
        return Err(Error::Invalid(format!(
            "a job of {total} samples cannot resume after {}",
            samples.done
        )));
    }
    if samples.chunk_size == Some(0) {
        return Err(Error::Invalid("the size of a chunk must be at least 1".into()));
    }

    let mut progress = Progress::new(samples.done, total);
    let mut relay = Relay::new(watch, progress);
    let mut budget = pace.first.max(samples.first_chunk);
    relay.report(progress.done);
    while progress.done < total && !relay.is_cancelled() {
        let chunk = samples.chunk(
            &items,
            progress.done,
            samples.chunk_size.unwrap_or(budget).min(pace.most),
        );
        let _span = tracing::debug_span!(
            "chunk",
            chunk.first_item,
            chunk.items,
            chunk.first_sample,
            chunk.samples
        )
        .entered();
        let start = Instant::now();
        if run(chunk, &mut relay)?.is_break() {
            break;
        }
        let size = chunk.items * chunk.samples;
        budget = pace.next(budget, size, start.elapsed());
        progress.done += u64::from(size);
        relay.report(progress.done);
    }
    relay.report_now(progress.done);
    Ok(progress)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_item_gets_every_sample_once_and_in_order(
            (first_item, len, first_sample, count) in (0..9u32, 1..40u32, 0..9u32, 1..12u32),
            budgets in prop::collection::vec(1..150u32, 1..6),
        ) {
            let items = first_item..first_item + len;
            let range = first_sample..first_sample + count;
            let samples = Samples::fresh(range.clone());
            let mut got = vec![Vec::new(); items.end as usize];
            let mut done = 0;
            let mut budgets = budgets.into_iter().cycle();
            while done < u64::from(len * count) {
                let budget = budgets.next().unwrap();
                let chunk = samples.chunk(&items, done, budget);
                prop_assert!((1..=budget).contains(&(chunk.items * chunk.samples)));
                for item in &mut got[chunk.first_item as usize..][..chunk.items as usize] {
                    prop_assert_eq!(chunk.continues == 1, !item.is_empty());
                    item.extend(chunk.sample_range());
                }
                done += u64::from(chunk.items * chunk.samples);
            }
            for (item, got) in (0..).zip(got) {
                let wanted: Vec<u32> = range.clone().filter(|_| items.contains(&item)).collect();
                prop_assert_eq!(got, wanted);
            }
        }
    }

    #[test]
    fn a_first_chunk_is_taken_within_the_bounds_of_the_pace() {
        let pace = Pace { first: 100, most: 10_000, target: Duration::from_millis(60) };
        let first = |size| {
            let mut taken = 0;
            let samples = Samples::fresh(0..1000).first_chunk(size);
            sweep(0..100, &samples, &pace, &mut (), |chunk, _| {
                taken = chunk.items * chunk.samples;
                Ok(ControlFlow::Break(()))
            })
            .unwrap();
            taken
        };
        assert_eq!([0, 3000, 50_000].map(first), [100, 3000, 10_000]);
    }

    #[test]
    fn the_budget_follows_measured_time() {
        let pace = Pace { first: 100, most: 10_000, target: Duration::from_millis(60) };
        let next = |budget, size, millis| pace.next(budget, size, Duration::from_millis(millis));
        assert_eq!(next(1000, 1000, 120), 500);
        assert_eq!(next(1000, 1000, 30), 2000);
        assert_eq!(next(1000, 1000, 0), 8000);
        assert_eq!(next(5000, 5000, 1), 10_000);
        assert_eq!(next(5000, 3, 1), 5000);
        assert_eq!(next(1, 1, 9000), 1);
    }
}
