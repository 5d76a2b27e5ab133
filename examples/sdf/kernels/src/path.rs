//! What happens to one path. Both modes call these functions, in one order, so their bits agree.

use core::f32::consts::FRAC_1_PI;

use bytemuck::{Pod, Zeroable};
use kernel_std::math::Vec3;
use kernel_std::{Plain, Slots, arguments};

use crate::field::{Camera, FieldArg, March};
use crate::random;

arguments! {
    /// The scene and the settings of a render.
    pub struct JobArg => Job {
        pub field: FieldArg,
        pub camera: Plain<Camera>,
        /// The most surfaces that a path meets.
        pub surfaces: u64,
    }
}

/// A path between two surfaces.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Path {
    pub origin: Vec3,
    pub slot: u32,
    pub direction: Vec3,
    /// Keys its random numbers.
    pub key: u32,
    pub throughput: Vec3,
    /// The number of bounces so far.
    pub surfaces: u32,
    pub radiance: Vec3,
    /// How far its ray goes, once that has been marched.
    pub distance: f32,
}

impl Path {
    /// The path of a slot, at the camera.
    #[inline(always)]
    pub fn start(job: &Job, slots: Slots, slot: u32) -> Self {
        let ([x, y], sample) = slots.batch.work(slot);
        let key = random::key([x, y], sample);
        let Camera { position, corner, right, down } = job.camera;
        let (u, v) = random::pair(key, 0);
        let direction = down.mul_add(y as f32 + v, right.mul_add(x as f32 + u, corner)).normalize();
        Self { origin: position, slot, direction, key, throughput: Vec3::ONE, ..Self::zeroed() }
    }

    #[inline(always)]
    pub fn march(&self) -> March {
        March::new(self.origin, self.direction)
    }

    /// Adds the sky if the ray has left the scene, and says whether it has.
    #[inline(always)]
    pub fn escape(&mut self, job: &Job) -> bool {
        let escapes = self.distance == f32::INFINITY;
        if escapes {
            self.radiance += self.throughput * job.field.daylight.sky_radiance;
        }
        escapes
    }

    /// Adds the sun at the hit, picks the next ray, and says whether the path goes on.
    #[inline(always)]
    pub fn scatter(&mut self, job: &Job) -> bool {
        let field = &job.field;
        let daylight = job.field.daylight;
        let hit = self.direction.mul_add(self.distance, self.origin);
        let shape = field.nearest_shape(hit);
        let (normal, origin) = field.surface(hit);
        self.origin = origin;
        self.surfaces += 1;
        if random::pair(self.key, 2 * self.surfaces).0 < shape.gloss {
            self.direction = normal.mul_add(-2.0 * normal.dot(self.direction), self.direction);
        } else {
            self.throughput *= shape.albedo;
            let cosine = normal.dot(daylight.to_sun);
            if cosine > 0.0 && March::new(origin, daylight.to_sun).finish(field) == f32::INFINITY {
                self.radiance += self.throughput * daylight.sun_irradiance * (cosine * FRAC_1_PI);
            }
            self.direction = random::cosine_direction(normal, self.key, 2 * self.surfaces + 1);
        }
        u64::from(self.surfaces) < job.surfaces
    }

    /// Ends the path, and stores its sample: the radiance, and 1 to count it.
    #[inline(always)]
    pub fn end(&self, slots: Slots) {
        slots.set(0, self.slot, self.radiance.extend(1.0));
    }
}
