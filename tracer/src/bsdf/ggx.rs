//! The GGX distribution of microfacets, with Smith's height-correlated masking.

use core::f32::consts::PI;

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{
    Vec2, Vec3, atan2, lerp, max, mul_add, saturate, sin_cos_turns, sqrt, sqrt_or_zero, vec2, vec3,
};

use super::table::{interpolate, mean_over_disk};
use super::{Table, View, glass};
use crate::material::{Input, Material};
use crate::{Full, Variant};

/// The least cosine between the normal and the direction to the viewer.
pub const LEAST_COSINE: f32 = 1.0 / 256.0;

/// The distribution as seen from one direction.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Ggx {
    alpha: f32,
    /// The alpha along the view's tangent, which is greater if it is anisotropic.
    alpha_along: f32,
    cos_out: f32,
    masking_out: f32,
    /// What is left of `cos_out` in [`Ggx::sample`], which skips facets that reflect into the surface.
    cap_depth: f32,
}

/// Reflection off the facets, for one pair of directions.
#[derive(Clone, Copy, Debug)]
pub struct Reflection {
    /// The BRDF of a perfect conductor, times the cosine of the incoming direction.
    pub value: f32,
    /// The density with which [`Ggx::sample`] picks the incoming direction.
    pub pdf_solid_angle: f32,
    /// The cosine between the reflecting facets' normal and either direction.
    pub cos_facet: f32,
}

impl Ggx {
    /// A mirror is a very narrow lobe, which spares the tracer a second kind of sample.
    #[inline(always)]
    pub fn new(roughness: f32, cos_out: f32) -> Self {
        let alpha = max(roughness * roughness, 2e-4);
        let reach = 1.0 + sqrt_or_zero(mul_add(cos_out, -cos_out, 1.0));
        let rise = alpha * cos_out;
        let kept =
            mul_add(alpha, -alpha, 1.0) * (reach * reach / mul_add(reach, reach, rise * rise));
        let masking_out = masking(alpha, cos_out);
        Self { alpha, alpha_along: alpha, cos_out, masking_out, cap_depth: kept * cos_out }
    }

    /// This distribution with `KHR_materials_anisotropy`'s strength. `out_along` is the cosine between
    /// the tangent and the viewer. Only reflection heeds it.
    #[inline(always)]
    #[must_use]
    pub fn stretched(self, strength: f32, out_along: f32) -> Self {
        let stretched = Self { alpha_along: lerp(self.alpha, 1.0, strength * strength), ..self };
        Self { masking_out: stretched.masking_along(self.masking_out, out_along), ..stretched }
    }

    /// A direction's masking, given that without anisotropy and its cosine to the tangent.
    #[inline(always)]
    fn masking_along(&self, isotropic: f32, along: f32) -> f32 {
        let excess = (self.alpha_along - self.alpha) * (self.alpha_along + self.alpha);
        sqrt(mul_add(excess * along, along, isotropic * isotropic))
    }

    /// Evaluates reflection, for a unit vector on the normal's side.
    #[inline(always)]
    pub fn reflect<F: Variant>(&self, view: &View, incoming: Vec3) -> Reflection {
        let Self { alpha, cos_out, masking_out, .. } = *self;
        let cos_in = view.normal.dot(incoming);
        let half = view.outgoing + incoming;
        // From the half vector's part across the normal: 1 − cos² would lose a narrow lobe.
        let along = view.normal.dot(half);
        let mut across = view.normal.mul_add(-along, half);
        let mut masking_in = masking(alpha, cos_in);
        let mut scale = 0.5 / PI;
        if F::LOBES && self.alpha_along > alpha {
            let ratio = alpha / self.alpha_along;
            across = view.tangent.mul_add((ratio - 1.0) * view.tangent.dot(half), across);
            masking_in = self.masking_along(masking_in, view.tangent.dot(incoming));
            scale *= ratio;
        }
        let square = half.dot(half);
        let root = alpha * square / mul_add(alpha * along, alpha * along, across.dot(across));
        let half_density = root * root * scale;
        // One division serves both.
        let shadowing = mul_add(cos_in, masking_out, cos_out * masking_in);
        let cap = self.cap_depth + masking_out;
        let shared = half_density / (shadowing * cap);
        Reflection {
            value: shared * cap * cos_in,
            pdf_solid_angle: shared * shadowing,
            cos_facet: 0.5 * sqrt(square),
        }
    }

    /// The share of the light from a visible facet that gets away at this cosine from the normal.
    #[inline(always)]
    pub fn unshadowed(&self, cos_in: f32) -> f32 {
        let Self { alpha, cos_out, masking_out, .. } = *self;
        cos_in * (cos_out + masking_out)
            / mul_add(cos_in, masking_out, cos_out * masking(alpha, cos_in))
    }

    /// The density of the [`facet`](Ggx::facet) with this unit normal, over its cosine to the viewer.
    #[inline(always)]
    pub fn facet_density(&self, normal: Vec3, facet: Vec3) -> f32 {
        let alpha = self.alpha;
        let along = normal.dot(facet);
        let across = normal.mul_add(-along, facet);
        let root = alpha / mul_add(alpha * along, alpha * along, across.dot(across));
        root * root * (2.0 / PI) / (self.cos_out + self.masking_out)
    }

    /// Reflects `outgoing` in a visible microfacet, in a frame whose Z is the normal. Few results lie
    /// below the surface (Eto and Tokuyoshi, "Bounded VNDF Sampling for Smith-GGX Reflections", 2023).
    #[inline(always)]
    pub fn sample(&self, outgoing: Vec3, disk: Vec2) -> Vec3 {
        let facet = self.facet_in_cap(outgoing, disk, self.cap_depth);
        facet.mul_add(2.0 * facet.dot(outgoing) / max(facet.dot(facet), 1e-30), -outgoing)
    }

    /// The normal of a visible microfacet, not of unit length, in that frame (Dupuy and Benyoub,
    /// "Sampling Visible GGX Normals with Spherical Caps", 2023).
    #[inline(always)]
    pub fn facet(&self, outgoing: Vec3, disk: Vec2) -> Vec3 {
        self.facet_in_cap(outgoing, disk, self.cos_out)
    }

    #[inline(always)]
    fn facet_in_cap(&self, outgoing: Vec3, disk: Vec2, cap_depth: f32) -> Vec3 {
        let stretch = vec3(self.alpha_along, self.alpha, 1.0);
        let shrink = 1.0 / self.masking_out;
        let view = outgoing * stretch * shrink;
        let height = mul_add(cap_depth, shrink, 1.0);
        // An equal-area map from the disk to a cap of that height.
        let depth = disk.dot(disk) * height;
        let across = disk * sqrt_or_zero(height * (2.0 - depth));
        (view + vec3(across.x, across.y, 1.0 - depth)) * stretch
    }
}

/// Schlick's weight, for this cosine between a facet's normal and the viewer.
#[inline(always)]
pub fn schlick_weight(cos: f32) -> f32 {
    let base = saturate(1.0 - cos);
    (base * base) * (base * base) * base
}

/// The cosine times `1 + 2Λ`.
#[inline(always)]
fn masking(alpha: f32, cos: f32) -> f32 {
    sqrt(lerp(cos * cos, 1.0, alpha * alpha))
}

/// What one bounce off the lobe reflects: `f0 × x + f90 × y`.
///
/// The axes are the root of the cosine, since the albedo of a smooth surface changes fastest at grazing
/// angles, and roughness.
pub(super) const ALBEDO: Table = Table {
    first: 0,
    sides: [32, 32, 1, 1],
    entry: integrate,
    is_read_by: |it| {
        it.factors.metallic + it.factors.specular > 0.0 || it.flags & Material::HAS_FEATURES != 0
    },
};

#[inline(always)]
pub(super) fn albedo(albedos: &[Vec2], roughness: f32, cos_out: f32) -> Vec2 {
    const SIDE: u32 = ALBEDO.sides[0];
    let point = vec2(saturate(sqrt(cos_out)), saturate(roughness)) * (SIDE - 1) as f32;
    let column = (point.x as u32).min(SIDE - 2);
    let row = (point.y as u32).min(SIDE - 2);
    // Every material comes here, so it is written out to need one check of bounds.
    let table = &albedos[..(SIDE * SIDE) as usize];
    let upper = (row * SIDE + column) as usize;
    let lower = upper + SIDE as usize;
    let across = point.x - column as f32;
    table[upper]
        .lerp(table[upper + 1], across)
        .lerp(table[lower].lerp(table[lower + 1], across), point.y - row as f32)
}

/// Integrates one entry. It steps through the facets' azimuths, and through their slopes, as `alpha` times the tangent of
/// an angle, up to the one that reflects into the horizon. No step then straddles that edge,
/// and the steps shrink towards it, since a grazing view sees mostly steep facets.
fn integrate([root_cos, roughness, ..]: [f32; 4]) -> Vec2 {
    const AZIMUTHS: u32 = 16;
    const SLOPES: u32 = 24;
    let Ggx { alpha, cos_out, masking_out, .. } =
        Ggx::new(roughness, max(root_cos * root_cos, LEAST_COSINE / 2.0));
    let tan_out = sqrt_or_zero(1.0 - cos_out * cos_out) / cos_out;
    let mut sum = Vec2::ZERO;
    for azimuth in 0..AZIMUTHS {
        let lean = tan_out * sin_cos_turns((azimuth as f32 + 0.5) / (2 * AZIMUTHS) as f32).1;
        let steepest = lean + sqrt(lean * lean + 1.0);
        let last_turns = atan2(steepest, alpha) / (2.0 * PI);
        for step in 0..SLOPES {
            let left = (step as f32 + 0.5) / SLOPES as f32;
            let (sin, cos) = sin_cos_turns((1.0 - left * left) * last_turns);
            let step_sine = sin_cos_turns(2.0 * left / SLOPES as f32 * last_turns).0;
            let slope = alpha * sin / cos;
            // The area that these facets show the viewer, as a part of the surface's.
            let shown = 1.0 + lean * slope;
            let secant_squared = 1.0 + slope * slope;
            let cos_in = cos_out * (2.0 * shown / secant_squared - 1.0);
            let unmasked =
                2.0 * cos_in * cos_out / (cos_in * masking_out + cos_out * masking(alpha, cos_in));
            let weight = schlick_weight(cos_out * shown / sqrt(secant_squared));
            sum += vec2(1.0 - weight, weight) * (2.0 * sin * cos * step_sine * shown * unmasked);
        }
    }
    sum / AZIMUTHS as f32
}

/// [`ALBEDO`] with two more axes: the roughness along the tangent, from that across it up to 1, and
/// the roughness in the viewer's azimuth, from the one to the other.
pub(super) const ANISOTROPIC_ALBEDO: Table = Table {
    first: glass::ALBEDO.end(),
    sides: [16, 12, 10, 5],
    entry: integrate_anisotropic,
    is_read_by: |it| it.factors.anisotropy > 0.0 || it.is_driven(Input::Anisotropy),
};

impl Ggx {
    /// The entry of the albedo table for a [`stretched`](Ggx::stretched) distribution.
    #[inline(always)]
    pub(super) fn anisotropic_albedo(&self, albedos: &[Vec2], out_along: f32) -> Vec2 {
        let Self { alpha, alpha_along, cos_out, .. } = *self;
        let azimuth = saturate(out_along * out_along / mul_add(cos_out, -cos_out, 1.0));
        let seen = sqrt(sqrt(lerp(alpha * alpha, alpha_along * alpha_along, azimuth)));
        let across = sqrt(alpha);
        let excess = sqrt(alpha_along) - across;
        let point = [sqrt(cos_out), across, excess / (1.0 - across), (seen - across) / excess];
        interpolate(albedos, ANISOTROPIC_ALBEDO.first, ANISOTROPIC_ALBEDO.sides, point)
    }
}

fn integrate_anisotropic([root_cos, roughness, stretch, turn]: [f32; 4]) -> Vec2 {
    let isotropic = Ggx::new(roughness, max(root_cos * root_cos, LEAST_COSINE / 2.0));
    let Ggx { alpha, cos_out, .. } = isotropic;
    let across = sqrt(alpha);
    let along = lerp(across, 1.0, stretch);
    let fourth = |x: f32| (x * x) * (x * x);
    let seen = fourth(lerp(across, along, turn));
    let azimuth = saturate((seen - fourth(across)) / (fourth(along) - fourth(across)));
    let sin_out = sqrt_or_zero(1.0 - cos_out * cos_out);
    let outgoing = vec3(sin_out * sqrt(azimuth), sin_out * sqrt(1.0 - azimuth), cos_out);
    let strength = sqrt(saturate((along * along - alpha) / (1.0 - alpha)));
    let ggx = isotropic.stretched(strength, outgoing.x);
    let view = View { tangent: vec3(1.0, 0.0, 0.0), ..View::new(vec3(0.0, 0.0, 1.0), outgoing) };
    mean_over_disk(
        #[inline(always)]
        |disk| {
            let incoming = ggx.sample(outgoing, disk);
            if incoming.z <= 0.0 {
                return Vec2::ZERO;
            }
            let reflection = ggx.reflect::<Full>(&view, incoming);
            let weight = schlick_weight(reflection.cos_facet);
            vec2(1.0 - weight, weight) * (reflection.value / reflection.pdf_solid_angle)
        },
    )
}
