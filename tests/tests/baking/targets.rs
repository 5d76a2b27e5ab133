//! Atlases, UDIM tiles, vertices and margins.

use device_api::Device;
use kiln::BakePass::*;
use kiln::{BakeTarget, Texels};
use scene::glam::{DVec3, Vec3, dvec3};

use crate::models::*;

pub const CASES: crate::Cases = crate::cases![
    objects_share_an_atlas,
    each_used_udim_tile_gets_a_picture,
    a_layout_in_another_square_is_baked_as_in_the_first,
    each_vertex_gets_a_value,
    a_seam_does_not_show_in_vertex_colours,
    a_margin_grows_from_the_nearest_island_and_spares_covered_texels,
    a_margin_follows_the_mesh_over_a_seam,
];

fn objects_share_an_atlas(device: &dyn Device) {
    let quarter = |u, v| island(floor(), [u, v], [u + 0.5, v + 0.5]);
    let scene = scene_of([
        ("A", quarter(0.0, 0.0), RED),
        ("B", quarter(0.5, 0.0), GREEN),
        ("C", quarter(0.5, 0.5), BLUE),
        ("Bare", changed(floor(), |floor| floor.uvs[0].clear()), GREY),
    ]);
    let [red, green, blue] = [RED, GREEN, BLUE].map(opaque);
    let none = [0.0; 4];
    let all = bake(device, &scene, &job(&[], &[Albedo], [2, 2], 4));
    assert_eq!(all.pictures[0].pixels(), [red, green, none, blue]);
    assert_eq!((all.objects, all.report.coverage), (vec![0, 1, 2], 0.75));
    let some = bake(device, &scene, &job(&["C", "A"], &[Albedo], [2, 2], 4));
    assert_eq!(some.pictures[0].pixels(), [red, none, none, blue]);
}

fn each_used_udim_tile_gets_a_picture(device: &dyn Device) {
    let scene = scene_of([
        ("Wide", island(floor(), [0.0, 0.0], [2.0, 1.0]), RED),
        ("Above", island(floor(), [2.0, -1.0], [3.0, 0.0]), BLUE),
    ]);
    let mut job = job(&[], &[Position, Albedo], [4, 3], 4);
    assert_eq!(bake(device, &scene, &job).report.outside_triangles, 4);
    job.target = BakeTarget::Udim;
    let baked = bake(device, &scene, &job);
    assert_eq!((baked.tiles, baked.report.coverage), (vec![1001, 1002, 1013], 1.0));
    assert_texels(&baked.pictures[0], 1e-6, |u, v| dvec3(u / 2.0, 0.0, v));
    assert_texels(&baked.pictures[1], 1e-6, |u, v| dvec3(u / 2.0 + 0.5, 0.0, v));
    assert_texels(&baked.pictures[2], 1e-6, |u, v| dvec3(u, 0.0, v));
    assert_texels(&baked.pictures[5], 0.0, |_, _| DVec3::Z);
}

fn a_layout_in_another_square_is_baked_as_in_the_first(device: &dyn Device) {
    for [u, v] in [[0.0, 1.0], [0.0, -1.0], [-3.0, 2.0]] {
        let scene = scene_of([("Floor", island(floor(), [u, v], [u + 1.0, v + 1.0]), RED)]);
        let baked = bake(device, &scene, &job(&[], &[Position, Uv], [4, 3], 1));
        assert_texels(&baked.pictures[0], 1e-6, |x, z| dvec3(x, 0.0, z));
        assert_texels(&baked.pictures[1], 1e-6, |x, z| {
            dvec3(x + f64::from(u), z + f64::from(v), 0.0)
        });
        assert_eq!(baked.report.outside_triangles, 0);
    }
    let two_squares = scene_of([("Floor", island(floor(), [1.0, 0.0], [3.0, 1.0]), RED)]);
    let report = bake(device, &two_squares, &job(&[], &[Uv], [4, 3], 1)).report;
    assert_eq!((report.outside_triangles, report.faults().len()), (2, 1));
}

fn each_vertex_gets_a_value(device: &dyn Device) {
    let bare = changed(cube(), |cube| cube.uvs[0].clear());
    let scene = scene_of([("Floor", strip([5.0, 6.0], 0.0), RED), ("Bare", bare, BLUE)]);
    let job =
        changed(job(&[], &[Position, Albedo], [9, 9], 4), |it| it.target = BakeTarget::Vertices);
    let pictures = bake(device, &scene, &job).pictures;
    assert_eq!(pictures[0].size(), [28, 1]);
    let positions = scene.meshes.iter().flat_map(|mesh| &mesh.primitives[0].positions);
    for (x, &position) in (0..).zip(positions) {
        assert_near(rgb(at(&pictures[0], x, 0)), Vec3::from(position).into(), 1e-6);
        assert_eq!(at(&pictures[1], x, 0), opaque(if x < 4 { RED } else { BLUE }));
    }
}

fn a_seam_does_not_show_in_vertex_colours(device: &dyn Device) {
    // Vertices 1 and 4 are one point. The albedo rises by 1 over each unit of x.
    let half = |left: f64| sheet([1, 1], |u, v| [dvec3(left + u / 2.0, 0.0, v), DVec3::Y]);
    let mut floor = joined([half(0.0), half(0.5)]);
    floor.colors = floor.positions.iter().map(|&[x, ..]| [x, x, x, 1.0]).collect();
    let scene = scene_of([("Floor", floor, [1.0; 3])]);
    // The quarters of the three triangles there have their middles at 5, 7 and 8 twelfths.
    for (texels, wanted) in [(Texels::Area, (5.0 + 7.0 + 8.0) / 36.0), (Texels::Centre, 0.5)] {
        let mut job = job(&[], &[Albedo], [1, 1], 1024);
        job.target = BakeTarget::Vertices;
        job.texels = texels;
        let picture = &bake(device, &scene, &job).pictures[0];
        assert_eq!(at(picture, 1, 0), at(picture, 4, 0));
        assert_near(rgb(at(picture, 1, 0)), DVec3::splat(wanted), 0.002);
    }
}

fn a_margin_grows_from_the_nearest_island_and_spares_covered_texels(device: &dyn Device) {
    let texel =
        |x: f32, y: f32| island(floor(), [x / 16.0, y / 8.0], [(x + 1.0) / 16.0, (y + 1.0) / 8.0]);
    let scene = scene_of([
        ("A", texel(3.0, 3.0), RED),
        ("B", texel(6.0, 3.0), GREEN),
        ("C", texel(7.0, 3.0), BLUE),
    ]);
    let baked = bake(device, &scene, &changed(job(&[], &[Albedo], [16, 8], 4), |it| it.margin = 2));
    let letter = |pixel: &[f32; 4]| match *pixel {
        [0.0, 0.0, 0.0, 0.0] => '.',
        [1.0, 0.0, 0.0, 1.0] => 'r',
        [0.0, 1.0, 0.0, 1.0] => 'g',
        [0.0, 0.0, 1.0, 1.0] => 'b',
        _ => '?',
    };
    let rows = baked.pictures[0].pixels().chunks(16).map(|row| row.iter().map(letter).collect());
    let wanted = [
        "................",
        "..rrrggbb.......",
        ".rrrrggbbb......",
        ".rrrrggbbb......",
        ".rrrrggbbb......",
        "..rrrggbb.......",
        "................",
        "................",
    ];
    assert_eq!(rows.collect::<Vec<String>>(), wanted);
    assert_eq!(baked.report.covered_texels, 3);
}

fn a_margin_follows_the_mesh_over_a_seam(device: &dyn Device) {
    // One floor, cut at x = 1. Its second island lies turned by a quarter. A texel is ⅛ wide.
    let mut turned = strip([1.0, 2.0], 0.0);
    turned.uvs[0].iter_mut().for_each(|[u, v]| (*u, *v) = (1.0 - *v, *u));
    let floor = joined([
        island(floor(), [0.125, 0.125], [0.375, 0.375]),
        island(turned, [0.625, 0.625], [0.875, 0.875]),
    ]);
    let job = changed(job(&[], &[Position], [32, 32], 1), |job| job.margin = 3);
    let picture = &bake(device, &scene_of([("Floor", floor, GREY)]), &job).pictures[0];
    let centre = |x: u32, z: u32| dvec3(f64::from(x) + 0.5, 0.0, f64::from(z) + 0.5) / 8.0;
    for (step, z) in (0..3).flat_map(|step| (0..8).map(move |z| (step, z))) {
        assert_near(rgb(at(picture, 12 + step, 4 + z)), centre(8 + step, z), 1e-6);
        assert_near(rgb(at(picture, 27 - z, 19 - step)), centre(7 - step, z), 1e-6);
        // Where the mesh ends, its edge is repeated.
        assert_near(rgb(at(picture, 3 - step, 4 + z)), centre(0, z), 1e-6);
    }
    assert_eq!(at(picture, 15, 8), [0.0; 4]);
}
