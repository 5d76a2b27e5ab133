//! Shader graphs in a render: on each input of a material, and as the sky.

use std::f64::consts::{FRAC_PI_2, PI};

use device_api::Device;
use kiln::{BakePass, BakeSettings, HighToLow, Mode, Picture, RenderPass};
use scene::MaterialInput::{self, *};
use scene::glam::{DAffine3, DQuat, DVec3, dvec3};
use scene::graph::{Graph, Link, Shader};
use scene::{Alpha, Environment, EnvironmentMap, Light, LightKind, Material, Scene, Volume};
use serde_json::{Value, json};
use tracer::Features;

use crate::layers::{coated, glass};
use crate::lobes::{brushed, filmed, leaf, velvet};
use crate::measure::{Measurement, probe, render, settings};
use crate::models::*;

pub const CASES: crate::DeviceCases = crate::cases![
    a_graph_on_any_input_gives_what_its_factor_gives,
    a_graph_sees_the_surface_in_each_space,
    a_bump_and_a_normal_map_tilt_the_normal,
    holes_from_a_graph_let_light_through,
    an_emitter_with_a_graph_lights_by_its_pattern,
    a_sky_from_a_graph_is_sampled_and_can_be_turned,
    a_mapped_sky_turns_anticlockwise_and_takes_a_strength,
    the_extended_kernels_change_no_bit_of_a_plain_material,
    a_bake_holds_the_values_of_graphs,
    each_ray_of_a_bake_passes_through_a_graphs_holes,
];

pub fn shader(nodes: Value, output: impl Into<Value>) -> Shader {
    let json = json!({ "version": 1, "nodes": nodes, "output": output.into() });
    Shader::new(Graph::from_json(&json.to_string()).unwrap()).unwrap()
}

fn driven(mut scene: Scene, material: usize, input: MaterialInput, shader: &Shader) -> Scene {
    scene.set_shader(&[material], input, shader).unwrap();
    scene
}

fn pixel(device: &dyn Device, scene: &Scene, point: DVec3, from: DVec3, pass: RenderPass) -> DVec3 {
    let scene = changed(scene.clone(), |scene| scene.cameras = vec![probe(point, from)]);
    let settings = changed(settings([1, 1], 4, 0), |settings| settings.passes = vec![pass]);
    let [r, g, b, _] = render(device, &scene, &settings).pictures[0].pixels()[0];
    widen([r, g, b])
}

#[track_caller]
fn assert_near(found: DVec3, wanted: DVec3) {
    assert!(found.abs_diff_eq(wanted, 1e-3), "{found} is not {wanted}");
}

fn a_graph_on_any_input_gives_what_its_factor_gives(device: &dyn Device) {
    let mut material = coated(glass(0.3, Some(Volume::CLEAR)), 0.5, 0.5);
    (material.transmission, material.metallic, material.alpha) = (0.5, 0.25, Alpha::Blend);
    let material =
        leaf(filmed(brushed(velvet(material, DVec3::splat(0.5), 0.5), 0.5, 0.0), 1.3, 400.0), 0.5);
    let mut base = scene_of(ground(DVec3::Y), material);
    base.environment = Environment::Map(EnvironmentMap::new(1, 2, [[1.0; 3], [0.2; 3]]));
    base.lights.push(Light::new(LightKind::Point { position: dvec3(-1.0, 1.0, 0.0) }, [4.0; 3]));
    base.cameras.push(parallel_view(dvec3(0.8, 0.6, 0.0), dvec3(0.8, 0.6, 0.0), 0.3));
    let picture =
        |scene: &Scene| render(device, scene, &settings([4, 4], 16, 2)).pictures.remove(0);
    let distance = |a: &Picture, b: &Picture| {
        let pairs = a.pixels().as_flattened().iter().zip(b.pixels().as_flattened());
        pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
    };
    const COLOR: [f32; 3] = [0.75, 0.5, 0.125];
    for &input in MaterialInput::ALL {
        let mut factor = base.clone();
        let m = &mut factor.materials[0];
        let scalar = |field: &mut f32, value: f32| {
            *field = value;
            json!(value)
        };
        let color = |field: &mut [f32]| {
            field.copy_from_slice(&COLOR);
            json!(COLOR)
        };
        let value = match input {
            BaseColor => color(&mut m.base_color[..3]),
            Emission => color(&mut m.emission),
            SpecularColor => color(&mut m.specular_color),
            MaterialInput::Alpha => scalar(&mut m.base_color[3], 0.5),
            Metallic => scalar(&mut m.metallic, 0.75),
            Roughness => scalar(&mut m.roughness, 0.75),
            Specular => scalar(&mut m.specular, 0.125),
            Ior => scalar(&mut m.ior, 2.5),
            Transmission => scalar(&mut m.transmission, 0.875),
            Clearcoat => scalar(&mut m.clearcoat, 1.0),
            ClearcoatRoughness => scalar(&mut m.clearcoat_roughness, 0.25),
            SheenColor => color(&mut m.sheen_color),
            SheenRoughness => scalar(&mut m.sheen_roughness, 0.875),
            Anisotropy => scalar(&mut m.anisotropy, 1.0),
            AnisotropyRotation => scalar(&mut m.anisotropy_rotation, -1.0),
            Iridescence => scalar(&mut m.iridescence, 0.25),
            IridescenceIor => scalar(&mut m.iridescence_ior, 2.0),
            IridescenceThickness => scalar(&mut m.iridescence_thickness, 250.0),
            // With no texture, it adds to the thickness.
            IridescenceThicknessMinimum => {
                m.iridescence_thickness += 128.0;
                json!(128)
            }
            Dispersion => scalar(&mut m.dispersion, 4.0),
            DiffuseTransmission => scalar(&mut m.diffuse_transmission, 0.125),
            DiffuseTransmissionColor => color(&mut m.diffuse_transmission_color),
            _ => json!([0.3, 1, 0]),
        };
        let found = picture(&driven(base.clone(), 0, input, &shader(json!({}), value)));
        assert!(distance(&found, &picture(&base)) > 1e-3, "{input:?} changes nothing");
        if !matches!(input, Normal | ClearcoatNormal) {
            let distance = distance(&found, &picture(&factor));
            assert!(distance < 1e-5, "{input:?} is off by {distance}");
        }
    }
}

/// Far from the origin, so that the kernels' world is shifted, and behind another mesh.
fn a_graph_sees_the_surface_in_each_space(device: &dyn Device) {
    let (turn, place) = (DQuat::from_rotation_x(0.5), dvec3(1000.0, 20.0, 300.0));
    let transform = DAffine3::from_scale_rotation_translation(DVec3::splat(2.0), turn, place);
    let mut square = quad(corners(DVec3::ONE, DVec3::X, DVec3::Y));
    (square.uvs[1], square.colors) = (vec![[0.125, 0.375]; 4], vec![[0.5, 0.25, 1.0, 1.0]; 4]);
    let mut scene = scene_of(soup(&[DVec3::AXES]), Material::default());
    scene.instances[0].transform = transform;
    add(&mut scene, square, Material::diffuse([0.0; 3])).transform = transform;
    let (local, from) = (dvec3(1.5, 0.5, 1.0), turn * dvec3(0.6, 0.0, 0.8));
    let point = transform.transform_point3(local);
    for (input, wanted) in [
        ("@position", point),
        ("@object_position", local),
        ("@normal", turn * DVec3::Z),
        ("@tangent", DVec3::X),
        ("@uv", dvec3(0.75, 0.25, 0.0)),
        ("@uv1", dvec3(0.125, 0.375, 0.0)),
        ("@color", dvec3(0.5, 0.25, 1.0)),
        ("@direction", -from),
    ] {
        let raised = shader(json!({ "sum": { "type": "add", "a": input, "b": 1 } }), "sum");
        let scene = driven(scene.clone(), 1, Emission, &raised);
        assert_near(pixel(device, &scene, point, from, RenderPass::Combined) - 1.0, wanted);
    }
}

/// The square is 4 wide, so a height of u rises by a quarter for each unit.
fn a_bump_and_a_normal_map_tilt_the_normal(device: &dyn Device) {
    let mut scene = scene_of(quad(corners(DVec3::ZERO, DVec3::X, -DVec3::Y)), Material::default());
    scene.instances[0].transform = DAffine3::from_scale(dvec3(2.0, 2.0, -2.0));
    for (node, wanted) in [
        (json!({ "type": "bump", "height": "@uv.x" }), dvec3(-0.25, 0.0, 1.0)),
        (json!({ "type": "bump", "height": "@position.y" }), dvec3(0.0, -1.0, 1.0)),
        (json!({ "type": "normal_map", "color": [0.6, 0.7, 1] }), dvec3(0.2, 0.4, 1.0)),
    ] {
        let scene = driven(scene.clone(), 0, Normal, &shader(json!({ "n": node }), "n"));
        let found = pixel(device, &scene, dvec3(0.3, 0.1, 0.0), DVec3::Z, RenderPass::Normal);
        assert_near(found, wanted.normalize());
    }
}

fn left_half() -> Shader {
    shader(json!({ "left": { "type": "less_than", "a": "@position.x", "b": 0 } }), "left")
}

fn holes_from_a_graph_let_light_through(device: &dyn Device) {
    let mut scene = scene_of(ground(DVec3::Y), Material::diffuse([1.0; 3]));
    add(&mut scene, ground(DVec3::Y), Material::diffuse([0.0; 3])).transform =
        DAffine3::from_translation(DVec3::Y);
    scene.lights.push(Light::new(LightKind::Directional { direction: -DVec3::Y }, [1.0; 3]));
    let scene = driven(scene, 1, MaterialInput::Alpha, &left_half());
    for (x, light) in [(-1.0, 0.0), (1.0, 1.0)] {
        let seen = |height, pass| pixel(device, &scene, dvec3(x, height, 0.3), DVec3::Y, pass);
        assert_near(seen(0.0, RenderPass::Combined), DVec3::splat(light / PI));
        assert_near(seen(1.0, RenderPass::Albedo), DVec3::splat(light));
    }
}

fn an_emitter_with_a_graph_lights_by_its_pattern(device: &dyn Device) {
    let mut scene = scene_of(ground(DVec3::Y), Material::diffuse([1.0; 3]));
    add(&mut scene, room(3, |p| p), Material::diffuse([0.0; 3]));
    let scene = driven(scene, 1, Emission, &left_half());
    let camera = probe(DVec3::ZERO, DVec3::Y);
    Measurement { device, scene: &scene, camera, bounces: 0 }.is(DVec3::splat(0.5), "half a room");
}

/// A sun of a ten-thousandth of the sphere, which a surface's own samples would hardly find.
fn a_sky_from_a_graph_is_sampled_and_can_be_turned(device: &dyn Device) {
    let (to_sun, chord, radiance) = (dvec3(0.8, 0.6, 0.0), 0.02, dvec3(900.0, 700.0, 500.0));
    let nodes = json!({
        "away": { "type": "distance", "a": "@direction", "b": to_sun.to_array() },
        "disc": { "type": "less_than", "a": "away", "b": chord },
        "sun": { "type": "multiply", "a": "disc", "b": radiance.to_array() },
    });
    let mut sky = kiln::evaluate_sky(device, &shader(nodes, "sun"), &mut ()).unwrap();
    (sky.rotation_radians, sky.strength) = (FRAC_PI_2, 2.0);
    let (normal, turned) = (dvec3(0.0, 0.8, -0.6), dvec3(0.0, 0.6, -0.8));
    let mut scene = scene_of(ground(normal), Material::diffuse([1.0; 3]));
    scene.environment = Environment::Map(sky);
    let sine_squared = chord * chord * (1.0 - chord * chord / 4.0);
    let wanted = 2.0 * radiance * sine_squared * normal.dot(turned);
    let camera = probe(DVec3::ZERO, normal);
    Measurement { device, scene: &scene, camera, bounces: 0 }.is(wanted, "the sun");

    // The disc's edge is sharper than a texel of the map.
    for (part, level) in [(0.98, 2.0), (1.02, 0.0)] {
        let from = -(turned + DVec3::X * chord * part).normalize();
        assert_near(pixel(device, &scene, normal, from, RenderPass::Combined), radiance * level);
    }
}

fn a_mapped_sky_turns_anticlockwise_and_takes_a_strength(device: &dyn Device) {
    let mut sky = EnvironmentMap::new(3, 1, [[0.0; 3], [1.0, 2.0, 3.0], [0.0; 3]]);
    (sky.rotation_radians, sky.strength) = (FRAC_PI_2, 0.5);
    let mut scene = Scene::default();
    scene.environment = Environment::Map(sky);
    let seen = pixel(device, &scene, DVec3::ZERO, DVec3::Z, RenderPass::Combined);
    assert_near(seen, dvec3(0.5, 1.0, 1.5));
}

fn the_extended_kernels_change_no_bit_of_a_plain_material(device: &dyn Device) {
    let plain = kiln::example_scene();
    let extended = changed(plain.clone(), |scene| scene.materials.push(glass(0.1, None)));
    assert_eq!([plain.features(), extended.features()], [Features::NONE, Features::GLASS]);
    let driven = changed(extended.clone(), |scene| {
        let mut graph = Graph::new();
        graph.set_output(Link::UV);
        let shader = Shader::new(graph).unwrap();
        scene.set_shader(&[scene.materials.len() - 1], BaseColor, &shader).unwrap();
    });
    for mode in [Mode::Mega, Mode::Split] {
        let settings = changed(settings([24, 16], 4, 4), |it| it.tracing.mode = Some(mode));
        let digest = |scene| render(device, scene, &settings).stats.digest;
        assert_eq!([digest(&extended), digest(&driven)], [digest(&plain), digest(&plain)]);
    }
}

/// One texel of the first object.
fn baked(device: &dyn Device, scene: &Scene, pass: BakePass, high: Option<HighToLow>) -> DVec3 {
    let settings = changed(BakeSettings::default(), |settings| {
        (settings.passes, settings.size, settings.samples) = (vec![pass], [1, 1], Some(256));
        (settings.high_to_low, settings.thickness_distance) = (high, Some(50.0));
        settings.objects = vec![scene.instances[0].name.clone()];
    });
    let [r, g, b, _] =
        kiln::bake(device, scene, &settings, &mut ()).unwrap().pictures[0].pixels()[0];
    widen([r, g, b])
}

fn a_bake_holds_the_values_of_graphs(device: &dyn Device) {
    let square = scene_of(quad(corners(DVec3::ZERO, DVec3::X, DVec3::Y)), Material::default());
    for (input, value, pass, wanted) in [
        (BaseColor, json!([0.1, 0.2, 0.3]), BakePass::Albedo, dvec3(0.1, 0.2, 0.3)),
        (Roughness, json!(0.3), BakePass::Roughness, DVec3::splat(0.3)),
        (Metallic, json!(0.6), BakePass::Metallic, DVec3::splat(0.6)),
        (Emission, json!([1, 2, 3]), BakePass::Emit, dvec3(1.0, 2.0, 3.0)),
        (Emission, json!([1, 2, 3]), BakePass::Combined, dvec3(1.0, 2.0, 3.0)),
        (Normal, json!([3, 0, 4]), BakePass::Normal, dvec3(0.8, 0.5, 0.9)),
    ] {
        let scene = driven(square.clone(), 0, input, &shader(json!({}), value));
        assert_near(baked(device, &scene, pass, None), wanted);
    }
    let domed = shader(json!({ "n": { "type": "add", "a": "@position", "b": [0, 0, 1] } }), "n");
    let scene = driven(square, 0, Normal, &domed);
    assert!(baked(device, &scene, BakePass::Curvature, None).x > 0.501);
}

/// The square lies in a lopsided shell that has no UV area, and is open on one side.
fn each_ray_of_a_bake_passes_through_a_graphs_holes(device: &dyn Device) {
    let mut solid = scene_of(quad(corners(DVec3::ZERO, DVec3::X, DVec3::Y)), Material::default());
    solid.environment = Environment::Color([1.0; 3]);
    solid.instances[0].name = "Square".into();
    solid.materials.push(Material::diffuse([0.5; 3]));
    solid.meshes[0].primitives.push(changed(room(1, |p| -2.0 * p), |shell| {
        shell.triangles.drain(..2);
        (shell.material, shell.uvs[0]) = (1, vec![[0.0; 2]; shell.positions.len()]);
    }));
    let by_graph = driven(solid.clone(), 1, MaterialInput::Alpha, &shader(json!({}), 0));
    let by_factor = changed(solid.clone(), |scene| {
        (scene.materials[1].alpha, scene.materials[1].base_color[3]) = (Alpha::Blend, 0.0);
    });
    let from_outside = changed(HighToLow::default(), |high| {
        (high.sources, high.extrusion) = (vec!["Square".into()], 3.0);
    });
    use BakePass::*;
    let passes =
        [AmbientOcclusion, BentNormal, Thickness, Shadow, Diffuse].map(|pass| (pass, None));
    for (pass, high) in passes.into_iter().chain([(Albedo, Some(from_outside))]) {
        let [solid, by_graph, by_factor] =
            [&solid, &by_graph, &by_factor].map(|scene| baked(device, scene, pass, high.clone()));
        assert!(by_graph == by_factor && by_graph != solid, "{pass:?}: {by_graph}, {solid}");
    }
}
