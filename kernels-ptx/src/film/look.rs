//! From radiance to the values of a picture: exposure, tone mapping and encoding.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4, log2, max, min, mul_add, pow, saturate, vec3};

/// What is done to a pixel's RGB, in the order of the fields.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Look {
    /// Multiplies each channel.
    pub scale: f32,
    /// Is added to each channel.
    pub offset: f32,
    /// 0, [`Look::NEUTRAL`] or [`Look::AGX`].
    pub tone_map: u32,
    /// What is put behind a pixel after the tone map, so that white stays white.
    pub backdrop: Vec3,
    /// 1 if there is a backdrop.
    pub has_backdrop: u32,
    /// 1 for sRGB's encoding.
    pub srgb: u32,
}

impl Look {
    /// Leaves a colour as it is.
    pub const LINEAR: Self = Self {
        scale: 1.0,
        offset: 0.0,
        tone_map: 0,
        backdrop: Vec3::ZERO,
        has_backdrop: 0,
        srgb: 0,
    };
    /// The Khronos PBR Neutral tone map.
    pub const NEUTRAL: u32 = 1;
    /// The AgX tone map.
    pub const AGX: u32 = 2;

    /// The colour as the picture stores it. No backdrop shows.
    #[inline(always)]
    pub fn apply(&self, color: Vec3) -> Vec3 {
        self.encode(self.map(color))
    }

    /// The same for a pixel with premultiplied alpha, which a backdrop makes opaque.
    #[inline(always)]
    pub fn show(&self, pixel: Vec4) -> Vec4 {
        let (color, alpha) = (pixel.xyz(), pixel.w);
        if self.has_backdrop == 0 {
            return self.apply(color).extend(alpha);
        }
        let mut own = color;
        if self.srgb != 0 {
            own = self.map(if alpha > 0.0 { color / alpha } else { Vec3::ZERO }).map(saturate)
                * alpha;
        }
        self.encode(own + self.backdrop * (1.0 - alpha)).extend(1.0)
    }

    #[inline(always)]
    fn map(&self, color: Vec3) -> Vec3 {
        let color = color.mul_add(self.scale, Vec3::splat(self.offset));
        match self.tone_map {
            Self::NEUTRAL => pbr_neutral(color),
            Self::AGX => agx(color),
            _ => color,
        }
    }

    #[inline(always)]
    fn encode(&self, color: Vec3) -> Vec3 {
        if self.srgb != 0 { color.map(encode_srgb) } else { color }
    }
}

/// Troy Sobotka's AgX, which lets bright colours fade to white. It has the primaries and Benjamin Wrensch's
/// fit of the curve that three.js uses.
#[inline(always)]
fn agx(color: Vec3) -> Vec3 {
    /// From sRGB's primaries to those of Rec. 2020, and on to less saturated ones.
    const INSET: [Vec3; 3] = [
        vec3(0.54481, 0.3738, 0.08138),
        vec3(0.14042, 0.75411, 0.1054),
        vec3(0.08882, 0.17886, 0.73232),
    ];
    /// Most of the way back.
    const OUTSET: [Vec3; 3] = [
        vec3(1.1271, -0.11061, -0.01649),
        vec3(-0.14133, 1.15782, -0.01649),
        vec3(-0.14133, -0.11061, 1.25194),
    ];
    /// From the primaries of Rec. 2020 to sRGB's.
    const TO_SRGB: [Vec3; 3] = [
        vec3(1.6605, -0.5876, -0.0728),
        vec3(-0.1246, 1.1329, -0.0083),
        vec3(-0.0182, -0.1006, 1.1187),
    ];
    #[inline(always)]
    fn times([red, green, blue]: [Vec3; 3], color: Vec3) -> Vec3 {
        vec3(red.dot(color), green.dot(color), blue.dot(color))
    }
    #[inline(always)]
    fn curve(value: f32) -> f32 {
        // From 10 stops under middle grey to 6.5 over it.
        let x = saturate((log2(max(value, 1e-10)) + 12.473_93) / 16.5);
        let mut sum = 15.5;
        for term in [-40.14, 31.96, -6.868, 0.4298, 0.1191, -0.002_32] {
            sum = mul_add(sum, x, term);
        }
        sum
    }
    #[inline(always)]
    fn decode(value: f32) -> f32 {
        if value > 0.0 { pow(value, 2.2) } else { 0.0 }
    }
    let curved = times(INSET, color.zip(Vec3::splat(1e30), min)).map(curve);
    times(TO_SRGB, times(OUTSET, curved).map(decode)).map(saturate)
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
