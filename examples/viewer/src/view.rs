//! The geometry of the mouse: rays through pixels, orbits and drags.

use kiln::Ray;
use kiln::scene::Camera;
use kiln::scene::glam::{DAffine3, DVec2, DVec3, Vec3};

const RADIANS_PER_PIXEL: f64 = 0.006;

/// The ray through the centre of a pixel.
pub fn ray(camera: &Camera, size: [u32; 2], pixel: DVec2) -> Ray {
    let ray = camera.for_kernel(size).ray(pixel.as_uvec2().into(), [0.5; 2].into());
    Ray::new(ray.origin().to_array(), ray.direction.to_array())
}

/// The point at a distance along a ray.
pub fn along(ray: Ray, t: f64) -> DVec3 {
    Vec3::from(ray.origin).as_dvec3() + t * Vec3::from(ray.direction).as_dvec3()
}

/// The point of a ray that is as far in front of the camera as another point.
pub fn at_depth_of(camera: &Camera, ray: Ray, point: DVec3) -> DVec3 {
    let back = camera.transform.z_axis;
    let direction = Vec3::from(ray.direction).as_dvec3();
    along(ray, (point - along(ray, 0.0)).dot(back) / direction.dot(back))
}

/// Swings a camera round a pivot for a movement of the mouse, and brings it nearer for a turn of the wheel.
#[allow(
    clippy::disallowed_methods,
    reason = "the mouse decides the camera, so its last bits are free"
)]
pub fn orbit(camera: &Camera, pivot: DVec3, movement: DVec2, wheel: f64) -> Camera {
    let angles = -RADIANS_PER_PIXEL * movement;
    let turn = DAffine3::from_rotation_y(angles.x)
        * DAffine3::from_axis_angle(camera.transform.x_axis.normalize(), angles.y);
    let mut camera = camera.clone();
    let offset = (camera.transform.translation - pivot) * (1.0 - 0.1 * wheel.clamp(-1.0, 1.0));
    camera.transform.matrix3 = turn.matrix3 * camera.transform.matrix3;
    camera.transform.translation = pivot + turn.transform_vector3(offset);
    camera
}
