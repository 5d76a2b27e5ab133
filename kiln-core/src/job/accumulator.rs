//! A job's running sums on the host, and how many samples each item has had. Neither depends on how
//! the work was cut up.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use device_api::Progress;

use super::NUMERICS_VERSION;
use super::host_plan::zeroed;
use super::kind::{Layer, Sums};
use super::part::Part;
use super::range::WorkRange;
use crate::Result;
use crate::trace::adaptive::samples_of;

/// Neighbouring items that have had the same number of samples. In a measured layer it is only their progress:
/// 0 before any sample, and the layer's samples once each has had those or has stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Run {
    pub(super) items: Range<u32>,
    pub(super) samples: u32,
}

/// The runs of a range, once the progress of a task on it has reached `done`.
fn runs_after(range: &WorkRange, done: u64) -> [Run; 2] {
    let len = u64::from(range.len());
    let samples = range.samples.start + (done / len) as u32;
    let middle = range.items.start + (done % len) as u32;
    [
        Run { items: range.items.start..middle, samples: samples + 1 },
        Run { items: middle..range.items.end, samples },
    ]
}

/// The sums of one layer, and the samples that its items have had.
#[derive(Debug)]
pub(super) struct LayerSums {
    pub(super) layer: Layer,
    /// In spec. They cover this part's items, and leave gaps for those of other parts.
    pub(super) runs: Vec<Run>,
    /// The stretches of items that are this part's.
    bands: Vec<Range<u32>>,
    /// Of those items, with no gaps.
    pub(super) sums: Sums,
}

impl LayerSums {
    fn new(layer: Layer, part: Part) -> Result<Self> {
        let runs = untouched(layer, part);
        let bands: Vec<_> = runs.iter().map(|run| run.items.clone()).collect();
        let items: usize = bands.iter().map(|band| band.len()).sum();
        Ok(Self { layer, runs, bands, sums: zeroed(items * layer.planes as usize)? })
    }

    /// The most samples that an item has had.
    pub(super) fn most_samples(&self) -> u32 {
        if !self.layer.is_measured() {
            return self.runs.iter().map(|run| run.samples).max().unwrap_or(0);
        }
        self.sums.chunks(self.layer.planes as usize).map(samples_of).max().unwrap_or(0)
    }

    /// Sets the samples that its items are to get. None may have had more.
    pub(super) fn set_samples(&mut self, samples: u32) {
        if std::mem::replace(&mut self.layer.samples, samples) > samples {
            self.reopen();
        }
    }

    /// Has the items of a measured layer asked again whether they need samples. With one sample they start anew,
    /// since no progress lies between none and all.
    pub(super) fn reopen(&mut self) {
        if self.layer.is_measured() {
            let most = u32::from(self.layer.samples > 1);
            let reopened = |run: &Run| Run { samples: run.samples.min(most), ..run.clone() };
            self.runs = coalesce(self.runs.iter().map(reopened));
        }
    }

    /// Where some items of one band lie in the sums.
    pub(super) fn place(&self, items: &Range<u32>) -> Range<usize> {
        let planes = self.layer.planes as usize;
        let before = |band: &Range<u32>| (band.start..band.end.min(items.start)).len();
        let first: usize = self.bands.iter().map(before).sum();
        first * planes..(first + items.len()) * planes
    }
}

/// The same runs in order, with no empty ones and no neighbours that could be one.
pub(super) fn coalesce(runs: impl IntoIterator<Item = Run>) -> Vec<Run> {
    let mut runs: Vec<Run> = runs.into_iter().filter(|run| !run.items.is_empty()).collect();
    runs.sort_by_key(|run| run.items.start);
    runs.dedup_by(|next, run| {
        let continues = run.items.end == next.items.start && run.samples == next.samples;
        if continues {
            run.items.end = next.items.end;
        }
        continues
    });
    runs
}

/// A part's items of a layer, before any sample.
pub(super) fn untouched(layer: Layer, part: Part) -> Vec<Run> {
    coalesce(part.share(layer.items, layer.grain).map(|items| Run { items, samples: 0 }))
}

/// The state of a job, or of a part of one.
#[derive(Debug)]
pub(super) struct Accumulator {
    pub(super) layers: Vec<LayerSums>,
    pub(super) dropped_samples: u64,
    /// The numerics versions that have given samples.
    pub(super) numerics: BTreeSet<u32>,
    /// Whether it has changed since a checkpoint had it.
    pub(super) is_unsaved: bool,
}

impl Accumulator {
    pub(super) fn new(layers: &[Layer], part: Part) -> Result<Self> {
        let layers =
            layers.iter().map(|&layer| LayerSums::new(layer, part)).collect::<Result<_>>()?;
        Ok(Self { layers, dropped_samples: 0, numerics: BTreeSet::new(), is_unsaved: false })
    }

    pub(super) fn progress(&self) -> Progress {
        let mut progress = Progress::default();
        for LayerSums { layer, runs, .. } in &self.layers {
            for Run { items, samples } in runs {
                progress.done += items.len() as u64 * u64::from(*samples);
                progress.total += items.len() as u64 * u64::from(layer.samples);
            }
        }
        progress
    }

    /// What is left of each layer.
    pub(super) fn pending(&self) -> Vec<Vec<WorkRange>> {
        let pending = |(layer, state): (usize, &LayerSums)| {
            let mut ranges: Vec<WorkRange> = Vec::new();
            for run in state.runs.iter().filter(|run| run.samples < state.layer.samples) {
                let samples = run.samples..state.layer.samples;
                let grain = state.layer.grain;
                let mut range = WorkRange {
                    layer,
                    items: run.items.clone(),
                    samples,
                    ahead: 0,
                    grain,
                    first_chunk: 0,
                };
                // A stop in mid-sample leaves two runs. Joined again, they do not fragment.
                if let Some(last) = ranges.pop_if(|last| {
                    (last.items.end, last.samples.start, last.ahead)
                        == (run.items.start, run.samples + 1, 0)
                }) {
                    range.items.start = last.items.start;
                    range.ahead = last.len();
                }
                ranges.push(range);
            }
            ranges
        };
        self.layers.iter().enumerate().map(pending).collect()
    }

    /// The sums of a range. They are undefined for an item that has had no sample.
    pub(super) fn sums(&mut self, range: &WorkRange) -> &mut [[f32; 4]] {
        let state = &mut self.layers[range.layer];
        let place = state.place(&range.items);
        &mut state.sums[place]
    }

    /// Records that a range's sums are those of a task whose progress reached `done`.
    pub(super) fn record(&mut self, range: &WorkRange, done: u64, dropped_samples: u64) {
        let state = &mut self.layers[range.layer];
        let outside = state.runs.iter().flat_map(|&Run { ref items, samples }| {
            let before = items.start..items.end.min(range.items.start);
            let after = items.start.max(range.items.end)..items.end;
            [before, after].map(|items| Run { items, samples })
        });
        state.runs = coalesce(outside.chain(runs_after(range, done)));
        self.dropped_samples = self.dropped_samples.saturating_add(dropped_samples);
        self.numerics.insert(NUMERICS_VERSION);
        self.is_unsaved = true;
    }

    pub(super) fn into_sums(self) -> Vec<Sums> {
        self.layers.into_iter().map(|state| state.sums).collect()
    }
}

pub(super) fn lock(shared: &Mutex<Accumulator>) -> MutexGuard<'_, Accumulator> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A sweep of a range, up to `done`, that checks each item's samples against its sum.
    fn sweep(accumulator: &mut Accumulator, range: &WorkRange, done: u64) {
        let sums = accumulator.sums(range);
        let len = u64::from(range.len());
        for step in u64::from(range.ahead)..done {
            let count = &mut sums[(step % len) as usize][0];
            assert_eq!(*count, (u64::from(range.samples.start) + step / len) as f32);
            *count += 1.0;
        }
        accumulator.record(range, done, 0);
    }

    #[test]
    fn every_item_gets_each_sample_once_however_the_work_is_cut_and_stopped() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let layer =
                Layer { items: random.u32(1..200), planes: 1, samples: random.u32(1..9), grain: 1 };
            let part = Part::new(0, random.u32(1..4)).unwrap();
            let mut accumulator = Accumulator::new(&[layer], part).unwrap();
            while let Some(mut range) = random.choice(accumulator.pending().remove(0)) {
                let taken = range.take(random.u32(1..100));
                for range in [taken, range].iter().filter(|range| range.left() > 0) {
                    let before = accumulator.progress().done;
                    let step = random.u64(..=range.left());
                    sweep(&mut accumulator, range, u64::from(range.ahead) + step);
                    assert_eq!(accumulator.progress().done, before + step);
                }
            }
            let own = part.share(layer.items, 1).flatten().map(|_| layer.samples as f32);
            assert!(accumulator.layers[0].sums.iter().map(|sums| sums[0]).eq(own));
        }
    }

    #[test]
    fn stops_do_not_fragment_a_range() {
        let mut accumulator = Accumulator::new(
            &[Layer { items: 100, planes: 1, samples: 50, grain: 1 }],
            Part::WHOLE,
        )
        .unwrap();
        for _ in 0..30 {
            let [range] = &accumulator.pending().remove(0)[..] else {
                panic!("{:?}", accumulator.pending())
            };
            sweep(&mut accumulator, range, u64::from(range.ahead) + 137);
        }
        assert_eq!(accumulator.progress(), Progress::new(30 * 137, 5000));
    }
}
