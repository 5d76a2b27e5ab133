//! The environment.
//!
//! Sampling picks a texel and then spreads by a tent, so its density is the bilinear blend of the
//! texels' densities. That follows the filtered radiance even around a sun of one texel, and one
//! lookup gives both.

use core::f32::consts::{FRAC_1_PI, PI};

use bytemuck::{Pod, Zeroable};
use kernel_std::internal::At;
use kernel_std::math::{
    Vec2, Vec3, Vec4, atan2, lerp, max, min, mul_add, saturate, sin_cos_turns, sqrt, vec2, vec3,
};
use kernel_std::{Input, Plain, arguments};

use super::LightSample;
use crate::sampler::ALMOST_ONE;
use crate::sampling::tent;
use crate::texture::Wrap;

/// An entry of a table that picks one of `n` bins. The table has `n + 1`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Bin {
    /// The probability of the bins before this one.
    pub below: f32,
    /// In entry `i`, the bin that holds `i / n`, so that a search starts next to its end.
    pub guide: u32,
}

arguments! {
    /// The radiance from infinitely far away.
    pub struct SkyArg => Sky {
        /// An equirectangular map of radiance and of the density over its unit square, or nothing.
        pub texels: Input<Vec4>,
        /// The table that picks a row, then for each row the table that picks a column.
        pub bins: Input<Bin>,
        /// The map's columns.
        pub width: u32,
        /// The map's rows.
        pub height: u32,
        /// The radiance where there is no map.
        pub color: Plain<Vec3>,
        /// The graph that gives the radiance instead, or [`NONE`](crate::NONE). The map is then only
        /// for sampling.
        pub graph: u32,
        /// Multiplies the radiance of the map or of the graph.
        pub strength: f32,
        /// The map's u in the direction of +X, which is ½ unless the sky is turned.
        pub u_of_x: f32,
        /// The irradiance that it gives in the open, roughly, if it has no sun or other small, bright part. Else 0.
        pub soft_irradiance: f32,
        /// Zero. It fills the last eight bytes.
        pub padding: u32,
    }
}

impl Sky<'_> {
    /// The radiance from a unit direction.
    #[inline(always)]
    pub fn radiance(&self, direction: Vec3) -> Vec3 {
        self.evaluate(direction, 0.0).0
    }

    /// That radiance, and the density of sampling its direction with this [`even`](super::Picks::even) share.
    #[inline(always)]
    pub fn evaluate(&self, direction: Vec3, even: f32) -> (Vec3, f32) {
        if self.texels.is_empty() {
            return (self.color, 0.0);
        }
        let (point, sin_polar) = self.point(direction);
        self.lookup(point, sin_polar, even)
    }

    /// The point of the map in a unit direction, not wrapped, and the sine of its angle from +Y.
    #[inline(always)]
    pub(super) fn point(&self, Vec3 { x, y, z }: Vec3) -> (Vec2, f32) {
        let sin_polar = sqrt(mul_add(x, x, z * z));
        let u = mul_add(atan2(z, x), 0.5 * FRAC_1_PI, self.u_of_x);
        (vec2(u, atan2(sin_polar, y) * FRAC_1_PI), sin_polar)
    }

    /// The unit direction of a point of a map, and the sine of its angle from +Y.
    #[inline(always)]
    pub fn direction(point: Vec2, u_of_x: f32) -> (Vec3, f32) {
        let (sin, cos) = sin_cos_turns(point.x - u_of_x);
        let (sin_polar, cos_polar) = sin_cos_turns(0.5 * point.y);
        (vec3(cos * sin_polar, cos_polar, sin * sin_polar), sin_polar)
    }

    /// Picks a direction of a sky that was picked with this probability.
    #[inline(always)]
    pub(super) fn sample(&self, Vec2 { x, y }: Vec2, even: f32, probability: f32) -> LightSample {
        let point = if even == 0.0 {
            self.bright_point(x, y)
        } else if y < even {
            vec2(x, y / even)
        } else {
            self.bright_point(x, min((y - even) / (1.0 - even), ALMOST_ONE))
        };
        self.sample_at(point, even, probability)
    }

    /// The sample at a point of the map that was picked so.
    #[inline(always)]
    pub(super) fn sample_at(&self, point: Vec2, even: f32, probability: f32) -> LightSample {
        let (direction, sin_polar) = Self::direction(point, self.u_of_x);
        let (radiance, pdf_solid_angle) = self.lookup(point, sin_polar, even);
        let pdf_solid_angle = pdf_solid_angle * probability;
        let weight = if pdf_solid_angle > 0.0 { 1.0 / pdf_solid_angle } else { 0.0 };
        LightSample {
            direction,
            max_t: f32::MAX,
            weighted_radiance: radiance * weight,
            pdf_solid_angle,
        }
    }

    /// The point of the map that its tables give for two uniform numbers.
    #[inline(always)]
    fn bright_point(&self, x: f32, y: f32) -> Vec2 {
        self.point_in(self.row(y), x)
    }

    /// The row that a uniform number picks, and where in the row it lies.
    #[inline(always)]
    pub(super) fn row(&self, y: f32) -> (u32, f32) {
        pick(self.bins, 0, self.height, y)
    }

    /// Where the table of a row's columns starts.
    #[inline(always)]
    pub(super) fn columns(&self, row: u32) -> u32 {
        self.height + 1 + row * (self.width + 1)
    }

    /// The point that a uniform number picks in such a row.
    #[inline(always)]
    pub(super) fn point_in(&self, (row, down): (u32, f32), x: f32) -> Vec2 {
        let (column, across) = pick(self.bins, self.columns(row), self.width, x);
        let u = (column as f32 + 0.5 + tent(across)) / self.width as f32;
        // Past a pole the tent folds back, as the clamped filter has it.
        let v = ((row as f32 + 0.5 + tent(down)) / self.height as f32).abs();
        vec2(u, if v > 1.0 { 2.0 - v } else { v })
    }

    #[inline(always)]
    fn lookup(&self, point: Vec2, sin_polar: f32, even: f32) -> (Vec3, f32) {
        let (left, right, across) = Wrap::REPEAT.taps(point.x, self.width);
        let (top, bottom, down) = Wrap::CLAMP.taps(point.y, self.height);
        let top = top * self.width;
        let bottom = bottom * self.width;
        let row =
            |first: u32| self.texels.at(first + left).lerp(*self.texels.at(first + right), across);
        let (upper, lower) = (row(top), row(bottom));
        let value = upper.lerp(lower, down);
        let radiance = (value.xyz() * self.strength).zip(Vec3::splat(f32::MAX), min);
        let density = if even == 0.0 { value.w } else { lerp(value.w, 1.0, even) };
        (radiance, density / (2.0 * PI * PI * max(sin_polar, 1e-7)))
    }
}

/// The entry whose [guide](Bin::guide) serves `u`.
#[inline(always)]
pub(super) fn cell(count: u32, u: f32) -> u32 {
    ((u * count as f32) as u32).min(count - 1)
}

/// The bin that holds `u` in the table that starts at `first`, and where in the bin it lies.
#[inline(always)]
fn pick(bins: &[Bin], first: u32, count: u32, u: f32) -> (u32, f32) {
    let cell = first + cell(count, u);
    let mut low = bins.at(cell).guide;
    let mut high = bins.at(cell + 1).guide;
    while low < high {
        let middle = (low + high).div_ceil(2);
        if bins.at(first + middle).below <= u {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    let below = bins.at(first + low).below;
    let above = bins.at(first + low + 1).below;
    (low, saturate((u - below) / (above - below)))
}
