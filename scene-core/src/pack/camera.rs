//! Packs a camera.

use glam::DVec3;
use kernel_std::math::vec2;

use super::{Packed, narrow};
use crate::{Camera, Projection};

impl Packed {
    /// A camera's view of this scene, for a picture of this width and height.
    pub fn camera(&self, camera: &Camera, [width, height]: [u32; 2]) -> tracer::camera::Camera {
        let axes = camera.transform.matrix3;
        let forward = (-axes.z_axis).normalize_or(DVec3::NEG_Z);
        let right = forward.cross(axes.y_axis).normalize_or(forward.any_orthonormal_vector());
        let (half_height, orthographic) = match camera.projection {
            Projection::Perspective { yfov_radians } => (libm::tan(yfov_radians / 2.0), 0),
            Projection::Orthographic { half_height } => (half_height, 1),
        };
        let pixel = 2.0 * half_height / f64::from(height);
        tracer::camera::Camera {
            position: narrow(camera.transform.translation - self.origin),
            forward: narrow(forward),
            right: narrow(right * pixel),
            down: narrow(forward.cross(right) * pixel),
            centre: vec2(width as f32, height as f32) * 0.5,
            orthographic,
            near: camera.near as f32,
            far: camera.far as f32,
        }
    }
}
