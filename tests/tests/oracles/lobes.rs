//! Sheen, anisotropy, iridescence, dispersion and diffuse transmission, against Khronos' formulas in
//! `f64`, furnaces and reciprocity.

use std::f64::consts::{PI, TAU};

use device_api::Device;
use kernel_std::math::Vec2;
use scene::glam::{DMat3, DVec3, dvec3};
use scene::{
    Environment, Image, Light, LightKind, Material, PackOptions, Packed, Pixels, Scene, Texture,
    Volume,
};
use tracer::Full;
use tracer::bsdf::{Arrival, Layer};
use tracer::material::{Shading, Wanted};
use tracer::surface::Surface;

use crate::layers::glass;
use crate::measure::{Measurement, integrate, probe};
use crate::models::*;

pub const CASES: crate::DeviceCases = crate::cases![
    sheen_is_the_charlie_lobe_over_what_it_leaves,
    anisotropy_stretches_ggx_along_the_turned_tangent,
    an_anisotropy_texture_turns_and_weakens_the_stretch,
    a_thin_film_reflects_by_khronos_formula,
    a_thickness_texture_goes_from_the_minimum_to_the_maximum,
    dispersion_bends_blue_more_than_red,
    diffuse_transmission_takes_its_share_to_the_far_side,
    no_lobe_makes_or_loses_light,
];

pub const HOST_CASES: crate::HostCases = crate::cases![each_lobe_is_reciprocal];

const LIGHT: DVec3 = dvec3(0.5, 1.0, 2.0);
const TINT: DVec3 = dvec3(0.9, 0.6, 0.3);

/// The albedo of sheen is interpolated from a table, and is held to this.
const TABLE_ERROR: f64 = 0.005;
/// That of anisotropy has four axes, and so fewer entries on each.
const ANISOTROPIC_TABLE_ERROR: f64 = 0.02;

pub fn velvet(base: Material, color: DVec3, roughness: f32) -> Material {
    changed(base, |it| {
        it.sheen_color = floats(color);
        it.sheen_roughness = roughness;
    })
}

pub fn brushed(base: Material, strength: f32, rotation: f32) -> Material {
    changed(base, |it| {
        it.anisotropy = strength;
        it.anisotropy_rotation = rotation;
    })
}

pub fn filmed(base: Material, ior: f32, thickness: f32) -> Material {
    changed(base, |it| {
        it.iridescence = 1.0;
        it.iridescence_ior = ior;
        it.iridescence_thickness = thickness;
    })
}

pub fn leaf(base: Material, share: f32) -> Material {
    changed(base, |it| it.diffuse_transmission = share)
}

/// A ground whose tangent is +Z, and whose bitangent is therefore +X.
fn floor(material: Material) -> Scene {
    let ground = changed(ground(DVec3::Y), |it| it.tangents = vec![[0.0, 0.0, 1.0, 1.0]; 4]);
    scene_of(ground, material)
}

/// Holds the BSDF times the cosine to a value, by the light of a sun.
#[track_caller]
fn assert_scatters(
    device: &dyn Device,
    scene: &Scene,
    way: [DVec3; 2],
    allowance: f64,
    wanted: DVec3,
) {
    let [outgoing, incoming] = way;
    let sun = Light::new(LightKind::Directional { direction: -incoming }, floats(LIGHT));
    let scene = &changed(scene.clone(), |scene| scene.lights.push(sun));
    let camera = probe(DVec3::ZERO, outgoing);
    Measurement { device, scene, camera, bounces: 0 }.is_within(allowance, LIGHT * wanted, way);
}

fn over_hemisphere(function: impl Fn(DVec3) -> f64) -> f64 {
    TAU * integrate(400, |p| DVec3::splat(function(on_sphere(p.y, TAU * p.x)))).x
}

/// The sheen BRDF of a white colour, times the cosine.
fn charlie(roughness: f64, outgoing: DVec3, incoming: DVec3) -> f64 {
    let alpha = roughness * roughness;
    let mix = |from: f64, to: f64| from + (to - from) * (1.0 - alpha).powi(2);
    let l = |x: f64| {
        mix(21.5473, 25.3245) / (1.0 + mix(3.82987, 3.32435) * x.powf(mix(0.19823, 0.16801)))
            + mix(-1.97760, -1.27393) * x
            + mix(-4.32054, -4.85967)
    };
    let lambda = |cos: f64| if cos < 0.5 { l(cos) } else { 2.0 * l(0.5) - l(1.0 - cos) }.exp();
    let sine = (1.0 - (outgoing + incoming).normalize().y.powi(2)).max(0.0).sqrt();
    let distribution = (2.0 + 1.0 / alpha) * sine.powf(1.0 / alpha) / TAU;
    distribution / ((1.0 + lambda(outgoing.y) + lambda(incoming.y)) * 4.0 * outgoing.y)
}

fn sheen_is_the_charlie_lobe_over_what_it_leaves(device: &dyn Device) {
    for (roughness, way) in [
        (0.3, [on_sphere(0.3, 0.0), on_sphere(0.25, 0.6)]),
        (0.6, [on_sphere(0.8, 0.0), on_sphere(0.4, 2.0)]),
        (1.0, [on_sphere(0.5, 0.0), on_sphere(0.7, 0.3)]),
    ] {
        let [outgoing, incoming] = way;
        let left = 1.0 - 0.9 * over_hemisphere(|incoming| charlie(roughness, outgoing, incoming));
        let wanted = TINT * charlie(roughness, outgoing, incoming) + 0.2 * left * incoming.y / PI;
        let cloth = velvet(Material::diffuse([0.2; 3]), TINT, roughness as f32);
        assert_scatters(device, &floor(cloth), way, TABLE_ERROR, wanted);
    }
}

/// The GGX BRDF of a perfect conductor, times the cosine. It is rougher along the unit vector `along`.
fn ggx(roughness: f64, strength: f64, along: DVec3, outgoing: DVec3, incoming: DVec3) -> f64 {
    let across = roughness * roughness;
    let alphas = dvec3(across + (1.0 - across) * strength * strength, across, 1.0);
    let local = DMat3::from_cols(along, DVec3::Y.cross(along), DVec3::Y).transpose();
    let half = local * (outgoing + incoming).normalize();
    let facets = 1.0 / (PI * alphas.element_product() * (half / alphas).length_squared().powi(2));
    let masking = |v: DVec3| (local * v * alphas).length();
    facets * 0.5 * incoming.y / (incoming.y * masking(outgoing) + outgoing.y * masking(incoming))
}

/// A white metal reflects all light, so it is that lobe over its albedo.
fn assert_brushed(device: &dyn Device, scene: &Scene, strength: f64, angle: f64) {
    let along = DVec3::Z * angle.cos() + DVec3::X * angle.sin();
    for way in
        [[on_sphere(0.7, 0.0), on_sphere(0.6, 2.6)], [on_sphere(0.4, 1.0), on_sphere(0.6, 4.4)]]
    {
        let lobe = |incoming| ggx(0.4, strength, along, way[0], incoming);
        let wanted = DVec3::splat(lobe(way[1]) / over_hemisphere(lobe));
        assert_scatters(device, scene, way, ANISOTROPIC_TABLE_ERROR, wanted);
    }
}

fn anisotropy_stretches_ggx_along_the_turned_tangent(device: &dyn Device) {
    for (strength, angle) in [(0.5, 0.0), (0.9, 0.7)] {
        let metal = brushed(glossy(DVec3::ONE, 1.0, 0.4), strength as f32, angle as f32);
        assert_brushed(device, &floor(metal.clone()), strength, angle);
        // Without tangents, the UVs give them: u runs along +Z, and v, which points down, along +X.
        assert_brushed(device, &scene_of(ground(DVec3::Y), metal), strength, -angle);
    }
}

fn an_anisotropy_texture_turns_and_weakens_the_stretch(device: &dyn Device) {
    let mut scene = floor(brushed(glossy(DVec3::ONE, 1.0, 0.4), 1.0, 0.3));
    scene.materials[0].anisotropy_texture = Some(Texture::new(0));
    scene.images.push(Image::new(1, 1, Pixels::Rgba8(vec![[204, 255, 153, 0]])));
    assert_brushed(device, &scene, 0.6, 0.3 + f64::atan2(1.0, 0.6));
}

/// Khronos' `iridescent_fresnel`, in air.
fn thin_film(ior: f64, thickness: f64, base_f0: DVec3, cos: f64) -> DVec3 {
    let f0 = |far: f64, near: f64| ((far - near) / (far + near)).powi(2);
    let schlick = |f0: f64, cos: f64| f0 + (1.0 - f0) * (1.0 - cos).powi(5);
    let cos_inside = (1.0 - (1.0 - cos * cos) / (ior * ior)).sqrt();
    let base_ior = base_f0.map(|f0| (1.0 + (f0 + 1e-4).sqrt()) / (1.0 - (f0 + 1e-4).sqrt()));
    let top = schlick(f0(ior, 1.0), cos);
    let bottom = base_ior.map(|base| schlick(f0(base, ior), cos_inside));
    let shift = base_ior.map(|base| if base < ior { TAU } else { PI });
    let sensitivity = |path: f64, shift: DVec3| {
        let phase = TAU * path * 1e-9;
        let band = |value: f64, place: f64, variance: f64, shift: f64| {
            let wave = (place * phase + shift).cos() * (-phase * phase * variance).exp();
            value * (TAU * variance).sqrt() * wave / 1.0685e-7
        };
        let x = band(5.4856e-13, 1.6810e6, 4.3278e9, shift.x)
            + band(9.7470e-14, 2.2399e6, 4.5282e9, shift.x);
        let y = band(4.4201e-13, 1.7953e6, 9.3046e9, shift.y);
        let z = band(5.2481e-13, 2.2084e6, 6.6121e9, shift.z);
        x * dvec3(3.2404542, -0.9692660, 0.0556434)
            + y * dvec3(-1.5371385, 1.8760108, -0.2040259)
            + z * dvec3(-0.4985314, 0.0415560, 1.0572252)
    };
    let round_trip = (top * bottom).map(|share| share.clamp(1e-5, 0.9999));
    let from_below = (1.0 - top).powi(2) * bottom / (1.0 - round_trip);
    let term = |m: f64| {
        let amplitude = (from_below - (1.0 - top)) * round_trip.powf(m / 2.0);
        2.0 * amplitude * sensitivity(m * 2.0 * ior * thickness * cos_inside, m * shift)
    };
    (top + from_below + term(1.0) + term(2.0)).max(DVec3::ZERO)
}

/// At this roughness, one bounce loses less than the allowance.
fn assert_filmed(device: &dyn Device, scene: &Scene, ior: f64, thickness: f64, base_f0: DVec3) {
    for way in
        [[on_sphere(0.9, 0.0), on_sphere(0.88, 3.1)], [on_sphere(0.5, 0.0), on_sphere(0.53, 3.2)]]
    {
        let [outgoing, incoming] = way;
        let cos = outgoing.dot((outgoing + incoming).normalize());
        let wanted =
            thin_film(ior, thickness, base_f0, cos) * ggx(0.2, 0.0, DVec3::Z, outgoing, incoming);
        assert_scatters(device, scene, way, 0.01, wanted);
    }
}

fn a_thin_film_reflects_by_khronos_formula(device: &dyn Device) {
    for (ior, thickness) in [(1.3, 400.0), (1.8, 250.0)] {
        let over = |base| floor(filmed(base, ior as f32, thickness as f32));
        assert_filmed(
            device,
            &over(glossy(DVec3::ZERO, 0.0, 0.2)),
            ior,
            thickness,
            DVec3::splat(0.04),
        );
        assert_filmed(device, &over(glossy(0.5 * TINT, 1.0, 0.2)), ior, thickness, 0.5 * TINT);
    }
}

fn a_thickness_texture_goes_from_the_minimum_to_the_maximum(device: &dyn Device) {
    let mut scene = floor(filmed(glossy(DVec3::ZERO, 0.0, 0.2), 1.8, 600.0));
    scene.materials[0].iridescence_thickness_texture = Some(Texture::new(0));
    scene.images.push(Image::new(1, 1, Pixels::Rgba8(vec![[0, 102, 0, 0]])));
    assert_filmed(device, &scene, 1.8, 100.0 + 0.4 * 500.0, DVec3::splat(0.04));
}

/// A lamp begins where the given index sends the ray, and lies on the side of the greater indices.
fn dispersion_bends_blue_more_than_red(device: &dyn Device) {
    let half_spread = 0.5 * 0.025 * 8.0;
    let prism = changed(glass(0.0, Some(Volume::CLEAR)), |it| it.dispersion = 8.0);
    let passed = 0.96 * (1.0 - 0.5f64.powi(5));
    for (ior, shares) in [(1.5, dvec3(0.0, 0.5, 1.0)), (1.5 - half_spread, dvec3(0.5, 1.0, 1.0))] {
        let edge = -(0.75f64.sqrt() / ior).asin().tan();
        let lamp = corners(dvec3(edge + 1.0, -1.0, 0.0), DVec3::Z, DVec3::X);
        let mut scene = floor(prism.clone());
        add(&mut scene, quad(lamp), changed(Material::diffuse([1.0; 3]), |it| it.unlit = true));
        let camera = probe(DVec3::ZERO, on_sphere(0.5, 0.0));
        let found = Measurement { device, scene: &scene, camera, bounces: 0 }.mean(256);
        assert!(found.abs_diff_eq(passed * shares, 0.01), "{ior}: {found}");
    }
}

fn diffuse_transmission_takes_its_share_to_the_far_side(device: &dyn Device) {
    let mut blade = leaf(Material::diffuse([0.5; 3]), 0.25);
    blade.diffuse_transmission_color = floats(TINT);
    let outgoing = on_sphere(0.6, 0.0);
    let reflected = DVec3::splat(0.5 * 0.75 * 0.8 / PI);
    assert_scatters(device, &floor(blade.clone()), [outgoing, on_sphere(0.8, 1.0)], 0.0, reflected);
    let passed = TINT * 0.25 * 0.8 / PI;
    assert_scatters(device, &floor(blade), [outgoing, on_sphere(-0.8, 1.0)], 0.0, passed);
}

fn no_lobe_makes_or_loses_light(device: &dyn Device) {
    let plastic = glossy(DVec3::ONE, 0.0, 0.4);
    let metal = |roughness| glossy(DVec3::ONE, 1.0, roughness);
    let measure = |name, material: &Material, cosine, check: &dyn Fn(DVec3) -> bool| {
        let mut scene = floor(material.clone());
        scene.environment = Environment::Color([1.0; 3]);
        let camera = probe(DVec3::ZERO, on_sphere(cosine, 0.4));
        let albedo = Measurement { device, scene: &scene, camera, bounces: 0 }.mean(512);
        assert!(check(albedo), "{name} at a cosine of {cosine} reflects {albedo}");
    };
    for cosine in [0.95, 0.5, 0.15] {
        for (name, material, error) in [
            ("smooth velvet", velvet(plastic.clone(), DVec3::ONE, 0.2), 0.01),
            ("rough velvet", velvet(Material::diffuse([1.0; 3]), DVec3::ONE, 0.9), 0.01),
            ("brushed steel", brushed(metal(0.1), 0.6, 0.0), ANISOTROPIC_TABLE_ERROR),
            ("scratched steel", brushed(metal(0.6), 1.0, 1.0), ANISOTROPIC_TABLE_ERROR),
            ("brushed glass", brushed(glass(0.3, None), 0.8, 2.0), 0.01),
            ("a leaf", leaf(plastic.clone(), 0.7), 0.01),
            ("a prism", changed(glass(0.0, Some(Volume::CLEAR)), |it| it.dispersion = 2.0), 0.01),
        ] {
            measure(name, &material, cosine, &|albedo| albedo.abs_diff_eq(DVec3::ONE, error));
        }
        // Below a film, every channel loses what the film reflects of its brightest.
        for base in [plastic.clone(), glass(0.0, None), glass(0.2, Some(Volume::CLEAR))] {
            let is_whole = |albedo: DVec3| (albedo.max_element() - 1.0).abs() < 0.02;
            measure("a film", &filmed(base, 1.8, 300.0), cosine, &is_whole);
        }
    }
}

/// Each lobe is alone here, over a base that adds nothing. What makes up for a GGX lobe's loss depends on
/// the view, so those are smooth enough to lose less than the allowance.
fn each_lobe_is_reciprocal() {
    let way = [on_sphere(0.8, 0.3), on_sphere(0.6, 3.3)];
    let through = [way[0], -way[1]];
    for (name, material, way, allowance) in [
        ("sheen", velvet(Material::diffuse([0.0; 3]), TINT, 0.6), way, 1e-4),
        ("anisotropy", brushed(glossy(DVec3::ZERO, 0.0, 0.2), 0.4, 1.3), way, 0.005),
        ("iridescence", filmed(glossy(TINT, 1.0, 0.2), 1.5, 350.0), way, 0.005),
        ("diffuse transmission", leaf(Material::diffuse([0.0; 3]), 1.0), through, 1e-4),
    ] {
        let packed = Packed::new(&floor(material), &PackOptions::default()).unwrap();
        let view = packed.view();
        let surface = Surface::new(&view.geometry, packed.point(0, 0, 0, Vec2::splat(0.3)));
        let [forth, back] = [way, [way[1], way[0]]].map(|[outgoing, incoming]| {
            let shading = Shading::new::<Full>(&view, &surface, narrow(-outgoing), Wanted::ALL);
            let arrival = Arrival::new(&surface, narrow(outgoing));
            let value = |step: u32| {
                let layer = Layer::<Full>::pick(
                    view.albedos,
                    &shading,
                    &arrival,
                    (step as f32 + 0.5) / 65536.0,
                );
                widen(layer.bsdf.evaluate(narrow(incoming)).value * layer.weight)
            };
            (0..65536).map(value).sum::<DVec3>() / incoming.y.abs()
        });
        assert!(forth.min_element() > 0.0, "{name}");
        assert!((forth / back).abs_diff_eq(DVec3::ONE, allowance), "{name}: {forth} and {back}");
    }
}
