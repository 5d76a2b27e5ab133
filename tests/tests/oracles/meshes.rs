//! What ordinary meshes ask of a renderer: coarse smooth shapes, normal maps, doubled faces, huge and
//! distant things, and a camera's clipping planes.

use std::f64::consts::{PI, TAU};

use device_api::Device;
use kiln::{BakePass, BakeSettings, NormalSpace, Picture, RenderPass, Texels};
use scene::glam::{DAffine3, DVec3, dvec3};
use scene::{
    Camera, Environment, EnvironmentMap, Image, Light, LightKind, Material, Pixels, Primitive,
    Scene, Texture,
};

use crate::measure::{Measurement, probe, render, settings, small_picture};
use crate::models::*;

pub const CASES: crate::DeviceCases = crate::cases![
    a_coarse_ball_has_a_smooth_terminator,
    the_terminator_keeps_the_shadow_of_a_thin_skin,
    no_light_gets_round_a_sheet_or_a_box_with_leaning_normals,
    leaning_normals_neither_lose_nor_make_light,
    nothing_occludes_an_open_or_a_convex_surface,
    the_dim_sky_under_a_facet_makes_no_firefly,
    any_ray_meets_the_face_that_faces_it,
    a_small_ball_has_its_shadow_on_a_huge_ground,
    a_stray_mesh_leaves_a_distant_scene_as_it_is,
    a_camera_clips_at_its_planes,
];

/// A unit sphere with smooth normals and UVs.
fn ball(columns: u32, rows: u32) -> Primitive {
    let cells = || (0..=rows).flat_map(|row| (0..=columns).map(move |column| (column, row)));
    let point = |(column, row): (u32, u32)| {
        let height = (PI * f64::from(row) / f64::from(rows)).cos();
        floats(on_sphere(height, TAU * f64::from(column % columns) / f64::from(columns)))
    };
    let mut triangles = Vec::new();
    for (column, row) in cells().filter(|&(column, row)| column < columns && row < rows) {
        let above = row * (columns + 1) + column;
        let below = above + columns + 1;
        triangles.extend((row > 0).then_some([above, above + 1, below + 1]));
        triangles.extend((row + 1 < rows).then_some([above, below + 1, below]));
    }
    let mut ball = Primitive::new(Vec::from_iter(cells().map(point)), triangles, 0);
    ball.normals = ball.positions.clone();
    let uv = |(column, row): (u32, u32)| [column as f32 / columns as f32, row as f32 / rows as f32];
    ball.uvs[0] = cells().map(uv).collect();
    ball
}

fn white() -> Material {
    Material::diffuse([1.0; 3])
}

/// A sun that gives a white surface the radiance of its cosine.
fn sun(towards: DVec3) -> Light {
    Light::new(LightKind::Directional { direction: -towards }, [PI as f32; 3])
}

fn bake(device: &dyn Device, scene: &Scene, pass: BakePass, side: u32, samples: u32) -> Picture {
    bake_texels(device, scene, pass, [side, samples], Texels::Area)
}

fn bake_texels(
    device: &dyn Device,
    scene: &Scene,
    pass: BakePass,
    [side, samples]: [u32; 2],
    texels: Texels,
) -> Picture {
    let mut scene = scene.clone();
    scene.instances[0].name = "Baked".into();
    let mut job = BakeSettings::default();
    job.passes = vec![pass];
    job.objects = vec!["Baked".into()];
    job.size = [side; 2];
    job.samples = Some(samples);
    job.normal_space = NormalSpace::Object;
    job.bounces = 0;
    job.margin = 0;
    job.texels = texels;
    kiln::bake(device, &scene, &job, &mut ()).unwrap().pictures.remove(0)
}

/// The first channel of each covered texel.
fn covered(picture: &Picture) -> impl Iterator<Item = f32> {
    picture.pixels().iter().filter(|texel| texel[3] > 0.0).map(|texel| texel[0])
}

/// A ground whose normal map leans towards +Z.
fn leaning(material: Material, degrees: f64) -> Scene {
    let ground = changed(ground(DVec3::Y), |it| it.tangents = vec![[0.0, 0.0, 1.0, 1.0]; 4]);
    let mut scene =
        scene_of(ground, changed(material, |it| it.normal_texture = Some(Texture::new(0))));
    let (sin, cos) = degrees.to_radians().sin_cos();
    let texel = [sin, 0.0, cos, 1.0].map(|value| ((value + 1.0) * 32767.5).round() as u16);
    scene.images.push(Image::new(1, 1, Pixels::Rgba16(vec![texel])));
    scene
}

fn a_coarse_ball_has_a_smooth_terminator(device: &dyn Device) {
    let towards = dvec3(1.0, 0.35, 0.25).normalize();
    let bulb = Light::new(LightKind::Point { position: towards * 1e3 }, [PI as f32 * 1e6; 3]);
    for (columns, lamp) in [(16, sun(towards)), (10, bulb)] {
        let scene =
            changed(scene_of(ball(columns, columns / 2), white()), |it| it.lights.push(lamp));
        // These texels are not stitched, which would move the light at a seam and not the normal.
        let bake = |pass| bake_texels(device, &scene, pass, [48, 16], Texels::Centre);
        let normals = bake(BakePass::Normal);
        let ideal = normals
            .pixels()
            .iter()
            .map(|&[x, y, z, _]| (widen([x, y, z]) * 2.0 - 1.0).dot(towards));
        let light = bake(BakePass::Diffuse);
        let shadow = bake(BakePass::Shadow);
        for (ideal, (light, shadow)) in ideal.zip(light.pixels().iter().zip(shadow.pixels())) {
            if light[3] > 0.0 {
                assert!(
                    (f64::from(light[0]) - ideal.max(0.0)).abs() < 0.03,
                    "{light:?} for {ideal}"
                );
                assert!(ideal < 0.1 || shadow[0] > 0.9, "{shadow:?} for {ideal}");
            }
        }
    }
}

/// The skin is far nearer to the facets than the sphere that they stand for.
fn the_terminator_keeps_the_shadow_of_a_thin_skin(device: &dyn Device) {
    let mut scene = scene_of(ball(12, 6), white());
    scene.lights.push(sun(dvec3(1.0, 0.35, 0.25).normalize()));
    add(&mut scene, ball(12, 6), white()).transform = DAffine3::from_scale(DVec3::splat(1.001));
    assert_eq!(covered(&bake(device, &scene, BakePass::Diffuse, 32, 16)).fold(0.0, f32::max), 0.0);
}

fn no_light_gets_round_a_sheet_or_a_box_with_leaning_normals(device: &dyn Device) {
    let towards = dvec3(0.0, -0.2, 1.0).normalize();
    let bent = changed(ground(DVec3::Y), |it| it.normals = vec![[0.0, 0.9, 0.4]; 4]);
    let outwards = |&[x, _, z]: &[f32; 3]| [x.signum(), 1.0, z.signum()];
    let top =
        changed(ground(DVec3::Y), |it| it.normals = it.positions.iter().map(outwards).collect());
    for mut scene in [leaning(white(), 45.0), scene_of(bent, white()), scene_of(top, white())] {
        scene.lights.push(sun(towards));
        let mut texels = vec![[0.0; 3]; 64 * 32];
        texels[18 * 64 + 48] = [1000.0; 3];
        scene.environment = Environment::Map(EnvironmentMap::new(64, 32, texels));
        assert_eq!(
            covered(&bake(device, &scene, BakePass::Diffuse, 8, 256)).fold(0.0, f32::max),
            0.0
        );
    }
}

fn leaning_normals_neither_lose_nor_make_light(device: &dyn Device) {
    let low = parallel_view(dvec3(0.0, 0.3, -1.0), dvec3(0.0, 0.3, -1.0).normalize(), 0.1);
    let on_ball = parallel_view(dvec3(0.0, 1.0, 4.0), dvec3(0.0, 1.0, 4.0).normalize(), 1.05);
    let map = Environment::Map(EnvironmentMap::new(4, 2, [[1.0; 3]; 8]));
    for sky in [Environment::Color([1.0; 3]), map] {
        for (name, mut scene, camera) in [
            ("a mirror ball", scene_of(ball(12, 6), glossy(DVec3::ONE, 1.0, 0.0)), &on_ball),
            ("a white ball", scene_of(ball(12, 6), white()), &on_ball),
            ("mapped metal", leaning(glossy(DVec3::ONE, 1.0, 0.1), 10.0), &low),
            ("mapped plastic", leaning(glossy(DVec3::ONE, 0.0, 0.4), 30.0), &low),
            ("mapped paper", leaning(white(), 45.0), &low),
        ] {
            scene.environment = sky.clone();
            for pixel in small_picture(device, &scene, camera.clone(), 256, 2) {
                assert!((pixel.x - 1.0).abs() < 0.06, "{name} shows {pixel}");
            }
        }
    }
    // A low sun that the normal faces counts once, and not again as its image under the ground.
    let mut scene = leaning(white(), 45.0);
    scene.lights.push(sun(on_sphere(0.1, PI / 2.0)));
    let wanted = DVec3::splat((0.1f64.asin() + PI / 4.0).sin());
    let camera = probe(DVec3::ZERO, DVec3::Y);
    Measurement { device, scene: &scene, camera, bounces: 4 }.is(wanted, "a low sun");
}

/// Light samples seldom go to the dim part of a sky with a sun, so one that does must not carry all of its light.
fn the_dim_sky_under_a_facet_makes_no_firefly(device: &dyn Device) {
    let texels = changed(vec![[1.0; 3]; 2048], |texels| texels[16 * 64] = [4000.0; 3]);
    let mut scene = scene_of(ball(12, 6), white());
    scene.environment = Environment::Map(EnvironmentMap::new(64, 32, texels));
    // The sun is behind it, so all that the camera sees of it has the dim sky's radiance.
    scene.cameras = vec![parallel_view(DVec3::X * 4.0, DVec3::X, 0.55)];
    let rendered = render(device, &scene, &settings([128; 2], 64, 0));
    let most = rendered.pictures[0].pixels().iter().fold(0.0, |most, pixel| pixel[0].max(most));
    assert!((0.95..1.2).contains(&most), "{most}");
}

fn nothing_occludes_an_open_or_a_convex_surface(device: &dyn Device) {
    for mut scene in [leaning(white(), 45.0), scene_of(ball(8, 4), white())] {
        scene.environment = Environment::Color([1.0; 3]);
        for pass in [BakePass::AmbientOcclusion, BakePass::Shadow, BakePass::Diffuse] {
            let least = covered(&bake(device, &scene, pass, 16, 64)).fold(1.0, f32::min);
            assert!(least > 0.9999, "{pass:?} is {least}");
        }
    }
}

/// The two faces are cut along different diagonals and are turned, so their distances differ by rounding.
fn any_ray_meets_the_face_that_faces_it(device: &dyn Device) {
    let turn = DAffine3::from_rotation_z(0.3) * DAffine3::from_rotation_x(0.7);
    let colors = [DVec3::X, DVec3::Y];
    for first in [0, 1] {
        let mut scene = Scene::default();
        for face in [first, 1 - first] {
            let across = [DVec3::Z, DVec3::NEG_Z][face] * 3.0;
            let sheet = quad(corners(DVec3::ZERO, across, DVec3::X * 3.0));
            let unlit = changed(Material::diffuse(floats(colors[face])), |it| it.unlit = true);
            add(&mut scene, sheet, unlit).transform = turn;
        }
        for (side, color) in [1.0, -1.0].into_iter().zip(colors) {
            let mut scene = scene.clone();
            let up = turn.transform_vector3(DVec3::Y * side);
            add(&mut scene, ground(-up), glossy(DVec3::ONE, 1.0, 0.0)).transform =
                DAffine3::from_translation(2.0 * up);
            for pixel in small_picture(device, &scene, parallel_view(up, -up, 1.0), 4, 1) {
                assert!(pixel.abs_diff_eq(color, 0.01), "the mirror shows {pixel}, not {color}");
            }
        }
    }
}

fn a_small_ball_has_its_shadow_on_a_huge_ground(device: &dyn Device) {
    let shadow = |half: f64| {
        let mut scene =
            scene_of(quad(corners(DVec3::ZERO, DVec3::Z * half, DVec3::X * half)), white());
        scene.lights.push(sun(dvec3(-1.0, 1.0, -1.0).normalize()));
        add(&mut scene, ball(16, 8), white()).transform =
            DAffine3::from_translation(dvec3(-0.02, 0.02, -0.02))
                * DAffine3::from_scale(DVec3::splat(0.02));
        let pixels = small_picture(device, &scene, parallel_view(DVec3::Y, DVec3::Y, 0.06), 64, 0);
        pixels.iter().map(|pixel| 3f64.sqrt().recip() - pixel.x).sum::<f64>()
    };
    let ratio = shadow(10_000.0) / shadow(1.0);
    assert!((ratio - 1.0).abs() < 0.03, "{ratio}");
}

fn a_stray_mesh_leaves_a_distant_scene_as_it_is(device: &dyn Device) {
    let [near, far] = [DVec3::ZERO, dvec3(1e5, 100.0, 1e5)].map(|place| {
        let mut scene = scene_of(quad(corners(DVec3::ZERO, DVec3::Z, DVec3::X)), white());
        scene.environment = Environment::Color([1.0; 3]);
        add(&mut scene, room(1, |p| DVec3::Y * 0.3 - p * 0.3), white()).transform =
            DAffine3::from_rotation_y(0.5);
        for instance in &mut scene.instances {
            instance.transform.translation += place;
        }
        for height in [-5.0, -6.0, -7.0] {
            let speck = corners(DVec3::Y * height, DVec3::Z * 0.01, DVec3::X * 0.01);
            add(&mut scene, quad(speck), white());
        }
        let camera = parallel_view(place + DVec3::Y * 2.0, DVec3::Y, 0.6);
        let rendered =
            small_picture(device, &scene, camera, 64, 0).into_iter().map(|it| it.x as f32);
        Vec::from_iter(
            covered(&bake(device, &scene, BakePass::AmbientOcclusion, 16, 64)).chain(rendered),
        )
    });
    let worst = near.iter().zip(far).map(|(near, far)| (near - far).abs()).fold(0.0, f32::max);
    assert!(worst < 0.05, "{worst}");
}

/// The planes are flat, so a ray at the edge of the view goes farther to each. Depth counts from the eye.
fn a_camera_clips_at_its_planes(device: &dyn Device) {
    let mut scene = Scene::default();
    for distance in [1.0, 2.0, 3.0] {
        add(&mut scene, ground(DVec3::Z), white()).transform =
            DAffine3::from_translation(DVec3::NEG_Z * distance);
    }
    let wide = Camera::looking_at(DVec3::ZERO, DVec3::NEG_Z, 1.5);
    for mut camera in [wide, parallel_view(DVec3::ZERO, DVec3::Z, 1.0)] {
        let mut depths = |near: f64, far: f64| {
            camera.near = near;
            camera.far = far;
            scene.cameras = vec![camera.clone()];
            let settings =
                changed(settings([4, 4], 1, 0), |it| it.passes = vec![RenderPass::Depth]);
            Vec::from_iter(covered(&render(device, &scene, &settings).pictures[0]))
        };
        let first = depths(0.0, f64::INFINITY);
        let second = depths(1.01, 2.01);
        assert_eq!([first.len(), second.len(), depths(1.01, 1.99).len()], [16, 16, 0]);
        assert!(
            first.iter().zip(second).all(|(first, second)| (second / first - 2.0).abs() < 1e-4)
        );
    }
}
