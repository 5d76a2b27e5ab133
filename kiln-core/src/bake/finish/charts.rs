//! Lays a bake's charts out for a denoiser: each alone, so that none mixes with its neighbours in the atlas.

use denoiser::CELL;
use rayon::prelude::*;

use super::margin::find_nearest;
use crate::bake::prepare::layout::{Canvas, Layout, NONE};

/// A network sees at least this many texels beyond a chart's border, where the canvas has them.
const PADDING: u32 = 8;

/// The texels of one island in one tile.
pub(super) struct Chart {
    /// The width and height of its rectangle.
    pub(super) size: [u32; 2],
    /// The index of that rectangle's top left in the canvas.
    corner: u32,
    /// Rising.
    pub(super) records: Vec<u32>,
}

/// The charts of some records, given the island of each face.
pub(super) fn charts(
    (canvas, layout): (&Canvas, &Layout),
    islands: &[u32],
    records: impl ParallelIterator<Item = u32>,
    is_padded: bool,
) -> Vec<Chart> {
    let entry = |record: u32| layout.entries[record as usize];
    let key = |&record: &u32| {
        (entry(record).pixel as usize / canvas.tile_pixels(), islands[entry(record).face as usize])
    };
    let mut records: Vec<u32> = records.collect();
    records.par_sort_by_key(key);
    let chart = |records: &[u32]| {
        let places = records.iter().map(|&record| canvas.place(entry(record).pixel).1);
        let [(left, width), (top, height)] = [0, 1].map(|axis| {
            let bounds =
                |(low, high): (u32, u32), at: [u32; 2]| (low.min(at[axis]), high.max(at[axis]));
            let (low, high) = places.clone().fold((u32::MAX, 0), bounds);
            let len = high + 1 - low;
            let spare =
                if is_padded { (len + 2 * PADDING).next_multiple_of(CELL) - len } else { 0 };
            let start = low.saturating_sub(spare / 2);
            (start, canvas.size[axis].min(start + len + spare) - start)
        });
        let tile = (key(&records[0]).0 * canvas.tile_pixels()) as u32;
        Chart {
            size: [width, height],
            corner: tile + top * canvas.size[0] + left,
            records: records.into(),
        }
    };
    records.par_chunk_by(|a, b| key(a) == key(b)).map(chart).collect()
}

impl Chart {
    /// The column and row of one of its records in its rectangle.
    pub(super) fn place(&self, (canvas, layout): (&Canvas, &Layout), record: u32) -> [u32; 2] {
        let offset = layout.entries[record as usize].pixel - self.corner;
        [offset % canvas.size[0], offset / canvas.size[0]]
    }

    /// The record of each texel of its rectangle, or [`NONE`].
    pub(super) fn draw(&self, atlas: (&Canvas, &Layout)) -> Vec<u32> {
        let mut texels = vec![NONE; self.size[0] as usize * self.size[1] as usize];
        for &record in &self.records {
            let [x, y] = self.place(atlas, record);
            texels[(y * self.size[0] + x) as usize] = record;
        }
        texels
    }

    /// Its drawing, mirrored outwards at its border. A network then sees noise go on there, and no edge. Repeating
    /// the nearest texel would make streaks, which it takes for detail.
    pub(super) fn mirror(&self, drawn: &[u32]) -> Vec<u32> {
        let size @ [width, height] = self.size.map(|side| side as usize);
        let own = |(texel, &record): (u32, &u32)| if record == NONE { NONE } else { texel };
        let mut nearest = vec![0; drawn.len()];
        find_nearest(
            &Vec::from_iter((0..).zip(drawn).map(own)),
            size,
            (PADDING + CELL) as usize,
            &mut nearest,
        );
        for (texel, shown) in nearest.iter_mut().enumerate().filter(|(_, near)| **near != NONE) {
            let near = *shown as usize;
            let x = (2 * (near % width)).wrapping_sub(texel % width);
            let y = (2 * (near / width)).wrapping_sub(texel / width);
            let mirrored = (x < width && y < height).then(|| drawn[y * width + x]);
            *shown = mirrored.filter(|&record| record != NONE).unwrap_or(drawn[near]);
        }
        nearest
    }
}

/// Some charts side by side, with an empty cell between any two.
#[derive(Default)]
pub(super) struct Sheet {
    pub(super) size: [u32; 2],
    /// The index of each chart, and its top left.
    pub(super) charts: Vec<(usize, [u32; 2])>,
}

/// The most that a sheet measures, which holds any chart of a canvas.
pub(crate) fn sheet_size(canvas: [u32; 2]) -> [u32; 2] {
    canvas.map(|side| side.next_multiple_of(CELL))
}

/// Packs rectangles onto shelves, the tallest first. Where one lies has no effect on its result.
pub(super) fn pack(sizes: &[[u32; 2]], [width, height]: [u32; 2]) -> Vec<Sheet> {
    let mut order = Vec::from_iter(0..sizes.len());
    order.sort_by_key(|&chart| std::cmp::Reverse(sizes[chart][1]));
    let beyond = |edge: u32| edge.next_multiple_of(CELL) + CELL;
    let mut sheets: Vec<Sheet> = Vec::new();
    let [mut left, mut top] = [0; 2];
    for chart in order {
        let [columns, rows] = sizes[chart];
        if let Some(sheet) = sheets.last().filter(|_| left + columns > width) {
            [left, top] = [0, beyond(sheet.size[1])];
        }
        if sheets.is_empty() || top + rows > height {
            sheets.push(Sheet::default());
            [left, top] = [0; 2];
        }
        let sheet = sheets.last_mut().expect("one has been added");
        sheet.charts.push((chart, [left, top]));
        sheet.size = [sheet.size[0].max(left + columns), sheet.size[1].max(top + rows)];
        left = beyond(left + columns);
    }
    sheets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_charts_start_on_cells_and_have_an_empty_one_between_them() {
        let mut random = fastrand::Rng::with_seed(1);
        let sizes = Vec::from_iter(
            (0..300).map(|_| [0; 2].map(|_| random.u32(1..=128).min(random.u32(1..=128)))),
        );
        let sheets = pack(&sizes, [256, 128]);
        assert_eq!(sheets.iter().map(|sheet| sheet.charts.len()).sum::<usize>(), sizes.len());
        for Sheet { size, charts } in sheets {
            assert!(size[0] <= 256 && size[1] <= 128);
            let ends = |&(chart, at): &(usize, [u32; 2])| [0, 1].map(|i| at[i] + sizes[chart][i]);
            for (index, one) in charts.iter().enumerate() {
                assert!((0..2).all(|i| one.1[i] % CELL == 0 && ends(one)[i] <= size[i]));
                for other in &charts[..index] {
                    assert!((0..2).any(|i| one.1[i] / CELL > ends(other)[i].div_ceil(CELL)));
                }
            }
        }
    }

    #[test]
    fn a_border_is_mirrored() {
        let chart = Chart { size: [9, 1], corner: 0, records: Vec::new() };
        let drawn = [NONE, NONE, NONE, NONE, 7, 8, 9, NONE, NONE];
        assert_eq!(chart.mirror(&drawn), [7, 7, 9, 8, 7, 8, 9, 8, 7]);
    }
}
