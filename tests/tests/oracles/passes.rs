//! What the camera sees first, and samples that are not finite.

use device_api::{Device, Mode};
use kiln::{Picture, RenderPass};
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{
    Camera, Environment, Image, Light, LightKind, Material, Pixels, Projection, Scene, Texture,
};

use crate::measure::{integrate, probe, render, settings};
use crate::models::*;

pub const CASES: crate::DeviceCases = crate::cases![
    depth_is_the_distance_through_each_pixel,
    albedo_is_factor_times_texture_times_vertex_colour,
    normals_follow_a_stretched_and_mirrored_instance,
    the_camera_sees_through_the_back_of_a_single_side,
    a_partly_covered_pixel_has_that_alpha,
    a_sample_that_is_not_finite_is_dropped_and_counted,
];

/// Combined, albedo, normal and depth.
fn passes(device: &dyn Device, scene: &Scene, size: [u32; 2], samples: u32) -> [Picture; 4] {
    let passes = [RenderPass::Combined, RenderPass::Albedo, RenderPass::Normal, RenderPass::Depth];
    let settings = changed(settings(size, samples, 0), |settings| settings.passes = passes.into());
    render(device, scene, &settings).pictures.try_into().unwrap()
}

#[track_caller]
fn assert_pixel(picture: &Picture, index: usize, rgb: DVec3, alpha: f64, tolerance: f64) {
    let (found, wanted) = (picture.pixels()[index], rgb.extend(alpha));
    let near = wanted.abs_diff_eq(found.map(f64::from).into(), tolerance);
    assert!(near, "pixel {index} of {} is {found:?}, not {wanted}", picture.pass());
}

fn depth_is_the_distance_through_each_pixel(device: &dyn Device) {
    let (normal, eye) = (dvec3(0.2, 0.3, 1.0).normalize(), dvec3(0.5, -0.2, 2.0));
    let transform = DAffine3::from_translation(eye) * DAffine3::from_rotation_z(0.3);
    let mut scene = scene_of(ground(normal), Material::default());
    scene.cameras.push(Camera::new("", transform, Projection::Perspective { yfov_radians: 0.6 }));
    let [_, _, normals, depth] = passes(device, &scene, [6, 4], 1024);
    for index in 0..24 {
        let wanted = integrate(8, |within| {
            let (x, y) = ((index % 6) as f64 + within.x - 3.0, (index / 6) as f64 + within.y - 2.0);
            let ray = transform.transform_vector3(dvec3(x, -y, -2.0 / 0.3f64.tan())).normalize();
            DVec3::splat(-eye.dot(normal) / ray.dot(normal))
        });
        assert_pixel(&depth, index, wanted, 1.0, 2e-3);
        assert_pixel(&normals, index, normal, 1.0, 1e-4);
    }
}

fn albedo_is_factor_times_texture_times_vertex_colour(device: &dyn Device) {
    let (factor, codes) = (dvec3(0.9, 0.5, 0.7), [200, 100, 30]);
    let card = changed(ground(DVec3::Y), |card| card.colors = vec![[0.5, 1.0, 0.25, 1.0]; 4]);
    let material =
        changed(glossy(factor, 0.5, 0.5), |m| m.base_color_texture = Some(Texture::new(0)));
    let mut scene = scene_of(card, material);
    scene.images.push(Image::new(1, 1, Pixels::Rgba8(vec![[codes[0], codes[1], codes[2], 9]])));
    scene.cameras.push(probe(DVec3::ZERO, DVec3::Y));
    let wanted = factor * DVec3::from(codes.map(decode_srgb)) * dvec3(0.5, 1.0, 0.25);
    assert_pixel(&passes(device, &scene, [1, 1], 4)[1], 0, wanted, 1.0, 1e-6);
}

fn normals_follow_a_stretched_and_mirrored_instance(device: &dyn Device) {
    let (smooth, tangent) = (dvec3(0.0, 0.6, 0.8), DVec3::X);
    let mut card = quad(corners(DVec3::ZERO, DVec3::X, DVec3::Y));
    (card.normals, card.tangents) = (vec![floats(smooth); 4], vec![[1.0, 0.0, 0.0, -1.0]; 4]);
    let texel = dvec3(160.0, 100.0, 240.0) / 127.5 - 1.0;
    for texture in [None, Some(Texture::new(0))] {
        for stretch in [dvec3(2.0, 0.7, 1.0), dvec3(-2.0, 0.7, 1.0)] {
            let material = changed(Material::default(), |m| {
                (m.normal_texture, m.normal_scale) = (texture, 0.5)
            });
            let (mut scene, turn) =
                (scene_of(card.clone(), material), DAffine3::from_rotation_y(0.4));
            scene.images.push(Image::new(1, 1, Pixels::Rgba8(vec![[160, 100, 240, 255]])));
            scene.instances[0].transform = turn * DAffine3::from_scale(stretch);
            scene.cameras.push(probe(DVec3::ZERO, DVec3::Z));
            // The map's frame is made in world space, so the stretch does not change its tilt.
            let normal = (smooth / stretch).normalize();
            let along = (tangent * stretch).normalize();
            let up = -normal.cross(along) * stretch.x.signum();
            let mapped = 0.5 * (texel.x * along + texel.y * up) + texel.z * normal;
            let wanted = turn.transform_vector3(texture.map_or(normal, |_| mapped)).normalize();
            assert_pixel(&passes(device, &scene, [1, 1], 4)[2], 0, wanted, 1.0, 1e-5);
        }
    }
}

fn the_camera_sees_through_the_back_of_a_single_side(device: &dyn Device) {
    let (radiance, sky) = (dvec3(1.0, 2.0, 3.0), DVec3::splat(0.5));
    for (double_sided, side) in [(false, 1.0), (false, -1.0), (true, -1.0)] {
        let material = changed(glowing(DVec3::ZERO, radiance), |m| m.double_sided = double_sided);
        let mut scene = scene_of(ground(DVec3::Y), material);
        scene.environment = Environment::Color(floats(sky));
        scene.cameras.push(probe(DVec3::ZERO, side * DVec3::Y));
        let [combined, _, normal, _] = passes(device, &scene, [1, 1], 4);
        let seen = f64::from(double_sided || side > 0.0);
        assert_pixel(&combined, 0, sky.lerp(radiance, seen), 1.0, 1e-6);
        assert_pixel(&normal, 0, seen * side * DVec3::Y, seen, 1e-6);
    }
}

/// The filter is a box of one pixel. Depth is the mean of the samples that hit.
fn a_partly_covered_pixel_has_that_alpha(device: &dyn Device) {
    let card = quad(corners(dvec3(-2.2, 0.0, 0.0), 2.0 * DVec3::X, DVec3::Y));
    let mut scene = scene_of(card, glowing(DVec3::splat(0.5), DVec3::ONE));
    scene.cameras.push(parallel_view(3.0 * DVec3::Z, DVec3::Z, 0.5));
    let [combined, albedo, _, depth] = passes(device, &scene, [3, 1], 4096);
    for (index, share) in [1.0, 0.3, 0.0].into_iter().enumerate() {
        assert_pixel(&combined, index, DVec3::splat(share), 1.0, 2e-3);
        assert_pixel(&albedo, index, DVec3::splat(0.5 * share), share, 2e-3);
        assert_pixel(&depth, index, DVec3::splat(3.0 * share.ceil()), share, 2e-3);
    }
}

fn a_sample_that_is_not_finite_is_dropped_and_counted(device: &dyn Device) {
    // The left pixel shows a card whose emission and reflection overflow together.
    let card = quad(corners(DVec3::NEG_X, DVec3::X, DVec3::Y));
    let mut scene = scene_of(card, glowing(DVec3::ONE, DVec3::splat(3e38)));
    scene.environment = Environment::Color([0.25; 3]);
    scene.lights.push(Light::new(LightKind::Directional { direction: DVec3::NEG_Z }, [3e38; 3]));
    scene.cameras.push(parallel_view(DVec3::Z, DVec3::Z, 0.5));
    for mode in [Mode::Mega, Mode::Split] {
        let settings =
            changed(settings([2, 1], 1, 0), |settings| settings.tracing.mode = Some(mode));
        let rendered = render(device, &scene, &settings);
        assert_eq!(rendered.pictures[0].pixels(), [[0.0, 0.0, 0.0, 1.0], [0.25, 0.25, 0.25, 1.0]]);
        assert_eq!(rendered.stats.dropped_samples, 1);
    }
}
