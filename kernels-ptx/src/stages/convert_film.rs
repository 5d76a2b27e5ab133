//! Makes pixels of a film's sums. Each pixel counts its own samples, so this may run at any time.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4, max, min, mul_add, pow, saturate, vec4};
use kernel_std::{Conversion, Grid};

use super::plane;

/// The passes, as [`Conversion::pass`] numbers them.
pub mod pass {
    /// Mean radiance.
    pub const COMBINED: u32 = 0;
    /// Mean base colour at the first hit, with the share of samples that had one in alpha.
    pub const ALBEDO: u32 = 1;
    /// Mean world-space shading normal there, with the same alpha.
    pub const NORMAL: u32 = 2;
    /// Mean distance of the samples that had a first hit, with the same alpha.
    pub const DEPTH: u32 = 3;
}

/// What is done to a pixel's RGB, in the order of the fields.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Look {
    /// A factor.
    pub scale: f32,
    /// A term.
    pub offset: f32,
    /// 1 for the Khronos PBR Neutral tone map.
    pub tone_mapped: u32,
    /// 1 for sRGB's encoding.
    pub srgb: u32,
}

impl Look {
    /// Nothing is done.
    pub const LINEAR: Self = Self { scale: 1.0, offset: 0.0, tone_mapped: 0, srgb: 0 };

    /// Applies it.
    #[inline(always)]
    pub fn apply(&self, color: Vec3) -> Vec3 {
        let color = color.mul_add(self.scale, Vec3::splat(self.offset));
        let color = if self.tone_mapped != 0 { pbr_neutral(color) } else { color };
        if self.srgb != 0 { color.map(encode_srgb) } else { color }
    }
}

/// Converts each pixel of the tile.
#[inline(always)]
pub fn kernel(grid: Grid, conversion: Conversion, look: Look) {
    grid.for_each(
        #[inline(always)]
        |index| {
            let first = conversion.tile.film_index(conversion.tile.pixel(index)) as usize;
            let rgba = mean(
                &conversion.sums[first..first + conversion.tile.pass_stride as usize],
                conversion.pass,
            );
            conversion.store(index, look.apply(rgba.xyz()).extend(rgba.w));
        },
    );
}

/// One pass of a pixel, from its sums.
#[inline(always)]
pub fn mean(pixel: &[f32], pass: u32) -> Vec4 {
    let combined = read(pixel, plane::COMBINED);
    let samples = max(combined.w, 1.0);
    if pass == pass::COMBINED {
        return combined / samples;
    }
    let (albedo, normal_and_depth) =
        (read(pixel, plane::ALBEDO), read(pixel, plane::NORMAL_AND_DEPTH));
    match pass {
        pass::ALBEDO => albedo / samples,
        pass::NORMAL => normal_and_depth.xyz().extend(albedo.w) / samples,
        _ => Vec3::splat(normal_and_depth.w / max(albedo.w, 1.0)).extend(albedo.w / samples),
    }
}

#[inline(always)]
fn read(pixel: &[f32], plane: u32) -> Vec4 {
    let values = &pixel[4 * plane as usize..][..4];
    vec4(values[0], values[1], values[2], values[3])
}

/// The Khronos PBR Neutral tone map, which leaves the colours of ordinary lit surfaces alone.
#[inline(always)]
fn pbr_neutral(color: Vec3) -> Vec3 {
    const FRESNEL: f32 = 0.04;
    const KNEE: f32 = 0.8 - FRESNEL;
    const DESATURATION: f32 = 0.15;
    let color = color.zip(Vec3::splat(1e30), min);
    let least = min(color.x, min(color.y, color.z));
    let toe =
        if least < 2.0 * FRESNEL { least - least * least * (0.25 / FRESNEL) } else { FRESNEL };
    let color = color - Vec3::splat(toe);
    let peak = color.max_component();
    if peak <= KNEE {
        return color;
    }
    let new_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let saturation = 1.0 / mul_add(DESATURATION, peak - new_peak, 1.0);
    Vec3::splat(new_peak).lerp(color * (new_peak / peak), saturation)
}

#[inline(always)]
fn encode_srgb(linear: f32) -> f32 {
    let linear = saturate(linear);
    if linear <= 0.003_130_8 {
        12.92 * linear
    } else {
        mul_add(pow(linear, 1.0 / 2.4), 1.055, -0.055)
    }
}
