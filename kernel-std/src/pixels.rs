//! Turning a film into pixels.

use bytemuck::{Pod, Zeroable};

use crate::math::{Vec4, mul_add, saturate, to_half};
use crate::{Input, Output, Plain, Tile, arguments};

/// How an RGBA pixel is stored, in little-endian 32-bit words. Its number is the words it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct PixelFormat(u32);

impl PixelFormat {
    /// Four bytes, from 0 for 0 to 255 for 1.
    pub const BYTE: Self = Self(1);
    /// Four IEEE halves.
    pub const HALF: Self = Self(2);
    /// Four floats.
    pub const FLOAT: Self = Self(4);

    /// The words of a pixel.
    pub const fn words(self) -> u32 {
        self.0
    }
}

arguments! {
    /// What the kernel that converts a film gets. Its indices are the tile's pixels.
    pub struct ConversionArg => Conversion {
        /// The film.
        pub sums: Input<f32>,
        /// The result, row by row with no gaps.
        pub pixels: Output<u32>,
        /// Which part of the film, and how it lies in `sums`.
        pub tile: Plain<Tile>,
        /// How `pixels` is stored.
        pub format: Plain<PixelFormat>,
        /// Which of a film pixel's values to convert, numbered as the renderer likes.
        pub pass: u32,
    }
}

impl Conversion<'_> {
    /// Stores the tile's `index`th pixel.
    #[inline(always)]
    pub fn store(self, index: u32, rgba: Vec4) {
        let first = index * self.format.words();
        let [r, g, b, a] = rgba.to_array();
        match self.format {
            PixelFormat::BYTE => {
                self.pixels.set(first, byte(r) | byte(g) << 8 | byte(b) << 16 | byte(a) << 24);
            }
            PixelFormat::HALF => {
                self.pixels.set(first, u32::from(to_half(r)) | u32::from(to_half(g)) << 16);
                self.pixels.set(first + 1, u32::from(to_half(b)) | u32::from(to_half(a)) << 16);
            }
            _ => {
                self.pixels.set(first, r.to_bits());
                self.pixels.set(first + 1, g.to_bits());
                self.pixels.set(first + 2, b.to_bits());
                self.pixels.set(first + 3, a.to_bits());
            }
        }
    }
}

#[inline(always)]
fn byte(value: f32) -> u32 {
    mul_add(saturate(value), 255.0, 0.5) as u32
}
