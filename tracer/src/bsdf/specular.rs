//! Reflection off GGX microfacets, with Schlick's Fresnel term.
//!
//! One bounce between the facets loses energy, so the lobe is scaled up by the light that would leave
//! after more (after Turquin, "Practical multiple scattering compensation for microfacet models",
//! 2019).

use kernel_std::math::{Vec2, Vec3, lerp, max, mul_add};

use super::ggx::{self, Ggx};
use super::{Lobe, Tinted, View};

/// The specular lobe of a metal or a dielectric.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Specular {
    pub(super) ggx: Ggx,
    /// The reflectance at normal incidence.
    pub(super) f0: Vec3,
    /// The reflectance at grazing incidence.
    pub(super) f90: Vec3,
}

impl Specular {
    /// A lobe that makes up for its loss. `albedo` is the table's entry for the distribution.
    #[inline(always)]
    pub(super) fn compensated(ggx: Ggx, f0: Vec3, f90: f32, albedo: Vec2) -> Self {
        let gain = f0.map(
            #[inline(always)]
            |f0| multiple_scattering_gain(f0, f90, albedo),
        );
        Self { ggx, f0: f0 * gain, f90: gain * f90 }
    }

    /// What it reflects in all, given that same entry.
    #[inline(always)]
    pub(super) fn albedo(&self, albedo: Vec2) -> Vec3 {
        self.f0.mul_add(albedo.x, self.f90 * albedo.y)
    }
}

impl Lobe for Specular {
    #[inline(always)]
    fn eval(&self, view: &View, incoming: Vec3) -> Tinted {
        let reflection = self.ggx.reflect(view, incoming);
        let fresnel = self.f0.lerp(self.f90, ggx::schlick_weight(reflection.cos_facet));
        Tinted { color: fresnel, scale: reflection.value }
    }

    #[inline(always)]
    fn pdf(&self, view: &View, incoming: Vec3) -> f32 {
        self.ggx.reflect(view, incoming).pdf_solid_angle
    }

    #[inline(always)]
    fn sample(&self, outgoing: Vec3, disk: Vec2) -> Vec3 {
        self.ggx.sample(outgoing, disk)
    }
}

/// What a compensated lobe reflects in all, in one channel.
#[inline(always)]
pub(super) fn compensated_albedo(f0: f32, f90: f32, albedo: Vec2) -> f32 {
    mul_add(f0, albedo.x, f90 * albedo.y) * multiple_scattering_gain(f0, f90, albedo)
}

/// The sum over any number of bounces between facets, over the first alone. Each further bounce
/// is as likely as a white lobe's loss, and reflects the hemisphere's mean of Schlick's Fresnel term.
#[inline(always)]
fn multiple_scattering_gain(f0: f32, f90: f32, albedo: Vec2) -> f32 {
    let loss = max(1.0 - albedo.x - albedo.y, 0.0);
    1.0 / mul_add(lerp(f0, f90, 1.0 / 21.0), -loss, 1.0)
}
