//! A rough boundary between two dielectrics (Walter et al., "Microfacet Models for Refraction through
//! Rough Surfaces", 2007), scaled up by what one bounce between its facets loses.
//!
//! Radiance is not scaled by the squared index as it crosses. That cancels for a closed volume, and
//! so a lamp inside one is as bright as its author made it.

use kernel_std::math::{Vec2, Vec3, clamp, max, mul_add, sqrt, sqrt_or_zero, vec2, vec3};

use super::ggx::{self, Ggx, LEAST_COSINE};
use super::table::{interpolate, mean_over_disk};
use super::thin_film::Film;
use super::{Lobe, Table, Tinted, View};
use crate::material::{Material, reflectance};
use crate::{Plain, Variant};

/// At an index of 1 a refraction would not tell which facet made it.
pub(super) const LEAST_IOR: f32 = 1.001;

/// The reflection off such a boundary, or the refraction through it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Glass {
    pub(super) ggx: Ggx,
    /// The reflectance at normal incidence.
    pub(super) f0: Vec3,
    /// The reflectance at grazing incidence.
    pub(super) f90: f32,
    pub(super) film: Film,
    /// The index of refraction beyond the surface, over that on the viewer's side.
    pub(super) eta: f32,
    /// Whether it is the refraction. The view's normal then points away from the viewer.
    pub(super) refracts: bool,
    /// Multiplies the value.
    pub(super) tint: Vec3,
}

impl Glass {
    /// The reflectance of a facet, by the angle on the thinner side.
    #[inline(always)]
    pub(super) fn fresnel<F: Variant>(&self, cos_near: f32) -> Vec3 {
        let cos_far_squared = cos_far_squared(self.eta, cos_near);
        if cos_far_squared <= 0.0 {
            return Vec3::ONE;
        }
        let cos_thinner = if self.eta < 1.0 { sqrt(cos_far_squared) } else { cos_near };
        let bare = self.f0.lerp(Vec3::splat(self.f90), ggx::schlick_weight(cos_thinner));
        if F::LOBES && self.film.strength > 0.0 {
            return bare.lerp(self.film.reflectance(cos_thinner), self.film.strength);
        }
        bare
    }

    /// The density of a refracted direction, and the cosine between the viewer and its facet.
    #[inline(always)]
    fn refraction(&self, &View { normal, outgoing, .. }: &View, incoming: Vec3) -> (f32, f32) {
        let eta = self.eta;
        let half = incoming.mul_add(eta, outgoing);
        let square = half.dot(half);
        let facet = half * (if half.dot(normal) > 0.0 { -1.0 } else { 1.0 } / sqrt(square));
        let cos_near = facet.dot(outgoing);
        let cos_far = -facet.dot(incoming);
        let pdf_solid_angle =
            self.ggx.facet_density(normal, facet) * cos_near * (eta * eta * cos_far / square);
        if (cos_near > 0.0) & (cos_far > 0.0) { (pdf_solid_angle, cos_near) } else { (0.0, 1.0) }
    }
}

impl Lobe for Glass {
    #[inline(always)]
    fn eval<F: Variant>(&self, view: &View, incoming: Vec3) -> Tinted {
        let (scale, cos_facet) = if self.refracts {
            let (pdf_solid_angle, cos_near) = self.refraction(view, incoming);
            (self.ggx.unshadowed(view.normal.dot(incoming)) * pdf_solid_angle, cos_near)
        } else {
            let reflection = self.ggx.reflect::<Plain>(view, incoming);
            (reflection.value, reflection.cos_facet)
        };
        let reflected = self.fresnel::<F>(cos_facet);
        let passed = Vec3::splat(1.0 - reflected.max_component());
        Tinted { color: self.tint * if self.refracts { passed } else { reflected }, scale }
    }

    #[inline(always)]
    fn pdf<F: Variant>(&self, view: &View, incoming: Vec3) -> f32 {
        if self.refracts {
            self.refraction(view, incoming).0
        } else {
            self.ggx.reflect::<Plain>(view, incoming).pdf_solid_angle
        }
    }

    /// Where the facet reflects all light, a refraction gives `outgoing`, which is on the wrong side.
    #[inline(always)]
    fn sample(&self, outgoing: Vec3, disk: Vec2) -> Vec3 {
        if !self.refracts {
            return self.ggx.sample(outgoing, disk);
        }
        let facet = -self.ggx.facet(-outgoing, disk).normalize_or(vec3(0.0, 0.0, 1.0));
        refract(self.eta, outgoing, facet).unwrap_or(outgoing)
    }
}

/// The squared cosine of a refracted ray. It is negative where all light is reflected.
#[inline(always)]
fn cos_far_squared(eta: f32, cos_near: f32) -> f32 {
    1.0 - mul_add(cos_near, -cos_near, 1.0) / (eta * eta)
}

#[inline(always)]
fn refract(eta: f32, outgoing: Vec3, facet: Vec3) -> Option<Vec3> {
    let cos_near = facet.dot(outgoing);
    let cos_far_squared = cos_far_squared(eta, cos_near);
    let along = cos_near / eta - sqrt_or_zero(cos_far_squared);
    (cos_far_squared > 0.0).then_some(facet.mul_add(along, outgoing * (-1.0 / eta)))
}

/// The table ends at the index whose reflected amplitude is this, which is 4.
const LAST_AMPLITUDE: f32 = 0.6;

/// What one bounce off clear glass reflects and refracts together: in x as seen from the thinner side,
/// and in y from the denser one.
///
/// The axes are the root of the cosine, roughness, and the root of the reflected amplitude.
pub(super) const ALBEDO: Table = Table {
    first: ggx::ALBEDO.end(),
    sides: [16, 16, 16, 1],
    entry: integrate,
    is_read_by: |it| it.flags & Material::VOLUME != 0,
};

#[inline(always)]
pub(super) fn albedo(albedos: &[Vec2], eta: f32, roughness: f32, cos_out: f32) -> f32 {
    let amplitude = (eta - 1.0).abs() / (eta + 1.0);
    let point = [sqrt(cos_out), roughness, sqrt(amplitude / LAST_AMPLITUDE)];
    let both = interpolate(albedos, ALBEDO.first, ALBEDO.sides, point);
    if eta < 1.0 { both.y } else { both.x }
}

/// Integrates one entry, over a spiral of visible facets.
fn integrate([root_cos, roughness, root_amplitude, _]: [f32; 4]) -> Vec2 {
    let cos_out = clamp(root_cos * root_cos, LEAST_COSINE, 1.0);
    let amplitude = root_amplitude * root_amplitude * LAST_AMPLITUDE;
    let ior = max((1.0 + amplitude) / (1.0 - amplitude), LEAST_IOR);
    let ggx = Ggx::new(roughness, cos_out);
    let clear = Glass { ggx, f0: Vec3::splat(reflectance(ior)), f90: 1.0, ..Glass::default() };
    let outgoing = vec3(sqrt_or_zero(1.0 - cos_out * cos_out), 0.0, cos_out);
    mean_over_disk(
        #[inline(always)]
        |disk| {
            let facet = ggx.facet(outgoing, disk).normalize();
            let from_thinner = escaping(Glass { eta: ior, ..clear }, outgoing, facet);
            vec2(from_thinner, escaping(Glass { eta: 1.0 / ior, ..clear }, outgoing, facet))
        },
    )
}

/// The share of a facet's light that gets away from the surface, on either side.
#[inline(always)]
fn escaping(glass: Glass, outgoing: Vec3, facet: Vec3) -> f32 {
    let cos_near = facet.dot(outgoing);
    let reflected = glass.fresnel::<Plain>(cos_near).x;
    let cos_back = max(2.0 * cos_near * facet.z - outgoing.z, 0.0);
    let cos_on = refract(glass.eta, outgoing, facet).map_or(0.0, |refracted| -refracted.z);
    reflected * glass.ggx.unshadowed(cos_back)
        + (1.0 - reflected) * glass.ggx.unshadowed(max(cos_on, 0.0))
}
