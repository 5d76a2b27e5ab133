//! The steps around a network's convolutions: its input, pooling, the zeros around the picture, and its output.

use core::ops::Range;

use kernel_std::math::{Vec3, Vec4, max, vec3, vec4};
use kernel_std::{Input, Output, Plain, kernel};

use super::source::{SourceArg, TargetArg, within};
use super::tensor::{CoverageArg, Tensor};
use super::transfer::Transfer;
use crate::CELL;

kernel! {
    /// Writes each pixel of the first tensor, and marks the cells that are covered.
    pub static ENCODE = |grid, source: SourceArg, transfer: Plain<Transfer>, values: Output<f32>, shape: Plain<Tensor>, cells: Output<u32>| {
        grid.for_each(
            #[inline(always)]
            |index| {
                let pixel @ [x, y] = [index % shape.width, index / shape.width];
                let mut inputs = [Vec3::ZERO; 3];
                if let Some((color, samples)) = source.color(pixel) {
                    let [albedo, normal] = source.guides(pixel, samples);
                    let color = (color * source.exposure).map(#[inline(always)] |it| transfer.forward(it));
                    inputs = [color, albedo, normal * 0.5 + Vec3::splat(0.5)];
                    cells.set(y / CELL * (shape.width / CELL) + x / CELL, 1);
                }
                let inputs: [f32; 9] = bytemuck::cast(inputs);
                for channel in 0..9 {
                    if channel < shape.channels {
                        values.set(shape.float(x as i32, y as i32, channel), inputs[channel as usize]);
                    }
                }
            },
        );
    };

    /// Takes the largest of each 2×2. An index gives four pixels in a row of one channel.
    pub static POOL = |grid, input: Input<Vec4>, from: Plain<Tensor>, output: Output<Vec4>, to: Plain<Tensor>| {
        grid.for_each(
            #[inline(always)]
            |index| {
                let x = (index % (to.width / 4) * 4) as i32;
                let channel = index / (to.width / 4) % to.channels;
                let y = (index / (to.width / 4) / to.channels) as i32;
                let upper = from.float(2 * x, 2 * y, channel) as usize / 4;
                let lower = upper + from.row_vectors() as usize;
                let a = input[upper].zip(input[lower], max);
                let b = input[upper + 1].zip(input[lower + 1], max);
                let largest = vec4(max(a.x, a.y), max(a.z, a.w), max(b.x, b.y), max(b.z, b.w));
                output.set(to.float(x, y, channel) / 4, largest);
            },
        );
    };

    /// Zeroes the cells that are not covered, and the ring of cells around the window, where the tensor has them.
    /// An index is one channel of a cell.
    pub static PAD = |grid, values: Output<f32>, shape: Plain<Tensor>, coverage: CoverageArg| {
        grid.for_each(
            #[inline(always)]
            |index| {
                let cell = index / shape.channels;
                let column = (cell % (coverage.across + 2)) as i32 - 1;
                let row = (cell / (coverage.across + 2)) as i32 - 1;
                if coverage.has(column as u32, row as u32) {
                    return;
                }
                let side = (CELL >> shape.level) as i32;
                for y in stored(row, side, shape.top, shape.height) {
                    for x in stored(column, side, shape.left, shape.width) {
                        values.set(shape.float(x, y, index % shape.channels), 0.0);
                    }
                }
            },
        );
    };

    /// Writes each pixel of the tile from the last tensor.
    pub static DECODE = |grid, values: Input<f32>, shape: Plain<Tensor>, transfer: Plain<Transfer>, source: SourceArg, target: TargetArg| {
        grid.for_each(
            #[inline(always)]
            |index| {
                let pixel @ [x, y] = target.pixel(index);
                let mut color = None;
                if source.color(pixel).is_some() {
                    let at = shape.float(x as i32, y as i32, 0) as usize;
                    let step = 4 * shape.channel_vectors() as usize;
                    let coded = vec3(values[at], values[at + step], values[at + 2 * step]);
                    let exposed = coded.map(#[inline(always)] |it| transfer.inverse(it));
                    color = Some(within(exposed / source.exposure, 0.0, f32::MAX));
                }
                target.store(index, color);
            },
        );
    };
}

/// The part of a cell's extent along one axis that a tensor has, with its frame.
#[inline(always)]
fn stored(cell: i32, side: i32, start: u32, len: u32) -> Range<i32> {
    (cell * side).max(start as i32 - 1)..((cell + 1) * side).min((start + len) as i32 + 1)
}
