//! Texture sets, and patterns among the objects' names.

use device_api::Device;
use kiln::BakePass::*;
use kiln::{BakeSettings, BakeTarget};
use scene::glam::dvec3;

use crate::models::*;

pub const CASES: crate::Cases = crate::cases![
    each_material_or_object_has_the_unit_square_to_itself,
    uvs_that_leave_a_set_do_not_enter_the_next,
    a_sets_name_suits_a_file,
    a_pattern_takes_the_low_objects_that_match_it,
];

fn each_material_or_object_has_the_unit_square_to_itself(device: &dyn Device) {
    let elsewhere = island(strip([0.0, 1.0], 1.0), [0.0, -1.0], [1.0, 0.0]);
    let mut scene = scene_of([("Floor", floor(), RED), ("Shelf", elsewhere, GREEN)]);
    scene.materials[0].name = "Wood".into();
    scene.materials[1].name = "Glass".into();
    let mut job = job(&[], &[Position, Albedo], [4, 4], 1);
    job.margin = 2;
    for (target, names) in
        [(BakeTarget::Objects, ["Floor", "Shelf"]), (BakeTarget::Materials, ["Wood", "Glass"])]
    {
        job.target = target;
        let baked = bake(device, &scene, &job);
        assert!(baked.sets == names && job.sets(&scene).unwrap() == names);
        assert_eq!((baked.report.coverage, baked.report.faults().len()), (1.0, 0));
        for (set, color) in [RED, GREEN].into_iter().enumerate() {
            assert_texels(&baked.pictures[set], 1e-6, |u, v| dvec3(u, set as f64, v));
            assert_eq!(baked.pictures[2 + set].pixels(), [opaque(color); 16]);
        }
    }
    // One material on both is one set, whose UVs here span two squares.
    scene.meshes[1].primitives[0].material = 0;
    let baked = bake(device, &scene, &job);
    assert!(baked.sets == ["Wood"] && baked.report.outside_triangles == 2);
}

fn uvs_that_leave_a_set_do_not_enter_the_next(device: &dyn Device) {
    let wide = island(floor(), [0.0, 0.0], [2.0, 1.0]);
    let half = island(floor(), [0.0, 0.0], [0.5, 1.0]);
    let scene = scene_of([("Wide", wide, RED), ("Half", half, GREEN)]);
    let job = changed(job(&[], &[Albedo], [2, 1], 1), |job| job.target = BakeTarget::Objects);
    let baked = bake(device, &scene, &job);
    assert_eq!(baked.pictures[1].pixels(), [opaque(GREEN), [0.0; 4]]);
    assert_eq!(baked.report.outside_triangles, 2);
}

fn a_sets_name_suits_a_file(_: &dyn Device) {
    let names = ["../up", "Lid", "lid", "", "Tür: 1", "Lid-2"];
    let scene = scene_of(names.map(|name| (name, floor(), GREY)));
    let job = changed(BakeSettings::default(), |job| job.target = BakeTarget::Objects);
    assert_eq!(job.sets(&scene).unwrap(), ["_up", "Lid", "lid-2", "object", "Tür_ 1", "Lid-2-2"]);
}

fn a_pattern_takes_the_low_objects_that_match_it(device: &dyn Device) {
    let scene =
        scene_of(["Bolt1", "Bolt22", "Bolt_high", "Nut?", "Nuts"].map(|it| (it, floor(), GREY)));
    for (pattern, sources, objects) in [
        ("Bolt*", &[][..], &[0, 1, 2][..]),
        ("Bolt*", &["*_high"], &[0, 1]),
        ("Bolt?", &[], &[0]),
        ("Nut?", &[], &[3]),
        ("mesh ?", &[], &[0, 1, 2, 3, 4]),
    ] {
        let mut job = job(&[pattern], &[Position], [1, 1], 1);
        job.high_to_low = from(sources, 0.1).filter(|_| !sources.is_empty());
        assert_eq!(bake(device, &scene, &job).objects, objects, "{pattern}");
    }
    let refused = job(&["Screw*"], &[Position], [1, 1], 1).check_scene(&scene).unwrap_err();
    assert!(refused.to_string().contains("Bolt1"), "{refused}");
}
