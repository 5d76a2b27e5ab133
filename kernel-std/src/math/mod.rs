//! Maths that gives the same bits on every device.
//!
//! Everything is built from IEEE operations in a fixed order, in `f32` alone: the GPU's approximate
//! instructions differ between cards, and most cards are slow at `f64`.

mod elementary;
mod scalar;
mod vector;

pub use elementary::{acos, atan2, exp2, log2, pow, sin_cos_turns};
pub use scalar::{
    BYTE_UNIT, clamp, difference_of_products, floor, from_half, lerp, max, min, mul_add, rem,
    saturate, sqrt, sqrt_or_zero, to_half, unpack_bytes,
};
pub use vector::{Vec2, Vec3, Vec4, vec2, vec3, vec4};
