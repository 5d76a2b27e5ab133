//! Makes pixels of a film's sums. Each pixel counts its own samples, so this may run at any time.

use kernel_std::math::{Vec3, Vec4, max, vec4};
use kernel_std::{ConversionArg, Input, Plain, arguments, kernel};

use super::Look;
use super::matte::Matte;
use crate::stages::plane;

/// The passes, as [`kernel_std::Conversion::pass`] numbers them.
pub mod pass {
    /// Mean radiance, with the alpha of the matte.
    pub const COMBINED: u32 = 0;
    /// Mean base colour at the first hit, with the share of samples that had one in alpha.
    pub const ALBEDO: u32 = 1;
    /// Mean world-space shading normal there, with the same alpha.
    pub const NORMAL: u32 = 2;
    /// Mean distance of the samples that had a first hit, with the same alpha.
    pub const DEPTH: u32 = 3;
    /// The number of samples.
    pub const SAMPLES: u32 = 4;
}

arguments! {
    /// A film of the same tile with fewer pixels, which stands in for those that have no sample yet.
    pub struct CoarseArg => Coarse {
        /// Its sums, row by row with no gaps.
        pub sums: Input<f32>,
        /// The side of the square of pixels that each of its own covers, or 0 if it holds nothing.
        pub block: u32,
        /// Its pixels in a row.
        pub width: u32,
    }
}

kernel! {
    /// Converts each pixel of the tile.
    pub static CONVERT_FILM = |grid, conversion: ConversionArg, look: Plain<Look>, matte: Plain<Matte>, coarse: CoarseArg| {
        let tile = conversion.tile;
        grid.for_each(
            #[inline(always)]
            |index| {
                let first = tile.film_index(tile.pixel(index)) as usize;
                let stride = tile.pass_stride as usize;
                let mut sums = &conversion.sums[first..first + stride];
                if (coarse.block != 0) & (read(sums, plane::COMBINED).w == 0.0) {
                    let row = index / tile.width / coarse.block;
                    let first = (row * coarse.width + index % tile.width / coarse.block) as usize * stride;
                    sums = &coarse.sums[first..first + stride];
                }
                conversion.store(index, look.show(mean(sums, conversion.pass, matte)));
            },
        );
    };
}

/// One pass of a pixel, from its sums.
#[inline(always)]
pub fn mean(pixel: &[f32], pass: u32, matte: Matte) -> Vec4 {
    let combined = read(pixel, plane::COMBINED);
    let samples = max(combined.w, 1.0);
    if pass == pass::COMBINED {
        let mean = combined / samples;
        return if matte.behind == 0 {
            mean
        } else {
            matte.apply(pixel, mean.xyz(), matte.shadow(pixel))
        };
    }
    if pass == pass::SAMPLES {
        return Vec3::splat(combined.w).extend(combined.w / samples);
    }
    let albedo = read(pixel, plane::ALBEDO);
    let normal_and_depth = read(pixel, plane::NORMAL_AND_DEPTH);
    match pass {
        pass::ALBEDO => albedo / samples,
        pass::NORMAL => normal_and_depth.xyz().extend(albedo.w) / samples,
        _ => Vec3::splat(normal_and_depth.w / max(albedo.w, 1.0)).extend(albedo.w / samples),
    }
}

#[inline(always)]
pub(super) fn read(pixel: &[f32], plane: u32) -> Vec4 {
    let values = &pixel[4 * plane as usize..][..4];
    vec4(values[0], values[1], values[2], values[3])
}
