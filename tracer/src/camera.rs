//! Camera rays.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec2, Vec3};

/// A view, scaled to the picture's pixels.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Camera {
    /// The eye, or the middle of an orthographic view.
    pub position: Vec3,
    /// The unit direction through the middle of the picture.
    pub forward: Vec3,
    /// One pixel to the right: at unit distance, or anywhere in an orthographic view.
    pub right: Vec3,
    /// One pixel down, likewise.
    pub down: Vec3,
    /// The middle of the picture, in pixels.
    pub centre: Vec2,
    /// 1 if the rays are parallel.
    pub orthographic: u32,
}

impl Camera {
    /// The origin and the unit direction of the ray through a point of a pixel.
    #[inline(always)]
    pub fn ray(&self, [x, y]: [u32; 2], within_pixel: Vec2) -> (Vec3, Vec3) {
        let point = Vec2 { x: x as f32, y: y as f32 } - self.centre + within_pixel;
        let offset = self.right.mul_add(point.x, self.down * point.y);
        if self.orthographic != 0 {
            (self.position + offset, self.forward)
        } else {
            (self.position, (self.forward + offset).normalize())
        }
    }
}
