//! Scalar and vector maths. What has no real value is 0, so that a graph makes no NaN by accident.

use kernel_std::math::{
    Vec2, Vec3, Vec4, atan2, floor, log2, max, min, mul_add, pow, saturate, sin_cos_turns,
    sqrt_or_zero, vec3, vec4,
};

use super::Op;

/// The operations that treat x, y and z alike. The alphas of two operands multiply.
#[inline(always)]
pub(super) fn componentwise(op: Op, a: Vec4, b: Vec4) -> Vec4 {
    // A macro, since nothing promises that a function passed as a value is inlined.
    macro_rules! each {
        ($f:ident) => {
            vec4($f(a.x), $f(a.y), $f(a.z), a.w)
        };
    }
    macro_rules! pairs {
        ($f:ident) => {
            vec4($f(a.x, b.x), $f(a.y, b.y), $f(a.z, b.z), a.w * b.w)
        };
    }
    match op {
        Op::ADD => (a.xyz() + b.xyz()).extend(a.w * b.w),
        Op::SUBTRACT => (a.xyz() - b.xyz()).extend(a.w * b.w),
        Op::MULTIPLY => a * b,
        Op::DIVIDE => pairs!(divide),
        Op::MINIMUM => pairs!(min),
        Op::MAXIMUM => pairs!(max),
        Op::MODULO => pairs!(modulo),
        Op::POWER => pairs!(power),
        Op::LESS => pairs!(less),
        Op::ATAN2 => pairs!(atan2),
        Op::SINE => pairs!(sine),
        Op::ABSOLUTE => a.xyz().abs().extend(a.w),
        Op::FLOOR => each!(floor),
        Op::SQUARE_ROOT => each!(sqrt_or_zero),
        _ => each!(logarithm),
    }
}

#[inline(always)]
fn divide(a: f32, b: f32) -> f32 {
    if b == 0.0 { 0.0 } else { a / b }
}

#[inline(always)]
fn modulo(a: f32, b: f32) -> f32 {
    let rest = mul_add(-b, floor(a / b), a);
    // A quotient that rounds up to a whole number leaves a rest of the wrong sign.
    let rest = if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest };
    if b == 0.0 { 0.0 } else { rest }
}

#[inline(always)]
fn power(base: f32, exponent: f32) -> f32 {
    let magnitude = if exponent == 0.0 { 1.0 } else { pow(base.abs(), exponent) };
    let half = 0.5 * exponent;
    if base >= 0.0 || half == floor(half) {
        magnitude
    } else if exponent == floor(exponent) {
        -magnitude
    } else {
        0.0
    }
}

#[inline(always)]
fn less(a: f32, b: f32) -> f32 {
    if a < b { 1.0 } else { 0.0 }
}

#[inline(always)]
fn sine(turns: f32, wants_cosine: f32) -> f32 {
    let (sin, cos) = sin_cos_turns(turns);
    if wants_cosine == 0.0 { sin } else { cos }
}

#[inline(always)]
fn logarithm(x: f32) -> f32 {
    if x > 0.0 { log2(x) } else { 0.0 }
}

/// Exactly `b` from the end of the range on, and otherwise exactly `a` up to its start. The
/// compiler relies on both when it drops the side that a constant factor never shows.
#[inline(always)]
pub(super) fn blend(a: Vec4, b: Vec4, x: f32, range: Vec2, eased: bool) -> Vec4 {
    if x >= range.y {
        b
    } else if x > range.x {
        let t = saturate((x - range.x) / (range.y - range.x));
        a.lerp(b, if eased { t * t * mul_add(-2.0, t, 3.0) } else { t })
    } else {
        a
    }
}

#[inline(always)]
pub(super) fn rotate(v: Vec3, sin: Vec3, cos: Vec3) -> Vec3 {
    let (y, z) = turn(v.y, v.z, sin.x, cos.x);
    let (z, x) = turn(z, v.x, sin.y, cos.y);
    let (x, y) = turn(x, y, sin.z, cos.z);
    vec3(x, y, z)
}

#[inline(always)]
fn turn(a: f32, b: f32, sin: f32, cos: f32) -> (f32, f32) {
    (mul_add(a, cos, -(b * sin)), mul_add(a, sin, b * cos))
}
