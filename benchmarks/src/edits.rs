//! The time from an edit of a dynamic scene until the device has it, and how that grows with the scene.

use std::time::Instant;

use anyhow::Result;
use kiln::scene::glam::{DAffine3, DVec3, vec3};
use kiln::scene::{
    Editor, EnvironmentMap, Error, Image, Instance, Light, LightKind, Material, Mesh, Primitive,
    Texture, Visibility,
};
use kiln::{Environment, Renderer, Scene};

use crate::hall::{self, Hall};
use crate::{Bench, paths, table};

/// It takes the number of its repeat, and makes another change for each.
type Edit = fn(&mut Editor, u32) -> Result<(), Error>;

const REPEATS: u32 = 15;
/// The mesh that is deformed, with its material and its one instance, follows the hall's own.
const CLOTH: usize = 4;

const EDITS: [(&str, Edit); 11] = [
    ("A material", |edit, step| {
        edit.change(edit.handle::<Material>(2)?, |it| it.base_color[0] = 0.01 * step as f32)
    }),
    ("A lamp", |edit, step| edit.set(edit.handle(0)?, lamp(step))),
    ("The sky's rotation", |edit, step| edit.set_sky_rotation(step.into())),
    ("An image of 256²", |edit, step| edit.set(edit.handle::<Image>(1)?, image(step))),
    ("A move", |edit, step| edit.set_transform(edit.handle(2)?, place(step))),
    ("Hiding an instance", |edit, step| {
        edit.set_visibility(edit.handle(3)?, [Visibility::ALL, Visibility::NONE][step as usize % 2])
    }),
    ("Deforming 10,000 triangles", |edit, step| {
        edit.set_vertices(edit.handle(CLOTH)?, 0, &cloth(step).positions, &[])
    }),
    ("Adding 10,000 triangles", |edit, step| {
        let mesh = edit.add(Mesh::new("Cloth", [cloth(step)]));
        edit.add(Instance::new("Cloth", edit.index(mesh)?, place(step)));
        Ok(())
    }),
    ("Removing them", |edit, _| {
        edit.remove_instance(edit.handle(edit.scene().instances.len() - 1)?)?;
        edit.remove_mesh(edit.handle(edit.scene().meshes.len() - 1)?)
    }),
    ("An emissive material", |edit, step| {
        edit.change(edit.handle::<Material>(3)?, |it| it.emission[0] = step as f32)
    }),
    ("The sky's strength", |edit, step| edit.set_sky_strength(1.0 + step as f32)),
];

pub fn run(bench: &Bench, is_smoke: bool) -> Result<()> {
    let shrinking = if is_smoke { [256, 512] } else { [1, 4] };
    let [large, small] = shrinking.map(|by| times(bench, scene(by, is_smoke)));
    let columns = ["Edit", "4 million triangles", "A 16th of the triangles and texels"];
    table::start("Milliseconds for an edit", &columns);
    let names = EDITS.iter().map(|edit| edit.0).chain(["`update` with another material"]);
    for ((name, large), small) in names.zip(large?).zip(small?) {
        table::row(name, &[large, small]);
    }
    Ok(())
}

/// The median of each edit, and then of an update.
fn times(bench: &Bench, scene: Scene) -> Result<Vec<f64>> {
    let mut renderer = Renderer::new(bench.device, &scene, &paths::settings(bench))?;
    let mut times = Vec::new();
    for (_, edit) in EDITS {
        times.push(median_millis(|step| renderer.edit(|editor| edit(editor, step)))?);
    }
    let mut scene = renderer.scene().scene().clone();
    times.push(median_millis(|step| {
        scene.materials[2].roughness = 0.01 * step as f32;
        renderer.update(&scene).map(drop)
    })?);
    Ok(times)
}

fn median_millis(mut work: impl FnMut(u32) -> kiln::Result<()>) -> Result<f64> {
    let mut times = Vec::new();
    for step in 1..=REPEATS {
        let start = Instant::now();
        work(step)?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

/// 4 million triangles, 1,000 instances, 16 million texels and a sky of 4096×2048, with each side of the
/// ground and the images shrunk by this much.
fn scene(shrinking: u32, is_smoke: bool) -> Scene {
    let triangles = 4_000_000 / (shrinking * shrinking);
    let [instances, lights] = if is_smoke { [4, 2] } else { [1000, 100] };
    let mut scene = Hall { triangles, instances, lights }.scene();
    let side = 4096 / shrinking;
    scene.dynamic = true;
    scene.images = vec![hall::speckles(side), image(0)];
    scene.materials[0].base_color_texture = Some(Texture::new(0));
    scene.materials.push(Material::diffuse([1.0; 3]));
    scene.materials[CLOTH].base_color_texture = Some(Texture::new(1));
    scene.meshes.push(Mesh::new("Cloth", [cloth(0)]));
    scene.instances.push(Instance::new("Cloth", CLOTH, place(0)));
    scene.lights.push(lamp(0));
    let radiance = Vec::from_iter((0..side * side / 2).map(|i| [(i % 7) as f32, 1.0, 2.0]));
    scene.environment = Environment::Map(EnvironmentMap::new(side, side / 2, radiance));
    scene
}

fn place(step: u32) -> DAffine3 {
    DAffine3::from_translation(DVec3::new(0.2 * f64::from(step) - 2.0, 1.0, 0.0))
}

fn lamp(step: u32) -> Light {
    Light::new(LightKind::Point { position: place(step).translation }, [5.0; 3])
}

fn image(step: u32) -> Image {
    Image::new(256, 256, kiln::scene::Pixels::Rgba8(vec![[step as u8; 4]; 256 * 256]))
}

fn cloth(step: u32) -> Primitive {
    let wave = |u: f32, v: f32| vec3(u, 0.1 * (9.0 * u + 5.0 * v + step as f32).sin(), v);
    let mut cloth = hall::sheet(10_100, wave);
    cloth.material = CLOTH;
    cloth
}
