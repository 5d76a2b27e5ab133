//! `KHR_materials_sheen`: the fibres of cloth (Conty Estevez and Kulla, "Production Friendly
//! Microfacet Sheen BRDF", 2017).

use core::f32::consts::{FRAC_1_PI, FRAC_PI_2, LOG2_E, PI};

use kernel_std::math::{
    Vec2, Vec3, exp2, lerp, max, min, mul_add, pow, sin_cos_turns, sqrt, sqrt_or_zero, vec2, vec3,
};

use super::arrival::facing;
use super::ggx::{self, LEAST_COSINE};
use super::table::interpolate;
use super::{Arrival, Lobe, Table, Tinted, View};
use crate::Variant;
use crate::features::outlined;
use crate::material::{Input, Values};

/// Below this the lobe is a line along the horizon, which no sample finds.
const LEAST_ROUGHNESS: f32 = 0.07;

/// The "Charlie" distribution, with its fitted masking.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sheen {
    color: Vec3,
    alpha: f32,
    /// 1 + Λ of the view.
    masking_out: f32,
}

impl Sheen {
    /// The lobe, its view, and the share of the light that it keeps from the layers below.
    #[inline(always)]
    pub(super) fn new(albedos: &[Vec2], values: &Values, arrival: &Arrival) -> (Self, View, f32) {
        let outgoing = arrival.outgoing;
        let view = View::new(facing(arrival.turned(values.normal), outgoing), outgoing);
        let cos_out = view.normal.dot(outgoing);
        let point = [sqrt(cos_out), values.sheen_roughness];
        let albedo = interpolate(albedos, ALBEDO.first, ALBEDO.sides, point).x;
        // The fit makes light at the lowest angles, and is scaled back there.
        let color = values.sheen_color * (1.0 / max(albedo, 1.0));
        let lobe = Self { color, ..Self::white(values.sheen_roughness, cos_out) };
        (lobe, view, min(color.max_component() * albedo, 1.0))
    }

    #[inline(always)]
    fn white(roughness: f32, cos_out: f32) -> Self {
        let roughness = max(roughness, LEAST_ROUGHNESS);
        let alpha = roughness * roughness;
        Self { color: Vec3::ONE, alpha, masking_out: 1.0 + lambda(alpha, cos_out) }
    }

    /// The BRDF times the cosine of `incoming`, but for the colour.
    #[inline(always)]
    fn value(&self, &View { normal, outgoing, .. }: &View, incoming: Vec3) -> f32 {
        let half = outgoing + incoming;
        let along = normal.dot(half);
        let sin_squared = 1.0 - along * along / half.dot(half);
        let exponent = 1.0 / self.alpha;
        let density = (2.0 + exponent) * pow(sin_squared, 0.5 * exponent) * (0.5 * FRAC_1_PI);
        let masking = self.masking_out + lambda(self.alpha, normal.dot(incoming));
        density / (4.0 * masking * normal.dot(outgoing))
    }
}

impl Lobe for Sheen {
    #[inline(always)]
    fn eval<F: Variant>(&self, view: &View, incoming: Vec3) -> Tinted {
        Tinted { color: self.color, scale: self.value(view, incoming) }
    }

    /// Directions are uniform, as the paper advises: the lobe is widest along the horizon.
    #[inline(always)]
    fn pdf<F: Variant>(&self, _: &View, _: Vec3) -> f32 {
        0.5 * FRAC_1_PI
    }

    #[inline(always)]
    fn sample(&self, _: Vec3, disk: Vec2) -> Vec3 {
        let depth = disk.dot(disk);
        let across = disk * sqrt_or_zero(2.0 - depth);
        vec3(across.x, across.y, 1.0 - depth)
    }
}

/// Smith's Λ at this cosine from the normal.
#[inline(always)]
fn lambda(alpha: f32, cos: f32) -> f32 {
    outlined(
        true,
        #[inline(always)]
        move || {
            let smooth = (1.0 - alpha) * (1.0 - alpha);
            let mirrored = fit(smooth, min(cos, 1.0 - cos));
            let beyond = mul_add(2.0, fit(smooth, 0.5), -mirrored);
            exp2(LOG2_E * if cos < 0.5 { mirrored } else { beyond })
        },
    )
}

/// The paper's curve for the logarithm of Λ.
#[inline(always)]
fn fit(smooth: f32, cos: f32) -> f32 {
    let bend = lerp(3.829_87, 3.324_35, smooth) * pow(cos, lerp(0.198_23, 0.168_01, smooth));
    let line = mul_add(lerp(-1.9776, -1.273_93, smooth), cos, lerp(-4.320_54, -4.859_67, smooth));
    lerp(21.5473, 25.3245, smooth) / (1.0 + bend) + line
}

/// What white sheen reflects, in x. The axes are the root of the cosine, and roughness.
pub(super) const ALBEDO: Table = Table {
    first: ggx::ANISOTROPIC_ALBEDO.end(),
    sides: [32, 32, 1, 1],
    entry: integrate,
    is_read_by: |it| it.factors.sheen_color != Vec3::ZERO || it.is_driven(Input::SheenColor),
};

/// The steps of elevation shrink towards the horizon.
fn integrate([root_cos, roughness, ..]: [f32; 4]) -> Vec2 {
    const ELEVATIONS: u32 = 32;
    const AZIMUTHS: u32 = 16;
    let cos_out = max(root_cos * root_cos, LEAST_COSINE / 2.0);
    let lobe = Sheen::white(roughness, cos_out);
    let outgoing = vec3(sqrt_or_zero(1.0 - cos_out * cos_out), 0.0, cos_out);
    let view = View::new(vec3(0.0, 0.0, 1.0), outgoing);
    kernel_std::subroutine(
        #[inline(always)]
        || {
            let mut sum = 0.0;
            for step in 0..ELEVATIONS * AZIMUTHS {
                let root = ((step / AZIMUTHS) as f32 + 0.5) / ELEVATIONS as f32;
                let (height, radius) = sin_cos_turns(0.25 * root * root);
                let (sin, cos) =
                    sin_cos_turns(((step % AZIMUTHS) as f32 + 0.5) / 2.0 / AZIMUTHS as f32);
                let incoming = vec3(radius * cos, radius * sin, height);
                sum += lobe.value(&view, incoming) * radius * 2.0 * root;
            }
            vec2(sum * FRAC_PI_2 * 2.0 * PI / (ELEVATIONS * AZIMUTHS) as f32, 0.0)
        },
    )
}
