//! Grows the islands, in time that is linear in the texels whatever the margin.
//!
//! The nearest covered texel is found exactly, a column at a time and then a row at a time
//! (Felzenszwalb and Huttenlocher, "Distance Transforms of Sampled Functions", 2012).

use rayon::prelude::*;

use super::buried::Burial;
use super::seams::Seams;
use crate::bake::prepare::layout::{Canvas, Layout, NONE};

/// The fewest rows that one thread takes. It reads as many rows as the margin above and below them.
const BAND_ROWS: usize = 32;

/// From the record of each covered pixel, that of each pixel within the margin as well.
pub(super) fn grow(
    canvas: &Canvas,
    layout: &Layout,
    covered: &[u32],
    margin: u32,
    seams: Option<(&Seams, &Burial)>,
) -> Vec<u32> {
    let size = canvas.size.map(|side| side as usize);
    let tile = canvas.tile_pixels();
    let mut nearest = vec![0; covered.len()];
    let tiles = nearest.par_chunks_mut(tile).zip(covered.par_chunks(tile));
    tiles.for_each(|(nearest, covered)| find_nearest(covered, size, margin as usize, nearest));
    match seams {
        Some((seams, burial)) => seams.cross((canvas, layout, burial), covered, &nearest),
        None => nearest,
    }
}

/// Gives each pixel the value of the nearest that has one, if that is less than `margin + ½` away.
pub(super) fn find_nearest(
    covered: &[u32],
    [width, height]: [usize; 2],
    margin: usize,
    nearest: &mut [u32],
) {
    let margin = margin.min(width + height);
    let band_rows = margin.max(BAND_ROWS);
    nearest.par_chunks_mut(band_rows * width).enumerate().for_each(|(band, nearest)| {
        let rows = band * band_rows..band * band_rows + nearest.len() / width;
        // First the band holds, for each pixel, the nearest covered row of its column.
        nearest.fill(NONE);
        let mut sweep = |order: &mut dyn Iterator<Item = usize>| {
            let mut latest = vec![NONE; width];
            for y in order {
                for (latest, &record) in latest.iter_mut().zip(&covered[y * width..]) {
                    *latest = if record == NONE { *latest } else { y as u32 };
                }
                if rows.contains(&y) {
                    for (best, &row) in nearest[(y - rows.start) * width..].iter_mut().zip(&latest)
                    {
                        let is_nearer = row.abs_diff(y as u32) < best.abs_diff(y as u32);
                        *best = if is_nearer { row } else { *best };
                    }
                }
            }
        };
        sweep(&mut (rows.start.saturating_sub(margin)..rows.end));
        sweep(&mut (rows.start..height.min(rows.end + margin)).rev());

        let mut envelope = Vec::new();
        for (y, row) in rows.zip(nearest.chunks_mut(width)) {
            lower_envelope(row, y, margin, &mut envelope);
            let mut ahead = &envelope[..];
            for (x, value) in (0..).zip(row) {
                while ahead.get(1).is_some_and(|next| next.start <= x) {
                    ahead = &ahead[1..];
                }
                let reach = (margin * (margin + 1)) as i64;
                let source = ahead.first().filter(|source| source.square(x) <= reach);
                *value =
                    source.map_or(NONE, |it| covered[it.row as usize * width + it.column as usize]);
            }
        }
    });
}

/// A covered texel, as the pixels of one row see it.
#[derive(Clone, Copy, Debug)]
struct Source {
    column: i64,
    row: u32,
    rise_squared: i64,
    /// The first column to which it is nearer than the source before it.
    start: i64,
}

impl Source {
    /// The square of its distance from a column.
    fn square(&self, column: i64) -> i64 {
        (column - self.column).pow(2) + self.rise_squared
    }
}

/// The sources that are nearest to some pixel of row `y`, from the left.
fn lower_envelope(nearest_rows: &[u32], y: usize, margin: usize, envelope: &mut Vec<Source>) {
    envelope.clear();
    for (column, &row) in (0..).zip(nearest_rows) {
        let rise = (row as usize).abs_diff(y);
        if rise > margin {
            continue;
        }
        let mut new = Source { column, row, rise_squared: (rise * rise) as i64, start: 0 };
        while envelope.pop_if(|last| new.square(last.start) < last.square(last.start)).is_some() {}
        if let Some(last) = envelope.last() {
            new.start = (new.square(0) - last.square(0)) / (2 * (column - last.column)) + 1;
        }
        envelope.push(new);
    }
}

#[cfg(test)]
mod tests {
    use tracer::sampler::hash;

    use super::*;

    #[test]
    fn each_pixel_gets_a_nearest_covered_one_within_the_margin() {
        let size @ [width, height] = [41, 75];
        let square = |a: usize, b: usize| {
            (a % width).abs_diff(b % width).pow(2) + (a / width).abs_diff(b / width).pow(2)
        };
        for (rarity, margin) in [(2, 1), (40, 1), (40, 3), (500, 9), (1500, 40), (1500, 1 << 31)] {
            let own =
                |pixel| if hash(pixel + rarity).is_multiple_of(rarity) { pixel } else { NONE };
            let covered: Vec<u32> = (0..(width * height) as u32).map(own).collect();
            let sources: Vec<usize> =
                (0..covered.len()).filter(|&at| covered[at] != NONE).collect();
            assert!(!sources.is_empty());
            let mut nearest = vec![0; covered.len()];
            find_nearest(&covered, size, margin, &mut nearest);
            for (pixel, found) in nearest.into_iter().enumerate() {
                let least = sources.iter().map(|&source| square(pixel, source)).min();
                let found = (found != NONE).then(|| square(pixel, found as usize));
                assert_eq!(found, least.filter(|&least| least <= margin * (margin + 1)));
            }
        }
    }
}
