//! Tables of what a lobe reflects in all, which the host fills and the kernels interpolate.

use kernel_std::internal::At;
use kernel_std::math::{Vec2, saturate, sin_cos_turns, sqrt, vec2};

use crate::material::Material;

/// A table with up to four axes, each from 0 to 1. The first varies fastest.
#[derive(Clone, Copy, Debug)]
pub struct Table {
    /// The index of its first entry in [`Scene::albedos`](crate::Scene::albedos).
    pub first: u32,
    /// The entries along each axis: 1 for one that it lacks.
    pub sides: [u32; 4],
    /// Works out the entry at a point.
    pub entry: fn([f32; 4]) -> Vec2,
    /// Whether a material reads it. Only the tables that some material reads are filled.
    pub is_read_by: fn(&Material) -> bool,
}

impl Table {
    /// One past the index of its last entry.
    pub const fn end(&self) -> u32 {
        self.first + self.sides[0] * self.sides[1] * self.sides[2] * self.sides[3]
    }

    /// Works out the entry with an index from [`first`](Table::first) up to [`end`](Table::end).
    pub fn compute(&self, index: u32) -> Vec2 {
        let mut rest = index - self.first;
        (self.entry)(self.sides.map(|side| {
            let step = rest % side;
            rest /= side;
            step as f32 / (side - 1).max(1) as f32
        }))
    }
}

/// Interpolates along the first `N` axes of the table that starts at `first`.
///
/// It takes a [`Table`]'s fields apart, since a kernel must not refer to its functions.
#[inline(always)]
pub(super) fn interpolate<const N: usize>(
    albedos: &[Vec2],
    mut first: u32,
    sides: [u32; 4],
    point: [f32; N],
) -> Vec2 {
    let mut strides = [0; N];
    let mut within = [0.0; N];
    let mut stride = 1;
    for axis in 0..N {
        let position = saturate(point[axis]) * (sides[axis] - 1) as f32;
        let cell = (position as u32).min(sides[axis] - 2);
        first += cell * stride;
        strides[axis] = stride;
        within[axis] = position - cell as f32;
        stride *= sides[axis];
    }
    let mut sum = Vec2::ZERO;
    for corner in 0..1 << N {
        let mut index = first;
        let mut weight = 1.0;
        for axis in 0..N {
            let is_upper = corner >> axis & 1 != 0;
            index += if is_upper { strides[axis] } else { 0 };
            weight *= if is_upper { within[axis] } else { 1.0 - within[axis] };
        }
        sum = albedos.at(index).mul_add(weight, sum);
    }
    sum
}

/// The mean of a function over a Fibonacci spiral on the unit disk. It must be `#[inline(always)]`.
#[inline(always)]
pub(super) fn mean_over_disk(function: impl Fn(Vec2) -> Vec2) -> Vec2 {
    const POINTS: u32 = 377;
    const GOLDEN_TURNS: f32 = 233.0 / POINTS as f32;
    kernel_std::subroutine(
        #[inline(always)]
        || {
            let mut sum = Vec2::ZERO;
            for i in 0..POINTS {
                let (sin, cos) = sin_cos_turns(i as f32 * GOLDEN_TURNS);
                sum += function(vec2(cos, sin) * sqrt((i as f32 + 0.5) / POINTS as f32));
            }
            sum / POINTS as f32
        },
    )
}
