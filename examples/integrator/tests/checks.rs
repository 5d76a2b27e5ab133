//! Holds the integrator against a closed form, against Kiln's own renderer and against the CPU's bits.
//!
//! The GPU's tests show as ignored where there is none. With `KILN_REQUIRE_GPU=1` they fail instead.

use std::process::ExitCode;

use kernel_std::bytemuck::cast_slice;
use kernel_std::math::{Vec3, sin_cos_turns};
use kiln::kernel_scene::{Basic, Gltf, Graphs};
use kiln::scene::glam::{DAffine3, DVec3, dvec3};
use kiln::scene::graph::{Graph, Shader};
use kiln::scene::{Camera, Instance, Light, LightKind, Material, MaterialInput, Mesh, Primitive};
use kiln::{Device, DeviceSpec, Environment, RenderSettings, ResidentScene, Result, Scene};
use libtest_mimic::{Arguments, Trial};

type Test = fn(&dyn Device) -> Result<()>;

const TESTS: [(&str, Test); 4] = [
    ("a_bowl_has_its_closed_form_anywhere_in_the_world", closed_form),
    ("every_kind_of_light_is_as_bright_as_in_kilns_render", kilns_render),
    ("the_bits_are_those_of_one_cpu_thread", same_bits),
    ("a_scene_is_refused_if_the_kernel_lacks_its_materials", materials),
];

fn main() -> ExitCode {
    let required = std::env::var_os("KILN_REQUIRE_GPU").is_some_and(|value| value == "1");
    let open = |name: &str| name.parse::<DeviceSpec>().expect("a device's name").open(None);
    let devices = [("cpu", false), ("cuda", !required && open("cuda").is_err())];
    let trials = devices.into_iter().flat_map(|(device, ignored)| {
        TESTS.map(|(name, test)| {
            let run = move || Ok(test(&*open(device)?)?);
            Trial::test(format!("{device}::{name}"), run).with_ignored_flag(ignored)
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

const SIZE: [u32; 2] = [24, 16];

fn render(device: &dyn Device, scene: &Scene, samples: u32) -> Result<Vec<Vec3>> {
    let resident = ResidentScene::new(device, scene)?;
    integrator::render(device, &resident, &scene.cameras[0], SIZE, samples)
}

fn mean(pixels: &[Vec3]) -> Vec3 {
    pixels.iter().fold(Vec3::ZERO, |sum, pixel| sum + *pixel) * (1.0 / pixels.len() as f32)
}

/// The lower half of a unit sphere under a white sky, seen from its centre.
fn bowl(centre: DVec3, material: Material) -> Scene {
    let [around, down] = [64, 16];
    let point = |i: u32| {
        let (sin, cos) = sin_cos_turns((i % around) as f32 / around as f32);
        let (depth, radius) = sin_cos_turns(0.25 * (i / around) as f32 / down as f32);
        [radius * cos, -depth, radius * sin]
    };
    let quad = |a: u32| {
        let b = a - a % around + (a + 1) % around;
        [[a, a + around, b], [b, a + around, b + around]]
    };
    let positions = Vec::from_iter((0..around * (down + 1)).map(point));
    let triangles = Vec::from_iter((0..around * down).flat_map(quad));
    let mut scene = Scene::default();
    scene.materials.push(material);
    scene.materials[0].double_sided = true;
    scene.meshes.push(Mesh::new("bowl", [Primitive::new(positions, triangles, 0)]));
    scene.instances.push(Instance::new("bowl", 0, DAffine3::from_translation(centre)));
    scene.cameras.push(Camera::looking_at(centre, centre + dvec3(0.0, -1.0, 0.2), 1.0));
    scene.environment = Environment::Color([1.0; 3]);
    scene
}

/// Inside a sphere, every point sees a part of it by that part's share of the area. So half of what
/// each point of the bowl sees is sky, and half is the bowl.
fn closed_form(device: &dyn Device) -> Result<()> {
    let albedo = [0.9, 0.5, 0.2];
    let wanted = Vec3::from(albedo.map(|albedo| albedo / 2.0 * (1.0 + albedo / 2.0)));
    for centre in [DVec3::ZERO, dvec3(6_378_137.3, 12.5, -9e7)] {
        let found = mean(&render(device, &bowl(centre, Material::diffuse(albedo)), 256)?);
        assert!((found - wanted).length() < 0.003, "{found:?} is not {wanted:?}");
    }
    Ok(())
}

/// A coated metal bowl with a lamp and an emitter, and the example with its map of the sky.
fn lit_scenes() -> [Scene; 2] {
    let mut coated = Material::default();
    coated.base_color = [0.9, 0.6, 0.3, 1.0];
    coated.metallic = 0.5;
    coated.roughness = 0.5;
    coated.clearcoat = 1.0;
    coated.clearcoat_roughness = 0.4;
    let centre = dvec3(500.0, 0.0, 0.0);
    let mut scene = bowl(centre, coated);
    scene.environment = Environment::Color([0.2; 3]);
    scene.lights.push(Light::new(LightKind::Point { position: centre + 0.3 }, [0.5; 3]));
    scene.materials.push(Material::diffuse([0.0; 3]));
    scene.materials[1].emission = [1.0, 4.0, 2.0];
    let corners = [[-0.5, 0.2, -0.5], [0.5, 0.2, -0.5], [0.0, 0.2, 0.5]];
    scene.meshes[0].primitives.push(Primitive::new(corners, [[0, 1, 2]], 1));
    [scene, kiln::example_scene()]
}

fn kilns_render(device: &dyn Device) -> Result<()> {
    let mut settings = RenderSettings::default();
    settings.size = SIZE;
    settings.tracing.samples = 128;
    settings.tracing.bounces = 1;
    for scene in lit_scenes() {
        let rendered = kiln::render(device, &scene, &settings, &mut ())?;
        let pixels = rendered.pictures[0].pixels().iter().map(|&[r, g, b, _]| [r, g, b].into());
        let wanted = mean(&Vec::from_iter(pixels));
        let found = mean(&render(device, &scene, 512)?);
        assert!((found - wanted).length() < 0.01 * wanted.length(), "{found:?} is not {wanted:?}");
    }
    Ok(())
}

fn same_bits(device: &dyn Device) -> Result<()> {
    let cpu = DeviceSpec::Cpu.open(Some(1))?;
    for scene in lit_scenes() {
        let found = render(device, &scene, 16)?;
        let wanted = render(&*cpu, &scene, 16)?;
        assert!(cast_slice::<_, u32>(&found) == cast_slice::<_, u32>(&wanted));
    }
    Ok(())
}

fn materials(device: &dyn Device) -> Result<()> {
    let [mut scene, _] = lit_scenes();
    let mut resident = ResidentScene::new(device, &scene)?;
    assert!(resident.arg::<Basic>().unwrap_err().to_string().contains("takes SceneArg<Gltf>"));
    let graph = r#"{ "version": 1, "output": "n", "nodes": { "n": { "type": "noise", "vector": "@uv" } } }"#;
    scene.set_shader(&[0], MaterialInput::Roughness, &Shader::new(Graph::from_json(graph)?)?)?;
    resident.update(&scene)?;
    assert!(resident.arg::<Gltf>().unwrap_err().to_string().contains("takes SceneArg<Graphs>"));
    resident.arg::<Graphs>().map(drop)
}
