//! Energy: surfaces that absorb nothing vanish in even light, and a closed room sums its bounces.

use std::f64::consts::{PI, TAU};

use device_api::Device;
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{Environment, EnvironmentMap, Light, LightKind, Material};

use crate::measure::{Measurement, integrate, probe};
use crate::models::*;

pub const CASES: crate::DeviceCases = crate::cases![
    each_bounce_adds_a_term_of_the_geometric_series,
    a_closed_room_reaches_the_sum_of_the_series,
    no_light_leaks_into_a_closed_room,
    an_open_white_box_vanishes_under_an_even_sky,
    a_white_metal_reflects_everything,
    a_white_dielectric_reflects_everything,
    light_sampling_keeps_a_glossy_surface_as_bright,
    a_mirror_has_schlicks_reflectance,
    a_highlight_has_the_shape_of_ggx,
];

const RADIANCE: DVec3 = dvec3(0.5, 1.0, 2.0);

/// A lobe's albedo is interpolated from a table, and is held to this.
const TABLE_ERROR: f64 = 0.003;

/// Whatever the room's shape, even walls give `radiance × Σ albedoⁿ`.
fn assert_room(device: &dyn Device, albedo: DVec3, bounces: u32) {
    let mut scene = scene_of(room(2, |p| p * (1.0 + 0.2 * p.x * p.y)), glowing(albedo, RADIANCE));
    scene.instances[0].transform =
        DAffine3::from_rotation_x(0.4) * DAffine3::from_scale(dvec3(1.0, -2.0, 0.7));
    // Emission, direct light, and then the indirect bounces.
    let series: DVec3 = (0..bounces + 2).map(|n| albedo.powf(n.into())).sum();
    let camera = parallel_view(DVec3::ZERO, on_sphere(0.4, 0.6), 0.001);
    Measurement { device, scene: &scene, camera, bounces }.is(RADIANCE * series, bounces);
}

fn each_bounce_adds_a_term_of_the_geometric_series(device: &dyn Device) {
    for bounces in [0, 1, 2, 5] {
        assert_room(device, dvec3(0.9, 0.5, 0.2), bounces);
    }
}

/// Roulette decides most of these paths.
fn a_closed_room_reaches_the_sum_of_the_series(device: &dyn Device) {
    for albedo in [dvec3(0.1, 0.3, 0.2), dvec3(0.8, 0.6, 0.7)] {
        assert_room(device, albedo, kiln::limits::BOUNCES);
    }
}

fn no_light_leaks_into_a_closed_room(device: &dyn Device) {
    let askew = DAffine3::from_rotation_z(0.3) * DAffine3::from_scale(dvec3(40.0, 1.0, -0.3));
    for transform in [DAffine3::IDENTITY, askew] {
        let mut scene = scene_of(room(3, |p| p), glossy(DVec3::ONE, 0.0, 0.4));
        scene.instances[0].transform = transform;
        scene.environment = Environment::Map(EnvironmentMap::new(1, 1, [[1.0; 3]]));
        scene.lights.push(Light::new(LightKind::Point { position: 3.0 * DVec3::Z }, [1.0; 3]));
        // Into a corner, where rounding could carry a point through a wall.
        let back = transform.transform_vector3(DVec3::ONE).normalize();
        let camera = parallel_view(DVec3::ZERO, back, 1e-6);
        Measurement { device, scene: &scene, camera, bounces: 32 }.is(DVec3::ZERO, transform);
    }
}

fn an_open_white_box_vanishes_under_an_even_sky(device: &dyn Device) {
    let open = changed(room(1, |p| p), |room| room.triangles.truncate(10));
    let plastic = (glossy(DVec3::ONE, 0.0, 0.5), TABLE_ERROR);
    for (material, allowance) in [(Material::diffuse([1.0; 3]), 0.0), plastic] {
        let mut scene = scene_of(open.clone(), material);
        scene.environment = Environment::Map(EnvironmentMap::new(2, 2, [floats(RADIANCE); 4]));
        let camera = parallel_view(DVec3::ZERO, dvec3(0.1, 0.2, 1.0).normalize(), 0.001);
        Measurement { device, scene: &scene, camera, bounces: kiln::limits::BOUNCES }
            .is_within(allowance, RADIANCE, allowance);
    }
}

#[track_caller]
fn assert_albedo(device: &dyn Device, material: Material, cosine: f64, albedo: DVec3) {
    let what = (material.metallic, material.roughness, cosine);
    let mut scene = scene_of(ground(DVec3::Y), material);
    scene.environment = Environment::Color(floats(RADIANCE));
    let camera = probe(DVec3::ZERO, on_sphere(cosine, 0.7));
    Measurement { device, scene: &scene, camera, bounces: 0 }.is_within(
        TABLE_ERROR,
        RADIANCE * albedo,
        what,
    );
}

fn assert_white(device: &dyn Device, metallic: f32) {
    for roughness in [0.0, 0.15, 0.4, 0.7, 1.0] {
        for cosine in [1.0, 0.6, 0.25, 0.05] {
            assert_albedo(device, glossy(DVec3::ONE, metallic, roughness), cosine, DVec3::ONE);
        }
    }
}

fn a_white_metal_reflects_everything(device: &dyn Device) {
    assert_white(device, 1.0);
}

fn a_white_dielectric_reflects_everything(device: &dyn Device) {
    assert_white(device, 0.0);
}

/// The weights of the light's samples and of the surface's must add up to 1.
fn light_sampling_keeps_a_glossy_surface_as_bright(device: &dyn Device) {
    for (metallic, roughness) in [(1.0, 0.0), (1.0, 0.3), (1.0, 0.9), (0.0, 0.05), (0.0, 0.5)] {
        let open = scene_of(ground(DVec3::Y), glossy(DVec3::ONE, metallic, roughness));
        let sky = Environment::Map(EnvironmentMap::new(4, 2, [floats(RADIANCE); 8]));
        let walls = room(3, |p| p + 0.2);
        for (light, scene) in [
            ("sky", changed(open.clone(), |scene| scene.environment = sky)),
            ("walls", changed(open, |scene| _ = add(scene, walls, glowing(DVec3::ZERO, RADIANCE)))),
        ] {
            let camera = probe(DVec3::ZERO, on_sphere(0.5, 0.7));
            Measurement { device, scene: &scene, camera, bounces: 0 }.is_within(
                TABLE_ERROR,
                RADIANCE,
                (light, metallic, roughness),
            );
        }
    }
}

fn a_mirror_has_schlicks_reflectance(device: &dyn Device) {
    let gold = dvec3(1.0, 0.77, 0.34);
    for cosine in [1.0, 0.5, 0.1] {
        let schlick = |f0: DVec3| f0.lerp(DVec3::ONE, f64::powi(1.0 - cosine, 5));
        let coat = schlick(DVec3::splat(0.04));
        assert_albedo(device, glossy(gold, 1.0, 0.0), cosine, schlick(gold));
        assert_albedo(device, glossy(DVec3::ZERO, 0.0, 0.0), cosine, coat);
        assert_albedo(device, glossy(gold, 0.0, 0.0), cosine, coat + (1.0 - coat) * gold);
    }
}

/// The BRDF of glTF's appendix for a perfect conductor, times the incoming cosine.
fn ggx(roughness: f64, outgoing: DVec3, incoming: DVec3) -> f64 {
    let (alpha_squared, half) = (roughness.powi(4), (outgoing + incoming).normalize());
    let distribution =
        alpha_squared / (PI * (half.y * half.y * (alpha_squared - 1.0) + 1.0).powi(2));
    let lambda = |v: DVec3| ((1.0 + alpha_squared * (1.0 / (v.y * v.y) - 1.0)).sqrt() - 1.0) / 2.0;
    distribution / (4.0 * outgoing.y * (1.0 + lambda(outgoing) + lambda(incoming)))
}

/// A white metal's lobe is one bounce's, scaled up to reflect everything.
fn a_highlight_has_the_shape_of_ggx(device: &dyn Device) {
    for (roughness, cosine) in [(0.35, 0.7), (0.6, 0.3), (1.0, 0.9)] {
        let outgoing = on_sphere(cosine, 0.0);
        let lobe = |incoming| DVec3::splat(ggx(roughness, outgoing, incoming));
        let albedo = TAU * integrate(400, |square| lobe(on_sphere(square.y, TAU * square.x)));
        let mut scene = scene_of(ground(DVec3::Y), glossy(DVec3::ONE, 1.0, roughness as f32));
        for incoming in [on_sphere(cosine, PI), on_sphere(0.8, 2.5), on_sphere(0.1, 1.0)] {
            let kind = LightKind::Directional { direction: -incoming };
            scene.lights = vec![Light::new(kind, floats(RADIANCE))];
            let camera = probe(DVec3::ZERO, outgoing);
            Measurement { device, scene: &scene, camera, bounces: 0 }.is_within(
                TABLE_ERROR,
                RADIANCE * lobe(incoming) / albedo,
                (roughness, incoming),
            );
        }
    }
}
