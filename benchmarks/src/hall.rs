//! A hall with one open side, rough ground, boulders, and lamps under its ceiling.
//!
//! More of a thing makes each one smaller, so the picture and the paths' lengths stay alike.

use std::f32::consts::{PI, TAU};
use std::fmt;

use fastrand::Rng;
use kiln::scene::glam::{DAffine3, DQuat, DVec3, Vec3, vec3};
use kiln::scene::{
    Camera, Image, Instance, Material, Mesh, Pixels, Primitive, Projection, Texture,
};
use kiln::{Environment, Scene};

/// Half of the hall's width and depth.
const REACH: f32 = 5.0;
const HEIGHT: f32 = 4.0;
const BOULDER_TRIANGLES: u32 = 2048;

#[derive(Clone, Copy)]
pub struct Hall {
    /// Roughly how many triangles the ground has.
    pub triangles: u32,
    /// The number of boulders, which share one mesh.
    pub instances: u32,
    /// The number of emissive squares.
    pub lights: u32,
}

impl fmt::Display for Hall {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { triangles, instances, lights } = self;
        write!(
            f,
            "a hall with {triangles} triangles of ground, {instances} instances of {BOULDER_TRIANGLES} triangles, and {lights} lights"
        )
    }
}

impl Hall {
    /// The object that has UVs to bake.
    pub const GROUND: &str = "Ground";

    /// Where the camera is. It looks along −Z.
    pub const EYE: Vec3 = vec3(0.0, 0.5 * HEIGHT, REACH);

    /// A point inside the hall, above the ground.
    pub fn point(rng: &mut Rng) -> Vec3 {
        let across = |rng: &mut Rng| (2.0 * rng.f32() - 1.0) * 0.95 * REACH;
        vec3(across(rng), (0.1 + 0.8 * rng.f32()) * HEIGHT, across(rng))
    }

    pub fn scene(self) -> Scene {
        let mut scene = Scene::default();
        let rng = &mut Rng::with_seed(1);
        let ground = sheet(self.triangles, |u, v| {
            let height = 0.15 * (17.0 * u).sin() * (13.0 * v).cos() + 0.02 * (140.0 * u * v).sin();
            vec3((2.0 * u - 1.0) * REACH, height, (2.0 * v - 1.0) * REACH)
        });
        add(&mut scene, Self::GROUND, ground, Material::diffuse([0.5, 0.45, 0.4]), [HERE]);

        let corner = |x: f32, y: f32, z: f32| [x * REACH, y * HEIGHT, z * REACH];
        let corners =
            [-1.0, 1.0].map(|z| [-0.1, 1.0].map(|y| [-1.0, 1.0].map(|x| corner(x, y, z))));
        let faces = [[0, 1, 3, 2], [4, 0, 2, 6], [1, 5, 7, 3], [2, 3, 7, 6]];
        let triangles = faces.map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
        let walls =
            Primitive::new(corners.as_flattened().as_flattened(), triangles.as_flattened(), 0);
        add(&mut scene, "Walls", walls, Material::diffuse([0.7; 3]), [HERE]);

        let boulder = sheet(BOULDER_TRIANGLES, |u, v| {
            let (sin, cos) = (TAU * u).sin_cos();
            let (ring, y) = (PI * v).sin_cos();
            vec3(ring * sin, y, ring * cos) * (1.0 + 0.15 * ring * (3.0 * TAU * u + 9.0 * v).sin())
        });
        let mut glossy = Material::diffuse([0.3, 0.4, 0.6]);
        glossy.specular = 1.0;
        glossy.roughness = 0.3;
        let scale = DVec3::splat(2.5 / f64::from(self.instances).sqrt());
        let places = (0..self.instances).map(|_| {
            let turn = DQuat::from_rotation_z(6.0 * rng.f64()) * DQuat::from_rotation_y(rng.f64());
            DAffine3::from_scale_rotation_translation(scale, turn, Self::point(rng).as_dvec3())
        });
        add(&mut scene, "Boulder", boulder, glossy, places);

        let side = 2.0 / (self.lights as f32).sqrt();
        let lamp = sheet(2, |u, v| vec3(v - 0.5, 0.0, u - 0.5) * side);
        let mut glow = Material::diffuse([0.0; 3]);
        glow.emission = [20.0, 16.0, 10.0];
        let places = (0..self.lights)
            .map(|_| DAffine3::from_translation(Self::point(rng).with_y(0.99 * HEIGHT).as_dvec3()));
        add(&mut scene, "Lamp", lamp, glow, places);

        scene.environment = Environment::Color([0.6, 0.8, 1.0]);
        let eye = DAffine3::from_translation(Self::EYE.as_dvec3());
        scene.cameras =
            vec![Camera::new("Eye", eye, Projection::Perspective { yfov_radians: 1.0 })];
        scene
    }

    /// With a texture of this side on the ground, and another on the boulders.
    pub fn textured_scene(self, side: u32) -> Scene {
        let mut scene = self.scene();
        for (index, material) in [0, 2].into_iter().enumerate() {
            scene.images.push(speckles(side));
            scene.materials[material].base_color_texture = Some(Texture::new(index));
        }
        scene
    }
}

pub fn speckles(side: u32) -> Image {
    let rng = &mut Rng::with_seed(side.into());
    let texels = (0..side * side).map(|_| (rng.u32(..) | 0xff80_8080).to_le_bytes());
    Image::new(side, side, Pixels::Rgba8(texels.collect()))
}

const HERE: DAffine3 = DAffine3::IDENTITY;

/// About this many triangles over the UV square, at the points that `place` gives.
pub fn sheet(triangles: u32, place: impl Fn(f32, f32) -> Vec3) -> Primitive {
    let cells = (triangles / 2).isqrt();
    let mut sheet = Primitive::default();
    for row in 0..=cells {
        for column in 0..=cells {
            let [u, v] = [column, row].map(|step| step as f32 / cells as f32);
            let here = sheet.positions.len() as u32;
            let below = here + cells + 1;
            sheet.positions.push(place(u, v).into());
            sheet.uvs[0].push([u, v]);
            if row < cells && column < cells {
                sheet.triangles.extend([[here, below, here + 1], [here + 1, below, below + 1]]);
            }
        }
    }
    sheet
}

fn add(
    scene: &mut Scene,
    name: &str,
    mut shape: Primitive,
    material: Material,
    places: impl IntoIterator<Item = DAffine3>,
) {
    let mesh = scene.meshes.len();
    shape.material = scene.materials.len();
    scene.instances.extend(places.into_iter().map(|place| Instance::new(name, mesh, place)));
    scene.materials.push(material);
    scene.meshes.push(Mesh::new(name, [shape]));
}
