//! An extended material as a choice between BSDFs that each scatter into one half of all directions.
//!
//! A path picks the clearcoat, the opaque base, or one side of the glass, and then takes its light
//! sample and its next ray from that layer alone. So the stages and the light tree know only
//! one-sided surfaces, and a vertex costs one shadow ray whatever the material.

use kernel_std::math::{Vec3, clamp, lerp, max, saturate};

use super::ggx::{self, Ggx};
use super::glass::{self, Glass};
use super::{Bsdf, LEAST_LOBE_PROBABILITY, facing, lobe_albedo};
use crate::Scene;
use crate::material::{Extras, Factors, Shading};
use crate::sampling::choose;

/// A part of a material.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    /// How it scatters.
    pub bsdf: Bsdf,
    /// Its share of the material, over the probability of having picked it.
    pub weight: f32,
    /// Whether it scatters to the far side of the surface.
    pub crosses: bool,
}

impl Layer {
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
        let (mut shading, extras, mut weight) = (*shading, shading.extras, 1.0);
        if extras.flags & Extras::UNLIT != 0 {
            return Self {
                bsdf: Bsdf::lambert(shading.normal, Vec3::ZERO),
                weight,
                crosses: false,
            };
        }
        let is_volume = extras.flags & Extras::VOLUME != 0;
        let mut clear = extras.transmission * (1.0 - shading.values.metallic);

        if (extras.clearcoat > 0.0) & (from_front | !is_volume) {
            let coat = clearcoat(&shading, outgoing);
            let albedo = ggx::albedo(scene.ggx_albedo, coat.roughness, coat.normal.dot(outgoing));
            let share = extras.clearcoat * lobe_albedo(Extras::CLEARCOAT_F0, 1.0, albedo);
            let least = extras.clearcoat * LEAST_LOBE_PROBABILITY;
            let (on_top, probability) = choose(&mut u, clamp(share, least, 1.0 - least));
            weight = if on_top { extras.clearcoat } else { max(1.0 - share, 0.0) } / probability;
            if on_top {
                (shading, clear) = (coat, 0.0);
            }
        }

        if clear > 0.0 {
            if choose(&mut u, clear).0 {
                return Self::of_glass(scene, &shading, outgoing, from_front, u).times(weight);
            }
            // What is left is metal, and the part of the dielectric that is opaque.
            shading.values.metallic /= 1.0 - clear;
        }
        Self { bsdf: Bsdf::new(&shading, outgoing, scene.ggx_albedo), weight, crosses: false }
    }

    #[inline(always)]
    fn times(self, weight: f32) -> Self {
        Self { weight: self.weight * weight, ..self }
    }

    /// One side of a dielectric whose whole base lets light through.
    #[inline(always)]
    fn of_glass(
        scene: &Scene,
        shading: &Shading,
        outgoing: Vec3,
        from_front: bool,
        mut u: f32,
    ) -> Self {
        let Shading { values, roughness, extras, .. } = *shading;
        let (normal, color) = (facing(shading.normal, outgoing), values.base_color.xyz());
        let cos_out = normal.dot(outgoing);
        let (f0, f90) = (values.dielectric_f0.map(saturate) * values.specular, values.specular);
        let lobe = Ggx::new(roughness, cos_out);
        let mut bsdf = Bsdf {
            outgoing,
            lobe,
            f0,
            f90: Vec3::splat(f90),
            lobe_probability: 1.0,
            ..Bsdf::lambert(normal, Vec3::ZERO)
        };

        let is_volume = extras.flags & Extras::VOLUME != 0;
        let ior = max(extras.ior, glass::LEAST_IOR);
        let eta = if from_front { ior } else { 1.0 / ior };
        let albedo = ggx::albedo(scene.ggx_albedo, roughness, cos_out);
        let reflected = if is_volume {
            // Rough facets tilt across the critical angle, which leaves either side a fair chance.
            let smooth = glass::fresnel(f0, bsdf.f90, eta, cos_out).max_component();
            if from_front { smooth } else { lerp(smooth, 0.5, 0.75 * roughness) }
        } else {
            lobe_albedo(f0.max_component(), f90, albedo)
        };
        let (reflects, probability) = choose(&mut u, clamp(reflected, 1.0 / 16.0, 31.0 / 32.0));

        if is_volume {
            let gain = 1.0 / glass::albedo(scene.glass_albedo, eta, roughness, cos_out);
            let tint = if reflects { Vec3::ONE } else { color } * gain;
            bsdf.glass = Some(Glass { eta, refracts: !reflects, tint });
        } else if reflects {
            let gain = f0.map(
                #[inline(always)]
                |f0| super::recovered(f0, f90, super::lost(albedo)),
            );
            (bsdf.f0, bsdf.f90) = (f0 * gain, gain * f90);
        } else {
            // A thin wall bends no ray, and blurs as its mirror image would: not at all at index 1.
            let roughness = roughness * saturate(2.0 * extras.ior - 2.0);
            let albedo = ggx::albedo(scene.ggx_albedo, roughness, cos_out);
            let tint = color * (max(1.0 - reflected, 0.0) / (albedo.x + albedo.y));
            (bsdf.f0, bsdf.f90, bsdf.lobe) = (tint, tint, Ggx::new(roughness, cos_out));
            bsdf.outgoing = normal.mul_add(-2.0 * cos_out, outgoing);
        }
        bsdf.normal = if reflects { normal } else { -normal };
        Self { bsdf, weight: 1.0 / probability, crosses: !reflects }
    }
}

/// The clearcoat by itself: a black dielectric.
#[inline(always)]
fn clearcoat(shading: &Shading, outgoing: Vec3) -> Shading {
    let normal = shading.clearcoat_normal;
    let normal = if normal.dot(shading.normal) < 0.0 { -normal } else { normal };
    Shading {
        values: Factors {
            base_color: Vec3::ZERO.extend(1.0),
            emission: Vec3::ZERO,
            metallic: 0.0,
            dielectric_f0: Vec3::splat(Extras::CLEARCOAT_F0),
            specular: 1.0,
        },
        roughness: shading.extras.clearcoat_roughness,
        normal: facing(normal, outgoing),
        ..*shading
    }
}
