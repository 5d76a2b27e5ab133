//! A scene that needs no file: pots on a terrace in front of a kiln, at dusk.
//!
//! It has one of everything that the plain kernels do, since `kiln parity` runs it.

mod paint;
pub(crate) mod shaded;
mod shapes;

use scene::glam::{DAffine3, DQuat, dvec3};
use scene::{Alpha, Camera, Instance, Light, LightKind, Material, Mesh, Primitive, Scene, Texture};

use self::shapes::{cuboid, lathe, quad, strips};

/// The radius and height of points up the side of each kind of pot.
const VASE: &[[f32; 2]] = &[
    [0.0, 0.0],
    [0.16, 0.0],
    [0.2, 0.06],
    [0.36, 0.42],
    [0.3, 0.72],
    [0.1, 0.88],
    [0.09, 1.02],
    [0.17, 1.12],
    [0.12, 1.11],
    [0.05, 1.0],
];
const BOWL: &[[f32; 2]] = &[
    [0.0, 0.0],
    [0.14, 0.0],
    [0.15, 0.04],
    [0.36, 0.14],
    [0.45, 0.33],
    [0.42, 0.33],
    [0.32, 0.16],
    [0.12, 0.08],
    [0.0, 0.07],
];
const JAR: &[[f32; 2]] = &[
    [0.0, 0.0],
    [0.18, 0.0],
    [0.3, 0.16],
    [0.31, 0.4],
    [0.18, 0.55],
    [0.22, 0.63],
    [0.17, 0.62],
    [0.14, 0.54],
    [0.2, 0.4],
];

/// The built-in scene. Its objects `Terrace`, `Vase`, `Bowl` and `Jar` have UVs to bake.
pub fn example_scene() -> Scene {
    let mut scene = Scene::default();
    scene.images = vec![paint::tiles(), paint::ridges(), paint::lattice(), paint::embers()];
    let [tiles, ridges, lattice, embers] = [0, 1, 2, 3].map(|image| Some(Texture::new(image)));
    let repeated = |texture: Option<Texture>, u: f32, v: f32| {
        texture.map(|mut texture| {
            texture.transform = [[u, 0.0, 0.0], [0.0, v, 0.0]];
            texture
        })
    };
    let at = |x, y, z| DAffine3::from_translation(dvec3(x, y, z));

    let mut terrace = glaze([1.0; 3], 0.35);
    terrace.base_color_texture = repeated(tiles, 12.0, 12.0);
    add(
        &mut scene,
        "Terrace",
        quad([-7.0, 0.0, 7.0], [14.0, 0.0, 0.0], [0.0, 0.0, -14.0]),
        terrace,
        [at(0.0, 0.0, 0.0)],
    );

    let brick = || Material::diffuse([0.5, 0.36, 0.27]);
    add(
        &mut scene,
        "Wall",
        cuboid([3.4, 3.0, 0.5]),
        brick(),
        [at(-2.3, 0.0, -2.0), at(2.3, 0.0, -2.0)],
    );
    add(&mut scene, "Lintel", cuboid([1.2, 1.9, 0.5]), brick(), [at(0.0, 1.1, -2.0)]);
    let mut fire = Material::diffuse([0.0; 3]);
    fire.emission = [9.0; 3];
    fire.emission_texture = embers;
    add(
        &mut scene,
        "Fire",
        strips([-0.6, 0.0, -2.2], [1.2, 0.0, 0.0], [0.0, 1.1, 0.0], 6),
        fire,
        [at(0.0, 0.0, 0.0)],
    );

    let mut screen = Material::diffuse([1.0; 3]);
    screen.base_color_texture = repeated(lattice, 9.0, 7.0);
    screen.alpha = Alpha::Mask { cutoff: 0.5 };
    screen.double_sided = true;
    add(
        &mut scene,
        "Screen",
        quad([-3.0, 0.0, 1.6], [0.0, 0.0, -3.35], [0.0, 2.6, 0.0]),
        screen,
        [at(0.0, 0.0, 0.0)],
    );

    add(&mut scene, "Vase", lathe(VASE), glaze([0.03, 0.2, 0.32], 0.08), [at(-0.85, 0.0, 0.1)]);
    let mut copper = glaze([0.95, 0.6, 0.42], 0.25);
    copper.metallic = 1.0;
    add(&mut scene, "Bowl", lathe(BOWL), copper, [at(0.1, 0.0, 0.75)]);
    let mut jar = lathe(JAR);
    let mut celadon = glaze([0.42, 0.58, 0.45], 0.18);
    jar.generate_tangents(0).expect("a lathed shape has UVs");
    celadon.normal_texture = repeated(ridges, 1.0, 40.0);
    add(&mut scene, "Jar", jar, celadon, [at(1.0, 0.0, 0.05)]);

    // Enough of them to share one BVH, and every other one mirrored.
    let waiting = (0..14).map(|i| {
        let side = f64::from(i % 2 * 2 - 1);
        let place = f64::from(i / 2);
        let scale = dvec3(0.45 * side, 0.45 + 0.08 * f64::from(i * 5 % 4), 0.45);
        DAffine3::from_scale_rotation_translation(
            scale,
            DQuat::IDENTITY,
            dvec3(side * (0.9 + 0.32 * place), 0.0, -1.45 + 0.3 * f64::from(i / 2 % 2)),
        )
    });
    add(&mut scene, "Greenware", lathe(VASE), Material::diffuse([0.62, 0.25, 0.13]), waiting);

    let spot = LightKind::Spot {
        position: dvec3(2.5, 3.2, 2.5),
        direction: dvec3(-2.0, -3.0, -2.2).normalize(),
        inner_radians: 0.15,
        outer_radians: 0.45,
    };
    scene.lights = vec![Light::new(spot, [14.0, 16.0, 20.0])];
    scene.environment = paint::dusk();
    let eye = dvec3(0.9, 1.45, 4.1);
    let target = dvec3(-0.05, 0.52, 0.0);
    let mut camera = Camera::looking_at(eye, target, 0.5);
    camera.name = "Camera".into();
    scene.cameras = vec![camera];
    scene
}

fn glaze(color: [f32; 3], roughness: f32) -> Material {
    let mut material = Material::diffuse(color);
    material.specular = 1.0;
    material.roughness = roughness;
    material
}

fn add(
    scene: &mut Scene,
    name: &str,
    mut shape: Primitive,
    mut material: Material,
    places: impl IntoIterator<Item = DAffine3>,
) {
    shape.material = scene.materials.len();
    material.name = name.into();
    scene.materials.push(material);
    let mesh = scene.meshes.len();
    scene.meshes.push(Mesh::new(name, [shape]));
    scene.instances.extend(places.into_iter().map(|place| Instance::new(name, mesh, place)));
}
