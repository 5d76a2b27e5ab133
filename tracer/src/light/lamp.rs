//! The lights of `KHR_lights_punctual`.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec2, Vec3, mul_add, saturate, sqrt, vec3};

use super::{LightSample, Receiver};
use crate::sampling::{Frame, disk};
use crate::surface::ROUNDING;

/// A directional, point or spot light.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Lamp {
    /// Where it is, unless it is directional.
    pub position: Vec3,
    /// One over the square of its range: 0 if it has none, and negative if it is directional.
    pub inverse_range_squared: f32,
    /// The unit direction in which it shines.
    pub direction: Vec3,
    /// Its cone's ramp is the cosine from the direction times this, plus `cone_offset`.
    pub cone_scale: f32,
    /// Its irradiance, at unit distance unless it is directional.
    pub intensity: Vec3,
    /// 1 with a scale of 0 for a lamp that has no cone.
    pub cone_offset: f32,
    /// That of the disk which it shows to any receiver, at unit distance if it is directional.
    pub radius: f32,
    /// Fills the struct up to its alignment.
    pub padding: [u32; 3],
}

impl Lamp {
    /// The light of a lamp that was picked with this probability. `square` picks a point of its disk, which moves
    /// its shadows and leaves its cone and its falloff alone.
    #[inline(always)]
    pub fn sample(&self, receiver: &Receiver, square: Vec2, probability: f32) -> LightSample {
        let mut direction = -self.direction;
        let mut max_t = f32::MAX;
        let mut falloff = 1.0;
        if self.inverse_range_squared >= 0.0 {
            let offset = self.position - receiver.position;
            let distance_squared = offset.dot(offset);
            if distance_squared < f32::MIN_POSITIVE {
                return LightSample::default();
            }
            let distance = sqrt(distance_squared);
            direction = offset * (1.0 / distance);
            // A lamp that sits on a ceiling is not shadowed by it.
            max_t = distance - 16.0 * ROUNDING * (distance + self.position.abs().max_component());
            let cone = saturate(mul_add(
                -self.direction.dot(direction),
                self.cone_scale,
                self.cone_offset,
            ));
            let reach = distance_squared * self.inverse_range_squared;
            falloff = cone * cone * saturate(mul_add(reach, -reach, 1.0)) / distance_squared;
        }
        if self.radius > 0.0 {
            let is_local = self.inverse_range_squared >= 0.0;
            let Vec2 { x, y } = disk(square) * self.radius;
            let offset =
                Frame::around(direction).to_world(vec3(x, y, if is_local { max_t } else { 1.0 }));
            let distance = offset.length();
            direction = offset * (1.0 / distance);
            max_t = if is_local { distance } else { max_t };
        }
        let weighted_radiance = self.intensity * (falloff / probability);
        LightSample { direction, max_t, weighted_radiance, pdf_solid_angle: f32::INFINITY }
    }
}
