//! How colours are brought into the range that a network was trained on, and back.

use core::f32::consts::{LN_2, LOG2_E};

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{exp2, log2, min, pow};

/// The largest half float, which both curves take to 1.
const PEAK: f32 = 65504.0;

/// The three pieces of the perceptually uniform curve: a slope, a power, and a logarithm.
const SLOPE: f32 = 1412.8376;
const POWER: [f32; 3] = [1.645_931_7, 0.431_384_98, -2.941_396e-3];
const LOGARITHM: [f32; 3] = [0.192_653_25, 6.260_261e-3, 0.998_620_15];
/// Where the pieces meet.
const KNEES: [f32; 2] = [1.579_457_6e-6, 3.220_876_3e-2];

/// The curve of a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Transfer(u32);

impl Transfer {
    /// For pictures: a perceptually uniform curve.
    pub const PERCEPTUAL: Self = Self(0);
    /// For lightmaps.
    pub const LOGARITHMIC: Self = Self(1);
    /// For values from 0 to 1, which take no exposure.
    pub const LINEAR: Self = Self(2);

    #[inline(always)]
    pub(crate) fn forward(self, value: f32) -> f32 {
        match self {
            Self::PERCEPTUAL => perceptual(value) / perceptual(PEAK),
            Self::LOGARITHMIC => log2(1.0 + value) / log2(1.0 + PEAK),
            _ => min(value, 1.0),
        }
    }

    #[inline(always)]
    pub(crate) fn inverse(self, value: f32) -> f32 {
        match self {
            Self::PERCEPTUAL => {
                let value = value * perceptual(PEAK);
                if value <= perceptual(KNEES[0]) {
                    value / SLOPE
                } else if value <= perceptual(KNEES[1]) {
                    pow((value - POWER[2]) / POWER[0], 1.0 / POWER[1])
                } else {
                    exp2((value - LOGARITHM[2]) / LOGARITHM[0] * LOG2_E) - LOGARITHM[1]
                }
            }
            Self::LOGARITHMIC => exp2(value * log2(1.0 + PEAK)) - 1.0,
            _ => min(value, 1.0),
        }
    }
}

#[inline(always)]
fn perceptual(value: f32) -> f32 {
    if value <= KNEES[0] {
        SLOPE * value
    } else if value <= KNEES[1] {
        POWER[0] * pow(value, POWER[1]) + POWER[2]
    } else {
        LOGARITHM[0] * (LN_2 * log2(value + LOGARITHM[1])) + LOGARITHM[2]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_curve_ends_at_1_and_is_undone_by_its_inverse() {
        for transfer in [Transfer::PERCEPTUAL, Transfer::LOGARITHMIC] {
            assert_eq!([transfer.forward(0.0), transfer.forward(PEAK)], [0.0, 1.0]);
            for value in [1e-6, 1e-3, 0.03, 0.04, 1.0, 5000.0] {
                let back = transfer.inverse(transfer.forward(value));
                assert!((back - value).abs() < 1e-5 * value + 2e-7, "{transfer:?} {value} {back}");
            }
        }
        // 0.192653254 ln(1.00626026) + 0.998620152, over the same of 65504.
        assert!((Transfer::PERCEPTUAL.forward(1.0) - 0.318_909).abs() < 1e-5);
    }
}
