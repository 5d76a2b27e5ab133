//! The exposure at which a network sees a picture.

use kernel_std::math::{exp2, log2};
use rayon::prelude::*;

use crate::kernels::exposure::{Bin, bins, luminance, term};
use crate::kernels::source::mean_color;

/// The factor that brings the geometric mean of a picture's luminance to middle grey. `sums` gives the first
/// of a pixel's [planes](crate::Planes), by its column and row.
pub fn exposure(size: [u32; 2], sums: impl Fn([u32; 2]) -> [f32; 4] + Sync) -> f32 {
    let luminance = |index| {
        let bin = Bin::new(size, index);
        luminance(|place| term(bin.pixel(place).and_then(|pixel| mean_color(sums(pixel).into()))))
    };
    of_bins(&(0..bins(size)).into_par_iter().with_min_len(64).map(luminance).collect::<Vec<_>>())
}

pub(super) fn of_bins(luminances: &[f32]) -> f32 {
    let lit = luminances.iter().filter(|&&luminance| luminance > 1e-8);
    let sum: f64 = lit.clone().map(|&luminance| f64::from(log2(luminance))).sum();
    match lit.count() {
        0 => 1.0,
        count => 0.18 / exp2((sum / count as f64) as f32),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn black_bins_and_pixels_without_samples_do_not_count() {
        let sums = |[x, y]: [u32; 2]| match (x / 16, y % 2) {
            (_, 1) => [9.0, 9.0, 9.0, 0.0],
            (0, _) => [1.0, 1.0, 1.0, 2.0],
            (1, _) => [8.0, 8.0, 8.0, 1.0],
            _ => [0.0, 0.0, 0.0, 1.0],
        };
        assert!((exposure([48, 5], sums) - 0.09).abs() < 1e-6);
        assert_eq!(exposure([3, 3], |_| [0.0, 0.0, 0.0, 1.0]), 1.0);
    }
}
