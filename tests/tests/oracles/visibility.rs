//! Instances that some kinds of ray do not see.

use std::f64::consts::PI;

use device_api::Device;
use scene::glam::{DAffine3, DVec3};
use scene::{Environment, Light, LightKind, Material, Scene, Visibility};

use crate::measure::{Measurement, probe};
use crate::models::*;

pub const CASES: crate::DeviceCases = crate::cases![
    a_roof_hides_and_shades_a_floor_by_its_mask,
    an_emitter_lights_a_floor_if_indirect_rays_see_it,
    a_roof_hides_a_plain_sky_if_indirect_rays_see_it,
];

/// A white floor under a roof with this material and mask.
fn roofed(material: Material, visibility: Visibility, dynamic: bool) -> Scene {
    let mut scene = scene_of(ground(DVec3::Y), Material::diffuse([1.0; 3]));
    let roof =
        add(&mut scene, ground(DVec3::NEG_Y), changed(material, |it| it.double_sided = true));
    roof.transform = DAffine3::from_translation(DVec3::Y * 0.1);
    roof.visibility = visibility;
    changed(scene, |scene| scene.dynamic = dynamic)
}

fn seen_from(device: &dyn Device, scene: &Scene, height: f64) -> DVec3 {
    let camera = probe(DVec3::Y * height, DVec3::Y);
    Measurement { device, scene, camera, bounces: 0 }.mean(256)
}

fn a_roof_hides_and_shades_a_floor_by_its_mask(device: &dyn Device) {
    let sun = Light::new(LightKind::Directional { direction: DVec3::NEG_Y }, [PI as f32; 3]);
    for (visibility, above, below) in [
        (Visibility::ALL, 0.25, 0.0),
        (!Visibility::CAMERA, 0.0, 0.0),
        (!Visibility::SHADOW, 0.25, 1.0),
        (Visibility::INDIRECT | Visibility::user(3), 1.0, 1.0),
    ] {
        for dynamic in [false, true] {
            let mut scene = roofed(Material::diffuse([0.25; 3]), visibility, dynamic);
            scene.lights.push(sun.clone());
            let found = [1.0, 0.0].map(|height| seen_from(device, &scene, height).x);
            assert!(
                (found[0] - above).abs() + (found[1] - below).abs() < 1e-5,
                "{visibility:?}: {found:?}"
            );
        }
    }
}

fn an_emitter_lights_a_floor_if_indirect_rays_see_it(device: &dyn Device) {
    for (visibility, wanted) in [(!Visibility::CAMERA, 2.0), (Visibility::SHADOW, 0.0)] {
        for dynamic in [false, true] {
            let scene = roofed(glowing(DVec3::ZERO, DVec3::splat(2.0)), visibility, dynamic);
            let found = seen_from(device, &scene, 1.0).x;
            assert!((found - wanted).abs() < 0.02, "{visibility:?}: {found}");
        }
    }
}

fn a_roof_hides_a_plain_sky_if_indirect_rays_see_it(device: &dyn Device) {
    for (visibility, wanted) in [(Visibility::INDIRECT, 0.0), (Visibility::SHADOW, 2.0)] {
        let mut scene = roofed(Material::diffuse([0.0; 3]), visibility, false);
        scene.environment = Environment::Color([2.0; 3]);
        let found = seen_from(device, &scene, 1.0).x;
        assert!((found - wanted).abs() < 0.02, "{visibility:?}: {found}");
    }
}
