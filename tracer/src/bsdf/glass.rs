//! A rough boundary between two dielectrics (Walter et al., "Microfacet Models for Refraction through
//! Rough Surfaces", 2007), scaled up by what one bounce between its facets loses.
//!
//! Radiance is not scaled by the squared index as it crosses. That cancels for a closed volume, and
//! so a lamp inside one is as bright as its author made it.

use kernel_std::math::{
    Vec2, Vec3, clamp, lerp, max, mul_add, saturate, sin_cos_turns, sqrt, sqrt_or_zero, vec2, vec3,
};

use super::ggx::{self, Ggx, LEAST_COSINE};
use super::{Lobe, Tinted, View};
use crate::material::reflectance;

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
    /// The index of refraction beyond the surface, over that on the viewer's side.
    pub(super) eta: f32,
    /// Whether it is the refraction. The view's normal then points away from the viewer.
    pub(super) refracts: bool,
    /// Multiplies the value.
    pub(super) tint: Vec3,
}

impl Glass {
    /// The density of a refracted direction, and the cosine between the viewer and its facet.
    #[inline(always)]
    fn refraction(&self, &View { normal, outgoing }: &View, incoming: Vec3) -> (f32, f32) {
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
    fn eval(&self, view: &View, incoming: Vec3) -> Tinted {
        let Self { ggx, f0, f90, eta, refracts, tint } = *self;
        if refracts {
            let (pdf_solid_angle, cos_near) = self.refraction(view, incoming);
            let passed = 1.0 - fresnel(f0, f90, eta, cos_near).max_component();
            let unshadowed = ggx.unshadowed(view.normal.dot(incoming));
            Tinted { color: tint, scale: passed * unshadowed * pdf_solid_angle }
        } else {
            let reflection = ggx.reflect(view, incoming);
            let color = fresnel(f0, f90, eta, reflection.cos_facet) * tint;
            Tinted { color, scale: reflection.value }
        }
    }

    #[inline(always)]
    fn pdf(&self, view: &View, incoming: Vec3) -> f32 {
        if self.refracts {
            self.refraction(view, incoming).0
        } else {
            self.ggx.reflect(view, incoming).pdf_solid_angle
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

/// Schlick's reflectance, by the angle on the thinner side.
#[inline(always)]
pub(super) fn fresnel(f0: Vec3, f90: f32, eta: f32, cos_near: f32) -> Vec3 {
    let cos_far_squared = cos_far_squared(eta, cos_near);
    if cos_far_squared <= 0.0 {
        return Vec3::ONE;
    }
    let cos_thinner = if eta < 1.0 { sqrt(cos_far_squared) } else { cos_near };
    f0.lerp(Vec3::splat(f90), ggx::schlick_weight(cos_thinner))
}

#[inline(always)]
fn refract(eta: f32, outgoing: Vec3, facet: Vec3) -> Option<Vec3> {
    let cos_near = facet.dot(outgoing);
    let cos_far_squared = cos_far_squared(eta, cos_near);
    let along = cos_near / eta - sqrt_or_zero(cos_far_squared);
    (cos_far_squared > 0.0).then_some(facet.mul_add(along, outgoing * (-1.0 / eta)))
}

/// The entries along each of the three axes of the albedo table.
const SIDE: u32 = 16;
/// The entries of the albedo table: a cube for the view from outside, and one for that from inside.
pub const TABLE_LEN: u32 = 2 * SIDE * SIDE * SIDE;
/// The table ends at the index whose reflected amplitude is this, which is 4.
const LAST_AMPLITUDE: f32 = 0.6;

/// What one bounce off clear glass reflects and refracts together.
///
/// The axes are the root of the cosine, roughness, and the root of the reflected amplitude.
#[inline(always)]
pub(super) fn albedo(table: &[f32], eta: f32, roughness: f32, cos_out: f32) -> f32 {
    let amplitude = (eta - 1.0).abs() / (eta + 1.0);
    let point = vec3(sqrt(cos_out), roughness, sqrt(amplitude / LAST_AMPLITUDE)).map(saturate)
        * (SIDE - 1) as f32;
    let x = cell(point.x);
    let y = cell(point.y);
    let z = cell(point.z);
    let first = ((z + if eta < 1.0 { SIDE } else { 0 }) * SIDE + y) * SIDE + x;
    let within = point - vec3(x as f32, y as f32, z as f32);
    lerp(bilinear(table, first, within), bilinear(table, first + SIDE * SIDE, within), within.z)
}

#[inline(always)]
fn cell(coordinate: f32) -> u32 {
    (coordinate as u32).min(SIDE - 2)
}

#[inline(always)]
fn bilinear(table: &[f32], first: u32, within: Vec3) -> f32 {
    let upper = first as usize;
    let lower = (first + SIDE) as usize;
    let upper = lerp(table[upper], table[upper + 1], within.x);
    lerp(upper, lerp(table[lower], table[lower + 1], within.x), within.y)
}

/// Integrates one entry of the albedo table, over a spiral of visible facets.
pub fn albedo_table_entry(index: u32) -> f32 {
    const FACETS: u32 = 377;
    const GOLDEN_TURNS: f32 = 233.0 / FACETS as f32;
    let [x, roughness, z] =
        [1, SIDE, SIDE * SIDE].map(|stride| (index / stride % SIDE) as f32 / (SIDE - 1) as f32);
    let cos_out = clamp(x * x, LEAST_COSINE, 1.0);
    let amplitude = z * z * LAST_AMPLITUDE;
    let ior = max((1.0 + amplitude) / (1.0 - amplitude), LEAST_IOR);
    let eta = if index < TABLE_LEN / 2 { ior } else { 1.0 / ior };
    let lobe = Ggx::new(roughness, cos_out);
    let f0 = Vec3::splat(reflectance(ior));
    let outgoing = vec3(sqrt_or_zero(1.0 - cos_out * cos_out), 0.0, cos_out);
    kernel_std::subroutine(
        #[inline(always)]
        || {
            let mut sum = 0.0;
            for i in 0..FACETS {
                let (sin, cos) = sin_cos_turns(i as f32 * GOLDEN_TURNS);
                let disk = vec2(cos, sin) * sqrt((i as f32 + 0.5) / FACETS as f32);
                let facet = lobe.facet(outgoing, disk).normalize();
                let cos_near = facet.dot(outgoing);
                let reflected = fresnel(f0, 1.0, eta, cos_near).x;
                sum += reflected * lobe.unshadowed(max(2.0 * cos_near * facet.z - cos_out, 0.0));
                if let Some(refracted) = refract(eta, outgoing, facet) {
                    sum += (1.0 - reflected) * lobe.unshadowed(max(-refracted.z, 0.0));
                }
            }
            sum / FACETS as f32
        },
    )
}
