//! Light through panes and through solid glass, and volumes inside each other.

use std::f64::consts::PI;

use device_api::Device;
use kiln::{BakePass, BakeSettings};
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{Alpha, Environment, EnvironmentMap, Light, LightKind, Material, Scene, Volume};

use crate::layers::glass;
use crate::measure::{Measurement, probe, small_picture};
use crate::models::*;

pub const CASES: crate::DeviceCases = crate::cases![
    a_lamp_shines_through_panes_with_their_tint_and_loss,
    two_faces_in_one_place_are_one_pane,
    blended_alpha_beside_a_pane_counts_once,
    a_pane_counts_the_sky_and_an_emitter_once,
    a_small_sun_is_as_clean_through_a_pane,
    a_pane_dims_the_shadow_pass,
    solid_and_rough_glass_let_a_lamp_through_on_request,
    shadows_through_glass_count_an_emitter_once,
    half_clear_panes_leave_no_pixel_black,
    a_view_from_inside_a_volume_is_absorbed,
    volumes_nest_whether_they_overlap_or_touch,
];

const LIGHT: DVec3 = dvec3(0.5, 1.0, 2.0);
const TINT: DVec3 = dvec3(0.9, 0.6, 0.3);
const TABLE_ERROR: f64 = 0.003;

fn tinted(material: Material) -> Material {
    changed(material, |it| it.base_color = [0.9, 0.6, 0.3, 1.0])
}

fn place(scene: &mut Scene, material: Material, height: f64) {
    add(scene, ground(DVec3::Y), material).transform =
        DAffine3::from_translation(DVec3::Y * height);
}

/// A box that is wide in x and z.
fn slab(scene: &mut Scene, material: Material, [bottom, top]: [f64; 2]) {
    add(scene, room(1, |p| -p), material).transform =
        DAffine3::from_translation(DVec3::Y * (bottom + top) / 2.0)
            * DAffine3::from_scale(dvec3(10.0, (top - bottom) / 2.0, 10.0));
}

fn white_floor() -> Scene {
    scene_of(ground(DVec3::Y), Material::diffuse([1.0; 3]))
}

/// It would give the floor a radiance of [`LIGHT`].
fn sun(cosine: f64) -> Light {
    let direction = -on_sphere(cosine, 1.0);
    Light::new(LightKind::Directional { direction }, floats(LIGHT * PI / cosine))
}

fn passed(cosine: f64) -> f64 {
    0.96 * (1.0 - (1.0 - cosine).powi(5))
}

fn floor_view<'a>(device: &'a dyn Device, scene: &'a Scene) -> Measurement<'a> {
    Measurement { device, scene, camera: probe(DVec3::ZERO, DVec3::Y), bounces: 0 }
}

fn a_lamp_shines_through_panes_with_their_tint_and_loss(device: &dyn Device) {
    let bulb = Light::new(LightKind::Point { position: DVec3::Y * 3.0 }, floats(LIGHT * 9.0 * PI));
    for (lamp, cosine) in [(sun(1.0), 1.0), (sun(0.4), 0.4), (bulb, 1.0)] {
        let mut scene = changed(white_floor(), |scene| scene.lights.push(lamp));
        place(&mut scene, tinted(glass(0.0, None)), 1.0);
        let once = LIGHT * TINT * passed(cosine);
        floor_view(device, &scene).is_within(TABLE_ERROR, once, cosine);
        place(&mut scene, changed(glass(0.0, None), |it| it.transmission = 0.5), 2.0);
        floor_view(device, &scene).is_within(TABLE_ERROR, once * 0.5 * passed(cosine), cosine);
    }
}

fn two_faces_in_one_place_are_one_pane(device: &dyn Device) {
    let mut scene = changed(white_floor(), |scene| scene.lights.push(sun(0.8)));
    let pane = changed(tinted(glass(0.0, None)), |it| it.double_sided = false);
    for normal in [DVec3::Y, DVec3::NEG_Y] {
        add(&mut scene, ground(normal), pane.clone()).transform =
            DAffine3::from_translation(DVec3::Y);
    }
    floor_view(device, &scene).is_within(TABLE_ERROR, LIGHT * TINT * passed(0.8), "");
}

/// Whichever of the two a shadow ray tests first, and whichever is nearer.
fn blended_alpha_beside_a_pane_counts_once(device: &dyn Device) {
    let veil = changed(Material::diffuse([0.0; 3]), |it| {
        it.alpha = Alpha::Blend;
        it.base_color[3] = 0.5;
    });
    let pane = glass(0.0, None);
    for materials in [[&veil, &pane], [&pane, &veil]] {
        for heights in [[0.02, 0.021], [0.021, 0.02]] {
            let mut scene = white_floor();
            scene.environment = Environment::Map(EnvironmentMap::new(4, 2, [floats(LIGHT); 8]));
            for (material, height) in materials.into_iter().zip(heights) {
                place(&mut scene, material.clone(), height);
            }
            let wanted = LIGHT * 0.5 * 0.96 * 20.0 / 21.0;
            floor_view(device, &scene).is_within(TABLE_ERROR, wanted, heights);
        }
    }
}

/// The cosine-weighted mean of Schlick's weight is 1/21. The floor is black to what a pane reflects.
fn a_pane_counts_the_sky_and_an_emitter_once(device: &dyn Device) {
    let wanted = LIGHT * TINT * 0.96 * 20.0 / 21.0;
    let mut scene = white_floor();
    place(&mut scene, tinted(glass(0.0, None)), 0.02);
    let map = Environment::Map(EnvironmentMap::new(4, 2, [floats(LIGHT); 8]));
    for sky in [Environment::Color(floats(LIGHT)), map] {
        scene.environment = sky;
        floor_view(device, &scene).is_within(TABLE_ERROR, wanted, "the sky");
    }
    scene.environment = Environment::default();
    add(&mut scene, room(1, |p| p * 3.0), glowing(DVec3::ZERO, LIGHT));
    floor_view(device, &scene).is_within(TABLE_ERROR, wanted, "an emitter");
}

fn a_small_sun_is_as_clean_through_a_pane(device: &dyn Device) {
    let mut texels = vec![[0.1; 3]; 128 * 64];
    texels[10 * 128 + 30] = [4000.0; 3];
    let mut scene = white_floor();
    scene.environment = Environment::Map(EnvironmentMap::new(128, 64, texels));
    let open = floor_view(device, &scene).relative_noise(16);
    place(&mut scene, glass(0.0, None), 1.0);
    let glazed = floor_view(device, &scene).relative_noise(16);
    assert!(glazed < 1.25 * open, "{glazed} through the pane, and {open} without");
}

fn a_pane_dims_the_shadow_pass(device: &dyn Device) {
    let mut scene = changed(white_floor(), |scene| scene.lights.push(sun(1.0)));
    scene.instances[0].name = "Floor".into();
    place(&mut scene, tinted(glass(0.0, None)), 1.0);
    let mut job = BakeSettings::default();
    job.passes = vec![BakePass::Shadow];
    job.objects = vec!["Floor".into()];
    job.size = [2, 2];
    job.samples = Some(4);
    let baked = kiln::bake(device, &scene, &job, &mut ()).unwrap();
    let found = f64::from(baked.pictures[0].pixels()[0][0]);
    let wanted = 0.96 * TINT.dot(LIGHT) / LIGHT.element_sum();
    assert!((found - wanted).abs() < TABLE_ERROR, "{found}");
}

fn solid_and_rough_glass_let_a_lamp_through_on_request(device: &dyn Device) {
    let lit = changed(white_floor(), |scene| scene.lights.push(sun(0.8)));
    let volume = Volume::new(floats(TINT), 0.25);
    let boxed = changed(lit.clone(), |scene| slab(scene, glass(0.0, Some(volume)), [1.0, 1.2]));
    let frosted = changed(lit, |scene| place(scene, glass(0.3, None), 1.0));
    for (mut scene, share) in
        [(boxed, TINT * passed(0.8).powi(2)), (frosted, DVec3::splat(passed(0.8)))]
    {
        floor_view(device, &scene).is(DVec3::ZERO, "unasked");
        scene.shadows_pass_glass = true;
        floor_view(device, &scene).is_within(TABLE_ERROR, LIGHT * share, "asked");
    }
}

/// Clear glass gives a furnace no light, however that is found. It loses at most what its far face
/// reflects at angles from which that never gets out, which is 5% of even light.
fn shadows_through_glass_count_an_emitter_once(device: &dyn Device) {
    let mut scene = white_floor();
    scene.shadows_pass_glass = true;
    slab(&mut scene, glass(0.0, Some(Volume::CLEAR)), [0.1, 0.2]);
    add(&mut scene, room(1, |p| p * 15.0), glowing(DVec3::ZERO, LIGHT));
    let found = Measurement { bounces: 32, ..floor_view(device, &scene) }.mean(256);
    assert!((found / LIGHT).abs_diff_eq(DVec3::splat(0.975), 0.025), "{found}");
}

fn half_clear_panes_leave_no_pixel_black(device: &dyn Device) {
    let card = changed(Material::diffuse([1.0; 3]), |it| it.unlit = true);
    let mut scene = scene_of(ground(DVec3::Y), card);
    for panes in 1..=4 {
        let pane = changed(glass(0.0, None), |it| it.transmission = 0.5);
        place(&mut scene, pane, 0.1 * f64::from(panes));
        let share = 0.48f64.powi(panes);
        // That of independent samples.
        let noise = ((1.0 - share) / share / 128.0).sqrt();
        let camera = probe(DVec3::Y, DVec3::Y);
        let found = Measurement { device, scene: &scene, camera, bounces: 0 }.relative_noise(128);
        assert!(found < noise, "{panes} panes have a noise of {found}, not under {noise}");
    }
}

fn a_view_from_inside_a_volume_is_absorbed(device: &dyn Device) {
    let water =
        changed(glass(0.0, Some(Volume::new(floats(TINT), 1.0))), |it| it.double_sided = false);
    let mut scene = Scene::default();
    scene.environment = Environment::Color(floats(LIGHT));
    slab(&mut scene, water, [-2.0, 2.0]);
    let looking_down = |scene: &Scene| {
        let camera = parallel_view(DVec3::ZERO, DVec3::Y, 1e-3);
        Measurement { device, scene, camera, bounces: 0 }.mean(64)
    };
    let wanted = LIGHT * TINT * TINT * 0.96;
    assert!((looking_down(&scene) / wanted).abs_diff_eq(DVec3::ONE, 0.01), "the far wall");
    place(&mut scene, glowing(DVec3::ZERO, LIGHT), -0.5);
    let wanted = LIGHT * TINT.powf(0.5);
    assert!((looking_down(&scene) / wanted).abs_diff_eq(DVec3::ONE, 1e-3), "a thing in the water");
}

/// A ray goes through glass, water, ice, water and glass, and ends on a ruler. Each medium shifts it
/// sideways and tints it by its own thickness.
fn volumes_nest_whether_they_overlap_or_touch(device: &dyn Device) {
    let colors = [dvec3(0.5, 1.0, 1.0), dvec3(1.0, 0.5, 1.0), dvec3(1.0, 1.0, 0.5)];
    let iors = [1.5, 1.33, 1.31];
    let [wall, water, ice] = [0, 1, 2].map(|i| {
        let medium = glass(0.0, Some(Volume::new(floats(colors[i]), 1.0)));
        changed(medium, |it| {
            it.ior = iors[i] as f32;
            it.specular = 0.0;
        })
    });
    let sine: f64 = 0.6;
    for overlap in [0.0, 0.125] {
        let mut scene = Scene::default();
        slab(&mut scene, wall.clone(), [3.5, 4.0]);
        slab(&mut scene, water.clone(), [1.5 - overlap, 3.5 + overlap]);
        slab(&mut scene, ice.clone(), [2.0, 3.0]);
        slab(&mut scene, wall.clone(), [1.0, 1.5]);
        // The volume that was entered last fills an overlap: water at the top, and glass at the bottom.
        let thicknesses = [1.0 - overlap, 1.0 + overlap, 1.0];
        let angles = iors.map(|ior| (sine / ior).asin());
        let inside: f64 = (0..3).map(|i| thicknesses[i] * angles[i].tan()).sum();
        let left: DVec3 =
            (0..3).map(|i| colors[i].powf(thicknesses[i] / angles[i].cos())).product();
        let spot = corners(DVec3::NEG_X * (inside + 2.0 * 0.75), DVec3::Z * 0.01, DVec3::X * 0.01);
        add(&mut scene, quad(spot), changed(Material::diffuse([1.0; 3]), |it| it.unlit = true));
        let camera = parallel_view(DVec3::Y * 5.0, on_sphere(0.8, 0.0), 1e-4);
        let pixels = small_picture(device, &scene, camera, 128, 16);
        let found = pixels.iter().sum::<DVec3>() / pixels.len() as f64;
        assert!((found / left).abs_diff_eq(DVec3::ONE, 0.02), "{overlap}: {found}, not {left}");
    }
}
