//! The GGX microfacet lobe, with Smith's height-correlated masking.

use core::f32::consts::PI;

use kernel_std::math::{Vec2, Vec3, lerp, max, mul_add, saturate, sqrt, sqrt_or_zero, vec2, vec3};

use crate::sampler::Sampler;
use crate::sampling;

/// The least cosine between the normal and the direction to the viewer.
pub const LEAST_COSINE: f32 = 1.0 / 256.0;

/// The lobe as seen from one direction.
#[derive(Clone, Copy, Debug)]
pub struct Ggx {
    alpha: f32,
    cos_out: f32,
    masking_out: f32,
}

/// The lobe for one pair of directions.
pub struct Reflection {
    /// The BRDF of a perfect conductor, times the cosine of the incoming direction.
    pub value: f32,
    /// The density with which [`Ggx::sample`] picks the incoming direction.
    pub pdf_solid_angle: f32,
    /// Schlick's weight of the grazing reflectance.
    pub grazing: f32,
}

impl Ggx {
    /// A mirror is a very narrow lobe, which spares the tracer a second kind of sample.
    #[inline(always)]
    pub fn new(roughness: f32, cos_out: f32) -> Self {
        let alpha = max(roughness * roughness, 2e-4);
        Self { alpha, cos_out, masking_out: masking(alpha, cos_out) }
    }

    /// Evaluates it for unit vectors on the normal's side.
    #[inline(always)]
    pub fn evaluate(&self, normal: Vec3, outgoing: Vec3, incoming: Vec3) -> Reflection {
        let Self { alpha, cos_out, masking_out } = *self;
        let (cos_in, half) = (normal.dot(incoming), outgoing + incoming);
        // From the half vector's part across the normal: 1 − cos² would lose a narrow lobe.
        let along = normal.dot(half);
        let across = normal.mul_add(-along, half);
        let square = half.dot(half);
        let root = alpha * square / mul_add(alpha * along, alpha * along, across.dot(across));
        let half_density = root * root * (0.5 / PI);
        let fresnel = saturate(mul_add(sqrt(square), -0.5, 1.0));
        Reflection {
            value: half_density * cos_in
                / mul_add(cos_in, masking_out, cos_out * masking(alpha, cos_in)),
            pdf_solid_angle: half_density / (cos_out + masking_out),
            grazing: (fresnel * fresnel) * (fresnel * fresnel) * fresnel,
        }
    }

    /// Reflects `outgoing` in a visible microfacet, in a frame whose Z is the normal (Dupuy and
    /// Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023).
    #[inline(always)]
    pub fn sample(&self, outgoing: Vec3, disk: Vec2) -> Vec3 {
        let stretch = vec3(self.alpha, self.alpha, 1.0);
        let view = outgoing * stretch * (1.0 / self.masking_out);
        // An equal-area map from the disk to the cap above `-view.z`.
        let depth = disk.dot(disk) * (1.0 + view.z);
        let across = disk * sqrt_or_zero((1.0 + view.z) * (2.0 - depth));
        let facet = (view + vec3(across.x, across.y, 1.0 - depth)) * stretch;
        facet.mul_add(2.0 * facet.dot(outgoing) / max(facet.dot(facet), 1e-30), -outgoing)
    }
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
    let (column, row) =
        ((point.x as u32).min(TABLE_SIDE - 2), (point.y as u32).min(TABLE_SIDE - 2));
    let table = &table[..(TABLE_SIDE * TABLE_SIDE) as usize];
    let (upper, lower) =
        ((row * TABLE_SIDE + column) as usize, ((row + 1) * TABLE_SIDE + column) as usize);
    let across = point.x - column as f32;
    table[upper]
        .lerp(table[upper + 1], across)
        .lerp(table[lower].lerp(table[lower + 1], across), point.y - row as f32)
}

/// Integrates one entry of the table that [`albedo`] reads.
pub fn albedo_table_entry(index: u32) -> Vec2 {
    const SAMPLES: u32 = 512;
    let point =
        vec2((index % TABLE_SIDE) as f32, (index / TABLE_SIDE) as f32) / (TABLE_SIDE - 1) as f32;
    let cos_out = max(point.x * point.x, LEAST_COSINE / 2.0);
    let (lobe, normal) = (Ggx::new(point.y, cos_out), vec3(0.0, 0.0, 1.0));
    let outgoing = vec3(sqrt_or_zero(1.0 - cos_out * cos_out), 0.0, cos_out);
    let mut sum = Vec2::ZERO;
    for sample in 0..SAMPLES {
        let incoming = lobe.sample(outgoing, sampling::disk(Sampler { key: 0, sample }.point(0)));
        if incoming.z > 0.0 {
            let Reflection { value, pdf_solid_angle, grazing } =
                lobe.evaluate(normal, outgoing, incoming);
            sum += vec2(1.0 - grazing, grazing) * (value / pdf_solid_angle);
        }
    }
    sum / SAMPLES as f32
}
