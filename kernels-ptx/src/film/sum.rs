//! Running sums of samples, which stay right over millions of them.
//!
//! Rounding to nearest treats a small term the same way each time, so a long `f32` sum drifts: by 1%
//! at a million samples. Rounding up or down at random, by the size of the remainder, does not, and
//! needs no state beside the sum.

use kernel_std::math::{Vec4, vec4};

use tracer::sampler::unit;

/// Up to this many samples, rounding to nearest is off by about a ten-thousandth at most.
const PLAIN_SAMPLES: u32 = 4096;

/// Adds the value of the sample of this index to a sum.
#[inline(always)]
pub fn add_sample(sum: Vec4, value: Vec4, sample: u32) -> Vec4 {
    if sample < PLAIN_SAMPLES {
        return sum + value;
    }
    // Multiples of the golden ratio.
    let chance = unit(sample.wrapping_mul(0x9e37_79b9));
    vec4(
        add_fairly(sum.x, value.x, chance),
        add_fairly(sum.y, value.y, chance),
        add_fairly(sum.z, value.z, chance),
        add_fairly(sum.w, value.w, chance),
    )
}

/// One of the two floats around `a + b`, such that the mean over a uniform `chance` is exact.
#[inline(always)]
fn add_fairly(a: f32, b: f32, chance: f32) -> f32 {
    // Knuth's TwoSum.
    let nearest = a + b;
    let of_b = nearest - a;
    let remainder = (a - (nearest - of_b)) + (b - of_b);
    let step = if (remainder > 0.0) == (nearest > 0.0) { 1 } else { -1 };
    let other = f32::from_bits(nearest.to_bits().wrapping_add_signed(step));
    if remainder.abs() > chance * (other - nearest).abs() { other } else { nearest }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stages::MAX_SAMPLES;

    #[test]
    fn the_most_samples_sum_without_drift_and_count_exactly() {
        let value = vec4(0.7, -0.3, 0.0, 1.0);
        let sum = (0..MAX_SAMPLES).fold(Vec4::ZERO, |sum, sample| add_sample(sum, value, sample));
        let mean = sum * (1.0 / MAX_SAMPLES as f32);
        assert!((mean.x - 0.7).abs() < 1e-5 && (mean.y + 0.3).abs() < 1e-5, "{mean:?}");
        assert_eq!([mean.z, mean.w], [0.0, 1.0]);
    }

    #[test]
    fn what_is_not_finite_stays_so() {
        for chance in [0.0, 0.5] {
            assert_eq!(add_fairly(1.0, f32::INFINITY, chance), f32::INFINITY);
            assert_eq!(add_fairly(f32::MAX, f32::MAX, chance), f32::INFINITY);
            assert_eq!(add_fairly(f32::MAX, 1e20, chance), f32::MAX);
            assert!(add_fairly(1.0, f32::NAN, chance).is_nan());
        }
    }
}
