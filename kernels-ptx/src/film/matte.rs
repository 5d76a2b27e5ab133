//! What shows through a pixel: the background, and a shadow catcher's share of it.
//!
//! A catcher's samples add no light to a pixel. They tell how much of the light that would reach the catcher
//! in the open is lost, and that share of the background is hidden.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4, max, min, saturate};
use kernel_std::{Input, Output, Plain, kernel};

use super::convert::read;
use crate::stages::plane;

/// The planes that say what shows through. One is absent if its index is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Matte {
    /// What shows of the background, and the mean of the part of that which a shadow can hide. It is the sky's radiance
    /// behind a catcher, or else the share of a transparent background that each channel sees.
    pub behind: u32,
    /// The light that a catcher loses, and the mean of what it would get in the open.
    pub shadow: u32,
    /// 1 if the camera does not see the sky.
    pub is_transparent: u32,
    /// The colour of a transparent background. One alpha cannot tint that, so a pixel holds the rest as its own light.
    pub backdrop: Vec3,
}

/// A sample is lit or not, so a shadow `s` has a variance of about `s (1 − s)`. Stratification leaves this share of it.
const STRATIFIED: f32 = 0.35;

kernel! {
    /// Writes the [two planes](Matte::shadow_planes) of each pixel's shadow.
    pub static STAGE_SHADOWS = |grid, sums: Input<f32>, stride: u32, matte: Plain<Matte>, planes: Output<f32>| {
        grid.for_each(
            #[inline(always)]
            |index| {
                let own = &sums[(index * stride) as usize..][..stride as usize];
                let values: [f32; 8] = bytemuck::cast(matte.shadow_planes(own));
                for (channel, value) in (0..).zip(values) {
                    planes.set(8 * index + channel, value);
                }
            },
        );
    };

    /// Gives each denoised pixel its alpha. `shadows` has the denoised shadows, if there is a catcher.
    pub static APPLY_MATTE = |grid, sums: Input<f32>, stride: u32, matte: Plain<Matte>, shadows: Input<f32>, pixels: Output<f32>| {
        grid.for_each(
            #[inline(always)]
            |index| {
                let own = &sums[(index * stride) as usize..][..stride as usize];
                let color = Vec3 { x: pixels.get(4 * index), y: pixels.get(4 * index + 1), z: pixels.get(4 * index + 2) };
                let shadow = if matte.shadow == 0 { Vec3::ZERO } else { read(shadows, index).xyz() };
                for (channel, value) in (0..).zip(matte.apply(own, color, shadow).to_array()) {
                    pixels.set(4 * index + channel, value);
                }
            },
        );
    };
}

/// The mean of three channels, which is exact for a grey.
#[inline(always)]
pub(crate) fn grey(color: Vec3) -> f32 {
    color.x + ((color.y - color.x) + (color.z - color.x)) * (1.0 / 3.0)
}

impl Matte {
    /// The share of its light that a pixel's catcher loses.
    #[inline(always)]
    pub fn shadow(&self, pixel: &[f32]) -> Vec3 {
        let sums = read(pixel, self.shadow);
        if (self.shadow != 0) & (sums.w > 0.0) { sums.xyz() / sums.w } else { Vec3::ZERO }
    }

    /// A pixel's shadow as a denoiser takes it: a sum with its count, which is 0 off the catcher, and a variance.
    #[inline(always)]
    pub fn shadow_planes(&self, pixel: &[f32]) -> [Vec4; 2] {
        let is_caught = read(pixel, self.shadow).w > 0.0;
        let samples = if is_caught { read(pixel, plane::COMBINED).w } else { 0.0 };
        let shadow = saturate(grey(self.shadow(pixel)));
        let variance = Vec3::splat(STRATIFIED * shadow * (1.0 - shadow));
        [Vec3::splat(shadow * samples).extend(samples), variance.extend(2.0)]
    }

    /// A pixel with premultiplied alpha, from its sums and from its mean colour and shadow, which may be denoised.
    #[inline(always)]
    pub fn apply(&self, pixel: &[f32], color: Vec3, shadow: Vec3) -> Vec4 {
        let combined = read(pixel, plane::COMBINED);
        let samples = max(combined.w, 1.0);
        let sampled = combined.w / samples;
        if self.behind == 0 {
            return color.extend(sampled);
        }
        let behind = read(pixel, self.behind) / samples;
        let whole = grey(behind.xyz());
        let hidden = if whole > 0.0 { saturate(grey(shadow)) * behind.w / whole } else { 0.0 };
        let through = behind.xyz() * (1.0 - hidden);
        if self.is_transparent == 0 {
            return (color + through).extend(sampled);
        }
        // A network makes a little light of none.
        let is_empty = (combined.xyz() == Vec3::ZERO) & (whole >= sampled);
        let least = min(through.x, min(through.y, through.z));
        let tint = (through - Vec3::splat(least)) * self.backdrop;
        (if is_empty { tint } else { color + tint }).extend(saturate(sampled - least))
    }
}
