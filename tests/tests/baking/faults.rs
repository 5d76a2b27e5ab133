//! The faults that bakers are known for. Those that need a file are in [`files`](crate::files).

use device_api::Device;
use kiln::BakePass::*;
use kiln::{BakeTarget, TexelPlace, Texels};
use scene::glam::{DAffine3, DVec3, Vec3, dvec3};
use scene::{Alpha, Environment, Image, Light, LightKind, Pixels, Texture};

use crate::models::*;

pub const CASES: crate::Cases = crate::cases![
    an_island_smaller_than_a_texel_is_covered,
    a_texel_weighs_its_triangles_by_area,
    a_high_detail_smaller_than_a_texel_counts,
    a_sealed_room_is_black_under_a_bright_sky,
    no_size_or_place_gives_acne_or_a_leak,
    rays_pass_the_holes_of_a_leaf,
    the_first_of_overlapping_triangles_wins,
    triangles_without_uv_area_are_located,
    uvs_on_a_sloping_line_have_no_area,
    misses_are_located,
    a_missing_object_or_uv_set_is_named,
];

fn places(texels: &[TexelPlace]) -> Vec<[u32; 2]> {
    texels.iter().map(|texel| [texel.x, texel.y]).collect()
}

fn an_island_smaller_than_a_texel_is_covered(device: &dyn Device) {
    let scene = scene_of([("Speck", island(floor(), [0.26, 0.51], [0.27, 0.52]), RED)]);
    let mut job = job(&[], &[Albedo, Position], [4, 4], 16);
    let baked = bake(device, &scene, &job);
    assert_eq!((at(&baked.pictures[0], 1, 2), baked.report.covered_texels), (opaque(RED), 1));
    let position = rgb(at(&baked.pictures[1], 1, 2));
    assert_near(position, position.clamp(DVec3::ZERO, dvec3(1.0, 0.0, 1.0)), 0.0);
    job.texels = Texels::Centre;
    let report = bake(device, &scene, &job).report;
    assert_eq!((report.covered_texels, report.faults().len()), (0, 1));
}

fn a_texel_weighs_its_triangles_by_area(device: &dyn Device) {
    // A fifth of the first texel is empty, and does not count.
    let band = |left, right| island(floor(), [left, 0.0], [right, 1.0]);
    let scene = scene_of([("Thin", band(0.1, 0.15), RED), ("Wide", band(0.15, 1.0), BLUE)]);
    let mut job = job(&[], &[Albedo], [2, 1], 1024);
    let baked = bake(device, &scene, &job);
    assert_texels(&baked.pictures[0], 0.002, |u, _| match u < 0.5 {
        true => dvec3(0.125, 0.0, 0.875),
        false => DVec3::Z,
    });
    assert_eq!(baked.report.faults(), [""; 0]);
    job.texels = Texels::Centre;
    assert_texels(&bake(device, &scene, &job).pictures[0], 0.0, |_, _| DVec3::Z);
}

fn a_high_detail_smaller_than_a_texel_counts(device: &dyn Device) {
    let wire = strip([0.1, 0.2], 0.01);
    let scene = scene_of([("Low", floor(), GREY), ("Plate", floor(), BLUE), ("Wire", wire, RED)]);
    let mut job = job(&["Low"], &[Albedo], [1, 1], 512);
    job.high_to_low = from(&["Plate", "Wire"], 0.1);
    assert_near(mean(&bake(device, &scene, &job).pictures[0]), dvec3(0.1, 0.0, 0.9), 0.015);
}

fn a_sealed_room_is_black_under_a_bright_sky(device: &dyn Device) {
    let mut scene = scene_of([("Room", inside_out(cube()), [0.9; 3])]);
    scene.environment = Environment::Color([1e6; 3]);
    scene.lights = vec![Light::new(LightKind::Directional { direction: -DVec3::Y }, [1e6; 3])];
    for transform in [DAffine3::IDENTITY, tilt()] {
        scene.instances[0].transform = transform;
        // The samples of a vertex's centre lie in the very corner.
        for target in [BakeTarget::Texture, BakeTarget::Vertices] {
            for texels in [Texels::Area, Texels::Centre] {
                let mut job = job(&[], &[Diffuse, Combined, Shadow, AmbientOcclusion], [13, 9], 32);
                job.target = target;
                job.texels = texels;
                bake(device, &scene, &job).pictures.iter().for_each(|it| assert_all(it, 0.0, 0.0));
            }
        }
    }
}

fn no_size_or_place_gives_acne_or_a_leak(device: &dyn Device) {
    let far = dvec3(8000.0, 100.0, -6000.0);
    for (width, place) in [(250.0, DVec3::ZERO), (0.001, DVec3::ZERO), (2.0, far)] {
        let transform = DAffine3::from_translation(place)
            * tilt()
            * DAffine3::from_scale(DVec3::splat(width / 2.0));
        for (shape, light) in [(cube(), 1.0), (inside_out(cube()), 0.0)] {
            let mut placed = scene_of([("Asset", shape, GREY)]);
            placed.environment = Environment::Color([1.0; 3]);
            let mut applied = placed.clone();
            placed.instances[0].transform = transform;
            for position in &mut applied.meshes[0].primitives[0].positions {
                *position =
                    transform.transform_point3(Vec3::from(*position).into()).as_vec3().into();
            }
            // A speck on the other side keeps the scene from being moved to the origin.
            let mut anchored = placed.clone();
            let speck =
                DAffine3::from_translation(-place) * DAffine3::from_scale(DVec3::splat(1e-9));
            anchored.instances.push(scene::Instance::new("Speck", 0, speck));

            for scene in [placed, applied, anchored] {
                for high_to_low in [None, from(&["Asset"], 0.0)] {
                    let mut job = job(&["Asset"], &[AmbientOcclusion, Diffuse], [9, 6], 32);
                    job.high_to_low = high_to_low;
                    let pictures = bake(device, &scene, &job).pictures;
                    assert_all(&pictures[0], 0.0, light);
                    assert_all(&pictures[1], 1e-5 * light, light);
                }
            }
        }
    }
}

fn rays_pass_the_holes_of_a_leaf(device: &dyn Device) {
    // It reaches far past the floor, and the first quarter of each unit of x is a hole.
    let leaf = quad(dvec3(-8.0, 1e-3, -8.0), DVec3::X * 16.0, DVec3::Z * 16.0);
    let leaf = island(leaf, [-8.0; 2], [8.0; 2]);
    let mut scene = scene_of([("Floor", floor(), GREY), ("Leaf", leaf, [0.0; 3])]);
    let alphas = [0, 255, 255, 255].map(|alpha| [255, 255, 255, alpha]);
    scene.images = vec![Image::new(4, 1, Pixels::Rgba8(alphas.into()))];
    scene.materials[1].base_color_texture = Some(Texture::new(0));
    scene.materials[1].alpha = Alpha::Mask { cutoff: 0.5 };
    scene.environment = Environment::Color([0.0; 3]);
    let sun = LightKind::Directional { direction: -DVec3::Y };
    scene.lights = vec![Light::new(sun, [std::f32::consts::PI; 3])];
    let job = job(&["Floor"], &[AmbientOcclusion, Shadow, Diffuse], [4, 2], 256);
    for (picture, tolerance) in bake(device, &scene, &job).pictures.iter().zip([0.02, 0.005, 0.005])
    {
        assert_texels(picture, tolerance, |x, _| DVec3::splat(if x < 0.25 { 1.0 } else { 0.0 }));
    }
}

fn the_first_of_overlapping_triangles_wins(device: &dyn Device) {
    let first = island(floor(), [0.0, 0.0], [0.625, 1.0]);
    let mirrored = island(floor(), [1.0, 0.0], [0.375, 1.0]);
    let scene = scene_of([("First", first, RED), ("Second", mirrored, BLUE)]);
    let shared: Vec<_> = (0..8).flat_map(|y| [[3, y], [4, y]]).collect();
    for objects in [["First", "Second"], ["Second", "First"]] {
        for texels in [Texels::Area, Texels::Centre] {
            let mut job = job(&objects, &[Albedo], [8, 8], 16);
            job.texels = texels;
            job.mask = true;
            let baked = bake(device, &scene, &job);
            let winner = |u, _| if u < 0.625 { DVec3::X } else { DVec3::Z };
            assert_texels(&baked.pictures[0], 0.0, winner);
            assert_eq!(baked.report.overlapping_texels, 16);
            assert_eq!(places(&baked.report.overlaps), shared);
            assert_texels(&baked.masks[0], 0.0, |u, _| match (0.375..0.625).contains(&u) {
                true => DVec3::X,
                false => DVec3::splat(0.5),
            });
        }
    }
    // Neighbours that only share an edge do not overlap, wherever it crosses the texels.
    for (size, texels) in [(7, Texels::Area), (48, Texels::Centre), (101, Texels::Area)] {
        let job = changed(job(&[], &[Uv], [size; 2], 1), |job| job.texels = texels);
        let report = bake(device, &scene_of([("Ball", sphere(1.0), GREY)]), &job).report;
        assert_eq!(report.overlapping_texels, 0);
    }
}

fn triangles_without_uv_area_are_located(device: &dyn Device) {
    let collapsed = island(strip([3.0, 6.0], 2.0), [0.8, 0.3], [0.8, 0.3]);
    let sound = island(floor(), [0.0, 0.0], [0.5, 1.0]);
    let scene = scene_of([("Sound", sound, GREY), ("Collapsed", collapsed, GREY)]);
    let baked = bake(device, &scene, &changed(job(&[], &[Uv], [4, 4], 1), |job| job.mask = true));
    let report = &baked.report;
    let second = &baked.report.zero_areas[1];
    assert_eq!((report.zero_area_triangles, report.coverage, report.faults().len()), (2, 0.5, 1));
    assert_eq!((&second.object[..], second.primitive, second.triangle), ("Collapsed", 0, 1));
    assert_near(second.position.into(), dvec3(5.0, 2.0, 1.0 / 3.0), 1e-9);
    assert_near(dvec3(second.uv[0], second.uv[1], 0.0), dvec3(0.8, 0.3, 0.0), 1e-6);
    assert_eq!(at(&baked.masks[0], 3, 1), opaque(GREEN));
}

fn uvs_on_a_sloping_line_have_no_area(device: &dyn Device) {
    let line = vec![[0.1, 0.7], [0.2, 0.5], [0.3, 0.3], [0.45, 0.0]];
    let sliver = island(floor(), [0.6, 0.0], [0.600_001, 1.0]);
    let scene =
        scene_of([("Line", changed(floor(), |it| it.uvs[0] = line), RED), ("Sliver", sliver, RED)]);
    let report = bake(device, &scene, &job(&[], &[Uv], [8, 8], 1)).report;
    assert_eq!((report.zero_area_triangles, report.covered_texels), (2, 8));
}

fn misses_are_located(device: &dyn Device) {
    let scene = scene_of([("Low", floor(), GREY), ("High", strip([-1.0, 0.7], 0.0), RED)]);
    for texels in [Texels::Area, Texels::Centre] {
        let mut job = job(&["Low"], &[Albedo, AmbientOcclusion, Diffuse], [4, 2], 64);
        job.high_to_low = from(&["High"], 0.1);
        job.texels = texels;
        job.mask = true;
        let scene = changed(scene.clone(), |it| it.environment = Environment::Color([1.0; 3]));
        let baked = bake(device, &scene, &job);
        assert_eq!((baked.report.missed_texels, baked.report.covered_texels), (2, 6));
        assert_eq!(places(&baked.report.misses), [[3, 0], [3, 1]]);
        assert_eq!([2, 3].map(|x| at(&baked.masks[0], x, 1)), [GREY, BLUE].map(opaque));
        // The rays that miss do not darken the texel that the edge crosses.
        for (picture, wanted) in baked.pictures.iter().zip([DVec3::X, DVec3::ONE, DVec3::ONE]) {
            assert_near(rgb(at(picture, 2, 0)), wanted, 1e-5);
            assert_eq!(at(picture, 3, 0), [0.0; 4]);
        }
    }
}

fn a_missing_object_or_uv_set_is_named(device: &dyn Device) {
    let bare = changed(floor(), |floor| floor.uvs[0].clear());
    let scene = scene_of([("Floor", floor(), GREY), ("Bare", bare, GREY)]);
    for (object, uv_set, words) in [
        ("Flor", 0, ["Flor", "Floor", "Bare"]),
        ("Floor", 1, ["mesh 0", "no UV set 1", "only set 0"]),
        ("Floor", 7, ["mesh 0", "no UV set 7", "only set 0"]),
        ("Bare", 0, ["mesh 1", "no UV set 0", "unwrap"]),
    ] {
        let job = changed(job(&[object], &[Uv], [4, 4], 1), |job| job.uv_set = uv_set);
        let error = kiln::bake(device, &scene, &job, &mut ()).unwrap_err();
        assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
        assert_eq!(error.exit_code(), 3);
    }
}
