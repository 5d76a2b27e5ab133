//! The scene on the host.

use device_api::Buffer;
use kernel_std::Plain;
use kernel_std::math::{Vec3, vec3};
use sdf_kernels::field::{Camera, Daylight, FieldArg, Shape};

/// Shapes, their light, and where they are seen from.
#[derive(Clone, Debug)]
pub struct Scene {
    pub shapes: Vec<Shape>,
    pub daylight: Daylight,
    /// Shapes nearer to each other than this melt together. It is above 0.
    pub melt: f32,
    pub eye: Vec3,
    pub target: Vec3,
}

impl Scene {
    /// A ring, a block and some drops on a floor, which is the first shape.
    pub fn still_life() -> Self {
        let half_size = Vec3::ZERO;
        let ring = 0.0;
        let ball = |centre, radius, albedo, gloss| Shape {
            centre,
            radius,
            half_size,
            ring,
            albedo,
            gloss,
        };
        let grey = Vec3::splat(0.6);
        let red = vec3(0.8, 0.15, 0.1);
        let gold = vec3(0.9, 0.6, 0.15);
        let blue = vec3(0.1, 0.3, 0.7);
        Self {
            shapes: vec![
                Shape {
                    half_size: vec3(30.0, 1.0, 30.0),
                    ..ball(vec3(0.0, -1.0, 0.0), 0.0, grey, 0.0)
                },
                Shape { ring: 0.9, ..ball(vec3(0.0, 0.45, 0.4), 0.2, gold, 0.1) },
                ball(vec3(0.0, 0.75, 0.4), 0.5, grey, 0.9),
                Shape {
                    half_size: vec3(0.4, 0.6, 0.4),
                    ..ball(vec3(-2.0, 0.85, -0.3), 0.1, blue, 0.05)
                },
                ball(vec3(2.0, 0.7, 0.0), 0.55, red, 0.05),
                ball(vec3(2.3, 1.45, 0.1), 0.3, red, 0.05),
                ball(vec3(1.6, 1.35, 0.3), 0.2, red, 0.05),
            ],
            daylight: Daylight {
                sky_radiance: vec3(0.35, 0.45, 0.65),
                to_sun: vec3(-0.5, 0.7, 0.4).normalize(),
                sun_irradiance: vec3(3.0, 2.7, 2.2),
            },
            melt: 0.15,
            eye: vec3(0.5, 2.8, 6.0),
            target: vec3(0.0, 0.7, 0.0),
        }
    }

    /// The scene as a kernel's argument, given its shapes on the device.
    pub(crate) fn field(&self, shapes: &Buffer<Shape>) -> FieldArg {
        FieldArg { shapes: shapes.input(), daylight: Plain(self.daylight), melt: self.melt }
    }

    pub(crate) fn camera(&self, size: [u32; 2]) -> Camera {
        let [width, height] = size.map(|side| side as f32);
        let forward = (self.target - self.eye).normalize();
        let right = forward.cross(vec3(0.0, 1.0, 0.0)).normalize() * (0.6 / height);
        let down = forward.cross(right);
        Camera {
            position: self.eye,
            corner: forward - (right * width + down * height) * 0.5,
            right,
            down,
        }
    }
}
