//! `KHR_materials_dispersion`: a path that meets a dispersive boundary goes on in one channel.
//!
//! Khronos gives green the material's index, and red and blue half of `(ior − 1) / Abbe` less and more.
//! A channel here is a tent of wavelengths around its index, so a prism shows a spectrum and not three
//! images. The path needs no state: its sampler gives the same wavelength at every boundary, and a
//! throughput with one channel left picks that again with probability 1.

use kernel_std::math::{Vec3, max, mul_add, vec3};

use super::Dielectric;
use crate::sampler::{Sampler, dimension};
use crate::sampling::{choose, tent};

/// The light that a path carries on.
pub(super) struct Wavelength {
    /// Its channel alone, over the probability of having picked that.
    pub(super) weight: Vec3,
    /// −1 at the middle of red, 0 at that of green, and 1 at that of blue.
    towards_blue: f32,
}

impl Wavelength {
    #[inline(always)]
    pub(super) fn ior(&self, Dielectric { ior, dispersion }: Dielectric) -> f32 {
        max(mul_add((ior - 1.0) * 0.025 * dispersion, self.towards_blue, ior), 1.0)
    }
}

/// Picks a channel by its share of the throughput.
#[inline(always)]
pub(super) fn pick(throughput: Vec3, sampler: Sampler) -> Wavelength {
    let Vec3 { x: red, y: green, z: blue } = throughput;
    let mut random = sampler.point(dimension::WAVELENGTH);
    let share = |part: f32, whole: f32| if whole > 0.0 { part / whole } else { 1.0 };
    let (is_red, first) = choose(&mut random.x, share(red, red + green + blue));
    let (is_green, second) = choose(&mut random.x, share(green, green + blue));
    let (weight, middle) = match (is_red, is_green) {
        (true, _) => (vec3(1.0 / first, 0.0, 0.0), -1.0),
        (false, true) => (vec3(0.0, 1.0 / (first * second), 0.0), 0.0),
        (false, false) => (vec3(0.0, 0.0, 1.0 / (first * second)), 1.0),
    };
    Wavelength { weight, towards_blue: middle + tent(random.y) }
}
