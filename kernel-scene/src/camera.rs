//! Camera rays.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec2, Vec3};
use tracer::geometry::Visibility;

use crate::Ray;
use crate::ray::Point;

/// A view for a picture of some size. The host gets it from `scene::Camera::for_kernel`, and passes it
/// as `Plain<Camera>`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Camera {
    /// It stands at zero.
    packed: tracer::camera::Camera,
    position: [Vec3; 2],
}

impl Camera {
    #[doc(hidden)]
    pub fn new(packed: tracer::camera::Camera, position: [Vec3; 2]) -> Self {
        Self { packed, position }
    }

    /// The [camera](Visibility::CAMERA) ray through a point of a pixel, counted from the top left. It
    /// has a unit direction, and goes from the near plane to the far one.
    #[inline(always)]
    pub fn ray(&self, pixel: [u32; 2], within_pixel: Vec2) -> Ray {
        let (offset, direction) = self.packed.ray(pixel, within_pixel);
        let origin = Point { anchor: self.position, offset };
        let max_t = self.packed.far_distance(offset, direction);
        Ray { max_t, ..Ray::from_point(origin, direction, Visibility::CAMERA) }
    }
}
