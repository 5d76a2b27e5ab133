//! Packs a camera.

use glam::DVec3;
use kernel_std::math::vec2;

use super::{Packed, narrow, split};
use crate::{Camera, Projection};

impl Packed {
    /// A camera's view of this scene, for a picture of this width and height.
    pub fn camera(&self, camera: &Camera, size: [u32; 2]) -> tracer::camera::Camera {
        camera.pack(self.origin, size)
    }
}

impl Camera {
    /// Its view for a picture of this width and height, as a kernel of your own takes it. That has no lens.
    pub fn for_kernel(&self, size: [u32; 2]) -> kernel_scene::Camera {
        let position = self.transform.translation;
        kernel_scene::Camera::new(self.pack(position, size), split(position))
    }

    fn pack(&self, origin: DVec3, [width, height]: [u32; 2]) -> tracer::camera::Camera {
        let axes = self.transform.matrix3;
        let forward = (-axes.z_axis).normalize_or(DVec3::NEG_Z);
        let right = forward.cross(axes.y_axis).normalize_or(forward.any_orthonormal_vector());
        let (half_height, orthographic) = match self.projection {
            Projection::Perspective { yfov_radians } => (libm::tan(yfov_radians / 2.0), 0),
            Projection::Orthographic { half_height } => (half_height, 1),
        };
        let pixel = 2.0 * half_height / f64::from(height);
        tracer::camera::Camera {
            position: narrow(self.transform.translation - origin),
            forward: narrow(forward),
            right: narrow(right * pixel),
            down: narrow(forward.cross(right) * pixel),
            centre: vec2(width as f32, height as f32) * 0.5,
            orthographic,
            near: self.near as f32,
            far: self.far as f32,
            lens_radius: self.lens_radius as f32,
            focus: self.focus as f32,
        }
    }
}
