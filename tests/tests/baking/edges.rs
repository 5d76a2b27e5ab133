//! Maps where geometry meets, read as an engine reads them.

use std::f32::consts::PI;

use device_api::Device;
use kiln::BakePass::{Albedo, AmbientOcclusion, Diffuse, Normal};
use kiln::{BakeSettings, BakeTarget, LightPaths, Picture, Texels};
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{Alpha, Light, LightKind, Scene};

use crate::models::*;
use crate::{Cases, cases};

pub const CASES: Cases = cases![
    a_margin_does_not_wrap_round_a_hard_edge,
    a_sunk_box_leaks_no_darkness,
    a_one_sided_wall_leaks_no_sun,
    a_room_that_is_seen_from_behind_its_walls_keeps_its_light,
    abutting_tiles_agree_unless_a_wall_parts_them,
    rounding_at_a_border_makes_no_tile,
    half_clear_decals_blend,
    rays_from_inside_are_a_fault,
    a_lamp_with_a_radius_has_the_penumbra_of_a_disk,
];

/// The red of a picture at a UV, filtered bilinearly.
pub fn filtered(picture: &Picture, uv: [f64; 2]) -> f64 {
    let [columns, rows] = [0, 1].map(|axis| {
        let side = picture.size()[axis];
        let at = (uv[axis] * f64::from(side) - 0.5).max(0.0);
        [(at as u32, 1.0 - at.fract()), ((at as u32 + 1).min(side - 1), at.fract())]
    });
    let taps = rows.iter().flat_map(|&(y, down)| columns.map(|(x, across)| (x, y, across * down)));
    taps.map(|(x, y, weight)| f64::from(at(picture, x, y)[0]) * weight).sum()
}

/// It gives a surface that faces it 1.
pub fn sun(direction: DVec3) -> Light {
    Light::new(LightKind::Directional { direction: direction.normalize() }, [PI; 3])
}

fn direct(objects: &[&str], size: [u32; 2]) -> BakeSettings {
    changed(job(objects, &[Diffuse], size, 64), |job| {
        (job.light, job.margin) = (LightPaths::Direct, 4)
    })
}

fn with_box(centre: DVec3, half: DVec3) -> Scene {
    let mut scene = scene_of([("floor", floor(), GREY), ("box", cube(), GREY)]);
    scene.instances[1].transform = DAffine3::from_translation(centre) * DAffine3::from_scale(half);
    scene
}

fn a_margin_does_not_wrap_round_a_hard_edge(device: &dyn Device) {
    let top = island(floor(), [0.0, 0.0], [0.25, 1.0]);
    let side = island(quad(DVec3::X, DVec3::NEG_Y, DVec3::Z), [0.75, 0.0], [1.0, 1.0]);
    let mut scene = scene_of([("step", joined([top, side]), GREY)]);
    scene.lights.push(sun(DVec3::NEG_Y));
    let light = &bake(device, &scene, &direct(&[], [32, 8])).pictures[0];
    assert!((filtered(light, [0.25, 0.5]) - 1.0).abs() < 1e-4);
    assert_eq!(filtered(light, [0.75, 0.5]), 0.0);
}

fn a_sunk_box_leaks_no_darkness(device: &dyn Device) {
    for double_sided in [false, true] {
        let mut scene = with_box(dvec3(0.5, 0.0, 0.5), DVec3::splat(0.3));
        scene.materials[1].double_sided = double_sided;
        scene.lights.push(sun(DVec3::NEG_Y));
        let settings = changed(direct(&["floor"], [16; 2]), |job| job.mask = true);
        let baked = bake(device, &scene, &settings);
        assert_all(&baked.pictures[0], 1e-4, 1.0);
        // The box covers texels 3.3 to 12.7.
        assert_eq!(baked.report.buried_texels, 8 * 8);
        assert_eq!(at(&baked.masks[0], 8, 8), [1.0, 1.0, 0.0, 1.0]);
        assert!(baked.report.faults().is_empty());

        let centre = bake(device, &scene, &changed(settings, |job| job.texels = Texels::Centre));
        assert_eq!((centre.report.buried_texels, at(&centre.pictures[0], 8, 8)[0]), (0, 0.0));
    }
}

/// The wall faces +X, where its shadow lies.
fn a_one_sided_wall_leaks_no_sun(device: &dyn Device) {
    for x in [0.47, 0.5, 0.502, 0.53] {
        let wall = quad(dvec3(x, 2.0, 2.0), DVec3::Z * -3.0, DVec3::Y * -2.0);
        let mut scene = scene_of([("floor", floor(), GREY), ("wall", wall, GREY)]);
        scene.materials[1].double_sided = false;
        scene.lights.push(sun(dvec3(0.6, -0.8, 0.0)));
        let light = &bake(device, &scene, &direct(&["floor"], [16; 2])).pictures[0];
        assert_eq!(filtered(light, [x + 1e-3, 0.5]), 0.0, "{x}");
        assert!((filtered(light, [0.1, 0.5]) - 0.8).abs() < 1e-4);
    }
}

fn a_room_that_is_seen_from_behind_its_walls_keeps_its_light(device: &dyn Device) {
    let mut scene = with_box(dvec3(0.5, 0.0, 0.5), dvec3(0.4, 2.0, 0.4));
    scene.materials[1].double_sided = true;
    scene.lights.push(Light::new(LightKind::Point { position: dvec3(0.5, 1.0, 0.5) }, [PI; 3]));
    let light = &bake(device, &scene, &direct(&["floor"], [32; 2])).pictures[0];
    assert!((filtered(light, [0.5, 0.5]) - 1.0).abs() < 0.01);
}

/// The second tile is shorter and has fewer texels, so no vertex or texel of the two lines up.
fn abutting_tiles_agree_unless_a_wall_parts_them(device: &dyn Device) {
    let left = island(floor(), [0.125, 0.125], [0.375, 0.875]);
    let right =
        island(quad(dvec3(1.0, 0.0, 0.25), DVec3::X, DVec3::Z * 0.5), [0.63, 0.31], [0.85, 0.62]);
    let wall = quad(dvec3(1.0, 3.0, 2.0), DVec3::Z * -3.0, DVec3::Y * -3.0);
    let mut scene = scene_of([("left", left, GREY), ("right", right, GREY), ("wall", wall, GREY)]);
    scene.lights.push(Light::new(LightKind::Point { position: dvec3(0.5, 0.6, 0.3) }, [1.0; 3]));
    let sides = |scene: &Scene, z: f64| {
        let light = &bake(device, scene, &direct(&["left", "right"], [32; 2])).pictures[0];
        [[0.375, 0.125 + 0.75 * z], [0.63, 0.31 + 0.62 * (z - 0.25)]].map(|uv| filtered(light, uv))
    };
    for double_sided in [false, true] {
        scene.materials[2].double_sided = double_sided;
        let [lit, dark] = sides(&scene, 0.5);
        assert!(lit > 0.3 && dark == 0.0, "{lit} {dark}");
    }
    scene.instances.pop();
    for z in [0.35, 0.5, 0.65] {
        let [a, b] = sides(&scene, z);
        let wanted = 0.6 / std::f64::consts::PI / dvec3(0.5, 0.6, z - 0.3).length().powi(3);
        assert!((a / b - 1.0).abs() < 0.01 && (a / wanted - 1.0).abs() < 0.05, "{a} {b} {wanted}");
    }
}

fn rounding_at_a_border_makes_no_tile(device: &dyn Device) {
    let settings =
        changed(job(&[], &[AmbientOcclusion], [16; 2], 1), |job| job.target = BakeTarget::Udim);
    for (beyond, tiles) in [(1e-6, &[1001][..]), (0.01, &[1001, 1002, 1011, 1012])] {
        let scene =
            scene_of([("floor", island(floor(), [0.0, -beyond], [1.0 + beyond, 1.0]), GREY)]);
        assert_eq!(bake(device, &scene, &settings).tiles, tiles);
    }
}

/// The green lies in the very plane of the red, or a little above it.
fn half_clear_decals_blend(device: &dyn Device) {
    let sheet = |height| strip([0.0, 1.0], height);
    for (texels, height) in [(Texels::Area, 0.02), (Texels::Centre, 0.02), (Texels::Area, 0.01)] {
        let mut scene = scene_of([
            ("low", floor(), GREY),
            ("green", sheet(height), GREEN),
            ("red", sheet(0.01), RED),
            ("blue", sheet(0.03), BLUE),
        ]);
        for decal in [1, 3] {
            scene.materials[decal].alpha = Alpha::Blend;
            scene.materials[decal].base_color[3] = 0.5;
        }
        let settings = changed(job(&["low"], &[Albedo], [8; 2], 16), |job| {
            (job.texels, job.high_to_low) = (texels, from(&["green", "red", "blue"], 0.1));
        });
        assert_texels(&bake(device, &scene, &settings).pictures[0], 1e-5, |_, _| {
            dvec3(0.25, 0.25, 0.5)
        });
    }
}

fn rays_from_inside_are_a_fault(device: &dyn Device) {
    let mut scene = with_box(dvec3(0.5, 0.0, 0.5), DVec3::splat(0.25));
    scene.instances.push(changed(scene.instances[0].clone(), |plate| {
        plate.name = "plate".into();
        plate.transform = DAffine3::from_translation(DVec3::Y * -0.3);
    }));
    for (extrusion, inside) in [(0.3, 0), (0.02, 16)] {
        let settings = changed(job(&["floor"], &[Normal], [8; 2], 4), |job| {
            job.high_to_low = from(&["box", "plate"], extrusion);
        });
        let report = bake(device, &scene, &settings).report;
        assert_eq!(
            (report.inside_texels, report.faults().len()),
            (inside, usize::from(inside > 0))
        );
    }
}

/// A roof at a height of 1 ends over x = ½. Both lamps' disks reach 0.1 to either side of that edge there.
fn a_lamp_with_a_radius_has_the_penumbra_of_a_disk(device: &dyn Device) {
    let far = Light::new(LightKind::Point { position: dvec3(0.5, 100.0, 0.5) }, [PI * 1e4; 3]);
    for (lamp, radius) in [(sun(DVec3::NEG_Y), 0.1f32.atan()), (far, 10.0)] {
        let roof = quad(dvec3(-5.0, 1.0, -5.0), DVec3::X * 5.5, DVec3::Z * 10.0);
        let mut scene = scene_of([("floor", floor(), GREY), ("roof", roof, GREY)]);
        scene.lights.push(changed(lamp, |lamp| lamp.radius = radius));
        let settings = changed(direct(&["floor"], [64, 1]), |job| job.samples = Some(1024));
        assert_texels(&bake(device, &scene, &settings).pictures[0], 0.02, |u, _| {
            let cut = ((u - 0.5) / 0.1).clamp(-1.0, 1.0);
            DVec3::splat(0.5 + (cut.asin() + cut * (1.0 - cut * cut).sqrt()) / std::f64::consts::PI)
        });
    }
}
