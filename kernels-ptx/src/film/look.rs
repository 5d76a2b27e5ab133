//! From radiance to the values of a picture: exposure, tone mapping and encoding.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, min, mul_add, pow, saturate};

/// What is done to a pixel's RGB, in the order of the fields.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Look {
    /// Multiplies each channel.
    pub scale: f32,
    /// Is added to each channel.
    pub offset: f32,
    /// 1 for the Khronos PBR Neutral tone map.
    pub tone_mapped: u32,
    /// 1 for sRGB's encoding.
    pub srgb: u32,
}

impl Look {
    /// Leaves a colour as it is.
    pub const LINEAR: Self = Self { scale: 1.0, offset: 0.0, tone_mapped: 0, srgb: 0 };

    /// The colour as the picture stores it.
    #[inline(always)]
    pub fn apply(&self, color: Vec3) -> Vec3 {
        let color = color.mul_add(self.scale, Vec3::splat(self.offset));
        let color = if self.tone_mapped != 0 { pbr_neutral(color) } else { color };
        if self.srgb != 0 { color.map(encode_srgb) } else { color }
    }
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
