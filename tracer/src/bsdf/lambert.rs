//! The diffuse lobe.

use core::f32::consts::FRAC_1_PI;

use kernel_std::math::{Vec2, Vec3, max};

use super::{Lobe, Tinted, View};
use crate::{Variant, sampling};

/// Lambertian reflection.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lambert {
    pub(super) albedo: Vec3,
}

impl Lobe for Lambert {
    #[inline(always)]
    fn eval<F: Variant>(&self, view: &View, incoming: Vec3) -> Tinted {
        Tinted { color: self.albedo, scale: self.pdf::<F>(view, incoming) }
    }

    #[inline(always)]
    fn pdf<F: Variant>(&self, view: &View, incoming: Vec3) -> f32 {
        max(view.normal.dot(incoming), 0.0) * FRAC_1_PI
    }

    #[inline(always)]
    fn sample(&self, _: Vec3, disk: Vec2) -> Vec3 {
        sampling::lift(disk)
    }
}
