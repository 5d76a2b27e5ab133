//! A fused multiply-add that never calls the C library.
//!
//! Where code is not compiled for FMA, `f32::mul_add` calls `fmaf`. Rust links an exact one of its own,
//! except on Windows and macOS, and MinGW's is wrong (rust-lang/rust#140515).

#[cfg(target_arch = "x86")]
use core::arch::x86::{_mm_cvtss_f32, _mm_fmadd_ss, _mm_set_ss};
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::{_mm_cvtss_f32, _mm_fmadd_ss, _mm_set_ss};

/// In a kernel that is compiled for FMA, this is a test of one flag and one instruction.
#[inline(always)]
pub fn mul_add(a: f32, b: f32, c: f32) -> f32 {
    #[inline]
    #[target_feature(enable = "fma")]
    fn instruction(a: f32, b: f32, c: f32) -> f32 {
        // An unoptimised build does not inline `f32::mul_add`, which would then call `fmaf` even here.
        _mm_cvtss_f32(_mm_fmadd_ss(_mm_set_ss(a), _mm_set_ss(b), _mm_set_ss(c)))
    }

    if std::arch::is_x86_feature_detected!("fma") {
        // SAFETY: the processor has the feature that the function was compiled for.
        unsafe { instruction(a, b, c) }
    } else {
        emulated(a, b, c)
    }
}

/// The product is exact in `f64`. The sum is rounded to odd, so that rounding it again to `f32` gives
/// what one rounding would (Boldo and Melquiond, "Emulation of FMA and Correctly Rounded Sums", 2008).
#[cold]
fn emulated(a: f32, b: f32, c: f32) -> f32 {
    let product = f64::from(a) * f64::from(b);
    let addend = f64::from(c);
    let sum = product + addend;
    // Knuth's two-sum. It is NaN if the sum is not finite.
    let rounded_addend = sum - product;
    let error = (product - (sum - rounded_addend)) + (addend - rounded_addend);
    let is_even = sum.to_bits() & 1 == 0;
    let odd = match error {
        _ if is_even && error > 0.0 => sum.next_up(),
        _ if is_even && error < 0.0 => sum.next_down(),
        _ => sum,
    };
    odd as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_rounding_differs_from_two() {
        // 2²⁴ + 1 is a tie, which the tiny addend breaks. A plain sum in `f64` loses that addend.
        for fused in [mul_add, emulated] {
            assert_eq!(fused(24_929.0, 673.0, 1e-20), 16_777_218.0);
            assert_eq!(fused(24_929.0, 673.0, 0.0), 16_777_216.0);
            assert_eq!(fused(-24_929.0, 673.0, -1e-20), -16_777_218.0);
        }
    }

    #[test]
    fn the_emulation_has_the_bits_of_the_instruction() {
        let mut state = 1_u64;
        let mut next = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            // Short significands make ties and exact cancellations common.
            f32::from_bits((state >> 32) as u32 & (u32::MAX << ((state >> 20) % 24)))
        };
        for _ in 0..if cfg!(miri) { 100 } else { 1_000_000 } {
            let [a, b, c] = [next(), next(), next()];
            for c in [c, -(a * b), 0.0, -0.0] {
                let [found, wanted] = [emulated, mul_add].map(|fused| fused(a, b, c));
                let are_nan = found.is_nan() && wanted.is_nan();
                assert!(are_nan || found.to_bits() == wanted.to_bits(), "{a:e} {b:e} {c:e}");
            }
        }
    }
}
