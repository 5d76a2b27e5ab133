//! The layout of a network's activations, and the cells that lie outside the picture.

use bytemuck::{Pod, Zeroable};
use kernel_std::{Input, arguments};

use crate::CELL;

/// The side of the square of pixels that one index of a convolution gives.
pub const SQUARE: u32 = 4;

/// A rectangle of a window's activations at one level. Its edges are multiples of [`SQUARE`].
///
/// It is stored row by row, and within a row channel by channel. A frame of one row above and below, and
/// of one vector left and right, lets a convolution read its neighbours with no test.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Tensor {
    pub left: u32,
    pub top: u32,
    pub width: u32,
    pub height: u32,
    pub channels: u32,
    /// The number of times that the window has been halved.
    pub level: u32,
}

impl Tensor {
    /// The vectors of four floats from one channel to the next.
    #[inline(always)]
    pub const fn channel_vectors(&self) -> u32 {
        self.width / 4 + 2
    }

    /// The same from one row to the next.
    #[inline(always)]
    pub const fn row_vectors(&self) -> u32 {
        self.channels * self.channel_vectors()
    }

    /// The index of a value among the floats. It may lie in the frame.
    #[inline(always)]
    pub const fn float(&self, x: i32, y: i32, channel: u32) -> u32 {
        let row = (y + 1 - self.top as i32) as u32;
        let column = (x + 4 - self.left as i32) as u32;
        4 * (row * self.row_vectors() + channel * self.channel_vectors()) + column
    }
}

arguments! {
    /// Which of a window's cells have a pixel with a sample.
    pub struct CoverageArg => Coverage {
        /// 1 or 0 for each, row by row.
        pub cells: Input<u32>,
        pub across: u32,
        pub down: u32,
    }
}

impl Coverage<'_> {
    /// False for a cell outside the window too.
    #[inline(always)]
    pub fn has(&self, column: u32, row: u32) -> bool {
        column < self.across
            && row < self.down
            && self.cells[(row * self.across + column) as usize] != 0
    }

    /// Whether the square at this place of a level lies within one cell, and that is not covered.
    #[inline(always)]
    pub fn lacks_square(&self, x: u32, y: u32, level: u32) -> bool {
        CELL >> level >= SQUARE && !self.has((x << level) / CELL, (y << level) / CELL)
    }
}
