//! A material as a choice between BSDFs that each scatter into one hemisphere.
//!
//! A path picks the clearcoat, the opaque base, or one side of the glass, and then takes its light
//! sample and its next ray from that layer alone. So the stages and the light tree know only
//! one-sided surfaces, and a vertex costs one shadow ray whatever the material.

use kernel_std::math::{Vec3, clamp, lerp, max, saturate};

use super::ggx::{self, Ggx};
use super::glass::{self, Glass};
use super::specular::{Specular, compensated_albedo};
use super::{Bsdf, LEAST_LOBE_PROBABILITY, Listed, Lobes, View, facing};
use crate::material::{Material, Shading, Values};
use crate::sampling::choose;
use crate::{Scene, Variant};

/// A clearcoat's reflectance at normal incidence.
pub const CLEARCOAT_F0: f32 = 0.04;

/// A part of a material.
#[derive(Clone, Copy, Debug)]
pub struct Layer<F> {
    /// How it scatters.
    pub bsdf: Bsdf<F>,
    /// Its share of the material, over the probability of having picked it.
    pub weight: f32,
    /// Whether it scatters to the far side of the surface.
    pub crosses: bool,
}

impl<F: Variant> Layer<F> {
    /// Picks a layer with the uniform number `u`. The shading normal must be on the viewer's side,
    /// and `from_front` says whether that is the triangle's front.
    #[inline(always)]
    pub fn pick(
        scene: &Scene,
        shading: &Shading,
        outgoing: Vec3,
        from_front: bool,
        mut u: f32,
    ) -> Self {
        let Shading { mut values, flags } = *shading;
        let mut weight = 1.0;
        if F::LAYERS {
            if flags & Material::UNLIT != 0 {
                let bsdf = Bsdf::lambert(values.normal, Vec3::ZERO);
                return Self { bsdf, weight, crosses: false };
            }
            let is_volume = flags & Material::VOLUME != 0;
            let mut clear = values.transmission * (1.0 - values.metallic);

            if (values.clearcoat > 0.0) & (from_front | !is_volume) {
                let coat = clearcoat(&values, outgoing);
                let albedo =
                    ggx::albedo(scene.ggx_albedo, coat.roughness, coat.normal.dot(outgoing));
                let share = values.clearcoat * compensated_albedo(CLEARCOAT_F0, 1.0, albedo);
                let least = values.clearcoat * LEAST_LOBE_PROBABILITY;
                let (on_top, probability) = choose(&mut u, clamp(share, least, 1.0 - least));
                weight =
                    if on_top { values.clearcoat } else { max(1.0 - share, 0.0) } / probability;
                if on_top {
                    values = coat;
                    clear = 0.0;
                }
            }

            if clear > 0.0 {
                if choose(&mut u, clear).0 {
                    let glass = Self::of_glass(scene, &values, is_volume, outgoing, from_front, u);
                    return Self { weight: glass.weight * weight, ..glass };
                }
                // What is left is metal, and the part of the dielectric that is opaque.
                values.metallic /= 1.0 - clear;
            }
        }
        Self { bsdf: Bsdf::opaque(scene, &values, outgoing), weight, crosses: false }
    }

    /// One side of a dielectric whose whole base lets light through.
    #[inline(always)]
    fn of_glass(
        scene: &Scene,
        values: &Values,
        is_volume: bool,
        outgoing: Vec3,
        from_front: bool,
        mut u: f32,
    ) -> Self {
        let Values { base_color, roughness, specular: f90, .. } = *values;
        let normal = facing(values.normal, outgoing);
        let cos_out = normal.dot(outgoing);
        let f0 = values.specular_color.map(saturate) * f90;
        let ggx = Ggx::new(roughness, cos_out);

        let ior = max(values.ior, glass::LEAST_IOR);
        let eta = if from_front { ior } else { 1.0 / ior };
        let albedo = ggx::albedo(scene.ggx_albedo, roughness, cos_out);
        let reflected = if is_volume {
            // Rough facets tilt across the critical angle, which leaves either side a fair chance.
            let smooth = glass::fresnel(f0, f90, eta, cos_out).max_component();
            if from_front { smooth } else { lerp(smooth, 0.5, 0.75 * roughness) }
        } else {
            compensated_albedo(f0.max_component(), f90, albedo)
        };
        let (reflects, probability) = choose(&mut u, clamp(reflected, 1.0 / 16.0, 31.0 / 32.0));

        let mut view = View { normal: if reflects { normal } else { -normal }, outgoing };
        let mut lobes = Lobes::default();
        if is_volume {
            let gain = 1.0 / glass::albedo(scene.glass_albedo, eta, roughness, cos_out);
            let tint = if reflects { Vec3::ONE } else { base_color } * gain;
            lobes.glass = Listed::alone(Glass { ggx, f0, f90, eta, refracts: !reflects, tint });
        } else if reflects {
            lobes.specular = Listed::alone(Specular::compensated(ggx, f0, f90, albedo));
        } else {
            // A thin wall bends no ray, and blurs as its mirror image would: not at all at index 1.
            let roughness = roughness * saturate(2.0 * values.ior - 2.0);
            let albedo = ggx::albedo(scene.ggx_albedo, roughness, cos_out);
            let tint = base_color * (max(1.0 - reflected, 0.0) / (albedo.x + albedo.y));
            let ggx = Ggx::new(roughness, cos_out);
            lobes.specular = Listed::alone(Specular { ggx, f0: tint, f90: tint });
            view.outgoing = normal.mul_add(-2.0 * cos_out, outgoing);
        }
        let bsdf = Bsdf::of(view, Vec3::ZERO, lobes);
        Self { bsdf, weight: 1.0 / probability, crosses: !reflects }
    }
}

/// The clearcoat by itself: a black dielectric.
#[inline(always)]
fn clearcoat(values: &Values, outgoing: Vec3) -> Values {
    let normal = values.clearcoat_normal;
    let normal = if normal.dot(values.normal) < 0.0 { -normal } else { normal };
    Values {
        base_color: Vec3::ZERO,
        metallic: 0.0,
        roughness: values.clearcoat_roughness,
        normal: facing(normal, outgoing),
        specular: 1.0,
        specular_color: Vec3::splat(CLEARCOAT_F0),
        ..*values
    }
}
