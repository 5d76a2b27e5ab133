//! Reflection off GGX microfacets, with Schlick's Fresnel term or a thin film's.
//!
//! One bounce between the facets loses energy, so the lobe is scaled up by the light that would leave
//! after more (after Turquin, "Practical multiple scattering compensation for microfacet models",
//! 2019).

use kernel_std::math::{Vec2, Vec3, lerp, max, mul_add, pow, saturate};

use super::ggx::{self, Ggx};
use super::thin_film::Film;
use super::{Arrival, Lobe, Tinted, View};
use crate::Variant;
use crate::features::outlined;
use crate::material::Shading;

/// The specular lobe of a metal or a dielectric.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Specular {
    pub(super) ggx: Ggx,
    /// The reflectance at normal incidence.
    pub(super) f0: Vec3,
    /// The reflectance at grazing incidence.
    pub(super) f90: Vec3,
    film: Film,
    /// Multiplies the film's reflectance, which is added to Schlick's.
    film_weight: Vec3,
}

/// A specular lobe at a point, with what the layers under it need to know.
pub(super) struct Reflector {
    pub(super) lobe: Specular,
    pub(super) view: View,
    /// What it reflects in all.
    pub(super) albedo: Vec3,
    /// The entry of the albedo table for its distribution.
    pub(super) table_entry: Vec2,
}

impl Specular {
    /// The lobe of a material, with its roughness, anisotropy and film.
    #[inline(always)]
    pub(super) fn reflector<F: Variant>(
        albedos: &[Vec2],
        shading: &Shading,
        arrival: &Arrival,
        f0: Vec3,
        f90: f32,
    ) -> Reflector {
        outlined(
            F::LOBES,
            #[inline(always)]
            move || Self::reflector_in_place::<F>(albedos, shading, arrival, f0, f90),
        )
    }

    #[inline(always)]
    fn reflector_in_place<F: Variant>(
        albedos: &[Vec2],
        shading: &Shading,
        arrival: &Arrival,
        f0: Vec3,
        f90: f32,
    ) -> Reflector {
        let values = &shading.values;
        let normal = arrival.mirror_normal(arrival.turned(values.normal));
        let mut view = View::new(normal, arrival.outgoing);
        let cos_out = normal.dot(arrival.outgoing);
        let roughness = saturate(values.roughness);
        let mut ggx = Ggx::new(roughness, cos_out);
        let mut table_entry = ggx::albedo(albedos, roughness, cos_out);
        if F::LOBES && values.anisotropy > 0.0 {
            view = view.with_tangent(shading.anisotropy_direction);
            let along = view.tangent.dot(view.outgoing);
            ggx = ggx.stretched(values.anisotropy, along);
            table_entry = ggx.anisotropic_albedo(albedos, along);
        }

        let gain = f0.map(
            #[inline(always)]
            |f0| multiple_scattering_gain(f0, f90, table_entry),
        );
        let mut lobe = Self { ggx, f0: f0 * gain, f90: gain * f90, ..Self::default() };
        let mut albedo = lobe.f0.mul_add(table_entry.x, lobe.f90 * table_entry.y);
        if F::LOBES && values.iridescence > 0.0 {
            let film = Film::new(values, f0);
            // The table has no axis for the film, so one facet stands for all: that whose Schlick
            // weight is their mean.
            let single = table_entry.x + table_entry.y;
            let typical = film.reflectance(1.0 - pow(table_entry.y / single, 0.2));
            let film_weight = typical.map(
                #[inline(always)]
                |typical| film.strength * multiple_scattering_gain(typical, typical, table_entry),
            );
            let bare = 1.0 - film.strength;
            lobe = Self { ggx, f0: lobe.f0 * bare, f90: lobe.f90 * bare, film, film_weight };
            albedo = albedo.mul_add(bare, typical * film_weight * single);
        }
        Reflector { lobe, view, albedo, table_entry }
    }

    /// A lobe whose facets reflect the same at every angle.
    #[inline(always)]
    pub(super) fn tinted(ggx: Ggx, tint: Vec3) -> Self {
        Self::bare(ggx, tint, tint)
    }

    #[inline(always)]
    pub(super) fn has_film(&self) -> bool {
        self.film.strength > 0.0
    }

    /// A lobe with no film.
    #[inline(always)]
    pub(super) fn bare(ggx: Ggx, f0: Vec3, f90: Vec3) -> Self {
        Self { ggx, f0, f90, ..Self::default() }
    }
}

impl Lobe for Specular {
    #[inline(always)]
    fn eval<F: Variant>(&self, view: &View, incoming: Vec3) -> Tinted {
        let reflection = self.ggx.reflect::<F>(view, incoming);
        let mut fresnel = self.f0.lerp(self.f90, ggx::schlick_weight(reflection.cos_facet));
        if F::LOBES && self.has_film() {
            fresnel += self.film.reflectance(reflection.cos_facet) * self.film_weight;
        }
        Tinted { color: fresnel, scale: reflection.value }
    }

    #[inline(always)]
    fn pdf<F: Variant>(&self, view: &View, incoming: Vec3) -> f32 {
        self.ggx.reflect::<F>(view, incoming).pdf_solid_angle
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
