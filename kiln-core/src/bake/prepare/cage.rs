//! Where projecting rays start, for each corner of each baked triangle.

use std::collections::HashMap;

use kernel_std::math::Vec4;
use scene::glam::{DMat3, DVec3, Vec3};
use scene::{Primitive, Scene};

use super::roles::primitives;

/// The triangles of an instance, in the kernels' world space.
pub(crate) fn corners(scene: &Scene, instance: usize, origin: DVec3) -> Vec<[Vec4; 3]> {
    let transform = scene.instances[instance].transform;
    at_corners(scene, instance, |place| transform.transform_point3(widen(place)) - origin)
}

/// At each corner, the mean world-space normal of all the corners in its place, weighed by their
/// angles. It has no jump at a hard edge, so no wedge of the high mesh lies between the rays.
pub(crate) fn average_normals(scene: &Scene, instance: usize) -> Vec<[Vec4; 3]> {
    let key = |place: [f32; 3]| place.map(|value| (value + 0.0).to_bits());
    let matrix = scene.instances[instance].transform.matrix3;
    let normals_to_world = matrix.try_inverse().unwrap_or(DMat3::ZERO).transpose();
    let mut sums = HashMap::<_, DVec3>::new();
    for Primitive { positions, normals, triangles, .. } in primitives(scene, instance) {
        for vertices in triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]) {
            let vertex = vertices[0] as usize;
            let [a, b, c] = vertices.map(|i| widen(positions[i as usize]));
            let Some(flat) = (b - a).cross(c - a).try_normalize() else { continue };
            let normal = normals_to_world * normals.get(vertex).copied().map_or(flat, widen);
            let angle = angle_between(matrix * (b - a), matrix * (c - a));
            *sums.entry(key(positions[vertex])).or_default() += normal.normalize_or_zero() * angle;
        }
    }
    // The two sides of a sheet cancel. With no direction there, its rays follow its own normals.
    let mean = |sum: &DVec3| if sum.length() > 1e-4 { sum.normalize() } else { DVec3::ZERO };
    at_corners(scene, instance, |place| sums.get(&key(place)).map_or(DVec3::ZERO, mean))
}

fn at_corners(scene: &Scene, instance: usize, value: impl Fn([f32; 3]) -> DVec3) -> Vec<[Vec4; 3]> {
    let value = |place| Vec4::from(value(place).as_vec3().extend(0.0).to_array());
    let mut all = Vec::new();
    for Primitive { positions, triangles, .. } in primitives(scene, instance) {
        all.extend(triangles.iter().map(|corners| corners.map(|i| value(positions[i as usize]))));
    }
    all
}

fn widen(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).into()
}

/// glam's own would call the platform's `acos`.
pub(super) fn angle_between(a: DVec3, b: DVec3) -> f64 {
    libm::acos((a.dot(b) / (a.length() * b.length())).clamp(-1.0, 1.0))
}
