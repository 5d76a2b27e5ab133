//! A level's layout, harmonics, shadow mask and probes.

use std::f64::consts::PI;

use device_api::Device;
use kiln::{Atlas, LightPaths, LightmapSettings, Lightmaps, UnwrapSettings};
use libtest_mimic::Trial;
use scene::glam::{DAffine3, DMat2, DVec2, DVec3, Vec2, Vec3, dvec3};
use scene::{Environment, Instance, Light, LightKind, Scene};

use crate::edges::{filtered, sun};
use crate::models::*;
use crate::{Cases, cases};

pub const CASES: Cases = cases![
    density_holds_in_the_world_and_nothing_overlaps,
    a_second_set_is_kept_only_if_it_is_sound,
    glass_and_hints_decide_what_receives_and_casts,
    harmonics_are_those_of_a_sun_and_of_a_sky,
    lamps_can_be_left_to_the_engine,
    a_shadows_edge_is_steeper_than_its_texels_and_has_no_halo,
    probes_have_the_closed_forms_and_are_filled_inside_geometry,
];

fn atlas(scene: &Scene, density: f32) -> Atlas {
    let settings = changed(UnwrapSettings::default(), |it| it.density = Some(density));
    kiln::unwrap(scene, &settings).unwrap().pack().unwrap()
}

fn lit(
    device: &dyn Device,
    mut scene: Scene,
    change: impl FnOnce(&mut LightmapSettings),
) -> Lightmaps {
    let atlas = atlas(&scene, 8.0);
    let mut settings =
        changed(LightmapSettings::default(), change).prepare(&mut scene, atlas).unwrap();
    settings.bounces = 0;
    Lightmaps::new(bake(device, &scene, &settings), &settings).unwrap()
}

/// The UV on its page of the middle of the first instance's first triangle.
fn middle(lit: &Lightmaps) -> [f64; 2] {
    let atlas = lit.atlas();
    let rect = atlas.rect(0).unwrap();
    let uv = atlas.uvs(0, 0)[0].map(Vec2::from).iter().sum::<Vec2>().as_dvec2() / 3.0;
    (uv * DVec2::from(rect.scale) + DVec2::from(rect.offset)).into()
}

fn density_holds_in_the_world_and_nothing_overlaps(device: &dyn Device) {
    let mut scene = scene_of([("tile", floor(), GREY), ("ball", sphere(0.7), GREY)]);
    for scale in [dvec3(3.0, 1.0, 3.0), dvec3(-2.0, 1.0, 2.0), dvec3(4.0, 1.0, 1.0)] {
        scene.instances.push(Instance::new("copy", 0, tilt() * DAffine3::from_scale(scale)));
    }
    scene.instances[4].lightmap.scale = 0.75;
    let settings = changed(UnwrapSettings::default(), |it| {
        (it.density, it.size) = (Some(24.0), Some([128, 112]))
    });
    let atlas = kiln::unwrap(&scene, &settings).unwrap().pack().unwrap();
    assert!(atlas.pages() > 1);
    for (index, instance) in scene.instances.iter().enumerate() {
        let scale = DVec2::from(atlas.rect(index).unwrap().scale) * DVec2::new(128.0, 112.0);
        let primitive = &scene.meshes[instance.mesh].primitives[0];
        let (mut texels, mut area) = (0.0, 0.0);
        for (corners, uvs) in primitive.triangles.iter().zip(atlas.uvs(instance.mesh, 0)) {
            let [a, b, c] =
                corners.map(|at| Vec3::from(primitive.positions[at as usize]).as_dvec3());
            let [u, v] = [b - a, c - a].map(|edge| instance.transform.transform_vector3(edge));
            let [p, q, r] = uvs.map(|uv| Vec2::from(uv).as_dvec2() * scale);
            (texels, area) = (texels + (q - p).perp_dot(r - p).abs(), area + u.cross(v).length());
        }
        let wanted = 24.0 * f64::from(instance.lightmap.scale);
        let found = (texels / area).sqrt();
        assert!((0.95..1.2).contains(&(found / wanted)), "{index} has {found}, not {wanted}");
    }
    let mut settings = LightmapSettings::default().prepare(&mut scene, atlas).unwrap();
    settings.samples = Some(1);
    assert_eq!(bake(device, &scene, &settings).report.faults(), [""; 0]);
}

fn a_second_set_is_kept_only_if_it_is_sound(_: &dyn Device) {
    for (first, second, is_kept) in [
        ([0.0, 0.4], [0.6, 1.0], true),
        ([0.0, 0.6], [0.4, 1.0], false),
        ([0.0, 0.4], [0.7, 1.1], false),
    ] {
        let part = |[left, right]: [f32; 2], height| {
            island(strip([0.0, 1.0], height), [left, 0.2], [right, 0.6])
        };
        let both = changed(joined([part(first, 0.0), part(second, 1.0)]), |it| {
            it.uvs[1] = it.uvs[0].clone()
        });
        let own = Vec::from_iter(
            both.triangles.iter().map(|corners| corners.map(|at| both.uvs[1][at as usize])),
        );
        assert_eq!(atlas(&scene_of([("both", both, GREY)]), 16.0).uvs(0, 0) == own, is_kept);
    }
}

fn glass_and_hints_decide_what_receives_and_casts(device: &dyn Device) {
    let above = |height| strip([0.0, 1.0], height);
    let mut scene = scene_of([
        ("floor", floor(), GREY),
        ("pane", above(-1.0), GREY),
        ("sign", above(-2.0), GREY),
        ("door", above(1.0), GREY),
    ]);
    scene.materials[1].transmission = 1.0;
    scene.materials[2].unlit = true;
    scene.instances[3].lightmap.receives = Some(false);
    scene.lights.push(sun(DVec3::NEG_Y));
    let has_maps =
        |scene: &Scene| [0, 1, 2, 3].map(|instance| atlas(scene, 8.0).rect(instance).is_some());
    assert_eq!(has_maps(&scene), [true, false, false, false]);
    for (casts, wanted) in [(true, 0.0), (false, 1.0)] {
        scene.instances[3].lightmap.casts = casts;
        let lit = lit(device, scene.clone(), |_| {});
        assert!((filtered(&lit.pages[0], middle(&lit)) - wanted).abs() < 1e-3);
    }
    scene.instances[1].lightmap.receives = Some(true);
    assert_eq!(has_maps(&scene), [true, true, false, false]);
}

fn harmonics_are_those_of_a_sun_and_of_a_sky(device: &dyn Device) {
    let plain = scene_of([("floor", floor(), GREY)]);
    let sunny = changed(plain.clone(), |scene| scene.lights.push(sun(-dvec3(0.48, 0.8, -0.36))));
    let overcast = changed(plain, |scene| scene.environment = Environment::Color([1.0; 3]));
    for (scene, wanted, tolerance) in
        [(sunny, [0.25, 0.24, 0.4, -0.18], 1e-3), (overcast, [0.5, 0.0, 0.5, 0.0], 0.03)]
    {
        let lit = lit(device, scene, |it| it.directional = true);
        for (band, wanted) in lit.harmonics[0].iter().zip(wanted) {
            let found = filtered(band, middle(&lit));
            assert!((found - wanted).abs() < tolerance, "{} is {found}, not {wanted}", band.pass());
        }
    }
}

/// The first lamp is under the floor, and the kernels list the sun before it.
fn lamps_can_be_left_to_the_engine(device: &dyn Device) {
    let mut scene = scene_of([("floor", floor(), GREY)]);
    let point = |y| Light::new(LightKind::Point { position: dvec3(0.5, y, 0.5) }, [1.0; 3]);
    scene.lights = vec![point(-1.0), sun(DVec3::NEG_Y), point(1.0)];
    scene.environment = Environment::Color([0.25; 3]);
    let lit = lit(device, scene, |it| it.light = LightPaths::NoDirectLamps);
    let [u, v] = middle(&lit);
    assert!((filtered(&lit.pages[0], [u, v]) - 0.25).abs() < 1e-3);
    let [width, height] = lit.pages[0].size().map(f64::from);
    let mask = at(&lit.shadow_masks[0], (u * width) as u32, (v * height) as u32);
    assert_eq!(mask.map(|share| (share * 1000.0).round()), [0.0, 1000.0, 1000.0, 1000.0]);
}

/// The shadow covers a quarter of the texels that its edge crosses.
fn a_shadows_edge_is_steeper_than_its_texels_and_has_no_halo(device: &dyn Device) {
    let edge = 0.5 + 0.25 / 16.0;
    let mut scene = scene_of([("floor", floor(), GREY), ("roof", strip([-1.0, edge], 1.0), GREY)]);
    scene.lights = vec![sun(DVec3::NEG_Y)];
    scene.environment = Environment::Color([0.0; 3]);
    let atlas = atlas(&scene, 16.0);
    let (rect, uvs) =
        (atlas.rect(0).unwrap(), atlas.uvs(0, 0)[0].map(|uv| Vec2::from(uv).as_dvec2()));
    let floor = &scene.meshes[0].primitives[0];
    let [a, b, c] = floor.triangles[0]
        .map(|it| Vec3::from(floor.positions[it as usize]).as_dvec3())
        .map(|it| DVec2::new(it.x, it.z));
    let to_uv = DMat2::from_cols(uvs[1] - uvs[0], uvs[2] - uvs[0])
        * DMat2::from_cols(b - a, c - a).inverse();
    let mut settings = LightmapSettings::default().prepare(&mut scene, atlas).unwrap();
    settings.bounces = 0;
    let [sharp, plain] = [settings.denoise, None].map(|denoise| {
        settings.denoise = denoise;
        let page =
            Lightmaps::new(bake(device, &scene, &settings), &settings).unwrap().pages.remove(0);
        let error = |step: u32| {
            let x = (f64::from(step) + 0.5) / 256.0;
            let uv = (uvs[0] + to_uv * (DVec2::new(x, 0.5) - a)) * DVec2::from(rect.scale)
                + DVec2::from(rect.offset);
            let light = filtered(&page, uv.into());
            assert!((0.0..1.001).contains(&light), "{light}");
            (light - f64::from(x > edge)).abs()
        };
        (0..256).map(error).sum::<f64>()
    });
    assert!(sharp < 0.96 * plain, "{sharp} {plain}");
}

/// Three probes lie in a row, and the last is in a box. The sun is behind the first.
fn probes_have_the_closed_forms_and_are_filled_inside_geometry(device: &dyn Device) {
    let mut scene = scene_of([("floor", strip([0.0, 3.0], 0.0), GREY), ("box", cube(), GREY)]);
    scene.instances[1].transform =
        DAffine3::from_translation(dvec3(2.5, 0.5, 0.5)) * DAffine3::from_scale(DVec3::splat(0.4));
    let to_sun @ DVec3 { x, y, z } = dvec3(-0.48, 0.8, 0.36);
    scene.lights.push(sun(-to_sun));
    let probes = lit(device, scene, |it| it.probes = Some(1.0)).probes.unwrap();
    assert_eq!((probes.counts, probes.origin), ([3, 1, 1], [0.5; 3]));
    assert_eq!(probes.inside, [false, false, true]);
    let second = [x * y, y * z, (3.0 * z * z - 1.0) / 12f64.sqrt(), x * z, (x * x - y * y) / 2.0];
    let basis = [
        [0.282_095].as_slice(),
        &[y, z, x].map(|it| 0.488_603 * it),
        &second.map(|it| 1.092_548 * it),
    ]
    .concat();
    for probe in 0..3 {
        // A lamp is the worst case for the bands that the quadrature takes for the second.
        for (found, basis) in probes.harmonics[probe].iter().zip(&basis) {
            assert!(
                (f64::from(found[0]) - PI * basis).abs() < 0.04 * PI,
                "{:?}",
                probes.harmonics[probe]
            );
        }
        for (found, wanted) in probes.cubes[probe].iter().zip([0.0, 0.48, 0.8, 0.0, 0.36, 0.0]) {
            assert!((found[0] - wanted).abs() < 1e-3, "{:?}", probes.cubes[probe]);
        }
    }
}

pub fn validator_trial() -> Trial {
    tests::validator::trial("lit_and_unwrapped_levels", || {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/lightmap/level.gltf");
        let mut scene = Scene::load(path).unwrap();
        let atlas = atlas(&scene, 2.0);
        let write = |edits: scene::GlbEdits| edits.apply(path, &Default::default()).unwrap();
        let mut files = vec![write(atlas.edits(&scene)), write(atlas.separate_edits(&scene))];
        let mut settings = LightmapSettings::default().prepare(&mut scene, atlas).unwrap();
        settings.samples = Some(1);
        let baked = bake(&*kiln::DeviceSpec::Cpu.open(None).unwrap(), &scene, &settings);
        files.push(write(Lightmaps::new(baked, &settings).unwrap().edits(&mut scene).unwrap()));
        files.iter().for_each(|glb| assert_eq!(tests::validator::complaints(glb), [""; 0]));
    })
}
