//! Inverses from a guess on the bits. A GPU's division has a branch, which costs more than these do.

use kernel_std::math::mul_add;

/// Within 5.1% of `1 / x`, for `x` from 2⁻¹²⁵ to 2¹²⁵.
#[inline(always)]
pub(crate) fn rough_inverse(x: f32) -> f32 {
    f32::from_bits(0x7ef3_11c7_u32.wrapping_sub(x.to_bits()))
}

/// Within 1.4 × 2⁻²⁴ of it, where a division is within 2⁻²⁴.
#[inline(always)]
pub(crate) fn near_inverse(x: f32) -> f32 {
    let guess = rough_inverse(x);
    let error = mul_add(-x, guess, 1.0);
    let better = mul_add(guess, mul_add(error, error, error), guess);
    mul_add(better, mul_add(-x, better, 1.0), better)
}

/// Within 0.2% of `1 / √x`, and not above it: Newton's step on the well-known guess.
#[inline(always)]
pub(crate) fn rough_inverse_root(x: f32) -> f32 {
    let guess = f32::from_bits(0x5f37_59df_u32.wrapping_sub(x.to_bits() >> 1));
    guess * mul_add(-0.5 * x * guess, guess, 1.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inverses_keep_their_bounds() {
        let [least, most] = [2_u32, 252].map(|exponent| exponent << 23);
        for x in (least..=most).step_by(509).map(f32::from_bits) {
            let error = |inverse: f32| (f64::from(inverse) * f64::from(x) - 1.0).abs();
            assert!(error(rough_inverse(x)) < 0.051, "{x}");
            assert!(error(near_inverse(x)) < 1.4 / f64::from(1 << 24), "{x}");
        }
    }
}
