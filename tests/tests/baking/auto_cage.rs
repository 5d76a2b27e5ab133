//! The cage that is fitted to the two meshes.

use device_api::Device;
use kiln::BakePass::*;
use kiln::BakeSettings;
use scene::Primitive;
use scene::glam::{DAffine3, DVec3, dvec3};

use crate::models::*;

pub const CASES: crate::Cases = crate::cases![
    rays_go_straight_at_a_face_and_meet_at_its_hard_edges,
    smooth_shading_does_not_make_detail_lean,
    it_reaches_a_thin_spike_and_a_deep_pit_at_any_scale,
    each_wall_of_a_narrow_slot_shows_itself,
    a_ray_through_a_hole_ends_before_the_next_leaf,
    a_cage_a_limit_and_averaged_normals_still_count,
];

fn fitted(passes: &[kiln::BakePass], size: [u32; 2]) -> BakeSettings {
    let high = from(&["High"], 0.0).map(|it| changed(it, |it| it.auto_cage = true));
    changed(job(&["Low"], passes, size, 1), |job| job.high_to_low = high)
}

fn moved(primitive: Primitive, to: impl Fn(DVec3) -> DVec3) -> Primitive {
    changed(primitive, |primitive| {
        for position in &mut primitive.positions {
            *position = to(position.map(f64::from).into()).as_vec3().into();
        }
    })
}

/// For each texel of a box with these half sides, its own position and that on a box which is `gap` larger.
fn on_boxes(
    device: &dyn Device,
    low: Primitive,
    half: DVec3,
    gap: f64,
    place: DAffine3,
) -> Vec<[DVec3; 2]> {
    let [low, high] = [moved(low, |at| at * half), moved(cube(), |at| at * (half + gap))];
    let mut scene = scene_of([("Low", low, GREY), ("High", high, GREY)]);
    scene.instances.iter_mut().for_each(|instance| instance.transform = place);
    let job = fitted(&[Position], [192, 128]);
    let projected = bake(device, &scene, &job);
    assert_eq!(projected.report.faults(), [""; 0]);
    let own = bake(device, &scene, &changed(job, |job| job.high_to_low = None));
    let both = own.pictures[0].pixels().iter().zip(projected.pictures[0].pixels());
    both.map(|(&own, &high)| [own, high].map(|at| place.inverse().transform_point3(rgb(at))))
        .collect()
}

/// A box's faces are long here, so a rule that knew only a triangle's own edges would jump at their diagonals.
fn rays_go_straight_at_a_face_and_meet_at_its_hard_edges(device: &dyn Device) {
    let half = dvec3(1.0, 0.5, 2.0);
    for place in [tilt(), DAffine3::from_scale(dvec3(-1.0, 1.0, 1.0))] {
        for gap in [0.05, -0.05] {
            let mut straight = 0;
            for [own, high] in on_boxes(device, cube(), half, gap, place) {
                let [inset, high_inset] = [half - own.abs(), half + gap - high.abs()];
                for axis in (0..3).filter(|&axis| inset[axis] > 1e-5) {
                    if inset[axis] > 0.18 {
                        let is_inner = inset.cmpgt(DVec3::splat(0.18)).bitmask().count_ones() == 2;
                        straight += u32::from(is_inner);
                        assert!(
                            !is_inner || (high - own)[axis].abs() < 1e-4,
                            "{own} leans to {high}"
                        );
                    } else {
                        // Straight rays would leave out the 0.05 that is next to each edge.
                        assert!(high_inset[axis] < 2.2 * inset[axis], "{own} goes to {high}");
                    }
                }
            }
            assert!(straight > 20_000, "{straight}");
        }
    }
}

fn smooth_shading_does_not_make_detail_lean(device: &dyn Device) {
    let rounded = changed(cube(), |cube| {
        cube.normals = cube.positions.iter().map(|at| at.map(|it| it / 3f32.sqrt())).collect();
    });
    let points = on_boxes(device, rounded, DVec3::ONE, 0.05, tilt());
    let inner = Vec::from_iter(points.iter().filter(|[own, _]| own.abs().element_sum() < 1.8));
    assert!(inner.len() > 1000 && inner.iter().all(|[own, high]| own.distance(*high) < 0.0501));
}

fn it_reaches_a_thin_spike_and_a_deep_pit_at_any_scale(device: &dyn Device) {
    // The two lie on texels' centres, and are a hundredth of the floor wide.
    let height = |u: f64, v: f64| match [u, v].map(|it| (it * 200.0).round() as u32) {
        [25, 75] => 0.12,
        [175, 125] => -0.1,
        _ => 0.0,
    };
    let high = sheet([200, 200], |u, v| [dvec3(u, height(u, v), v), DVec3::ZERO]);
    for scale in [1e-3, 1.0, 1e3] {
        let mut scene = scene_of([("Low", floor(), GREY), ("High", high.clone(), GREY)]);
        let place = DAffine3::from_scale(DVec3::splat(scale));
        scene.instances.iter_mut().for_each(|instance| instance.transform = place);
        let baked = bake(device, &scene, &fitted(&[Position], [4, 4]));
        assert_texels(&baked.pictures[0], 1e-4 * scale, |u, v| dvec3(u, height(u, v), v) * scale);
    }
}

/// The floor's rays start inside the block above it, since a post elsewhere on the floor is taller than the slot.
fn each_wall_of_a_narrow_slot_shows_itself(device: &dyn Device) {
    let ceiling = |height| inside_out(strip([0.0, 0.5], height));
    let low = joined([
        island(floor(), [0.0, 0.0], [1.0, 0.5]),
        island(ceiling(0.05), [0.0, 0.5], [1.0, 1.0]),
    ]);
    let high = joined([strip([0.0, 1.0], 0.01), strip([0.9, 1.0], 0.06), ceiling(0.04)]);
    for is_double_sided in [false, true] {
        let mut scene = scene_of([("Low", low.clone(), GREY), ("High", high.clone(), GREY)]);
        scene.materials[1].double_sided = is_double_sided;
        let baked = bake(device, &scene, &fitted(&[Position], [4, 2]));
        assert_texels(&baked.pictures[0], 1e-5, |u, v| match v < 0.5 {
            true => dvec3(u, 0.01, 0.5),
            false => dvec3(u / 2.0, 0.04, 0.5),
        });
        assert_eq!(baked.report.faults(), [""; 0]);
    }
}

fn a_ray_through_a_hole_ends_before_the_next_leaf(device: &dyn Device) {
    let high = joined([strip([0.0, 0.5], 0.01), strip([0.0, 1.0], -0.5)]);
    let scene = scene_of([("Low", floor(), GREY), ("High", high, GREY)]);
    let baked = bake(device, &scene, &fitted(&[Opacity], [4, 1]));
    assert_texels(&baked.pictures[0], 0.0, |u, _| DVec3::splat(f64::from(u < 0.5)));
}

fn a_cage_a_limit_and_averaged_normals_still_count(device: &dyn Device) {
    let layers = joined([0.02, -0.02].map(|height| strip([0.0, 1.0], height)));
    let cage = strip([0.0, 1.0], 0.01);
    let scene = scene_of([("Low", floor(), GREY), ("High", layers, GREY), ("Cage", cage, GREY)]);
    let with = |change: fn(&mut kiln::HighToLow)| {
        changed(fitted(&[Position], [12, 8]), |job| change(job.high_to_low.as_mut().unwrap()))
    };
    let caged = bake(device, &scene, &with(|high| high.cages = vec!["Cage".into()]));
    assert_texels(&caged.pictures[0], 1e-5, |x, z| dvec3(x, -0.02, z));
    let limited = bake(device, &scene, &with(|high| high.max_ray_distance = Some(0.001)));
    assert_eq!(limited.report.missed_texels, 96);

    let scene = scene_of([("Low", cube(), GREY), ("High", moved(cube(), |at| at * 1.1), GREY)]);
    let job = with(|high| high.average_normals = true);
    let averaged = bake(device, &scene, &job).pictures.remove(0);
    let own = bake(device, &scene, &changed(job, |job| job.high_to_low = None)).pictures.remove(0);
    for (&own, &averaged) in own.pixels().iter().zip(averaged.pixels()) {
        assert_near(rgb(averaged), rgb(own) * 1.1, 1e-4);
    }
}
