//! Which point of which object a low mesh's texel shows.

use device_api::Device;
use kiln::BakePass::*;
use kiln::{BakeSettings, NormalSpace};
use scene::Scene;
use scene::glam::{DAffine3, DVec3, dvec3};

use crate::models::*;

pub const CASES: crate::Cases = crate::cases![
    a_ray_starts_at_the_extrusion_and_ends_at_the_limit,
    rays_follow_the_smooth_normal,
    averaged_normals_close_the_gap_at_a_hard_edge,
    rays_come_from_a_cage,
    parts_matched_by_name_do_not_bleed,
    an_objects_name_counts_before_that_of_its_mesh,
    the_low_mesh_casts_no_shadow_and_the_scene_does,
    object_normals_are_in_the_low_objects_space,
    a_cage_or_a_part_that_does_not_fit_is_refused,
];

fn a_ray_starts_at_the_extrusion_and_ends_at_the_limit(device: &dyn Device) {
    let layers = joined([0.3, -0.2].map(|height| strip([0.0, 1.0], height)));
    let between = strip([0.0, 1.0], 0.05);
    let scene =
        scene_of([("Low", floor(), GREY), ("High", layers, GREY), ("Other", between, GREY)]);
    for (extrusion, limit, height) in [
        (0.31, None, Some(0.3)),
        (0.29, None, Some(-0.2)),
        (0.1, Some(0.31), Some(-0.2)),
        (0.1, Some(0.29), None),
    ] {
        let mut job = job(&["Low"], &[Position], [3, 3], 1);
        job.high_to_low = from(&["High"], extrusion);
        job.high_to_low.as_mut().unwrap().max_ray_distance = limit;
        let baked = bake(device, &scene, &job);
        match height {
            Some(y) => assert_texels(&baked.pictures[0], 1e-5, |x, z| dvec3(x, y, z)),
            None => assert_eq!(baked.report.missed_texels, 9),
        }
    }
}

fn rays_follow_the_smooth_normal(device: &dyn Device) {
    let low = sheet([1, 1], |u, v| [dvec3(u, 0.0, v), dvec3(1.0, 2.0, 0.0)]);
    let scene = scene_of([("Low", low, GREY), ("High", strip([-1.0, 2.0], 0.2), GREY)]);
    let job = changed(job(&[], &[Position], [3, 3], 1), |it| it.high_to_low = from(&["High"], 0.5));
    assert_texels(&bake(device, &scene, &job).pictures[0], 1e-5, |x, z| dvec3(x + 0.1, 0.2, z));
}

/// A cube's averaged normals point away from its middle, so its rays meet a larger one at the same place.
fn averaged_normals_close_the_gap_at_a_hard_edge(device: &dyn Device) {
    for place in [tilt(), DAffine3::from_scale(dvec3(-2.0, 2.0, 2.0))] {
        let mut scene = scene_of([("Low", cube(), GREY), ("High", cube(), GREY)]);
        scene.instances[0].transform = place;
        scene.instances[1].transform = place * DAffine3::from_scale(DVec3::splat(1.25));
        let mut job = job(&["Low"], &[Position], [12, 8], 1);
        let own = bake(device, &scene, &job).pictures.remove(0);
        job.high_to_low =
            from(&["High"], 1.0).map(|it| changed(it, |it| it.average_normals = true));
        let projected = bake(device, &scene, &job).pictures.remove(0);
        for (&own, &projected) in own.pixels().iter().zip(projected.pixels()) {
            assert_near(rgb(projected), rgb(own) * 1.25, 1e-4);
        }
    }
}

fn matching(job: BakeSettings, extrusion: f32) -> BakeSettings {
    let high = from(&[], extrusion).map(|high| changed(high, |high| high.match_names = true));
    changed(job, |job| job.high_to_low = high)
}

fn rays_come_from_a_cage(device: &dyn Device) {
    // The cage lies between the two upper layers, and is twice as wide as the low mesh.
    let layers = joined([1.5, 0.5, 0.1].map(|height| strip([-1.0, 3.0], height)));
    let mut scene =
        scene_of([("a_low", floor(), GREY), ("a_high", layers, GREY), ("a_cage", floor(), GREY)]);
    scene.instances[2].transform =
        DAffine3::from_translation(DVec3::Y) * DAffine3::from_scale(dvec3(2.0, 1.0, 1.0));
    let mut named = job(&[], &[Position], [4, 3], 1);
    named.high_to_low = from(&["a_high"], 0.0);
    named.high_to_low.as_mut().unwrap().cages = vec!["a_cage".into()];
    for job in [matching(named.clone(), 0.0), named] {
        assert_texels(&bake(device, &scene, &job).pictures[0], 1e-5, |x, z| dvec3(1.5 * x, 0.5, z));
    }
}

fn parts_matched_by_name_do_not_bleed(device: &dyn Device) {
    let half = |left| island(floor(), [left, 0.0], [left + 0.5, 1.0]);
    let scene = scene_of([
        ("Box_low", half(0.0), GREY),
        ("Lid_LOW.001", half(0.5), GREY),
        ("box_high", strip([0.0, 1.0], 0.01), RED),
        ("Lid_high", strip([0.0, 1.0], 0.02), BLUE),
        ("Lid_high_bolts", strip([0.5, 1.0], 0.03), GREEN),
        ("Lid_highlight", strip([0.0, 1.0], 0.04), GREY),
    ]);
    let row = |job: &BakeSettings| bake(device, &scene, job).pictures[0].pixels().to_vec();
    let mut job = job(&[], &[Albedo], [4, 1], 4);
    assert_eq!(row(&matching(job.clone(), 0.1)), [RED, RED, BLUE, GREEN].map(opaque));
    job.objects = vec!["Box_low".into(), "Lid_LOW.001".into()];
    job.high_to_low = from(&["box_high", "Lid_high"], 0.1);
    assert_eq!(row(&job), [opaque(BLUE); 4]);
}

fn an_objects_name_counts_before_that_of_its_mesh(device: &dyn Device) {
    let mut scene = scene_of([
        ("Lid_low", floor(), RED),
        ("Cube.003", strip([0.0, 1.0], -0.1), BLUE),
        ("Lid_high", strip([0.0, 1.0], 0.3), GREEN),
        ("Lid_low_cage", strip([0.0, 1.0], 0.1), RED),
    ]);
    scene.meshes.iter_mut().for_each(|mesh| mesh.name = "Lid_high.001".into());
    let baked = bake(device, &scene, &matching(job(&[], &[Albedo], [2, 2], 1), 0.0));
    assert_eq!((baked.pictures[0].pixels(), baked.objects), (&[opaque(BLUE); 4][..], vec![0]));
}

fn the_low_mesh_casts_no_shadow_and_the_scene_does(device: &dyn Device) {
    let wall = quad(dvec3(0.0, 1e4, 1e4), DVec3::Z * -2e4, DVec3::Y * -2e4);
    let high = strip([0.0, 1.0], -0.01);
    let scene = scene_of([("Low", floor(), GREY), ("High", high, GREY), ("Wall", wall, GREY)]);
    let mut job = job(&["Low"], &[AmbientOcclusion], [2, 2], 1024);
    job.high_to_low = from(&["High"], 0.1);
    assert_all(&bake(device, &scene, &job).pictures[0], 0.005, 0.5);
}

fn object_normals_are_in_the_low_objects_space(device: &dyn Device) {
    let mut scene = scene_of([("Low", floor(), GREY), ("High", strip([-5.0, 5.0], 0.0), GREY)]);
    scene.instances[0].transform = tilt();
    scene.instances[1].transform = tilt() * DAffine3::from_rotation_z(0.6f64.asin());
    let mut job = job(&["Low"], &[Normal], [3, 3], 4);
    job.high_to_low = from(&["High"], 1.0);
    job.normal_space = NormalSpace::Object;
    assert_texels(&bake(device, &scene, &job).pictures[0], 1e-6, |_, _| dvec3(0.2, 0.9, 0.5));
}

fn a_cage_or_a_part_that_does_not_fit_is_refused(device: &dyn Device) {
    let refusal = |scene: Scene| {
        let job = matching(job(&[], &[Normal], [2, 2], 1), 0.1);
        kiln::bake(device, &scene, &job, &mut ()).unwrap_err().to_string()
    };
    let low = ("a_low", floor(), GREY);
    let high = ("a_high", floor(), GREY);
    let shuffled = changed(floor(), |cage| cage.triangles.reverse());
    for (scene, words) in [
        (scene_of([low.clone(), ("b_high", floor(), GREY)]), "no part a_high"),
        (scene_of([high.clone()]), "no object with _low"),
        (scene_of([low.clone(), high.clone(), ("a_cage", cube(), GREY)]), "12 triangles, not 2"),
        (scene_of([low, high, ("a_cage", shuffled, GREY)]), "other UVs"),
    ] {
        let message = refusal(scene);
        assert!(message.contains(words), "{message}");
    }
}
