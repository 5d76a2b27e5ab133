//! Elementary functions, as Chebyshev interpolants on a reduced range. The tests hold each to the
//! error that it states.

use core::f32::consts::{FRAC_PI_2, PI};

use super::{clamp, floor, max, min, mul_add, sqrt_or_zero};

/// The polynomial with these coefficients, the constant first.
#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut sum = coefficients[N - 1];
    for i in 2..N + 1 {
        sum = mul_add(sum, x, coefficients[N - i]);
    }
    sum
}

/// The sine and the cosine of `2π × turns`, within 2e-7. Exact at quarter turns.
#[inline(always)]
pub fn sin_cos_turns(turns: f32) -> (f32, f32) {
    let quadrant = floor(mul_add(turns, 4.0, 0.5));
    let x = mul_add(turns, 4.0, -quadrant);
    let square = x * x;
    let sin = x * polynomial(square, [FRAC_PI_2, -0.645_963_5, 0.079_680_22, -0.004_602_149]);
    let cos = polynomial(square, [1.0, -1.233_700_5, 0.253_669_4, -0.020_861_529, 0.000_906_739_9]);
    let quadrant = quadrant as i32;
    let (sin, cos) = if quadrant & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    if quadrant & 2 == 0 { (sin, cos) } else { (-sin, -cos) }
}

/// The angle of the point `(x, y)` from −π to π, within 4e-7. The origin gives 0.
#[inline(always)]
pub fn atan2(y: f32, x: f32) -> f32 {
    const TERMS: [f32; 9] = [
        1.0,
        -0.333_330_36,
        0.199_918_72,
        -0.141_977_98,
        0.106_183_71,
        -0.074_568_55,
        0.042_137_623,
        -0.015_731_249,
        0.002_766_283_5,
    ];
    let larger = max(x.abs(), y.abs());
    let ratio = if larger > 0.0 { min(x.abs(), y.abs()) / larger } else { 0.0 };
    let angle = ratio * polynomial(ratio * ratio, TERMS);
    let angle = if y.abs() > x.abs() { FRAC_PI_2 - angle } else { angle };
    let angle = if x < 0.0 { PI - angle } else { angle };
    if y < 0.0 { -angle } else { angle }
}

/// The arc cosine, within 5e-7. Arguments past ±1 count as ±1.
#[inline(always)]
pub fn acos(x: f32) -> f32 {
    atan2(sqrt_or_zero(mul_add(-x, x, 1.0)), x)
}

/// 2 to the power `x`, within 2e-7 of its size. It is 0 below −126, and infinite from 127.5.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    const TERMS: [f32; 7] = [
        1.0,
        core::f32::consts::LN_2,
        0.240_226_5,
        0.055_503_57,
        0.009_618_083,
        0.001_339_086_3,
        0.000_154_531_63,
    ];
    if x < -126.0 {
        return 0.0;
    }
    let x = min(128.0, x);
    let whole = floor(x + 0.5);
    polynomial(x - whole, TERMS) * f32::from_bits(((whole as i32 + 127) as u32) << 23)
}

/// The base-2 logarithm, within 3e-7 of its size. Arguments are held to the positive normal floats.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    let bits = clamp(x, f32::MIN_POSITIVE, f32::MAX).to_bits() as i32;
    let exponent = (bits - core::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits((bits - (exponent << 23)) as u32);
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    mul_add(
        s,
        polynomial(s * s, [2.885_39, 0.961_798_85, 0.576_713_6, 0.431_760_73]),
        exponent as f32,
    )
}

/// `base` to the power `exponent`, or 0 if the base is not positive. The error is within 3e-7 of
/// the result for each binary order of magnitude between it and 1, and one more.
#[inline(always)]
pub fn pow(base: f32, exponent: f32) -> f32 {
    if base > 0.0 { exp2(exponent * log2(base)) } else { 0.0 }
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "the oracles use the platform's maths")]
mod tests {
    use super::*;

    /// The largest value of `error` on an even sweep.
    fn worst(from: f32, to: f32, error: impl Fn(f32) -> f64) -> f64 {
        let errors =
            (0..=200_000).map(|i| error(from + (to - from) * (i as f32 / 200_000.0)).abs());
        errors.max_by(f64::total_cmp).unwrap()
    }

    #[test]
    fn sine_and_cosine_match_f64() {
        let radians = |turns: f32| f64::from(turns) * std::f64::consts::TAU;
        assert!(worst(-3.0, 3.0, |t| f64::from(sin_cos_turns(t).0) - radians(t).sin()) < 2e-7);
        assert!(worst(-3.0, 3.0, |t| f64::from(sin_cos_turns(t).1) - radians(t).cos()) < 2e-7);
        assert_eq!([0.25, 0.5].map(sin_cos_turns), [(1.0, 0.0), (0.0, -1.0)]);
    }

    #[test]
    fn inverse_functions_match_f64() {
        let error = |angle: f32| {
            let (y, x) = angle.sin_cos();
            f64::from(atan2(y, x)) - f64::from(y).atan2(f64::from(x))
        };
        assert!(worst(-PI + 1e-4, PI - 1e-4, error) < 4e-7);
        assert!(worst(-1.0, 1.0, |x| f64::from(acos(x)) - f64::from(x).acos()) < 5e-7);
        assert_eq!((atan2(0.0, 0.0), acos(1.5)), (0.0, 0.0));
    }

    #[test]
    fn powers_and_logarithms_match_f64() {
        assert!(worst(-126.0, 127.0, |x| f64::from(exp2(x)) / f64::from(x).exp2() - 1.0) < 2e-7);
        let error = |x: f32| {
            let exact = f64::from(x).log2();
            (f64::from(log2(x)) - exact) / exact.abs().max(1e-30)
        };
        assert!(worst(0.4, 2.5, error) < 3e-7);
        assert!(worst(-120.0, 120.0, |e| error(e.exp2())) < 3e-7);
        let error = |x: f32| {
            let exact = f64::from(x).powf(2.5);
            (f64::from(pow(x, 2.5)) / exact - 1.0) / (1.0 + exact.log2().abs())
        };
        assert!(worst(1e-3, 50.0, error) < 3e-7);
        assert_eq!((exp2(-200.0), exp2(500.0), pow(-1.0, 2.0)), (0.0, f32::INFINITY, 0.0));
    }
}
