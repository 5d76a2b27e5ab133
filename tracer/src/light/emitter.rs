//! Emissive triangles.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec2, Vec3, mul_add, sqrt};

use super::{LightSample, Receiver};
use crate::features::outlined;
use crate::geometry::Hit;
use crate::surface::ROUNDING;
use crate::{NONE, Scene, Variant, material, sampling};

/// An emissive triangle of one instance, in world space.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Emitter {
    /// Its first corner.
    pub a: Vec3,
    /// Its area in world space.
    pub area: f32,
    /// From the first corner to the second.
    pub ab: Vec3,
    /// Its [`clearance`](crate::surface::Surface::clearance).
    pub clearance: f32,
    /// From the first corner to the third.
    pub ac: Vec3,
    /// Its bit trail in the light tree: from the lowest bit, 1 for each second child.
    pub trail: u32,
    /// The unit normal of its front.
    pub normal: Vec3,
    /// Index into the scene's instances.
    pub instance: u32,
    /// Its radiance, if that is the same all over.
    pub radiance: Vec3,
    /// Its leaf if its radiance varies, and otherwise [`NONE`].
    pub varying_leaf: u32,
    /// 1 if its back emits too. The other words are unused.
    pub two_sided: [u32; 4],
}

impl Emitter {
    #[inline(always)]
    pub(super) fn pdf_solid_angle(
        &self,
        probability: f32,
        distance_squared: f32,
        cosine: f32,
    ) -> f32 {
        probability * distance_squared / (self.area * cosine)
    }

    /// Picks a point uniformly, on an emitter that was picked with this probability.
    #[inline(always)]
    pub(super) fn sample<F: Variant>(
        &self,
        scene: &Scene,
        receiver: &Receiver,
        random: Vec2,
        probability: f32,
    ) -> LightSample {
        let barycentric = sampling::triangle(random);
        let offset = self
            .ac
            .mul_add(barycentric.y, self.ab.mul_add(barycentric.x, self.a - receiver.position));
        let distance_squared = offset.dot(offset);
        let distance = sqrt(distance_squared);
        let direction = offset * (1.0 / distance);
        let cosine = -self.normal.dot(direction);
        let cosine = if self.two_sided[0] != 0 { cosine.abs() } else { cosine };
        // The ray stops where it is sure to be still in front of the triangle.
        let max_t = distance - mul_add(distance, ROUNDING, self.clearance) / cosine;
        let pdf_solid_angle = self.pdf_solid_angle(probability, distance_squared, cosine);
        if !((pdf_solid_angle > 0.0) & (max_t > 0.0)) {
            return LightSample::default();
        }
        let mut radiance = self.radiance;
        if self.varying_leaf != NONE {
            let point = Hit { barycentric, leaf: self.varying_leaf, instance: self.instance };
            let scene = *scene;
            radiance = outlined(
                F::LOBES && F::MATERIAL_GRAPHS,
                #[inline(always)]
                move || material::emitted::<F>(&scene, point, direction),
            );
        }
        LightSample {
            direction,
            max_t,
            weighted_radiance: radiance * (1.0 / pdf_solid_angle),
            pdf_solid_angle,
        }
    }
}
