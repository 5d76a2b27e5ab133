//! Each pass against a closed form.

use std::f64::consts::{PI, TAU};

use device_api::Device;
use kiln::BakePass::*;
use kiln::{IdSource, LightPaths, NormalSpace};
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{Alpha, Environment, Light, LightKind, Primitive};

use crate::models::*;

pub const CASES: crate::Cases = crate::cases![
    a_surface_gives_its_own_values,
    opacity_is_alpha_as_its_mode_applies_it,
    opacity_from_a_high_mesh_is_the_share_of_rays_that_it_stops,
    object_normals_are_in_the_objects_own_space,
    world_normals_turn_with_the_object,
    height_is_the_signed_distance_to_the_high_mesh,
    a_scaled_position_spans_the_bounds_of_what_is_shaded,
    ids_tell_materials_or_objects_apart,
    an_id_from_vertex_colours_is_as_painted_and_never_blended,
    occlusion_beside_a_wall_is_a_segment_of_the_disk,
    the_bent_normal_leans_away_from_a_wall,
    a_sphere_is_four_thirds_of_its_radius_thick,
    curvature_is_the_mean_of_the_inverse_radii,
    curvature_finds_hard_edges,
    a_lamp_lights_by_the_inverse_square,
    a_glowing_room_sums_its_bounces,
    shadow_is_the_share_of_light_that_arrives,
];

fn a_surface_gives_its_own_values(device: &dyn Device) {
    let mut floor = floor();
    floor.uvs[1] = floor.uvs[0].iter().map(|&[u, v]| [v, u]).collect();
    let mut scene = scene_of([("Floor", island(floor, [-1.0, 2.0], [3.0, 3.0]), [0.2, 0.4, 0.6])]);
    let place = DAffine3::from_translation(dvec3(50.0, 0.0, -9.0)) * tilt();
    scene.instances[0].transform = place;
    let material = &mut scene.materials[0];
    material.roughness = 0.3;
    material.metallic = 0.7;
    material.emission = [5.0, 0.5, 0.0];
    let mut job = job(&[], &[Position, Uv, Albedo, Roughness, Metallic, Emit], [7, 5], 4);
    job.uv_set = 1;
    let pictures = bake(device, &scene, &job).pictures;
    assert_texels(&pictures[0], 1e-5, |u, v| place.transform_point3(dvec3(v, 0.0, u)));
    assert_texels(&pictures[1], 1e-6, |u, v| dvec3(4.0 * v - 1.0, u + 2.0, 0.0));
    assert_texels(&pictures[2], 1e-6, |_, _| dvec3(0.2, 0.4, 0.6));
    assert_all(&pictures[3], 1e-6, 0.3);
    assert_all(&pictures[4], 1e-6, 0.7);
    assert_texels(&pictures[5], 1e-6, |_, _| dvec3(5.0, 0.5, 0.0));
}

fn opacity_is_alpha_as_its_mode_applies_it(device: &dyn Device) {
    let mut scene = scene_of([("Floor", floor(), GREY)]);
    scene.materials[0].base_color[3] = 0.4;
    for (mode, wanted) in [
        (Alpha::Opaque, 1.0),
        (Alpha::Blend, 0.4),
        (Alpha::Mask { cutoff: 0.3 }, 1.0),
        (Alpha::Mask { cutoff: 0.5 }, 0.0),
    ] {
        scene.materials[0].alpha = mode;
        assert_all(
            &bake(device, &scene, &job(&[], &[Opacity], [3, 3], 4)).pictures[0],
            1e-6,
            wanted,
        );
    }
}

fn opacity_from_a_high_mesh_is_the_share_of_rays_that_it_stops(device: &dyn Device) {
    let mut scene = scene_of([("Card", floor(), GREY), ("Leaf", strip([0.0, 0.375], 0.1), GREY)]);
    let mut job = job(&["Card"], &[Opacity], [4, 1], 4096);
    job.high_to_low = from(&["Leaf"], 0.2);
    for (mode, share) in [(Alpha::Opaque, 1.0), (Alpha::Blend, 0.4)] {
        scene.materials[1].base_color[3] = 0.4;
        scene.materials[1].alpha = mode;
        let covered = |u: f64, _| DVec3::splat(share * (2.0 - 4.0 * u).clamp(0.0, 1.0));
        assert_texels(&bake(device, &scene, &job).pictures[0], 0.03, covered);
    }
}

fn object_normals_are_in_the_objects_own_space(device: &dyn Device) {
    let slope = quad(DVec3::ZERO, dvec3(4.0, 3.0, 0.0), DVec3::Z);
    let mut scene = scene_of([("Slope", slope, GREY)]);
    scene.instances[0].transform = tilt() * DAffine3::from_scale(dvec3(-3.0, 0.5, 1.0));
    let job = changed(job(&[], &[Normal], [3, 3], 4), |it| it.normal_space = NormalSpace::Object);
    assert_texels(&bake(device, &scene, &job).pictures[0], 1e-6, |_, _| dvec3(0.2, 0.9, 0.5));
}

fn world_normals_turn_with_the_object(device: &dyn Device) {
    let mut scene = scene_of([("Floor", floor(), GREY)]);
    scene.instances[0].transform = tilt();
    let job = changed(job(&[], &[WorldNormal], [3, 3], 4), |job| job.green = kiln::Green::Down);
    let wanted = tilt().transform_vector3(DVec3::Y) / 2.0 + 0.5;
    assert_texels(&bake(device, &scene, &job).pictures[0], 1e-6, |_, _| wanted);
}

/// It runs through the floor, from 0.1 below it to 0.3 above.
fn ramp() -> Primitive {
    quad(dvec3(0.0, -0.1, 0.0), dvec3(1.0, 0.4, 0.0), DVec3::Z * 2.0)
}

fn height_is_the_signed_distance_to_the_high_mesh(device: &dyn Device) {
    let mut scene = scene_of([("Low", floor(), GREY), ("High", ramp(), GREY)]);
    let place = tilt() * DAffine3::from_scale(dvec3(-1.0, 1.0, 1.0));
    scene.instances.iter_mut().for_each(|instance| instance.transform = place);
    let mut job = job(&["Low"], &[Height], [8, 2], 1);
    job.texels = kiln::Texels::Centre;
    job.height_distance = Some(0.5);
    assert_all(
        &bake(device, &scene, &changed(job.clone(), |it| it.samples = None)).pictures[0],
        1e-6,
        0.5,
    );
    job.high_to_low = from(&["High"], 0.5);
    let height = |u: f64| DVec3::splat(0.4 * u - 0.1);
    assert_texels(&bake(device, &scene, &job).pictures[0], 1e-5, |u, _| 0.5 + height(u));
    scene.instances.iter_mut().for_each(|instance| instance.transform = DAffine3::IDENTITY);
    job.height_distance = None;
    let white = 2f64.sqrt() / 50.0;
    assert_texels(&bake(device, &scene, &job).pictures[0], 1e-4, |u, _| {
        0.5 + height(u) / (2.0 * white)
    });
}

fn a_scaled_position_spans_the_bounds_of_what_is_shaded(device: &dyn Device) {
    let mut scene = scene_of([("Low", floor(), GREY), ("High", ramp(), GREY)]);
    let place = DAffine3::from_translation(dvec3(900.0, -5.0, 70.0));
    scene.instances.iter_mut().for_each(|instance| instance.transform = place);
    let mut job = job(&["Low"], &[ScaledPosition], [5, 3], 1);
    assert_texels(&bake(device, &scene, &job).pictures[0], 1e-5, |u, v| dvec3(u, 0.5, v));
    job.high_to_low = from(&["High"], 0.5);
    assert_texels(&bake(device, &scene, &job).pictures[0], 1e-5, |u, v| dvec3(u, u, v / 2.0));
}

fn an_id_from_vertex_colours_is_as_painted_and_never_blended(device: &dyn Device) {
    // In sRGB, 0.2 has the code 124.
    let [left, right] = [[1.0, 0.2, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]];
    let painted = changed(floor(), |it| it.colors = vec![left, right, left, right]);
    let scene = scene_of([("Floor", painted, GREY)]);
    let job = changed(job(&[], &[Id], [4, 1], 4), |job| job.id = IdSource::VertexColor);
    let picture = bake(device, &scene, &job).pictures.remove(0);
    let orange = [1.0, 124.0 / 255.0, 0.0, 1.0];
    assert_eq!([at(&picture, 0, 0), at(&picture, 3, 0)], [orange, right]);
    assert!(picture.pixels().iter().all(|pixel| [orange, right].contains(pixel)));
}

fn ids_tell_materials_or_objects_apart(device: &dyn Device) {
    let third = |at: f32| island(floor(), [at / 3.0, 0.0], [(at + 1.0) / 3.0, 1.0]);
    let mut scene =
        scene_of([("A", third(0.0), GREY), ("B", third(1.0), GREY), ("C", third(2.0), GREY)]);
    scene.meshes[2].primitives[0].material = 0;
    let codes = |id| {
        // Two of the four texels are shared, and must not blend.
        let baked = bake(device, &scene, &changed(job(&[], &[Id], [4, 1], 16), |it| it.id = id));
        [0, 1, 2, 3].map(|x| at(&baked.pictures[0], x, 0).map(|value| (value * 255.0).round()))
    };
    let [first, second, third] =
        [[224.0, 64.0, 64.0, 255.0], [96.0, 64.0, 64.0, 255.0], [224.0, 192.0, 64.0, 255.0]];
    assert_eq!(codes(IdSource::Material), [first, second, second, first]);
    assert_eq!(codes(IdSource::Object), [first, second, second, third]);
}

/// The upper half of the plane in which x is 0.
fn wall() -> Primitive {
    quad(dvec3(0.0, 1e4, 1e4), DVec3::Z * -2e4, DVec3::Y * -1e4)
}

fn occlusion_beside_a_wall_is_a_segment_of_the_disk(device: &dyn Device) {
    let scene = scene_of([("Floor", floor(), GREY), ("Wall", wall(), GREY)]);
    let mut job = job(&["Floor"], &[AmbientOcclusion], [32, 1], 2048);
    assert_all(&bake(device, &scene, &job).pictures[0], 0.003, 0.5);
    job.ao_distance = Some(0.75);
    assert_texels(&bake(device, &scene, &job).pictures[0], 0.006, |x, _| {
        let chord = (x / 0.75).min(1.0);
        DVec3::splat(1.0 - (chord.acos() - chord * (1.0 - chord * chord).sqrt()) / PI)
    });
}

/// The open directions have a mean of 4 / 3π away from the wall, and of 2 / 3 upwards.
fn the_bent_normal_leans_away_from_a_wall(device: &dyn Device) {
    let scene = scene_of([("Floor", floor(), GREY), ("Wall", wall(), GREY)]);
    for (space, wanted) in
        [(NormalSpace::Object, dvec3(2.0, PI, 0.0)), (NormalSpace::Tangent, dvec3(2.0, 0.0, PI))]
    {
        let job =
            changed(job(&["Floor"], &[BentNormal], [3, 3], 2048), |it| it.normal_space = space);
        let baked = bake(device, &scene, &job);
        assert_texels(&baked.pictures[0], 0.003, |_, _| wanted.normalize() / 2.0 + 0.5);
    }
}

/// A chord is 2 r cos θ long, and the cosine's mean is 2 / 3. Cut off at r, its mean is 11 r / 12.
fn a_sphere_is_four_thirds_of_its_radius_thick(device: &dyn Device) {
    let scene = scene_of([("Ball", sphere(3.0), GREY), ("Other", cube(), GREY)]);
    for (distance, wanted) in [(8.0, 0.5), (3.0, 11.0 / 12.0)] {
        let mut job = job(&["Ball"], &[Thickness], [5, 5], 512);
        job.thickness_distance = Some(distance);
        assert_all(&bake(device, &scene, &job).pictures[0], 0.004, wanted);
    }
}

fn curvature_is_the_mean_of_the_inverse_radii(device: &dyn Device) {
    let cylinder = sheet([96, 1], |u, v| {
        let (sin, cos) = (TAU * u.fract()).sin_cos();
        [dvec3(2.0 * sin, -400.0 * v, 2.0 * cos), dvec3(sin, 0.0, cos)]
    });
    for (shape, curvature) in
        [(sphere(2.0), 0.5), (inside_out(sphere(2.0)), -0.5), (cylinder, 0.25), (floor(), 0.0)]
    {
        let job =
            changed(job(&[], &[Curvature], [5, 5], 256), |it| it.curvature_radius = Some(0.4));
        let baked = bake(device, &scene_of([("Shape", shape, GREY)]), &job);
        assert_all(&baked.pictures[0], 0.005, 0.5 + 0.4 * curvature);
    }
}

fn curvature_finds_hard_edges(device: &dyn Device) {
    for (shape, sign) in [(cube(), 1.0), (inside_out(cube()), -1.0)] {
        let job =
            changed(job(&[], &[Curvature], [48, 32], 32), |it| it.curvature_radius = Some(0.2));
        let baked = bake(device, &scene_of([("Cube", shape, GREY)]), &job);
        let row = [0, 2, 8, 13, 15].map(|x| sign * (at(&baked.pictures[0], x, 8)[0] - 0.5));
        assert!(row[0] > 0.3 && row[1..4] == [0.0; 3] && row[4] > 0.3, "{row:?}");
    }
}

fn a_lamp_lights_by_the_inverse_square(device: &dyn Device) {
    let mut scene = scene_of([("Floor", floor(), [0.2, 0.4, 0.6])]);
    scene.environment = Environment::Color([0.25; 3]);
    scene.lights = vec![Light::new(LightKind::Point { position: DVec3::Y * 2.0 }, [8.0; 3])];
    let light = |x: f64, z: f64| 0.25 + 8.0 * 2.0 / dvec3(x, 2.0, z).length().powi(3) / PI;
    let pictures = bake(device, &scene, &job(&[], &[Diffuse, Combined], [12, 12], 64)).pictures;
    assert_texels(&pictures[0], 1e-3, |x, z| DVec3::splat(light(x, z)));
    assert_texels(&pictures[1], 1e-3, |x, z| dvec3(0.2, 0.4, 0.6) * light(x, z));
}

fn a_glowing_room_sums_its_bounces(device: &dyn Device) {
    let mut scene = scene_of([("Room", inside_out(cube()), GREY)]);
    scene.materials[0].emission = [1.0; 3];
    for (light, wanted) in
        [(LightPaths::Direct, 1.0), (LightPaths::Indirect, 0.75), (LightPaths::Both, 1.75)]
    {
        let mut job = job(&[], &[Diffuse, Combined], [6, 4], 256);
        job.light = light;
        job.bounces = 2;
        let pictures = bake(device, &scene, &job).pictures;
        assert_near(mean(&pictures[0]), DVec3::splat(wanted), 0.015);
        assert_near(mean(&pictures[1]), DVec3::splat(1.875), 0.015);
    }
}

/// The wall hides half of the sky, which gives an irradiance of π, and a sun that gives 3.
fn shadow_is_the_share_of_light_that_arrives(device: &dyn Device) {
    let mut scene = scene_of([("Floor", floor(), GREY), ("Wall", wall(), GREY)]);
    scene.environment = Environment::Color([1.0; 3]);
    for (x, sunlight) in [(0.8, 0.0), (-0.8, 3.0)] {
        let sun = LightKind::Directional { direction: dvec3(x, -0.6, 0.0) };
        scene.lights = vec![Light::new(sun, [5.0; 3])];
        let baked = bake(device, &scene, &job(&["Floor"], &[Shadow], [3, 3], 1024));
        assert_all(&baked.pictures[0], 0.003, (PI / 2.0 + sunlight) / (PI + 3.0));
    }
}
