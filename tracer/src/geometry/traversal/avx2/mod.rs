//! Traversal in AVX2, which tests a node's eight boxes at once: of a [`single`] ray, or of a [`Stream`] of them.
//!
//! It has the arithmetic of [`Node::crossed`], and ends in the test of a triangle that every device runs.

mod single;
mod stream;

use core::arch::x86_64::*;

use bytemuck::{cast, cast_ref};
use kernel_std::math::{BYTE_UNIT, mul_add};

pub use self::stream::Stream;
use crate::geometry::Node;

/// What depends on a ray's [order](super::LocalRay::order) alone. Lane `i` tests slot `i ^ order`, so the highest lanes
/// have the nearest boxes.
#[repr(align(32))]
struct Octant {
    /// For each axis, the shuffles that widen the bytes of the planes at which the ray enters, and leaves.
    planes: [[[u32; 8]; 2]; 3],
    /// For each set of slots, their lanes.
    lanes: [u8; 256],
    /// For each set of lanes, the bits that their leaves have in a node's contents.
    leaves: [u32; 256],
}

static OCTANTS: [Octant; 8] = {
    let mut octants = [const { Octant::new(0) }; 8];
    let mut order = 1;
    while order < 8 {
        octants[order] = Octant::new(order);
        order += 1;
    }
    octants
};

impl Octant {
    const fn new(order: usize) -> Self {
        let mut octant = Self { planes: [[[0; 8]; 2]; 3], lanes: [0; 256], leaves: [0; 256] };
        let mut i = 0;
        while i < 3 * 2 * 8 {
            let (axis, side, lane) = (i / 16, i / 8 % 2, i % 8);
            let is_upper = side == order >> axis & 1;
            // A shuffle gives zero for each byte whose top bit is set.
            octant.planes[axis][side][lane] =
                0xffff_ff00 | (2 * (lane ^ order) + is_upper as usize) as u32;
            i += 1;
        }
        let mut set = 1_usize;
        while set < 256 {
            let (lowest, rest) = (set.trailing_zeros() as usize ^ order, set & (set - 1));
            octant.lanes[set] = octant.lanes[rest] | 1 << lowest;
            octant.leaves[set] = octant.leaves[rest] | 7 << (3 * lowest);
            set += 1;
        }
        octant
    }
}

/// Each of x, y and z in all lanes.
#[inline]
#[target_feature(enable = "avx2")]
fn spread(xyz: __m256) -> [__m256; 3] {
    [_mm256_permute_ps::<0x00>(xyz), _mm256_permute_ps::<0x55>(xyz), _mm256_permute_ps::<0xaa>(xyz)]
}

/// Two distances that enclose the start of a ray, with room for the rounding of subtracting them.
#[inline(always)]
fn enclose(min_t: f32) -> [f32; 2] {
    [mul_add(min_t.abs(), -Node::PADDING, min_t), mul_add(min_t.abs(), Node::PADDING, min_t)]
}

/// The lanes whose boxes the ray crosses. Its vectors have x, y and z in each half. `before` and `after`
/// [`enclose`] its start, and `end` counts from `before`.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn cross_boxes(
    [origin, inverse]: [__m256; 2],
    octant: &Octant,
    node: &Node,
    [before, after, end]: [__m256; 3],
) -> u8 {
    const STEPS: [u32; 4] = [0x0302_ffff, 0x0100_ffff, 0x0706_0504, 0xffff_ffff];
    let word = |i: usize| _mm256_broadcastsi128_si256(cast_ref::<Node, [__m128i; 5]>(node)[i]);
    let corner = _mm256_blend_ps::<0x88>(cast(word(0)), _mm256_setzero_ps());
    let start = _mm256_mul_ps(_mm256_sub_ps(corner, origin), inverse);
    let size = _mm256_andnot_ps(_mm256_set1_ps(-0.0), start);
    let padding = _mm256_set1_ps(Node::PADDING);
    let early = spread(_mm256_sub_ps(_mm256_fnmadd_ps(size, padding, start), after));
    let late = spread(_mm256_sub_ps(_mm256_fmadd_ps(size, padding, start), before));
    let steps = cast(_mm256_shuffle_epi8(word(1), cast([STEPS; 2])));
    let steps = spread(_mm256_mul_ps(steps, _mm256_mul_ps(inverse, _mm256_set1_ps(BYTE_UNIT))));
    let distance = |axis: usize, side: usize, starts: [__m256; 3]| -> __m256i {
        let planes = _mm256_shuffle_epi8(word(2 + axis), cast(octant.planes[axis][side]));
        cast(_mm256_fmadd_ps(_mm256_cvtepi32_ps(planes), steps[axis], starts[axis]))
    };
    let enter = _mm256_max_epi32(distance(0, 0, early), distance(1, 0, early));
    let leave = _mm256_min_epi32(distance(0, 1, late), distance(1, 1, late));
    let enter = _mm256_max_epi32(enter, _mm256_max_epi32(distance(2, 0, early), cast([0; 8])));
    let leave = _mm256_min_epi32(leave, _mm256_min_epi32(distance(2, 1, late), cast(end)));
    !_mm256_movemask_ps(cast(_mm256_cmpgt_epi32(enter, leave))) as u8
}
