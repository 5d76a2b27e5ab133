//! Picking a light, and the density of having picked one.

use core::f32::consts::FRAC_1_PI;

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, max};
use tracer::geometry::Visibility;
use tracer::sampling::{Frame, disk, lift};
use tracer::{NONE, Variant, light};

use crate::ray::Point;
use crate::{Ray, Sampler, Scene, Surface};

/// A point that gathers light from one half of all directions. A buffer can hold it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Receiver {
    pub(crate) point: Point,
    pub(crate) normal: Vec3,
}

impl Receiver {
    /// A point in the open, which faces along a unit normal. For one on a surface, take
    /// [`Bsdf::receiver`](crate::Bsdf::receiver).
    #[inline(always)]
    pub fn new(position: Vec3, normal: Vec3) -> Self {
        Self { point: Point::new(position), normal }
    }
}

/// Light that reaches a receiver if nothing is in the way.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LightSample {
    /// A [shadow](Visibility::SHADOW) ray of unit direction, which ends just before the light.
    pub ray: Ray,
    /// The radiance over the density.
    pub weight: Vec3,
    /// The density over solid angle. It is infinite for a lamp, which no ray can meet.
    pub pdf: f32,
}

impl<M: Variant> Scene<'_, M> {
    /// The sky's radiance from a unit direction.
    #[inline(always)]
    pub fn sky(&self, direction: Vec3) -> Vec3 {
        let mapped = self.packed.lights.sky.radiance(direction);
        light::sky_radiance::<M>(&self.packed, direction, mapped)
    }

    /// Picks a lamp, a point of an emissive triangle or a direction of the sky, by how much light each
    /// is likely to give. It takes three of the sampler's dimensions, and fails where the pick is dark.
    ///
    /// Unlit materials are never picked.
    #[inline(always)]
    pub fn sample_light(&self, receiver: Receiver, sampler: &mut Sampler) -> Option<LightSample> {
        let (numbers, dimension) = sampler.take(2);
        let plain_share = self.plain_sky_share();
        let (sample, share) = if sampler.value() < plain_share {
            let local = lift(disk(numbers.point(dimension)));
            let sample = light::LightSample {
                direction: Frame::around(receiver.normal).to_world(local),
                max_t: f32::MAX,
                weighted_radiance: self.packed.lights.sky.color * (1.0 / (local.z * FRAC_1_PI)),
                pdf_solid_angle: local.z * FRAC_1_PI,
            };
            (sample, plain_share)
        } else if self.packed.lights.any() {
            let packed = self.packed_receiver(receiver);
            let pick = (self.packed.lights.one_pick(&packed), 0);
            (light::sample::<M>(&self.packed, &packed, pick, numbers, dimension), 1.0 - plain_share)
        } else {
            return None;
        };
        let mut ray = Ray::from_point(receiver.point, sample.direction, Visibility::SHADOW);
        ray.max_t = sample.max_t;
        let weight = sample.weighted_radiance * (1.0 / share);
        let pdf = sample.pdf_solid_angle * share;
        ((pdf > 0.0) & (weight != Vec3::ZERO)).then_some(LightSample { ray, weight, pdf })
    }

    /// The density with which [`sample_light`](Scene::sample_light) picks a unit direction of the sky.
    #[inline(always)]
    pub fn sky_pdf(&self, receiver: Receiver, direction: Vec3) -> f32 {
        let lights = &self.packed.lights;
        if lights.sky.texels.is_empty() {
            return self.plain_sky_share() * max(receiver.normal.dot(direction), 0.0) * FRAC_1_PI;
        }
        let pick = lights.one_pick(&self.packed_receiver(receiver));
        lights.sky_and_pdf(pick, direction).1
    }

    /// The density with which it picks a point of a surface, which is 0 unless that is a light.
    #[inline(always)]
    pub fn emitter_pdf(&self, receiver: Receiver, surface: &Surface<M>) -> f32 {
        let surface = &surface.packed;
        let rank = surface.attributes.triangle.emitter();
        let first = surface.instance.first_emitter;
        if (rank == NONE) | (first == NONE) {
            return 0.0;
        }
        let receiver = self.packed_receiver(receiver);
        let offset = surface.position - receiver.position;
        let cosine = surface.geometric_normal.dot(offset.normalize_or(Vec3::ZERO)).abs();
        let lights = &self.packed.lights;
        let pdf =
            lights.emitter_pdf(&receiver, lights.one_pick(&receiver), first + rank, offset, cosine);
        pdf * (1.0 - self.plain_sky_share())
    }

    /// The probability of picking a sky of one colour, which the tracer's own sampling leaves out.
    #[inline(always)]
    fn plain_sky_share(&self) -> f32 {
        let lights = &self.packed.lights;
        let is_plain = lights.sky.texels.is_empty() & (lights.sky.color != Vec3::ZERO);
        match (is_plain, lights.any()) {
            (false, _) => 0.0,
            (true, true) => 0.5,
            (true, false) => 1.0,
        }
    }

    #[inline(always)]
    fn packed_receiver(&self, Receiver { point, normal }: Receiver) -> light::Receiver {
        light::Receiver { position: self.shift(point), normal }
    }
}
