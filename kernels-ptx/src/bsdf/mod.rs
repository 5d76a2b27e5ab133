//! How a surface scatters light: a GGX lobe over a Lambertian base.
//!
//! It conserves energy. The lobe is scaled up by the light that would leave after more bounces
//! between its facets (after Turquin, "Practical multiple scattering compensation for microfacet
//! models", 2019), and the base gets exactly what the dielectric's lobe does not reflect.
//!
//! An extended material is several such BSDFs, of which a path picks one [`Layer`].

pub mod ggx;
pub mod glass;
mod layer;

use core::f32::consts::FRAC_1_PI;

use kernel_std::math::{Vec2, Vec3, lerp, max, mul_add, saturate};

use self::ggx::{Ggx, LEAST_COSINE};
use self::glass::Glass;
pub use self::layer::Layer;
use crate::material::Shading;
use crate::sampling::{self, Frame, brightness};

/// The scattering at one point towards one viewer.
#[derive(Clone, Copy, Debug)]
pub struct Bsdf {
    /// The unit normal that it scatters around.
    pub normal: Vec3,
    outgoing: Vec3,
    diffuse: Vec3,
    lobe: Ggx,
    f0: Vec3,
    f90: Vec3,
    /// The probability of sampling the lobe, which is 0 only if there is none.
    lobe_probability: f32,
    /// Makes the lobe one side of a refracting surface.
    glass: Option<Glass>,
}

/// The scattering for one incoming direction.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    /// The BSDF times the cosine.
    pub value: Vec3,
    /// The density with which [`Bsdf::sample`] picks the direction.
    pub pdf_solid_angle: f32,
}

impl Bsdf {
    /// A Lambertian surface.
    #[inline(always)]
    pub fn lambert(normal: Vec3, albedo: Vec3) -> Self {
        let (lobe, none) = (Ggx::new(1.0, 1.0), Vec3::ZERO);
        Self {
            normal,
            outgoing: normal,
            diffuse: albedo,
            lobe,
            f0: none,
            f90: none,
            lobe_probability: 0.0,
            glass: None,
        }
    }

    /// A material seen from the unit direction `outgoing`, with its normal on that side.
    #[inline(always)]
    pub fn new(shading: &Shading, outgoing: Vec3, albedo_table: &[Vec2]) -> Self {
        let (base, metallic) =
            (shading.values.base_color.xyz().map(saturate), saturate(shading.values.metallic));
        let (specular, roughness) =
            (saturate(shading.values.specular), saturate(shading.roughness));
        if (metallic == 0.0) & (specular == 0.0) {
            return Self::lambert(shading.normal, base);
        }

        let normal = facing(shading.normal, outgoing);
        let cos_out = normal.dot(outgoing);
        let albedo = ggx::albedo(albedo_table, roughness, cos_out);
        let lost = lost(albedo);

        let dielectric_f0 = shading.values.dielectric_f0.map(saturate) * specular;
        let coat = lobe_albedo(dielectric_f0.max_component(), specular, albedo);
        let diffuse = base * ((1.0 - metallic) * max(1.0 - coat, 0.0));

        let (f0, f90) = (dielectric_f0.lerp(base, metallic), lerp(specular, 1.0, metallic));
        let gain = f0.map(
            #[inline(always)]
            |f0| recovered(f0, f90, lost),
        );
        let (f0, f90) = (f0 * gain, gain * f90);
        let reflected = max(brightness(f0.mul_add(albedo.x, f90 * albedo.y)), 1e-6);
        let lobe_probability =
            max(reflected / (reflected + brightness(diffuse)), LEAST_LOBE_PROBABILITY);
        Self {
            normal,
            outgoing,
            diffuse,
            lobe: Ggx::new(roughness, cos_out),
            f0,
            f90,
            lobe_probability,
            glass: None,
        }
    }

    /// Whether it reflects nothing.
    #[inline(always)]
    pub fn is_black(&self) -> bool {
        (self.lobe_probability == 0.0) & (self.diffuse == Vec3::ZERO)
    }

    /// Evaluates it for a unit direction towards the light.
    #[inline(always)]
    pub fn evaluate(&self, incoming: Vec3) -> Scatter {
        if let Some(glass) = self.glass {
            return glass.evaluate(self, incoming);
        }
        let cosine_pdf = max(self.normal.dot(incoming), 0.0) * FRAC_1_PI;
        let mut scatter = Scatter { value: self.diffuse * cosine_pdf, pdf_solid_angle: cosine_pdf };
        if (self.lobe_probability > 0.0) & (cosine_pdf > 0.0) {
            let reflection = self.lobe.evaluate(self.normal, self.outgoing, incoming);
            let fresnel = self.f0.lerp(self.f90, ggx::grazing(reflection.cos_facet));
            scatter.value = fresnel.mul_add(reflection.value, scatter.value);
            scatter.pdf_solid_angle = mul_add(
                reflection.pdf_solid_angle,
                self.lobe_probability,
                cosine_pdf * (1.0 - self.lobe_probability),
            );
        }
        scatter
    }

    /// Picks a unit direction. It may lie below the surface, where the value is zero.
    #[inline(always)]
    pub fn sample(&self, mut random: Vec2) -> Vec3 {
        let glossy =
            self.lobe_probability > 0.0 && sampling::choose(&mut random.x, self.lobe_probability).0;
        let (frame, disk) = (Frame::around(self.normal), sampling::disk(random));
        let local = if let Some(Glass { refracts: true, eta, .. }) = self.glass {
            glass::sample_refraction(&self.lobe, eta, frame.to_local(self.outgoing), disk)
        } else if glossy {
            self.lobe.sample(frame.to_local(self.outgoing), disk)
        } else {
            sampling::lift(disk)
        };
        // One Newton step towards unit length, so that rounding cannot pile up along a path.
        let direction = frame.to_world(local);
        direction * mul_add(direction.dot(direction), -0.5, 1.5)
    }
}

/// A faint lobe that mirrors a bright light is noisier than its albedo suggests.
const LEAST_LOBE_PROBABILITY: f32 = 0.125;

/// A smooth or mapped normal may face away from a viewer who sees the triangle. This turns it back.
#[inline(always)]
fn facing(normal: Vec3, outgoing: Vec3) -> Vec3 {
    if normal.dot(outgoing) < LEAST_COSINE {
        return outgoing
            .mul_add(LEAST_COSINE - normal.dot(outgoing), normal)
            .normalize_or(outgoing);
    }
    normal
}

/// What a white lobe with this entry of the albedo table loses after one bounce.
#[inline(always)]
fn lost(albedo: Vec2) -> f32 {
    max(1.0 - albedo.x - albedo.y, 0.0)
}

/// What a lobe with this entry of the albedo table reflects in all.
#[inline(always)]
fn lobe_albedo(f0: f32, f90: f32, albedo: Vec2) -> f32 {
    mul_add(f0, albedo.x, f90 * albedo.y) * recovered(f0, f90, lost(albedo))
}

/// The sum over any number of bounces between facets, over the first alone. Each further bounce
/// happens with probability `lost`, and reflects the hemisphere's mean of Schlick's Fresnel term.
#[inline(always)]
fn recovered(f0: f32, f90: f32, lost: f32) -> f32 {
    1.0 / mul_add(lerp(f0, f90, 1.0 / 21.0), -lost, 1.0)
}
