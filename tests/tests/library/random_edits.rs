//! After any sequence of edits, a picture has the bits of a new render of that scene.

use device_api::{Device, Mode};
use fastrand::Rng;
use kiln::scene::glam::{DAffine3, DQuat, DVec3, dvec3};
use kiln::scene::graph::{Graph, Shader};
use kiln::scene::{
    Alpha, Camera, Editor, Element, EnvironmentMap, Error, Handle, Image, Instance, Light,
    LightKind, Material, MaterialInput, Mesh, Pixels, Primitive, Texture, Visibility, Volume,
};
use kiln::{Environment, RenderPass, Renderer, Scene};

use crate::edits::{finish, fresh, settings};

pub const CASES: crate::Cases = crate::cases![of_a_dynamic_scene, of_a_static_scene];

/// With `KILN_EDIT_SEQUENCES`, a run tries more of them.
fn sequences() -> u64 {
    std::env::var("KILN_EDIT_SEQUENCES").map_or(12, |count| count.parse().unwrap())
}

fn of_a_dynamic_scene(device: &dyn Device) {
    (0..sequences()).for_each(|seed| play(device, seed, true));
}

fn of_a_static_scene(device: &dyn Device) {
    (0..sequences()).for_each(|seed| play(device, !seed, false));
}

/// One renderer takes the edits, and another is updated to the scenes that they make.
fn play(device: &dyn Device, seed: u64, dynamic: bool) {
    let rng = &mut Rng::with_seed(seed);
    let scene = scene(rng, dynamic);
    let [mut edited, mut updated] = [Mode::Split, Mode::Mega]
        .map(|mode| Renderer::new(device, &scene, &settings(mode)).unwrap());
    let mut last = finish(&mut edited);
    let mut changes = 0;
    for step in 0..40 {
        let is_spoiled = rng.u32(..8) == 0;
        let before = format!("{:?}", edited.scene().scene());
        let result = edited.edit(|editor| {
            (0..rng.u32(1..4)).try_for_each(|_| edit(editor, rng))?;
            if is_spoiled { spoil(editor, rng) } else { Ok(()) }
        });
        let place = format!("step {step} of sequence {seed}: {result:?}");
        assert_eq!(result.is_err(), is_spoiled, "{place}");
        if is_spoiled {
            assert!(format!("{:?}", edited.scene().scene()) == before, "{place}");
            assert!(edited.film().picture(RenderPass::Combined).unwrap() == last, "{place}");
        }
        let wanted = fresh(device, edited.scene().scene());
        assert!(finish(&mut edited) == wanted, "{place}");
        if rng.bool() {
            updated.update(edited.scene().scene()).unwrap();
            assert!(finish(&mut updated) == wanted, "the update at {place}");
        }
        changes += u32::from(wanted != last);
        last = wanted;
    }
    assert!(changes >= 5, "sequence {seed} changed its picture {changes} times");
}

fn scene(rng: &mut Rng, dynamic: bool) -> Scene {
    let mut scene = Scene::default();
    scene.dynamic = dynamic;
    scene.images = vec![image(rng), image(rng)];
    scene.materials = (0..4).map(|_| material(rng, 2)).collect();
    scene.meshes = (0..4).map(|_| mesh(rng, 4)).collect();
    scene.instances = (0..6).map(|_| Instance::new("", rng.usize(..4), transform(rng))).collect();
    scene.lights.push(light(rng));
    scene.environment = sky(rng);
    scene.cameras.push(Camera::looking_at(dvec3(0.0, 0.5, 3.0), DVec3::ZERO, 0.7));
    scene
}

fn edit(editor: &mut Editor, rng: &mut Rng) -> Result<(), Error> {
    let scene = editor.scene();
    let [images, materials, meshes] =
        [scene.images.len(), scene.materials.len(), scene.meshes.len()];
    let instance = pick::<Instance>(editor, rng, scene.instances.len());
    let lamp = pick::<Light>(editor, rng, scene.lights.len());
    let shape = pick::<Mesh>(editor, rng, meshes).expect("the last mesh stays");
    let has_map = matches!(scene.environment, Environment::Map(_));
    match (rng.u32(..19), instance, lamp) {
        (0 | 1, Some(instance), _) => editor.set_transform(instance, transform(rng))?,
        (2, Some(instance), _) => editor.set_visibility(instance, visibility(rng))?,
        (3, Some(instance), _) => editor.change(instance, |it| it.mesh = rng.usize(..meshes))?,
        (4, Some(instance), _) => editor.remove_instance(instance)?,
        (5, _, Some(lamp)) => editor.set(lamp, light(rng))?,
        (6, _, Some(lamp)) => editor.remove_light(lamp)?,
        (7, ..) => _ = editor.add(light(rng)),
        (8 | 9, ..) => editor.set(editor.handle(rng.usize(..materials))?, material(rng, images))?,
        (10, ..) => editor.set(editor.handle(rng.usize(..images))?, image(rng))?,
        (11, ..) if has_map && rng.bool() => editor.set_sky_rotation(6.0 * rng.f64())?,
        (11, ..) if has_map => editor.set_sky_strength(rng.u32(..3) as f32)?,
        (12, ..) => editor.set_sky(sky(rng)),
        (13, ..) => {
            let Primitive { mut positions, normals, .. } = editor.get(shape)?.primitives[0].clone();
            positions.iter_mut().for_each(|position| position[2] += 0.2 * rng.f32() - 0.1);
            editor.set_vertices(shape, 0, &positions, &normals)?;
        }
        (14, ..) => editor.set(shape, mesh(rng, materials))?,
        (15, ..) if meshes > 2 => {
            let index = editor.index(shape)?;
            while let Some(user) = editor.scene().instances.iter().position(|it| it.mesh == index) {
                editor.remove_instance(editor.handle(user)?)?;
            }
            editor.remove_mesh(shape)?;
        }
        (16, ..) => editor.set_mesh_visibility(shape, visibility(rng))?,
        (17, ..) => {
            editor.add(image(rng));
            editor.add(material(rng, images + 1));
            editor.add(mesh(rng, materials + 1));
            editor.add(Instance::new("", meshes, transform(rng)));
        }
        _ => _ = editor.add(Instance::new("", rng.usize(..meshes), transform(rng))),
    }
    Ok(())
}

/// Makes an edit that must be refused.
fn spoil(editor: &mut Editor, rng: &mut Rng) -> Result<(), Error> {
    match rng.u32(..7) {
        0 => _ = editor.add(Instance::new("", 1000, DAffine3::IDENTITY)),
        1 => _ = editor.add(Instance::new("", 0, DAffine3::from_translation(DVec3::NAN))),
        2 => _ = editor.add(Light::new(LightKind::Point { position: DVec3::NAN }, [1.0; 3])),
        3 => editor.set_vertices(editor.handle(0)?, 0, &[[0.0; 3]], &[])?,
        4 => editor.change(editor.handle::<Image>(0)?, |image| image.width += 1)?,
        5 => editor.change(editor.handle::<Material>(0)?, |material| {
            material.normal_texture = Some(Texture::new(1000));
        })?,
        _ => editor.set_sky(Environment::Color([f32::NAN; 3])),
    }
    Ok(())
}

fn pick<T: Element>(editor: &Editor, rng: &mut Rng, count: usize) -> Option<Handle<T>> {
    editor.handle(rng.usize(..count.max(1))).ok()
}

fn color(rng: &mut Rng) -> [f32; 3] {
    [(); 3].map(|()| rng.f32())
}

fn point(rng: &mut Rng) -> DVec3 {
    2.0 * dvec3(rng.f64(), rng.f64(), rng.f64()) - 1.0
}

/// A few are mirrored, and a few so far away that the scene may get another origin.
fn transform(rng: &mut Rng) -> DAffine3 {
    let scale = dvec3(if rng.u32(..6) == 0 { -1.0 } else { 1.0 }, 0.5 + rng.f64(), 1.0);
    let reach = if rng.u32(..20) == 0 { 1e5 } else { 1.0 };
    let turn = DQuat::from_scaled_axis(0.7 * point(rng));
    DAffine3::from_scale_rotation_translation(scale, turn, reach * point(rng))
}

fn visibility(rng: &mut Rng) -> Visibility {
    let some = [Visibility::CAMERA, Visibility::SHADOW, Visibility::INDIRECT, Visibility::NONE];
    if rng.bool() { Visibility::ALL } else { some[rng.usize(..4)] }
}

fn image(rng: &mut Rng) -> Image {
    let [width, height] = [(); 2].map(|()| rng.u32(1..6));
    let texels = 0..width * height;
    let pixels = match rng.u32(..3) {
        0 => Pixels::Rgba16(texels.map(|_| [(); 4].map(|()| rng.u16(..))).collect()),
        1 => Pixels::Rgba8(texels.map(|_| [rng.u8(..), 128, 255, 255]).collect()),
        _ => Pixels::Rgba8(texels.map(|_| [(); 4].map(|()| rng.u8(..))).collect()),
    };
    Image::new(width, height, pixels)
}

fn material(rng: &mut Rng, images: usize) -> Material {
    let mut material = Material::diffuse(color(rng));
    material.double_sided = rng.bool();
    let texture = |rng: &mut Rng| rng.bool().then(|| Texture::new(rng.usize(..images)));
    material.base_color_texture = texture(rng);
    for _ in 0..2 {
        match rng.u32(..14) {
            0..3 => {
                material.emission = color(rng);
                material.emission_texture = texture(rng);
            }
            3 => material.alpha = Alpha::Blend,
            4 => material.alpha = Alpha::Mask { cutoff: 0.3 },
            5 => material.normal_texture = texture(rng),
            6 => material.clearcoat = 1.0,
            7 => material.sheen_color = color(rng),
            8 => {
                material.transmission = 1.0;
                material.specular = 1.0;
                material.roughness = 0.0;
                material.volume = rng.bool().then(|| Volume::new(color(rng), 1.0));
            }
            9 => material.unlit = true,
            10 => {
                let inputs =
                    [MaterialInput::BaseColor, MaterialInput::Emission, MaterialInput::Alpha];
                material.shaders.insert(inputs[rng.usize(..3)], noise(rng));
            }
            _ => {}
        }
    }
    material
}

fn noise(rng: &mut Rng) -> Shader {
    let vector = ["@uv", "@position", "@object_position"][rng.usize(..3)];
    let node = serde_json::json!({ "type": "noise", "vector": vector, "scale": rng.u32(1..9) });
    let graph = serde_json::json!({ "version": 1, "output": "n", "nodes": { "n": node } });
    Shader::new(Graph::from_json(&graph.to_string()).unwrap()).unwrap()
}

/// One or two rough sheets, with some of the attributes.
fn mesh(rng: &mut Rng, materials: usize) -> Mesh {
    let sheet = |rng: &mut Rng| {
        let side = [1, 2, 5, 12][rng.usize(..4)];
        let uv = |i| [i % (side + 1), i / (side + 1)].map(|n| n as f32 / side as f32);
        let uvs = Vec::from_iter((0..(side + 1) * (side + 1)).map(uv));
        let corners = (0..side * side).map(|cell| cell + cell / side);
        let cells =
            corners.flat_map(|a| [[a, a + 1, a + side + 2], [a, a + side + 2, a + side + 1]]);
        let positions = uvs.iter().map(|[u, v]| [u - 0.5, v - 0.5, 0.2 * rng.f32()]);
        let positions = Vec::from_iter(positions);
        let mut sheet = Primitive::new(positions, Vec::from_iter(cells), rng.usize(..materials));
        if rng.bool() {
            sheet.normals = uvs.iter().map(|&[u, v]| [u - 0.5, v - 0.5, 1.0]).collect();
        }
        if rng.u32(..3) == 0 {
            sheet.colors = uvs.iter().map(|&[u, v]| [u, v, 1.0, 1.0 - u * v]).collect();
        }
        if rng.u32(..3) == 0 {
            sheet.tangents = vec![[1.0, 0.0, 0.0, 1.0]; uvs.len()];
        }
        sheet.uvs[0] = uvs;
        sheet
    };
    Mesh::new("", Vec::from_iter((0..rng.u32(1..3)).map(|_| sheet(rng))))
}

fn light(rng: &mut Rng) -> Light {
    let position = point(rng) + dvec3(0.0, 0.0, 2.0);
    let direction = -position.normalize();
    let kind = match rng.u32(..3) {
        0 => LightKind::Point { position },
        1 => LightKind::Spot { position, direction, inner_radians: 0.3, outer_radians: 0.8 },
        _ => LightKind::Directional { direction },
    };
    Light::new(kind, color(rng))
}

fn sky(rng: &mut Rng) -> Environment {
    if rng.u32(..3) == 0 {
        return Environment::Color(color(rng));
    }
    let height = rng.u32(1..5);
    let radiance = Vec::from_iter((0..2 * height * height).map(|_| color(rng)));
    Environment::Map(EnvironmentMap::new(2 * height, height, radiance))
}
