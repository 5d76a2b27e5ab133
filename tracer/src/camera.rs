//! Camera rays.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec2, Vec3, min};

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
    /// The distance along `forward` at which the view starts.
    pub near: f32,
    /// The distance at which it ends, or infinity.
    pub far: f32,
    /// The radius of the lens, or 0 for a pinhole.
    pub lens_radius: f32,
    /// The distance along `forward` that the lens shows sharp.
    pub focus: f32,
}

impl Camera {
    /// The origin and the unit direction of the ray through a point of a pixel. It starts on the near
    /// plane.
    #[inline(always)]
    pub fn ray(&self, [x, y]: [u32; 2], within_pixel: Vec2) -> (Vec3, Vec3) {
        let point = Vec2 { x: x as f32, y: y as f32 } - self.centre + within_pixel;
        let offset = self.right.mul_add(point.x, self.down * point.y);
        if self.orthographic != 0 {
            (self.forward.mul_add(self.near, self.position + offset), self.forward)
        } else {
            let direction = self.forward + offset;
            (direction.mul_add(self.near, self.position), direction.normalize())
        }
    }

    /// The same through a thin lens, from a point of the unit disk.
    #[inline(always)]
    pub fn ray_through_lens(
        &self,
        [x, y]: [u32; 2],
        within_pixel: Vec2,
        disk: Vec2,
    ) -> (Vec3, Vec3) {
        let point = Vec2 { x: x as f32, y: y as f32 } - self.centre + within_pixel;
        let offset = self.right.mul_add(point.x, self.down * point.y);
        let on_lens = self.right.normalize().mul_add(disk.x, self.down.normalize() * disk.y)
            * self.lens_radius;
        let (start, centre) = if self.orthographic != 0 {
            (on_lens + offset, self.forward)
        } else {
            (on_lens, self.forward + offset)
        };
        let direction = centre - on_lens / self.focus;
        (direction.mul_add(self.near, self.position + start), direction.normalize())
    }

    /// The distance from the camera to the near plane, along one of its rays.
    #[inline(always)]
    pub fn near_distance(&self, direction: Vec3) -> f32 {
        self.near / self.forward.dot(direction)
    }

    /// How far one of its rays goes from a point before it meets the far plane.
    #[inline(always)]
    pub fn far_distance(&self, point: Vec3, direction: Vec3) -> f32 {
        let depth = self.far - self.forward.dot(point - self.position);
        min(depth / self.forward.dot(direction), f32::MAX)
    }
}
