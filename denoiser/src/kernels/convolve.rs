//! A layer of the network: a 3×3 convolution, a bias and a ReLU.
//!
//! An index gives a square of 4×4 pixels in eight channels, whose sums stay in registers. Each sum starts at
//! its bias and takes its products channel by channel and tap by tap, so no device can round it differently.
//!
//! A layer may join channels that are upsampled from the level below. Over those, a 3×3 convolution is a 2×2
//! one for each parity of pixel, whose weights the host has summed. That saves a quarter of the network's work.

use kernel_std::math::{Vec4, max, mul_add, vec4};
use kernel_std::{Input, Output, Plain, arguments, kernel, prefetch};

use super::tensor::{CoverageArg, SQUARE, Tensor};

/// The output channels of an index.
pub const GROUP: u32 = 8;

/// Neighbouring indices take this many squares in a row for one group, and then the same for the next. So a
/// warp reads one weight at a time, and the warps of a block share their input.
const RUN: u32 = 32;

/// The rows of a square that are summed at once. A GPU has the registers for all, and AVX2 for half.
const ROWS: usize = if cfg!(target_arch = "nvptx64") { 4 } else { 2 };

/// The channels by which the input is asked for ahead. So few warps fit that they cannot hide its latency.
const AHEAD: usize = 2;

/// A value for each channel of a group.
type Group = [f32; GROUP as usize];
type Sums = [[Group; SQUARE as usize]; ROWS];

arguments! {
    /// A layer and its tensors.
    pub struct LayerArg => Layer {
        /// For each group: its biases, 16 taps for each upsampled channel, and 9 for each other.
        pub weights: Input<Vec4>,
        pub coarse: Input<Vec4>,
        pub fine: Input<Vec4>,
        pub output: Output<Vec4>,
        pub coverage: CoverageArg,
        /// The shape of `coarse`, which has no channels in a layer that joins none.
        pub coarse_shape: Plain<Tensor>,
        pub fine_shape: Plain<Tensor>,
        pub output_shape: Plain<Tensor>,
    }
}

kernel! {
    /// Computes all of a layer's output. It has [`indices`] of them.
    #[registers(255)]
    pub static CONVOLVE = |grid, layer: LayerArg| {
        grid.for_each(
            #[inline(always)]
            |index| run(&layer, index),
        );
    };
}

/// The size of a launch for this output.
pub const fn indices(output: &Tensor) -> u32 {
    let squares = output.width / SQUARE * (output.height / SQUARE);
    squares.next_multiple_of(RUN) * output.channels.div_ceil(GROUP)
}

/// Repeats a block for each of some numbers. Compilers would not unroll so long a loop.
macro_rules! unrolled {
    (for $i:ident in [$($number:literal),+] $body:block) => {
        $({
            let $i: usize = $number;
            $body
        })+
    };
}

#[inline(always)]
fn run(layer: &Layer, index: u32) {
    let shape = layer.output_shape;
    let groups = shape.channels.div_ceil(GROUP);
    let group = index / RUN % groups;
    let square = index / RUN / groups * RUN + index % RUN;
    let x = shape.left + square % (shape.width / SQUARE) * SQUARE;
    let top = shape.top + square / (shape.width / SQUARE) * SQUARE;
    if top >= shape.top + shape.height || layer.coverage.lacks_square(x, top, shape.level) {
        return;
    }

    let coarse_taps = 16 * layer.coarse_shape.channels as usize;
    let taps = 1 + coarse_taps + 9 * layer.fine_shape.channels as usize;
    let weights = &layer.weights.as_chunks::<2>().0[group as usize * taps..][..taps];
    let (coarse_weights, fine_weights) = weights[1..].split_at(coarse_taps);
    for part in 0..SQUARE / ROWS as u32 {
        let [x, y] = [x as i32, (top + part * ROWS as u32) as i32];
        let mut sums = [[bytemuck::cast(weights[0]); SQUARE as usize]; ROWS];
        if coarse_taps > 0 {
            add_coarse(&mut sums, layer, [x, y], coarse_weights.as_chunks().0);
        }
        add_fine(&mut sums, layer, [x, y], fine_weights.as_chunks().0);
        store(sums, layer, [x, y], group);
    }
}

#[inline(always)]
fn add(sum: &mut Group, value: f32, weights: &[Vec4; 2]) {
    let weights: Group = bytemuck::cast(*weights);
    for channel in 0..GROUP as usize {
        sum[channel] = mul_add(value, weights[channel], sum[channel]);
    }
}

/// Rows of a tensor from one element on. They are equally long, so one test of an index serves them all.
#[inline(always)]
fn rows<T, const N: usize>(values: &[T], first: usize, stride: usize, len: usize) -> [&[T]; N] {
    let mut rows = [&values[..0]; N];
    for row in 0..N {
        rows[row] = &values[first + row * stride..][..len];
    }
    rows
}

#[inline(always)]
fn add_fine(sums: &mut Sums, layer: &Layer, [x, y]: [i32; 2], weights: &[[[Vec4; 2]; 9]]) {
    let shape = layer.fine_shape;
    let step = shape.channel_vectors() as usize;
    let first = shape.float(x - 4, y - 1, 0) as usize / 4;
    let len = (weights.len() - 1) * step + 3;
    let rows: [_; ROWS + 2] = rows(layer.fine, first, shape.row_vectors() as usize, len);
    let mut at = 0;
    for taps in weights {
        let mut seen = [[0.0; 6]; ROWS + 2];
        for row in 0..ROWS + 2 {
            let near = &rows[row][at..][..3];
            seen[row] = [near[0].w, near[1].x, near[1].y, near[1].z, near[1].w, near[2].x];
            prefetch(rows[row], at + 1 + AHEAD * step);
        }
        unrolled!(for down in [0, 1, 2] {
            unrolled!(for right in [0, 1, 2] {
                for y in 0..ROWS {
                    for x in 0..SQUARE as usize {
                        add(&mut sums[y][x], seen[y + down][x + right], &taps[3 * down + right]);
                    }
                }
            });
        });
        at += step;
    }
}

/// A channel's taps go by the row and the column of the tap, and then by those of the parity.
#[inline(always)]
fn add_coarse(sums: &mut Sums, layer: &Layer, [x, y]: [i32; 2], weights: &[[[Vec4; 2]; 16]]) {
    let shape = layer.coarse_shape;
    let step = 4 * shape.channel_vectors() as usize;
    let first = shape.float(x / 2 - 1, y / 2 - 1, 0) as usize;
    let len = (weights.len() - 1) * step + 4;
    let floats: &[f32] = bytemuck::cast_slice(layer.coarse);
    let rows: [_; ROWS / 2 + 2] = rows(floats, first, 4 * shape.row_vectors() as usize, len);
    let mut at = 0;
    for taps in weights {
        let mut seen = [[0.0; 4]; ROWS / 2 + 2];
        for row in 0..ROWS / 2 + 2 {
            let near = &rows[row][at..][..4];
            seen[row] = [near[0], near[1], near[2], near[3]];
            prefetch(rows[row], at + 1 + 2 * AHEAD * step);
        }
        unrolled!(for tap in [0, 1, 2, 3] {
            for y in 0..ROWS {
                for x in 0..SQUARE as usize {
                    let value = seen[y.div_ceil(2) + tap / 2][x.div_ceil(2) + tap % 2];
                    add(&mut sums[y][x], value, &taps[4 * tap + 2 * (y % 2) + x % 2]);
                }
            }
        });
        at += step;
    }
}

/// It has the compiler align the stack, so that no vector which it spills there crosses a cache line or a page.
#[cfg(not(target_arch = "nvptx64"))]
#[repr(align(64))]
struct Aligned(Sums);

#[inline(always)]
fn store(sums: Sums, layer: &Layer, [x, y]: [i32; 2], group: u32) {
    // Seen as it lies in memory, each group is one vector to the compiler, and so it is in the loops too.
    #[cfg(not(target_arch = "nvptx64"))]
    let Aligned(sums) = core::hint::black_box(Aligned(sums));
    let shape = layer.output_shape;
    let first = shape.float(x, y, GROUP * group) / 4;
    unrolled!(for channel in [0, 1, 2, 3, 4, 5, 6, 7] {
        if GROUP * group + (channel as u32) < shape.channels {
            for y in 0..ROWS {
                let [a, b, c, d] = &sums[y];
                let row = vec4(a[channel], b[channel], c[channel], d[channel]);
                let at = y as u32 * shape.row_vectors() + channel as u32 * shape.channel_vectors();
                layer.output.set(first + at, row.zip(Vec4::ZERO, max));
            }
        }
    });
}
