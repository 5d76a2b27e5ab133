//! Maps from the unit square that keep its strata compact.

use kernel_std::math::{Vec2, Vec3, min, mul_add, sin_cos_turns, sqrt, sqrt_or_zero, vec2, vec3};

use crate::sampler::ALMOST_ONE;

/// An orthonormal basis whose Z is a normal.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    x: Vec3,
    y: Vec3,
    z: Vec3,
}

impl Frame {
    /// A frame around a unit vector (Duff et al., "Building an Orthonormal Basis, Revisited", 2017).
    #[inline(always)]
    pub fn around(z: Vec3) -> Self {
        let sign = if z.z < 0.0 { -1.0 } else { 1.0 };
        let a = -1.0 / (sign + z.z);
        let b = z.x * z.y * a;
        let x = vec3(mul_add(sign * z.x, z.x * a, 1.0), sign * b, -sign * z.x);
        Self { x, y: vec3(b, mul_add(z.y, z.y * a, sign), -z.y), z }
    }

    /// The frame with these X and Z, which are unit vectors at right angles.
    #[inline(always)]
    pub fn along(x: Vec3, z: Vec3) -> Self {
        Self { x, y: z.cross(x), z }
    }

    /// A vector of this frame, in the space around it.
    #[inline(always)]
    pub fn to_world(&self, v: Vec3) -> Vec3 {
        self.z.mul_add(v.z, self.y.mul_add(v.y, self.x * v.x))
    }

    /// A vector of the space around this frame, in it.
    #[inline(always)]
    pub fn to_local(&self, v: Vec3) -> Vec3 {
        vec3(self.x.dot(v), self.y.dot(v), self.z.dot(v))
    }
}

/// A uniform point of the unit disk (Shirley and Chiu's concentric map).
#[inline(always)]
pub fn disk(square: Vec2) -> Vec2 {
    let Vec2 { x, y } = square.mul_add(2.0, -Vec2::ONE);
    let wide = x.abs() > y.abs();
    let (radius, across) = if wide { (x, y) } else { (y, x) };
    let (sin, cos) = sin_cos_turns(if radius == 0.0 { 0.0 } else { 0.125 * across / radius });
    (if wide { vec2(cos, sin) } else { vec2(sin, cos) }) * radius
}

/// The direction above a point of the unit disk. Uniform points give a density of cos θ / π.
#[inline(always)]
pub fn lift(disk: Vec2) -> Vec3 {
    vec3(disk.x, disk.y, sqrt_or_zero(1.0 - disk.dot(disk)))
}

/// Uniform weights of a triangle's second and third corner (Heitz, "A Low-Distortion Map Between
/// Triangle and Square", 2019).
#[inline(always)]
pub fn triangle(Vec2 { x, y }: Vec2) -> Vec2 {
    if y > x { vec2(0.5 * x, mul_add(-0.5, x, y)) } else { vec2(mul_add(-0.5, y, x), 0.5 * y) }
}

/// An offset from −1 to 1 with density `1 − |offset|`.
#[inline(always)]
pub fn tent(u: f32) -> f32 {
    let distance = 1.0 - sqrt(2.0 * min(u, 1.0 - u));
    if u < 0.5 { -distance } else { distance }
}

/// Spends a uniform number on a choice whose first option has this probability, and stretches what
/// is left of the number to be uniform again. Returns whether the first option was chosen, and the
/// probability of the chosen one.
#[inline(always)]
pub fn choose(u: &mut f32, first_probability: f32) -> (bool, f32) {
    let first = *u < first_probability;
    let (start, probability) =
        if first { (0.0, first_probability) } else { (first_probability, 1.0 - first_probability) };
    *u = min((*u - start) / probability, ALMOST_ONE);
    (first, probability)
}

/// The weight of a sample drawn with density `own`, where another strategy has density `other`
/// (Veach's power heuristic). `own` must be positive.
#[inline(always)]
pub fn mis_weight(own: f32, other: f32) -> f32 {
    let ratio = other / own;
    1.0 / mul_add(ratio, ratio, 1.0)
}

/// The mean of a colour's channels, by which choices are weighed.
#[inline(always)]
pub fn brightness(color: Vec3) -> f32 {
    color.dot(Vec3::splat(1.0 / 3.0))
}
