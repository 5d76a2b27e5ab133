//! How far each item has come, and its sums. It says nothing of how the work was cut.

use std::collections::BTreeSet;
use std::ops::Range;

use device_api::{Progress, Samples};

use super::work::{Layer, Sums};
use super::{NUMERICS_VERSION, Part};
use crate::Result;

/// Neighbouring items that have had the same number of samples.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Run {
    pub(super) items: Range<u32>,
    pub(super) samples: u32,
}

/// Neighbouring items that lack samples, in a state that one sweep can go on from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub(crate) layer: usize,
    pub(crate) items: Range<u32>,
    /// The samples that are lacking.
    pub(crate) samples: Range<u32>,
    /// How many of the first items have had the first of those. It is never all of them.
    pub(crate) ahead: u32,
}

impl Piece {
    pub(crate) fn len(&self) -> u32 {
        self.items.end - self.items.start
    }

    /// Its samples, as a scheduler takes them.
    pub(crate) fn sweep(&self) -> Samples {
        let start = if self.samples.start == 0 { Samples::fresh } else { Samples::continuing };
        start(self.samples.clone()).resume(self.ahead.into())
    }

    /// Items times samples still to do.
    pub(super) fn left(&self) -> u64 {
        u64::from(self.len()) * self.samples.len() as u64 - u64::from(self.ahead)
    }

    pub(super) fn is_untouched(&self) -> bool {
        self.samples.start == 0 && self.ahead == 0
    }

    /// Takes off the first `most` items, or all that there are.
    pub(super) fn take(&mut self, most: u32) -> Self {
        let len = most.min(self.len());
        let mut taken = Self { items: self.items.start..self.items.start + len, ..self.clone() };
        if self.ahead >= len {
            (taken.samples.start, taken.ahead) = (taken.samples.start + 1, 0);
        }
        (self.items.start, self.ahead) = (taken.items.end, self.ahead.saturating_sub(len));
        taken
    }

    /// Its items, once a sweep of them has come `done` along its line.
    fn runs(&self, done: u64) -> [Run; 2] {
        let len = u64::from(self.len());
        let samples = self.samples.start + (done / len) as u32;
        let middle = self.items.start + (done % len) as u32;
        [
            Run { items: self.items.start..middle, samples: samples + 1 },
            Run { items: middle..self.items.end, samples },
        ]
    }
}

/// One layer's state.
#[derive(Debug)]
pub(super) struct Sheet {
    pub(super) layer: Layer,
    /// In order. They cover this part's items, and leave gaps for those of other parts.
    pub(super) runs: Vec<Run>,
    /// Of all the layer's items. Pages that are never written take no memory.
    pub(super) sums: Sums,
}

impl Sheet {
    fn new(layer: Layer, part: Part) -> Result<Self> {
        let sums = crate::devices::host::zeroed(layer.items as usize * layer.planes as usize)?;
        Ok(Self { layer, runs: untouched(layer, part), sums })
    }

    /// Where some items lie in the sums.
    pub(super) fn place(&self, items: &Range<u32>) -> Range<usize> {
        let planes = self.layer.planes as usize;
        items.start as usize * planes..items.end as usize * planes
    }
}

/// The same runs in order, with no empty ones and no neighbours that could be one.
pub(super) fn tidy(runs: impl IntoIterator<Item = Run>) -> Vec<Run> {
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
    tidy(part.share(layer.items).map(|items| Run { items, samples: 0 }))
}

/// The state of a job, or of a part of one.
#[derive(Debug)]
pub(super) struct Tally {
    pub(super) sheets: Vec<Sheet>,
    pub(super) dropped_samples: u64,
    /// The numerics versions that have given samples.
    pub(super) numerics: BTreeSet<u32>,
}

impl Tally {
    pub(super) fn new(layers: &[Layer], part: Part) -> Result<Self> {
        let sheets = layers.iter().map(|&layer| Sheet::new(layer, part)).collect::<Result<_>>()?;
        Ok(Self { sheets, dropped_samples: 0, numerics: BTreeSet::new() })
    }

    pub(super) fn progress(&self) -> Progress {
        let mut progress = Progress::default();
        for Sheet { layer, runs, .. } in &self.sheets {
            for Run { items, samples } in runs {
                progress.done += items.len() as u64 * u64::from(*samples);
                progress.total += items.len() as u64 * u64::from(layer.samples);
            }
        }
        progress
    }

    /// What is left of each layer.
    pub(super) fn pending(&self) -> Vec<Vec<Piece>> {
        let pending = |(layer, sheet): (usize, &Sheet)| {
            let mut pieces: Vec<Piece> = Vec::new();
            for run in sheet.runs.iter().filter(|run| run.samples < sheet.layer.samples) {
                let samples = run.samples..sheet.layer.samples;
                let mut piece = Piece { layer, items: run.items.clone(), samples, ahead: 0 };
                // A stop in mid-sample leaves two runs. As one piece, they do not crumble further.
                if let Some(last) = pieces.pop_if(|last| {
                    (last.items.end, last.samples.start, last.ahead)
                        == (run.items.start, run.samples + 1, 0)
                }) {
                    (piece.items.start, piece.ahead) = (last.items.start, last.len());
                }
                pieces.push(piece);
            }
            pieces
        };
        self.sheets.iter().enumerate().map(pending).collect()
    }

    /// Those of an item that has had no sample mean nothing.
    pub(super) fn sums(&mut self, piece: &Piece) -> &mut [[f32; 4]] {
        let sheet = &mut self.sheets[piece.layer];
        let place = sheet.place(&piece.items);
        &mut sheet.sums[place]
    }

    /// Records that a piece's sums are those of a sweep that has come `done` along its line.
    pub(super) fn record(&mut self, piece: &Piece, done: u64, dropped_samples: u64) {
        let sheet = &mut self.sheets[piece.layer];
        let outside = sheet.runs.iter().flat_map(|&Run { ref items, samples }| {
            let before = items.start..items.end.min(piece.items.start);
            let after = items.start.max(piece.items.end)..items.end;
            [before, after].map(|items| Run { items, samples })
        });
        sheet.runs = tidy(outside.chain(piece.runs(done)));
        self.dropped_samples = self.dropped_samples.saturating_add(dropped_samples);
        self.numerics.insert(NUMERICS_VERSION);
    }

    pub(super) fn into_sums(self) -> Vec<Sums> {
        self.sheets.into_iter().map(|sheet| sheet.sums).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A sweep of a piece, up to `done`, that checks each item's samples against its sum.
    fn sweep(tally: &mut Tally, piece: &Piece, done: u64) {
        let (sums, len) = (tally.sums(piece), u64::from(piece.len()));
        for step in u64::from(piece.ahead)..done {
            let count = &mut sums[(step % len) as usize][0];
            assert_eq!(*count, (u64::from(piece.samples.start) + step / len) as f32);
            *count += 1.0;
        }
        tally.record(piece, done, 0);
    }

    #[test]
    fn every_item_gets_each_sample_once_however_the_work_is_cut_and_stopped() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let layer = Layer { items: random.u32(1..200), planes: 1, samples: random.u32(1..9) };
            let part = Part::new(0, random.u32(1..4)).unwrap();
            let mut tally = Tally::new(&[layer], part).unwrap();
            while let Some(mut piece) = random.choice(tally.pending().remove(0)) {
                let taken = piece.take(random.u32(1..100));
                for piece in [taken, piece].iter().filter(|piece| piece.left() > 0) {
                    let (before, step) = (tally.progress().done, random.u64(..=piece.left()));
                    sweep(&mut tally, piece, u64::from(piece.ahead) + step);
                    assert_eq!(tally.progress().done, before + step);
                }
            }
            for (item, sums) in (0..).zip(&tally.sheets[0].sums) {
                let is_own = part.share(layer.items).any(|items| items.contains(&item));
                assert_eq!(sums[0], if is_own { layer.samples as f32 } else { 0.0 });
            }
        }
    }

    #[test]
    fn stops_do_not_crumble_a_piece() {
        let mut tally =
            Tally::new(&[Layer { items: 100, planes: 1, samples: 50 }], Part::WHOLE).unwrap();
        for _ in 0..30 {
            let [piece] = &tally.pending().remove(0)[..] else { panic!("{:?}", tally.pending()) };
            sweep(&mut tally, piece, u64::from(piece.ahead) + 137);
        }
        assert_eq!(tally.progress(), Progress::new(30 * 137, 5000));
    }
}
