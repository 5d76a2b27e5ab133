//! The luminance of a picture's bins, from which a network's exposure is taken.

use kernel_std::math::{Vec2, Vec3, vec2};
use kernel_std::{Block, Output, kernel};

use super::source::SourceArg;
use crate::CELL;

/// The most pixels of a bin.
const PIXELS: u32 = CELL * CELL;

const _: () = assert!(PIXELS == Block::THREADS);

kernel! {
    /// Writes the luminance of each bin of a whole picture. A block reads a bin at once, and then sums it in order.
    pub static MEASURE_BINS = |grid, source: SourceArg, bins: Output<f32>| {
        let size = [source.window.width, source.window.height];
        grid.for_each_block::<{ PIXELS as usize * size_of::<Vec2>() }>(
            #[inline(always)]
            |block| {
                let index = block.index();
                let bin = Bin::new(size, index);
                let terms = block.shared::<Vec2>(PIXELS);
                block.each(
                    #[inline(always)]
                    |thread| {
                        if let Some(pixel) = bin.pixel(thread.index()) {
                            terms.set(thread.index(), term(source.color(pixel)));
                        }
                    },
                );
                block.each(
                    #[inline(always)]
                    |thread| {
                        if thread.index() == 0 {
                            bins.set(index, luminance(#[inline(always)] |i| terms.get(i)));
                        }
                    },
                );
            },
        );
    };
}

/// The number of a picture's bins.
pub const fn bins([width, height]: [u32; 2]) -> u32 {
    width.div_ceil(CELL) * height.div_ceil(CELL)
}

/// One of the even rectangles, of at most a cell, that a picture is cut into.
#[derive(Clone, Copy, Debug)]
pub struct Bin {
    start: [u32; 2],
    end: [u32; 2],
}

impl Bin {
    #[inline(always)]
    pub fn new([width, height]: [u32; 2], index: u32) -> Self {
        let [across, down] = [width.div_ceil(CELL), height.div_ceil(CELL)];
        let [column, row] = [index % across, index / across];
        let start = [column * width / across, row * height / down];
        Self { start, end: [(column + 1) * width / across, (row + 1) * height / down] }
    }

    /// Its pixel at this place of a cell, if it has one.
    #[inline(always)]
    pub fn pixel(&self, place: u32) -> Option<[u32; 2]> {
        let pixel @ [x, y] = [self.start[0] + place % CELL, self.start[1] + place / CELL];
        ((x < self.end[0]) & (y < self.end[1])).then_some(pixel)
    }
}

/// A pixel's luminance and 1, or zeros if it has no colour.
#[inline(always)]
pub fn term(color: Option<(Vec3, f32)>) -> Vec2 {
    let Some((color, _)) = color else { return Vec2::ZERO };
    vec2(0.212_671 * color.x + 0.715_16 * color.y + 0.072_169 * color.z, 1.0)
}

/// The mean luminance of a bin, given the term at each place of a cell.
#[inline(always)]
pub fn luminance(term: impl Fn(u32) -> Vec2) -> f32 {
    let mut sum = Vec2::ZERO;
    for place in 0..PIXELS {
        sum += term(place);
    }
    if sum.y > 0.0 { sum.x / sum.y } else { 0.0 }
}
