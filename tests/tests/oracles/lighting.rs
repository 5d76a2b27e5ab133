//! Each kind of light on a Lambertian ground, against closed forms and quadrature.

use std::f64::consts::{PI, TAU};

use device_api::Device;
use fastrand::Rng;
use scene::glam::{DAffine3, DVec2, DVec3, dvec2, dvec3};
use scene::{
    Alpha, Environment, EnvironmentMap, Image, Instance, Light, LightKind, Material, Pixels, Scene,
    Texture, Wrap,
};

use crate::measure::{Measurement, integrate, probe};
use crate::models::*;

pub const CASES: crate::DeviceCases = crate::cases![
    a_point_light_falls_with_the_square_and_fades_to_its_range,
    a_spot_has_the_squared_ramp,
    a_directional_light_follows_the_cosine,
    a_blocker_shadows_by_its_alpha,
    a_polygon_emits_from_its_front_or_from_both_sides,
    a_polygon_gives_the_same_light_at_any_scale_and_place,
    a_textured_emitter_is_decoded_and_then_filtered,
    a_uniform_sky_is_hidden_by_a_roof,
    one_bright_texel_lights_from_its_direction,
    many_lights_of_every_kind_add_up,
    a_soft_sky_and_lamps_add_up_however_they_share_the_rays,
];

const ALBEDO: DVec3 = dvec3(0.8, 0.5, 0.25);
const COLOR: DVec3 = dvec3(3.0, 5.0, 7.0);

fn stage() -> Scene {
    scene_of(ground(DVec3::Y), Material::diffuse(floats(ALBEDO)))
}

#[track_caller]
fn assert_irradiance(device: &dyn Device, scene: &Scene, point: DVec3, irradiance: DVec3) {
    let camera = probe(point, on_sphere(0.9, 1.0));
    Measurement { device, scene, camera, bounces: 0 }.is(ALBEDO * irradiance / PI, point);
}

/// What a light of unit intensity gives the ground at `point`.
fn inverse_square(position: DVec3, point: DVec3) -> f64 {
    (position - point).y / position.distance(point).powi(3)
}

/// Lambert's formula: what a polygon of unit radiance gives the ground at `point`.
fn projected_solid_angle(polygon: &[DVec3], point: DVec3) -> f64 {
    let edges = |polygon: &[DVec3]| -> Vec<_> {
        (0..polygon.len()).map(|i| (polygon[i], polygon[(i + 1) % polygon.len()])).collect()
    };
    let mut above = Vec::new();
    for (from, to) in edges(polygon) {
        above.extend((from.y > 0.0).then_some(from - point));
        let crosses = (from.y > 0.0) != (to.y > 0.0);
        above.extend(crosses.then(|| from.lerp(to, from.y / (from.y - to.y)) - point));
    }
    let term = |(from, to): (DVec3, DVec3)| from.angle_between(to) * from.cross(to).normalize().y;
    edges(&above).into_iter().map(term).sum::<f64>().abs() / 2.0
}

/// Blends the four texels around a point of the unit square. `texel` decides what lies past an edge.
fn bilinear(size: DVec2, uv: DVec2, texel: impl Fn(i32, i32) -> DVec3) -> DVec3 {
    let position = uv * size - 0.5;
    let (first, weight) = (position.floor().as_ivec2(), position - position.floor());
    let row = |y| texel(first.x, y).lerp(texel(first.x + 1, y), weight.x);
    row(first.y).lerp(row(first.y + 1), weight.y)
}

fn sky_irradiance(map: &EnvironmentMap, normal: DVec3) -> DVec3 {
    let (width, height) = (map.width as i32, map.height as i32);
    let texel = |x: i32, y: i32| {
        widen(map.radiance[(y.clamp(0, height - 1) * width + x.rem_euclid(width)) as usize])
    };
    integrate(768, |uv| {
        let direction = on_sphere((PI * uv.y).cos(), TAU * (uv.x - 0.5));
        let weight = direction.dot(normal).max(0.0) * (PI * uv.y).sin() * PI * TAU;
        bilinear(dvec2(width.into(), height.into()), uv, texel) * weight
    })
}

/// A sky of 16 by 8 texels, of which one is bright.
fn sun(x: usize, y: usize, background: f32) -> EnvironmentMap {
    let texels =
        changed([[background; 3]; 128], |texels| texels[16 * y + x] = floats(100.0 * COLOR));
    EnvironmentMap::new(16, 8, texels)
}

fn a_point_light_falls_with_the_square_and_fades_to_its_range(device: &dyn Device) {
    let (mut scene, position) = (stage(), dvec3(0.5, 2.0, -1.0));
    for range in [None, Some(3.0)] {
        let light = Light::new(LightKind::Point { position }, floats(COLOR));
        scene.lights = vec![changed(light, |light| light.range = range)];
        for point in [DVec3::ZERO, dvec3(2.0, 0.0, -1.5), dvec3(-7.0, 0.0, 3.0)] {
            let reach = range.map_or(0.0, |range| position.distance(point) / f64::from(range));
            let falloff = inverse_square(position, point) * (1.0 - reach.powi(4)).max(0.0);
            assert_irradiance(device, &scene, point, COLOR * falloff);
        }
    }
}

fn a_spot_has_the_squared_ramp(device: &dyn Device) {
    let (mut scene, position) = (stage(), dvec3(0.0, 2.0, 0.0));
    let direction = dvec3(0.2, -1.0, 0.1).normalize();
    for (inner_radians, outer_radians) in [(0.3, 0.8), (0.0, 2.0)] {
        let kind = LightKind::Spot { position, direction, inner_radians, outer_radians };
        scene.lights = vec![Light::new(kind, floats(COLOR))];
        for point in [0.4, 1.5, 2.5, -15.0].map(|x| x * DVec3::X) {
            let cosine = (point - position).normalize().dot(direction);
            let ramp = (cosine - outer_radians.cos()) / (inner_radians.cos() - outer_radians.cos());
            let falloff = inverse_square(position, point) * ramp.clamp(0.0, 1.0).powi(2);
            assert_irradiance(device, &scene, point, COLOR * falloff);
        }
    }
}

fn a_directional_light_follows_the_cosine(device: &dyn Device) {
    let mut scene = stage();
    for height in [1.0, 0.5, 0.02, -0.5] {
        let kind = LightKind::Directional { direction: -on_sphere(height, 2.0) };
        scene.lights = vec![Light::new(kind, floats(COLOR))];
        assert_irradiance(device, &scene, DVec3::ZERO, COLOR * height.max(0.0));
    }
}

fn a_blocker_shadows_by_its_alpha(device: &dyn Device) {
    let (position, mask) = (2.0 * DVec3::Y, |cutoff| Alpha::Mask { cutoff });
    for (height, alpha, passed) in [
        (1.0, Alpha::Opaque, 0.0),
        (2.01, Alpha::Opaque, 1.0),
        (1.0, mask(0.25), 0.0),
        (1.0, mask(0.26), 1.0),
        (1.0, Alpha::Blend, 0.75),
    ] {
        let mut scene = stage();
        scene.lights = vec![Light::new(LightKind::Point { position }, floats(COLOR))];
        let material = changed(Material::diffuse([0.0; 3]), |material| {
            (material.alpha, material.base_color[3]) = (alpha, 0.25);
        });
        add(&mut scene, quad(corners(dvec3(0.3, height, 0.0), DVec3::Z, DVec3::X)), material);
        // A blended blocker draws lots by the ray, so the rays must differ.
        let camera = parallel_view(0.5 * DVec3::Y, DVec3::Y, 0.01);
        Measurement { device, scene: &scene, camera, bounces: 0 }
            .is(ALBEDO * COLOR * passed / (4.0 * PI), (height, alpha));
    }
}

fn a_polygon_emits_from_its_front_or_from_both_sides(device: &dyn Device) {
    // It leans over the origin, which sees its front, and its foot is under the ground.
    let polygon = corners(dvec3(1.0, 0.5, 0.2), DVec3::Z, dvec3(-0.4, 0.8, 0.0));
    let mirror = DAffine3::from_scale(dvec3(1.0, 1.0, -1.0));
    for (double_sided, transform) in
        [(false, DAffine3::IDENTITY), (true, DAffine3::IDENTITY), (false, mirror)]
    {
        let mut scene = stage();
        let material = changed(glowing(DVec3::ZERO, COLOR), |m| m.double_sided = double_sided);
        add(&mut scene, quad(polygon), material).transform = transform;
        let placed = polygon.map(|corner| transform.transform_point3(corner));
        for (x, front) in [(0.0, true), (1.2, true), (-6.0, true), (2.0, false)] {
            let point = dvec3(x, 0.0, 0.4);
            let share = f64::from(front || double_sided) * projected_solid_angle(&placed, point);
            assert_irradiance(device, &scene, point, COLOR * share);
        }
    }
}

fn a_polygon_gives_the_same_light_at_any_scale_and_place(device: &dyn Device) {
    let polygon = corners(dvec3(0.5, 1.0, 0.2), dvec3(0.5, 0.1, 0.0), 0.5 * DVec3::Z);
    let wanted = ALBEDO * COLOR * projected_solid_angle(&polygon, DVec3::ZERO) / PI;
    let largest = scene::limits::COORDINATE / 21.0;
    for (scale, place) in [(1e-9, 0.0), (1e-4, 0.0), (1e6, 0.0), (largest, 0.0), (1.0, 1e7)] {
        let mut scene = stage();
        add(&mut scene, quad(polygon), glowing(DVec3::ZERO, COLOR));
        let transform = DAffine3::from_translation(DVec3::splat(place))
            * DAffine3::from_scale(DVec3::splat(scale));
        scene.instances.iter_mut().for_each(|instance| instance.transform = transform);
        let camera =
            parallel_view(transform.transform_point3(0.1 * DVec3::Y), DVec3::Y, 1e-5 * scale);
        Measurement { device, scene: &scene, camera, bounces: 0 }.is(wanted, (scale, place));
    }
}

fn a_textured_emitter_is_decoded_and_then_filtered(device: &dyn Device) {
    let (mut scene, mut rng) = (stage(), Rng::with_seed(1));
    let texels: Vec<_> = (0..12).map(|_| [rng.u8(..), rng.u8(..), rng.u8(..), 255]).collect();
    scene.images.push(Image::new(4, 3, Pixels::Rgba8(texels.clone())));
    let texture = changed(Texture::new(0), |texture| texture.wrap = [Wrap::Repeat, Wrap::Clamp]);
    let material = changed(glowing(DVec3::ZERO, COLOR), |m| m.emission_texture = Some(texture));
    let polygon = corners(dvec3(0.5, 0.7, 0.3), DVec3::X, DVec3::Z);
    add(&mut scene, quad(polygon), material);
    let texel = |x: i32, y: i32| {
        let [r, g, b, _] = texels[(4 * y.clamp(0, 2) + x.rem_euclid(4)) as usize].map(decode_srgb);
        dvec3(r, g, b)
    };
    for point in [DVec3::ZERO, dvec3(2.0, 0.0, 1.0)] {
        let irradiance = integrate(240, |uv| {
            let offset = polygon[0] + 2.0 * dvec3(uv.x, 0.0, uv.y) - point;
            bilinear(dvec2(4.0, 3.0), uv, texel)
                * 4.0
                * (offset.y / offset.length_squared()).powi(2)
        });
        assert_irradiance(device, &scene, point, COLOR * irradiance);
    }
}

fn a_uniform_sky_is_hidden_by_a_roof(device: &dyn Device) {
    let map = |width, height| {
        let texels = vec![floats(COLOR); (width * height) as usize];
        Environment::Map(EnvironmentMap::new(width, height, texels))
    };
    for environment in [Environment::Color(floats(COLOR)), map(1, 1), map(7, 5)] {
        let mut scene = changed(stage(), |scene| scene.environment = environment);
        assert_irradiance(device, &scene, DVec3::ZERO, COLOR * PI);
        let roof = corners(dvec3(0.3, 1.0, 0.0), DVec3::Z, DVec3::X);
        add(&mut scene, quad(roof), Material::diffuse([1.0; 3]));
        let open = PI - projected_solid_angle(&roof, DVec3::ZERO);
        assert_irradiance(device, &scene, DVec3::ZERO, COLOR * open);
    }
}

fn one_bright_texel_lights_from_its_direction(device: &dyn Device) {
    // In the open, at the seam, at a pole, and on the horizon.
    for (x, y, background) in [(5, 2, 0.0), (0, 1, 0.5), (11, 0, 0.0), (9, 4, 0.1)] {
        let (map, normal) = (sun(x, y, background), dvec3(0.3, 1.0, -0.5).normalize());
        let wanted = ALBEDO * sky_irradiance(&map, normal) / PI;
        let mut scene = scene_of(ground(normal), Material::diffuse(floats(ALBEDO)));
        scene.environment = Environment::Map(map);
        let camera = probe(DVec3::ZERO, normal);
        Measurement { device, scene: &scene, camera, bounces: 0 }.is(wanted, (x, y));
    }
}

/// The distant lights stand towards +X, the emitters side by side towards −X, and the lamps nearer
/// than those, so that nothing hides anything.
fn many_lights_of_every_kind_add_up(device: &dyn Device) {
    let (mut scene, mut rng, map) = (stage(), Rng::with_seed(2), sun(8, 2, 0.0));
    let mut irradiance = sky_irradiance(&map, DVec3::Y);
    scene.environment = Environment::Map(map);
    for (height, color) in [(0.3, COLOR), (0.8, dvec3(9.0, 1.0, 4.0)), (-0.4, COLOR)] {
        let kind = LightKind::Directional { direction: -on_sphere(height, 0.3) };
        scene.lights.push(Light::new(kind, floats(color)));
        irradiance += color * height.max(0.0);
    }
    for _ in 0..12 {
        let (position, color) = (direction(&mut rng) * (0.5 + rng.f64()), point(&mut rng) + 1.5);
        scene.lights.push(Light::new(LightKind::Point { position }, floats(color)));
        irradiance += color * inverse_square(position, DVec3::ZERO).max(0.0);
    }
    let tile = corners(DVec3::ZERO, DVec3::X, DVec3::Y);
    for row in 0..4 {
        let (color, double_sided) = (150.0 * (point(&mut rng) + 1.1), row == 1);
        let material = changed(glowing(DVec3::ZERO, color), |m| m.double_sided = double_sided);
        let mesh = add(&mut scene, quad(tile), material).mesh;
        scene.instances.pop();
        for column in 0..8 {
            let centre = on_sphere(0.1 + 0.2 * f64::from(row), 1.9 + 0.35 * f64::from(column));
            let transform = DAffine3::from_scale(DVec3::splat(2.0 + 3.0 * rng.f64()))
                * DAffine3::from_translation(centre)
                * rotation(&mut rng)
                * DAffine3::from_scale(DVec3::splat(0.06));
            scene.instances.push(Instance::new("", mesh, transform));
            if double_sided || transform.matrix3.z_axis.dot(centre) < 0.0 {
                let placed = tile.map(|corner| transform.transform_point3(corner));
                irradiance += color * projected_solid_angle(&placed, DVec3::ZERO);
            }
        }
    }
    assert_irradiance(device, &scene, DVec3::ZERO, irradiance);
}

/// From faint lamps to bright ones, a vertex spends its two shadow rays in each way that it can.
fn a_soft_sky_and_lamps_add_up_however_they_share_the_rays(device: &dyn Device) {
    let slope =
        |i: usize| floats(COLOR * (0.2 + (i % 16) as f64 / 8.0 + (7 - i / 16) as f64 / 4.0));
    let map = EnvironmentMap::new(16, 8, Vec::from_iter((0..128).map(slope)));
    let skies = [
        (sky_irradiance(&map, DVec3::Y), Environment::Map(map)),
        (COLOR * PI, Environment::Color(floats(COLOR))),
    ];
    for (open, sky) in skies {
        for (count, strength) in [(0, 0.0), (3, 1.0), (12, 0.01), (12, 0.2), (12, 2.0), (12, 50.0)]
        {
            let (mut scene, mut irradiance) = (stage(), open);
            scene.environment = sky.clone();
            for lamp in 0..count {
                let position = 1.5 * on_sphere(0.6, f64::from(lamp));
                scene
                    .lights
                    .push(Light::new(LightKind::Point { position }, floats(COLOR * strength)));
                irradiance += COLOR * strength * inverse_square(position, DVec3::ZERO);
            }
            assert_irradiance(device, &scene, DVec3::ZERO, irradiance);
        }
    }
}
