//! How a surface scatters light.

use kernel_std::math::Vec3;
use tracer::Variant;
use tracer::bsdf::{Arrival, Event, Layer, Scatter};
use tracer::geometry::Visibility;
use tracer::material::Wanted;
use tracer::surface::fold;

use crate::ray::Point;
use crate::{Ray, Receiver, Sampler, Surface};

/// The scattering at one point towards one viewer, to one side of the surface.
///
/// Of a material with several layers, such as a clearcoat or glass, it is one that was picked at
/// random, and weighted so that the mean is the whole material. A volume refracts against air.
#[derive(Clone, Copy, Debug)]
pub struct Bsdf<M = crate::Gltf> {
    layer: Layer<M>,
    outgoing: Vec3,
    /// The triangle's unit normal on the side that it scatters to.
    side: Vec3,
    origin: Point,
}

/// A direction that a [`Bsdf`] picked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BsdfSample {
    /// An [indirect](Visibility::INDIRECT) ray, of unit direction.
    pub ray: Ray,
    /// The BSDF times the cosine, over the density.
    pub weight: Vec3,
    /// The density over solid angle. It is infinite for a ray that passes straight through.
    pub pdf: f32,
}

impl<M: Variant> Surface<'_, M> {
    /// Evaluates its material, with one of the sampler's dimensions.
    #[inline(always)]
    pub fn bsdf(&self, outgoing: Vec3, sampler: &mut Sampler) -> Bsdf<M> {
        let shading = self.shading(outgoing, Wanted::ALL);
        // Dispersion is told of no throughput, so each surface must pick its channel afresh.
        let arrival = Arrival { sampler: sampler.apart(), ..Arrival::new(&self.packed, outgoing) };
        let layer = Layer::pick(self.scene.packed.albedos, &shading, &arrival, sampler.value());
        let side = if layer.event == Event::Reflects { arrival.side } else { -arrival.side };
        Bsdf { layer, outgoing, side, origin: self.scene.unshift(self.packed.ray_origin(side)) }
    }
}

impl<M: Variant> Bsdf<M> {
    /// The BSDF times the cosine, for a unit direction towards the light.
    #[inline(always)]
    pub fn evaluate(&self, incoming: Vec3) -> Vec3 {
        self.scatter(incoming).value
    }

    /// The density over solid angle with which [`sample`](Bsdf::sample) picks a unit direction.
    #[inline(always)]
    pub fn pdf(&self, incoming: Vec3) -> f32 {
        self.scatter(incoming).pdf_solid_angle
    }

    /// Picks a direction with one of the sampler's dimensions, unless the light is absorbed.
    #[inline(always)]
    pub fn sample(&self, sampler: &mut Sampler) -> Option<BsdfSample> {
        let random = sampler.point();
        let ray = |direction| Ray::from_point(self.origin, direction, Visibility::INDIRECT);
        if M::GLASS && matches!(self.layer.event, Event::Passes | Event::PassesUnseen) {
            let weight = self.layer.weight;
            return Some(BsdfSample { ray: ray(-self.outgoing), weight, pdf: f32::INFINITY });
        }
        let direction = fold(self.layer.bsdf.sample(random)?, self.side);
        let Scatter { value, pdf_solid_angle: pdf } = self.scatter(direction);
        let weight = value * (1.0 / pdf);
        ((pdf > 0.0) & (value != Vec3::ZERO)).then_some(BsdfSample {
            ray: ray(direction),
            weight,
            pdf,
        })
    }

    /// Its point, for picking the lights that it scatters.
    #[inline(always)]
    pub fn receiver(&self) -> Receiver {
        let normal = self.layer.bsdf.normal;
        Receiver {
            point: self.origin,
            normal: if normal == Vec3::ZERO { self.side } else { normal },
        }
    }

    /// What a shading normal sends into the triangle is mirrored out, so that no light is lost.
    #[inline(always)]
    fn scatter(&self, incoming: Vec3) -> Scatter {
        let height = self.side.dot(incoming);
        let mut sum = Scatter { value: Vec3::ZERO, pdf_solid_angle: 0.0 };
        if height > 0.0 {
            for mirrored in 0..2 {
                let direction = self.side.mul_add(-2.0 * height * mirrored as f32, incoming);
                let scatter = self.layer.bsdf.evaluate(direction);
                sum.value += scatter.value * self.layer.weight;
                sum.pdf_solid_angle += scatter.pdf_solid_angle;
            }
        }
        sum
    }
}
