//! Fills the texels that lie inside or behind other geometry from their visible neighbours.

use rayon::prelude::*;
use scene::glam::IVec2;

use crate::bake::prepare::layout::{Canvas, Layout, NONE};

/// Filtering what is visible reaches no texel whose squared distance from it is greater.
const FILTERED_SQUARE: i32 = 6;

/// The records that have a negative count, which a device gives those that lie behind something. It makes the
/// counts positive.
pub(super) fn take_signs(sums: &mut [[f32; 4]], planes: usize) -> Vec<u32> {
    let take = |(record, sums): (usize, &mut [[f32; 4]])| {
        let count = sums[0][3];
        sums[0][3] = count.abs();
        (count < 0.0).then_some(record as u32)
    };
    sums.par_chunks_mut(planes).enumerate().with_min_len(4096).filter_map(take).collect()
}

/// For buried records, the nearest visible ones of their islands.
#[derive(Debug, Default)]
pub(super) struct Burial {
    /// Rising.
    pub(super) records: Vec<u32>,
    /// For each, its source or [`NONE`], and their squared distance.
    nearest: Vec<(u32, i32)>,
}

impl Burial {
    /// Goes inwards ring by ring, and each texel takes the nearest of its neighbours' sources.
    pub(super) fn new(
        canvas: &Canvas,
        layout: &Layout,
        islands: &[u32],
        records: Vec<u32>,
    ) -> Self {
        if records.is_empty() {
            return Self::default();
        }
        let by_pixel = layout.by_pixel(canvas.pixels(), |_| true);
        let entry = |record: u32| layout.entries[record as usize];
        let place = |record| IVec2::from(canvas.place(entry(record).pixel).1.map(|it| it as i32));
        let island = |record| islands.get(entry(record).face as usize);
        let size = IVec2::from(canvas.size.map(|side| side as i32));
        let by_pixel = &by_pixel;
        let neighbours = |record: u32| {
            let steps = (0..9).map(|step| IVec2::new(step % 3 - 1, step / 3 - 1));
            let is_inside = move |step: &IVec2| {
                let to = place(record) + *step;
                (to.cmpge(IVec2::ZERO) & to.cmplt(size)).all()
            };
            let pixel = move |step: IVec2| {
                entry(record).pixel.wrapping_add_signed(step.y * size.x + step.x)
            };
            let found = steps.filter(is_inside).map(move |step| by_pixel[pixel(step) as usize]);
            found.filter(move |&other| other != NONE && island(other) == island(record))
        };

        let mut sources = Vec::from_iter(0..layout.entries.len() as u32);
        records.iter().for_each(|&record| sources[record as usize] = NONE);
        let square = |a: u32, b: u32| (place(a) - place(b)).as_i64vec2().length_squared();
        let mut ring = records.clone();
        while !ring.is_empty() {
            let nearest = |&record: &u32| {
                let offered = neighbours(record).map(|other| sources[other as usize]);
                Some((
                    record,
                    offered.filter(|&it| it != NONE).min_by_key(|&it| square(record, it))?,
                ))
            };
            let filled = Vec::from_iter(ring.iter().filter_map(nearest));
            filled.iter().for_each(|&(record, source)| sources[record as usize] = source);
            let next = filled.iter().flat_map(|&(record, _)| neighbours(record));
            ring = next.filter(|&record| sources[record as usize] == NONE).collect();
            ring.sort_unstable();
            ring.dedup();
        }
        let nearest = |&record: &u32| match sources[record as usize] {
            NONE => (NONE, i32::MAX),
            source => (source, square(record, source).try_into().unwrap_or(i32::MAX)),
        };
        Self { nearest: records.iter().map(nearest).collect(), records }
    }

    pub(super) fn contains(&self, record: u32) -> bool {
        self.records.binary_search(&record).is_ok()
    }

    /// The record that each of `count` shows, or nothing if each shows itself. Beyond the filter's reach only
    /// black is filled, since what has light there may be a room that is seen from the backs of its walls.
    pub(super) fn sources(&self, count: usize, is_black: impl Fn(u32) -> bool) -> Vec<u32> {
        let mut sources = Vec::from_iter(0..if self.records.is_empty() { 0 } else { count as u32 });
        for (&record, &(source, square)) in self.records.iter().zip(&self.nearest) {
            if source != NONE && (square <= FILTERED_SQUARE || is_black(record)) {
                sources[record as usize] = source;
            }
        }
        sources
    }
}
