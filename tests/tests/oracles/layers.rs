//! Glass, clearcoats, unlit and blended surfaces: furnaces, closed forms, and the shape of refraction.

use std::f64::consts::{PI, TAU};

use device_api::Device;
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{Alpha, Environment, EnvironmentMap, Light, LightKind, Material, Scene, Volume};

use crate::measure::{Measurement, integrate, probe};
use crate::models::*;

pub const CASES: crate::DeviceCases = crate::cases![
    a_thin_wall_of_glass_loses_nothing,
    a_boundary_of_glass_loses_nothing_from_either_side,
    a_white_base_under_a_clearcoat_loses_nothing,
    light_sampling_keeps_each_layer_as_bright,
    smooth_glass_splits_light_by_fresnel_and_bends_it_by_snell,
    rough_refraction_has_the_shape_of_ggx,
    a_volume_absorbs_by_the_length_of_the_way,
    a_clearcoat_reflects_and_dims_what_is_below,
    the_index_and_the_specular_colour_give_the_reflectance,
    an_unlit_surface_shows_its_colour_in_any_light,
    a_blended_surface_covers_by_its_alpha,
];

const RADIANCE: DVec3 = dvec3(0.5, 1.0, 2.0);
const TINT: DVec3 = dvec3(0.9, 0.6, 0.3);

/// A lobe's albedo is interpolated from a table, and is held to this.
const TABLE_ERROR: f64 = 0.003;
/// That of a refracting boundary has three axes, and so fewer entries on each.
const GLASS_TABLE_ERROR: f64 = 0.01;

pub fn glass(roughness: f32, volume: Option<Volume>) -> Material {
    changed(glossy(DVec3::ONE, 0.0, roughness), |glass| {
        (glass.transmission, glass.volume, glass.double_sided) = (1.0, volume, true);
    })
}

pub fn coated(base: Material, share: f32, roughness: f32) -> Material {
    changed(base, |base| (base.clearcoat, base.clearcoat_roughness) = (share, roughness))
}

fn schlick(f0: DVec3, cosine: f64) -> DVec3 {
    f0.lerp(DVec3::ONE, (1.0 - cosine).powi(5))
}

/// The ground, seen from below if the cosine is negative.
fn view(device: &dyn Device, scene: &Scene, cosine: f64, allowance: f64, wanted: DVec3) {
    let camera = probe(DVec3::ZERO, on_sphere(cosine, 0.0));
    let m = &scene.materials[0];
    let what = (m.roughness, m.ior, m.transmission, m.clearcoat, cosine);
    Measurement { device, scene, camera, bounces: 0 }.is_within(allowance, wanted, what);
}

fn under_even_sky(material: Material) -> Scene {
    let scene = scene_of(ground(DVec3::Y), material);
    changed(scene, |scene| scene.environment = Environment::Color(floats(RADIANCE)))
}

fn a_thin_wall_of_glass_loses_nothing(device: &dyn Device) {
    for (roughness, cosine, transmission, metallic) in
        [(0.0, 1.0, 1.0, 0.0), (0.0, -0.1, 0.7, 0.3), (0.4, 0.5, 0.6, 0.0), (1.0, 0.2, 1.0, 0.5)]
    {
        let wall = changed(glass(roughness, None), |wall| {
            (wall.transmission, wall.metallic) = (transmission, metallic);
        });
        view(device, &under_even_sky(wall), cosine, TABLE_ERROR, RADIANCE);
    }
}

fn a_boundary_of_glass_loses_nothing_from_either_side(device: &dyn Device) {
    for (roughness, ior) in [(0.0, 1.5), (0.3, 1.33), (0.6, 1.5), (1.0, 2.4)] {
        let scene = under_even_sky(changed(glass(roughness, Some(Volume::CLEAR)), |m| m.ior = ior));
        for cosine in [0.9, 0.2, -0.95, -0.7, -0.2] {
            view(device, &scene, cosine, GLASS_TABLE_ERROR, RADIANCE);
        }
    }
}

fn a_white_base_under_a_clearcoat_loses_nothing(device: &dyn Device) {
    for (base, share, roughness, cosine) in [
        (Material::diffuse([1.0; 3]), 1.0, 0.0, 1.0),
        (Material::diffuse([1.0; 3]), 0.5, 0.8, 0.1),
        (glossy(DVec3::ONE, 1.0, 0.5), 1.0, 0.2, 0.3),
        (glass(0.2, None), 1.0, 0.4, 0.6),
    ] {
        let scene = under_even_sky(coated(base, share, roughness));
        view(device, &scene, cosine, TABLE_ERROR, RADIANCE);
    }
}

/// The weights of the light's samples and of the layer's must add up to 1, on either side.
fn light_sampling_keeps_each_layer_as_bright(device: &dyn Device) {
    for (material, allowance) in [
        (glass(0.5, None), TABLE_ERROR),
        (glass(0.7, Some(Volume::CLEAR)), GLASS_TABLE_ERROR),
        (coated(Material::diffuse([1.0; 3]), 1.0, 0.3), TABLE_ERROR),
    ] {
        let mut scene = scene_of(ground(DVec3::Y), material);
        scene.environment = Environment::Map(EnvironmentMap::new(4, 2, [floats(RADIANCE); 8]));
        view(device, &scene, 0.5, allowance, RADIANCE);
        add(&mut scene, room(3, |p| p + 0.2), glowing(DVec3::ZERO, RADIANCE));
        view(device, &scene, 0.5, allowance, RADIANCE);
    }
}

/// A small lamp lies where each of the two rays must go, and all else is black.
fn smooth_glass_splits_light_by_fresnel_and_bends_it_by_snell(device: &dyn Device) {
    for (volume, cosine) in [(None, 0.6), (Some(Volume::CLEAR), 0.3), (Some(Volume::CLEAR), -0.8)] {
        let glass = changed(glass(0.0, volume), |glass| glass.base_color = [0.9, 0.6, 0.3, 1.0]);
        let ior: f64 = if volume.is_some() { 1.5 } else { 1.0 };
        let sine = f64::sqrt(1.0 - cosine * cosine) / ior.powf(f64::signum(cosine));
        let far = f64::sqrt(1.0 - sine * sine);
        let reflected = schlick(DVec3::splat(0.04), if cosine > 0.0 { cosine } else { far });
        for (towards, share) in [
            (on_sphere(cosine, PI), reflected),
            (on_sphere(-far.copysign(cosine), PI), (1.0 - reflected) * TINT),
        ] {
            let mut scene = scene_of(ground(DVec3::Y), glass.clone());
            let lamp = corners(towards, 0.02 * towards.cross(DVec3::Z), 0.02 * DVec3::Z);
            add(&mut scene, quad(lamp), glowing(DVec3::ZERO, RADIANCE));
            view(device, &scene, cosine, TABLE_ERROR, RADIANCE * share);
        }
    }
}

/// One bounce off a rough boundary whose far side has this relative index, times the incoming
/// cosine: equations 20 and 21 of Walter et al., for light that is not scaled as it crosses.
fn walter(roughness: f64, eta: f64, outgoing: DVec3, incoming: DVec3) -> f64 {
    let (alpha_squared, crosses) = (roughness.powi(4), incoming.y < 0.0);
    let sum = outgoing + incoming * if crosses { eta } else { 1.0 };
    let facet = sum.normalize() * sum.y.signum();
    let (near, far) = (facet.dot(outgoing), facet.dot(incoming));
    if near <= 0.0 || crosses != (far < 0.0) {
        return 0.0;
    }
    let refracted = 1.0 - (1.0 - near * near) / (eta * eta);
    let thinner = if eta < 1.0 { refracted.max(0.0).sqrt() } else { near };
    let fresnel = schlick(DVec3::splat(0.04), thinner).x;
    let lambda = |v: DVec3| ((1.0 + alpha_squared * (1.0 / (v.y * v.y) - 1.0)).sqrt() - 1.0) / 2.0;
    let facets = alpha_squared / (PI * (facet.y * facet.y * (alpha_squared - 1.0) + 1.0).powi(2));
    let seen = facets / (outgoing.y * (1.0 + lambda(outgoing) + lambda(incoming)));
    match crosses {
        true => seen * (1.0 - fresnel) * near * -far * eta * eta / sum.length_squared(),
        false => seen * fresnel / 4.0,
    }
}

fn rough_refraction_has_the_shape_of_ggx(device: &dyn Device) {
    for (roughness, side, cosine) in [(0.5, 1.0, 0.6), (0.7, -1.0, 0.85)] {
        let (eta, outgoing) = (1.5f64.powf(side), on_sphere(cosine, 0.0));
        let lobe = |incoming| DVec3::splat(walter(roughness, eta, outgoing, incoming));
        let albedo = 2.0 * TAU * integrate(600, |p| lobe(on_sphere(2.0 * p.y - 1.0, TAU * p.x)));
        let mut scene = scene_of(ground(DVec3::Y), glass(roughness as f32, Some(Volume::CLEAR)));
        for incoming in [on_sphere(-0.8, PI), on_sphere(-0.6, 2.7), on_sphere(0.5, 2.5)] {
            let direction = -incoming * dvec3(1.0, side, 1.0);
            scene.lights = vec![Light::new(LightKind::Directional { direction }, floats(RADIANCE))];
            let wanted = RADIANCE * lobe(incoming) / albedo;
            view(device, &scene, side * cosine, GLASS_TABLE_ERROR, wanted);
        }
    }
}

/// A slab's two faces reflect light to and fro, and each crossing is longer than the slab is thick.
fn a_volume_absorbs_by_the_length_of_the_way(device: &dyn Device) {
    let (cosine, thickness, distance) = (0.6, 0.3, 0.5);
    let volume = Volume::new(floats(TINT), distance as f32);
    let mut scene = under_even_sky(changed(glass(0.0, Some(volume)), |m| m.double_sided = false));
    scene.meshes[0].primitives[0] = room(1, |p| -p);
    scene.instances[0].transform = DAffine3::from_scale(dvec3(20.0, thickness / 2.0, 20.0))
        * DAffine3::from_translation(DVec3::NEG_Y);
    let inside = f64::sqrt(1.0 - (1.0 - cosine * cosine) / 2.25);
    let (left, f) = (TINT.powf(thickness / inside / distance), schlick(DVec3::splat(0.04), cosine));
    let wanted = RADIANCE * (f + (1.0 - f) * (1.0 - f) * left / (1.0 - f * left));
    let camera = probe(DVec3::ZERO, on_sphere(cosine, 0.4));
    Measurement { device, scene: &scene, camera, bounces: 16 }.is_within(TABLE_ERROR, wanted, "");
}

fn a_clearcoat_reflects_and_dims_what_is_below(device: &dyn Device) {
    let glow = dvec3(3.0, 0.2, 0.0);
    for (share, cosine) in [(1.0, 1.0), (0.6, 0.2)] {
        let scene = under_even_sky(coated(glowing(TINT, glow), share as f32, 0.0));
        let coat = share * schlick(DVec3::splat(0.04), cosine);
        let wanted = coat * RADIANCE + (1.0 - coat) * (glow + TINT * RADIANCE);
        view(device, &scene, cosine, TABLE_ERROR, wanted);
    }
}

/// The second is what specular-glossiness becomes: its base gets what the brightest channel leaves.
fn the_index_and_the_specular_colour_give_the_reflectance(device: &dyn Device) {
    let specular = dvec3(0.1, 0.5, 0.3);
    for (ior, tint, f0) in [(3.0, DVec3::ONE, DVec3::splat(0.25)), (1.5, specular / 0.04, specular)]
    {
        let material =
            changed(glossy(TINT, 0.0, 0.0), |m| (m.ior, m.specular_color) = (ior, floats(tint)));
        let mirrored = schlick(f0, 0.4);
        let wanted = RADIANCE * (mirrored + (1.0 - mirrored.max_element()) * TINT);
        view(device, &under_even_sky(material.clone()), 0.4, TABLE_ERROR, wanted);
        if ior == 3.0 {
            let white = changed(material, |m| (m.base_color, m.roughness) = ([1.0; 4], 0.6));
            view(device, &under_even_sky(white), 0.4, TABLE_ERROR, RADIANCE);
        }
    }
}

fn an_unlit_surface_shows_its_colour_in_any_light(device: &dyn Device) {
    let mut scene = under_even_sky(changed(glowing(TINT, RADIANCE), |m| m.unlit = true));
    scene.lights.push(Light::new(LightKind::Point { position: DVec3::Y }, [9.0; 3]));
    view(device, &scene, 0.5, 0.0, TINT);
}

fn a_blended_surface_covers_by_its_alpha(device: &dyn Device) {
    for color in [DVec3::ONE, TINT] {
        let veil = changed(Material::diffuse(floats(color)), |veil| {
            (veil.alpha, veil.base_color[3]) = (Alpha::Blend, 0.25);
        });
        view(device, &under_even_sky(veil), 0.5, 0.0, RADIANCE * DVec3::ONE.lerp(color, 0.25));
    }
}
