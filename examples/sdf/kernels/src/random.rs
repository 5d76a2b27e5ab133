//! Random numbers that depend on the item, the sample and the dimension alone, and so are the same
//! however a job is cut up.

use kernel_std::math::{Vec3, sin_cos_turns, sqrt_or_zero, vec3};

#[inline(always)]
fn mix(key: u32, value: u32) -> u32 {
    let bits = (key ^ value).wrapping_add(0x9e37_79b9).wrapping_mul(0x85eb_ca6b);
    let bits = (bits ^ bits >> 15).wrapping_mul(0xc2b2_ae35);
    bits ^ bits >> 16
}

#[inline(always)]
pub fn key([x, y]: [u32; 2], sample: u32) -> u32 {
    mix(mix(mix(0, x), y), sample)
}

/// Two numbers from 0 up to 1.
#[inline(always)]
pub fn pair(key: u32, dimension: u32) -> (f32, f32) {
    let unit = |bits: u32| (bits >> 8) as f32 / (1 << 24) as f32;
    (unit(mix(key, 2 * dimension)), unit(mix(key, 2 * dimension + 1)))
}

/// A cosine-weighted direction about a normal: the normal plus a point on the unit sphere.
#[inline(always)]
pub fn cosine_direction(normal: Vec3, key: u32, dimension: u32) -> Vec3 {
    let (u, v) = pair(key, dimension);
    let z = 1.0 - 2.0 * u;
    let (sin, cos) = sin_cos_turns(v);
    let radius = sqrt_or_zero(1.0 - z * z);
    (normal + vec3(radius * cos, radius * sin, z)).normalize_or(normal)
}
