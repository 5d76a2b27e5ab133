//! Exactly rounded operations on floats.

use crate::arch;

/// `a × b + c`, rounded once.
#[inline(always)]
pub fn mul_add(a: f32, b: f32, c: f32) -> f32 {
    arch::mul_add(a, b, c)
}

/// The square root.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    arch::sqrt(x)
}

/// The square root, or 0 where rounding has made the argument negative.
#[inline(always)]
pub fn sqrt_or_zero(x: f32) -> f32 {
    sqrt(max(x, 0.0))
}

/// The largest whole number that is not above `x`.
#[inline(always)]
pub fn floor(x: f32) -> f32 {
    arch::floor(x)
}

/// `a % b` as a CPU has it: the exact remainder, with the sign of `a`. It takes a step for each eight
/// bits of the quotient.
#[inline(always)]
pub fn rem(a: f32, b: f32) -> f32 {
    if !a.is_finite() || b.is_nan() || b == 0.0 {
        return f32::NAN;
    }
    if a.abs() < b.abs() {
        return a;
    }
    // A magnitude is its significand times 2 to the power of its exponent less 150.
    let split = |x: f32| {
        let exponent = (x.abs().to_bits() >> 23).max(1);
        (x.abs().to_bits() - ((exponent - 1) << 23), exponent)
    };
    let (mut rest, mut exponent) = split(a);
    let (divisor, last) = split(b);
    rest %= divisor;
    while exponent > last {
        let shift = (exponent - last).min(8);
        rest = (rest << shift) % divisor;
        exponent -= shift;
    }
    let unit = f32::from_bits(if last > 23 { (last - 23) << 23 } else { 1 << (last - 1) });
    (rest as f32 * unit).copysign(a)
}

/// `a` if it is less than `b`, and otherwise `b`: also for zeros and NaN.
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// `a` if it is greater than `b`, and otherwise `b`: also for zeros and NaN.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The nearest value from `low` to `high`. NaN gives `low`.
#[inline(always)]
pub fn clamp(x: f32, low: f32, high: f32) -> f32 {
    min(max(x, low), high)
}

/// The nearest value from 0 to 1. NaN gives 0.
#[inline(always)]
pub fn saturate(x: f32) -> f32 {
    clamp(x, 0.0, 1.0)
}

/// `a` at `t` = 0, and `b` at `t` = 1.
#[inline(always)]
pub fn lerp(a: f32, b: f32, t: f32) -> f32 {
    mul_add(b - a, t, a)
}

/// `a × b − c × d` within 1.5 units in the last place, hence with the right sign (Kahan's method).
#[inline(always)]
pub fn difference_of_products(a: f32, b: f32, c: f32, d: f32) -> f32 {
    let cd = c * d;
    mul_add(a, b, -cd) + mul_add(-c, d, cd)
}

/// What [`unpack_bytes`] makes of a byte that holds 1: 2⁻²⁴.
pub const BYTE_UNIT: f32 = 1.0 / (1 << 24) as f32;

/// The even or the odd bytes of sixteen, each times [`BYTE_UNIT`]. It is the fastest way to widen
/// quantised coordinates on both devices.
#[inline(always)]
pub fn unpack_bytes(words: &[u32; 4], odd: bool) -> [f32; 8] {
    arch::unpack_bytes(words, odd)
}

/// The bits of the nearest IEEE half, ties to even. Every NaN gives the same one.
#[inline(always)]
pub fn to_half(x: f32) -> u16 {
    const SMALLEST_NORMAL: f32 = 1.0 / (1 << 14) as f32;
    let magnitude = x.abs();
    let bits = if x.is_nan() {
        return 0x7e00;
    } else if magnitude >= 65520.0 {
        0x7c00
    } else if magnitude < SMALLEST_NORMAL {
        // Floats just above ½ are spaced as the subnormal halves are, so the sum does the rounding.
        (magnitude + 0.5).to_bits() - 0.5f32.to_bits()
    } else {
        let rebiased = magnitude.to_bits() - ((127 - 15) << 23);
        (rebiased + 0xfff + ((rebiased >> 13) & 1)) >> 13
    };
    (bits | ((x.to_bits() >> 16) & 0x8000)) as u16
}

/// The float that the bits of an IEEE half stand for, exactly.
#[inline(always)]
pub fn from_half(half: u16) -> f32 {
    let magnitude = u32::from(half & 0x7fff);
    let bits = match magnitude {
        ..0x400 => (magnitude as f32 * (1.0 / (1 << 24) as f32)).to_bits(),
        0x400..0x7c00 => (magnitude << 13) + ((127 - 15) << 23),
        _ => (magnitude << 13) | 0x7f80_0000,
    };
    f32::from_bits(bits | (u32::from(half & 0x8000) << 16))
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "the oracles use the platform's maths")]
mod tests {
    use super::*;

    fn widen(bits: u16) -> f32 {
        let exponent = i32::from(bits >> 10);
        let fraction = f32::from(bits & 0x3ff) / 1024.0;
        if exponent == 0 { fraction / 16384.0 } else { (1.0 + fraction) * 2f32.powi(exponent - 15) }
    }

    #[test]
    fn halves_round_to_nearest_and_ties_to_even() {
        for bits in 0..0x7c00 {
            let tie = (widen(bits) + widen(bits + 1)) / 2.0;
            assert_eq!(to_half(widen(bits)), bits);
            assert_eq!(to_half(-widen(bits)), bits | 0x8000);
            assert_eq!(to_half(tie.next_down()), bits);
            assert_eq!(to_half(tie), bits + (bits & 1));
            assert_eq!(to_half(tie.next_up()), bits + 1);
        }
        assert_eq!([f32::INFINITY, -f32::NAN].map(to_half), [0x7c00, 0x7e00]);
    }

    #[test]
    fn every_half_widens_exactly() {
        for bits in 0..0x7c00 {
            assert_eq!(from_half(bits).to_bits(), widen(bits).to_bits());
            assert_eq!(from_half(bits | 0x8000).to_bits(), (-widen(bits)).to_bits());
        }
        assert_eq!([0x7c00, 0xfc00].map(from_half), [f32::INFINITY, f32::NEG_INFINITY]);
        assert!((0x7c01..0x8000).all(|bits| from_half(bits).is_nan()));
    }

    #[test]
    fn the_remainder_is_that_of_the_operator() {
        assert_eq!(rem(1.0, 0.1), 0.099_999_99);
        let edges = [0.0, -0.0, 1e-45, 3e-39, f32::MIN_POSITIVE, 1.0, f32::MAX, f32::INFINITY];
        let drawn = (0..1000u32).map(|i| f32::from_bits(i.wrapping_mul(0x9e37_79b1)));
        let values = || drawn.clone().chain(edges);
        for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
            let agree = rem(a, b).to_bits() == (a % b).to_bits();
            assert!(agree || rem(a, b).is_nan() && (a % b).is_nan(), "{a} % {b}");
        }
    }

    #[test]
    fn a_difference_of_products_survives_cancellation() {
        let a = 1.0 + f32::EPSILON;
        let b = 1.0 - f32::EPSILON;
        assert_eq!(a * b - 1.0, 0.0);
        assert_eq!(difference_of_products(1.0, 1.0, a, b), f32::EPSILON * f32::EPSILON);
    }

    #[test]
    fn bytes_unpack_in_order() {
        let words = [0x0302_0100, 0x0706_0504, 0x0b0a_0908, 0xff0e_0d0c];
        let bytes = |odd| unpack_bytes(&words, odd).map(|value| (value / BYTE_UNIT) as u8);
        assert_eq!(bytes(false), [0, 2, 4, 6, 8, 10, 12, 14]);
        assert_eq!(bytes(true), [1, 3, 5, 7, 9, 11, 13, 255]);
    }
}
