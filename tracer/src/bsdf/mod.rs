//! How a surface scatters light: a list of [`Lobe`]s over a Lambertian base.
//!
//! A [`Bsdf`] scatters into one hemisphere, and conserves energy: the base gets exactly what the
//! lobes above it do not reflect. A material with a clearcoat or transmission is several such
//! BSDFs, of which a path picks one [`Layer`].

pub mod ggx;
pub mod glass;
mod lambert;
mod layers;
mod lobe;
mod specular;

use core::marker::PhantomData;

use kernel_std::math::{Vec2, Vec3, lerp, max, min, mul_add, saturate};

use self::ggx::{Ggx, LEAST_COSINE};
use self::glass::Glass;
use self::lambert::Lambert;
pub use self::layers::{CLEARCOAT_F0, Layer};
use self::lobe::{Listed, lobes};
pub use self::lobe::{Lobe, Tinted, View};
use self::specular::{Specular, compensated_albedo};
use crate::material::Values;
use crate::sampler::ALMOST_ONE;
use crate::sampling::{self, Frame, brightness};
use crate::{Scene, Variant};

lobes! {
    specular: Specular;
    glass: Glass, if LAYERS;
}

/// A faint lobe that mirrors a bright light is noisier than its albedo suggests.
const LEAST_LOBE_PROBABILITY: f32 = 0.125;

/// The scattering at one point towards one viewer.
#[derive(Clone, Copy, Debug)]
pub struct Bsdf<F> {
    /// The hemisphere that it scatters into, and the viewer.
    pub view: View,
    base: Lambert,
    lobes: Lobes,
    variant: PhantomData<F>,
}

/// The scattering for one incoming direction.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    /// The BSDF times the cosine.
    pub value: Vec3,
    /// The density with which [`Bsdf::sample`] picks the direction.
    pub pdf_solid_angle: f32,
}

impl<F: Variant> Bsdf<F> {
    /// A Lambertian surface.
    #[inline(always)]
    pub fn lambert(normal: Vec3, albedo: Vec3) -> Self {
        Self::of(View { normal, outgoing: normal }, albedo, Lobes::default())
    }

    #[inline(always)]
    fn of(view: View, albedo: Vec3, lobes: Lobes) -> Self {
        Self { view, base: Lambert { albedo }, lobes, variant: PhantomData }
    }

    /// The opaque part of a material, seen from the unit direction `outgoing`, with its normal on
    /// that side.
    #[inline(always)]
    pub fn opaque(scene: &Scene, values: &Values, outgoing: Vec3) -> Self {
        let base = values.base_color.map(saturate);
        let metallic = saturate(values.metallic);
        let strength = saturate(values.specular);
        if (metallic == 0.0) & (strength == 0.0) {
            return Self::lambert(values.normal, base);
        }

        let view = View { normal: facing(values.normal, outgoing), outgoing };
        let cos_out = view.normal.dot(outgoing);
        let roughness = saturate(values.roughness);
        let albedo = ggx::albedo(scene.ggx_albedo, roughness, cos_out);

        let dielectric_f0 = values.specular_color.map(saturate) * strength;
        let above_base = compensated_albedo(dielectric_f0.max_component(), strength, albedo);
        let diffuse = base * ((1.0 - metallic) * max(1.0 - above_base, 0.0));

        let f0 = dielectric_f0.lerp(base, metallic);
        let f90 = lerp(strength, 1.0, metallic);
        let lobe = Specular::compensated(Ggx::new(roughness, cos_out), f0, f90, albedo);
        let reflected = max(brightness(lobe.albedo(albedo)), 1e-6);
        let probability =
            max(reflected / (reflected + brightness(diffuse)), LEAST_LOBE_PROBABILITY);
        let lobes = Lobes { specular: Listed { lobe, probability }, glass: Listed::default() };
        Self::of(view, diffuse, lobes)
    }

    /// Whether it scatters nothing.
    #[inline(always)]
    pub fn is_black(&self) -> bool {
        (self.lobes.probability::<F>() == 0.0) & (self.base.albedo == Vec3::ZERO)
    }

    /// Its value and its density for a unit direction towards the light.
    #[inline(always)]
    pub fn evaluate(&self, incoming: Vec3) -> Scatter {
        let base = self.base.eval(&self.view, incoming);
        let base_pdf = self.base.pdf(&self.view, incoming);
        let mut sum = Scatter {
            value: base.color * base.scale,
            pdf_solid_angle: base_pdf * (1.0 - self.lobes.probability::<F>()),
        };
        if base_pdf > 0.0 {
            self.lobes.add_to::<F>(&mut sum, &self.view, incoming);
        }
        sum
    }

    /// Picks a unit direction. It may lie below the surface, where the value is zero.
    #[inline(always)]
    pub fn sample(&self, random: Vec2) -> Vec3 {
        // The number that picks a lobe goes on to pick the direction, so all share one set of strata.
        let (start, share) = self.lobes.share_of::<F>(random.x);
        let x = min((random.x - start) / share, ALMOST_ONE);
        let disk = sampling::disk(Vec2 { x, ..random });
        let frame = Frame::around(self.view.normal);
        let outgoing = frame.to_local(self.view.outgoing);
        let local = match self.lobes.sample::<F>(random.x, outgoing, disk) {
            Some(local) => local,
            None => self.base.sample(outgoing, disk),
        };
        // One Newton step towards unit length, so that rounding cannot pile up along a path.
        let direction = frame.to_world(local);
        direction * mul_add(direction.dot(direction), -0.5, 1.5)
    }
}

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
