//! The parts that the tests' scenes are made of.

use fastrand::Rng;
use kernel_std::math::Vec3;
use scene::glam::{DAffine3, DMat3, DQuat, DVec3, dvec3};
use scene::{Camera, Instance, Material, Mesh, Primitive, Projection, Scene};

pub fn floats(v: DVec3) -> [f32; 3] {
    v.as_vec3().to_array()
}

pub fn narrow(v: DVec3) -> Vec3 {
    floats(v).into()
}

pub fn widen(v: impl Into<Vec3>) -> DVec3 {
    v.into().to_array().map(f64::from).into()
}

/// A uniform point of the cube from −1 to 1.
pub fn point(rng: &mut Rng) -> DVec3 {
    dvec3(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0
}

/// A uniform unit vector.
pub fn direction(rng: &mut Rng) -> DVec3 {
    on_sphere(2.0 * rng.f64() - 1.0, std::f64::consts::TAU * rng.f64())
}

/// The unit vector of this height, at this angle from +X towards +Z.
pub fn on_sphere(y: f64, azimuth: f64) -> DVec3 {
    let radius = (1.0 - y * y).sqrt();
    dvec3(radius * azimuth.cos(), y, radius * azimuth.sin())
}

pub fn rotation(rng: &mut Rng) -> DAffine3 {
    DAffine3::from_axis_angle(direction(rng), 6.0 * rng.f64())
}

/// The corners of a parallelogram whose front faces `across × up`.
pub fn corners(centre: DVec3, across: DVec3, up: DVec3) -> [DVec3; 4] {
    [-across - up, across - up, across + up, up - across].map(|offset| centre + offset)
}

/// Two triangles, with UVs that run from (0, 0) at the first corner to (1, 0) at the second.
pub fn quad(corners: [DVec3; 4]) -> Primitive {
    let mut quad = Primitive::new(corners.map(floats), [[0, 1, 2], [0, 2, 3]], 0);
    quad.uvs[0] = vec![[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    quad
}

/// A large square through the origin.
pub fn ground(normal: DVec3) -> Primitive {
    let turn = DQuat::from_rotation_arc(DVec3::Y, normal);
    quad(corners(DVec3::ZERO, turn * DVec3::Z * 20.0, turn * DVec3::X * 20.0))
}

/// Triangles that share no vertex.
pub fn soup(triangles: &[[DVec3; 3]]) -> Primitive {
    let positions: Vec<_> = triangles.as_flattened().iter().copied().map(floats).collect();
    let indices = (0..triangles.len() as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]);
    Primitive::new(positions, indices.collect::<Vec<_>>(), 0)
}

/// The cube from −1 to 1, facing inwards, with each side cut into `cuts²` squares and each vertex
/// then moved by `shape`.
pub fn room(cuts: u32, shape: impl Fn(DVec3) -> DVec3) -> Primitive {
    let mut triangles = Vec::new();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
        let [out, across, up] = [0, 1, 2].map(|i| DVec3::AXES[(axis + i) % 3]);
        let along = |i: u32| (2.0 * f64::from(i) - f64::from(cuts)) / f64::from(cuts);
        let vertex = |(i, j)| shape((out - across * along(i)) * side + up * along(j));
        for (i, j) in (0..cuts * cuts).map(|cell| (cell % cuts, cell / cuts)) {
            let [a, b, c, d] = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)].map(vertex);
            triangles.extend([[a, b, c], [a, c, d]]);
        }
    }
    soup(&triangles)
}

pub fn changed<T>(mut value: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut value);
    value
}

/// A Lambertian surface that emits from its front.
pub fn glowing(albedo: DVec3, radiance: DVec3) -> Material {
    changed(Material::diffuse(floats(albedo)), |material| material.emission = floats(radiance))
}

/// A material with a GGX lobe.
pub fn glossy(color: DVec3, metallic: f32, roughness: f32) -> Material {
    changed(Material::diffuse(floats(color)), |material| {
        (material.metallic, material.roughness, material.specular) = (metallic, roughness, 1.0);
    })
}

/// Adds a mesh with a material of its own, and places it once.
pub fn add(scene: &mut Scene, mut primitive: Primitive, material: Material) -> &mut Instance {
    primitive.material = scene.materials.len();
    scene.materials.push(material);
    scene.instances.push(Instance::new("", scene.meshes.len(), DAffine3::IDENTITY));
    scene.meshes.push(Mesh::new("", [primitive]));
    scene.instances.last_mut().unwrap()
}

pub fn scene_of(primitive: Primitive, material: Material) -> Scene {
    changed(Scene::default(), |scene| _ = add(scene, primitive, material))
}

/// A camera whose parallel rays travel against the unit vector `back`.
pub fn parallel_view(eye: DVec3, back: DVec3, half_height: f64) -> Camera {
    let axes = DMat3::from_quat(DQuat::from_rotation_arc(DVec3::Z, back));
    let transform = DAffine3::from_mat3_translation(axes, eye);
    Camera::new("", transform, Projection::Orthographic { half_height })
}

pub fn decode_srgb(code: u8) -> f64 {
    let x = f64::from(code) / 255.0;
    if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) }
}
