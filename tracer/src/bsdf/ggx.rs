//! The GGX distribution of microfacets, with Smith's height-correlated masking.

use core::f32::consts::PI;

use kernel_std::math::{
    Vec2, Vec3, atan2, lerp, max, mul_add, saturate, sin_cos_turns, sqrt, sqrt_or_zero, vec2, vec3,
};

use super::View;

/// The least cosine between the normal and the direction to the viewer.
pub const LEAST_COSINE: f32 = 1.0 / 256.0;

/// The distribution as seen from one direction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ggx {
    alpha: f32,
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
        let kept = mul_add(alpha, -alpha, 1.0) * reach * reach / mul_add(reach, reach, rise * rise);
        Self { alpha, cos_out, masking_out: masking(alpha, cos_out), cap_depth: kept * cos_out }
    }

    /// Evaluates reflection, for a unit vector on the normal's side.
    #[inline(always)]
    pub fn reflect(&self, &View { normal, outgoing }: &View, incoming: Vec3) -> Reflection {
        let Self { alpha, cos_out, masking_out, .. } = *self;
        let cos_in = normal.dot(incoming);
        let half = outgoing + incoming;
        // From the half vector's part across the normal: 1 − cos² would lose a narrow lobe.
        let along = normal.dot(half);
        let across = normal.mul_add(-along, half);
        let square = half.dot(half);
        let root = alpha * square / mul_add(alpha * along, alpha * along, across.dot(across));
        let half_density = root * root * (0.5 / PI);
        Reflection {
            value: half_density * cos_in
                / mul_add(cos_in, masking_out, cos_out * masking(alpha, cos_in)),
            pdf_solid_angle: half_density / (self.cap_depth + masking_out),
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
        let stretch = vec3(self.alpha, self.alpha, 1.0);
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

/// The entries along each side of the albedo table.
pub const TABLE_SIDE: u32 = 32;

/// What one bounce off the lobe reflects: `f0 × x + f90 × y`.
///
/// Rows of the table step through roughness and columns through the root of the cosine, since the
/// albedo of a smooth surface changes fastest at grazing angles.
#[inline(always)]
pub fn albedo(table: &[Vec2], roughness: f32, cos_out: f32) -> Vec2 {
    let point = vec2(saturate(sqrt(cos_out)), saturate(roughness)) * (TABLE_SIDE - 1) as f32;
    let column = (point.x as u32).min(TABLE_SIDE - 2);
    let row = (point.y as u32).min(TABLE_SIDE - 2);
    let table = &table[..(TABLE_SIDE * TABLE_SIDE) as usize];
    let upper = (row * TABLE_SIDE + column) as usize;
    let lower = ((row + 1) * TABLE_SIDE + column) as usize;
    let across = point.x - column as f32;
    table[upper]
        .lerp(table[upper + 1], across)
        .lerp(table[lower].lerp(table[lower + 1], across), point.y - row as f32)
}

/// Integrates one entry of the table that [`albedo`] reads.
///
/// It steps through the facets' azimuths, and through their slopes, as `alpha` times the tangent of
/// an angle, up to the one that reflects into the horizon. No step then straddles that edge,
/// and the steps shrink towards it, since a grazing view sees mostly steep facets.
pub fn albedo_table_entry(index: u32) -> Vec2 {
    const AZIMUTHS: u32 = 16;
    const SLOPES: u32 = 24;
    let point =
        vec2((index % TABLE_SIDE) as f32, (index / TABLE_SIDE) as f32) / (TABLE_SIDE - 1) as f32;
    let Ggx { alpha, cos_out, masking_out, .. } =
        Ggx::new(point.y, max(point.x * point.x, LEAST_COSINE / 2.0));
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
