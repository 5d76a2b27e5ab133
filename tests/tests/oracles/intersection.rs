//! The packed BVH against a test of every triangle in `f64`.

use device_api::{Buffer, Device, KernelSet};
use device_cpu::CpuDevice;
use fastrand::Rng;
use kernel_std::math::{Vec2, Vec4};
use kernel_std::{Input, Output, kernel};
use kernels_ptx::PTX;
use scene::glam::{DAffine3, DVec2, DVec3, dvec2, dvec3};
use scene::{Alpha, Image, Instance, Material, PackOptions, Packed, Pixels, Scene, Texture, Wrap};
use tracer::geometry::{Hit, Query, Ray, Stack};
use tracer::{NONE, SceneArg};

use crate::models::*;

pub const CASES: crate::HostCases = crate::cases![
    mirrored_and_stretched_instances_are_hit,
    tiny_huge_and_distant_scenes_are_hit,
    a_mesh_may_have_any_unit,
    a_mask_has_holes,
    rays_along_the_axes_hit_boxes_with_no_thickness,
    the_first_of_equal_hits_wins,
    the_first_of_equal_backs_wins_where_a_ray_ends_just_behind_them,
    no_ray_slips_through_an_edge_or_a_vertex,
    the_deepest_trees_fit_the_stack,
    a_ray_may_cross_every_box,
];

kernel! {
    /// Traces each ray twice. It is in no PTX, so it runs on the CPU alone.
    static TRACE = |grid, scene: SceneArg, rays: Input<[Vec4; 2]>, hits: Output<[Hit; 2]>| {
        grid.for_each_in_warp(|warp, index| {
            let ray = index.map(|index| ray(rays[index as usize]));
            let found = [Query::Closest, Query::Any].map(|query| {
                scene.trace::<tracer::Plain>(ray, warp, &mut Stack::default(), query).hit
            });
            index.into_iter().for_each(|index| hits.set(index, found));
        });
    };
}

#[cfg(target_arch = "x86_64")]
kernel! {
    /// The same for all rays, in streams. It takes one index.
    static STREAM = |_grid, scene: SceneArg, rays: Input<[Vec4; 2]>, hits: Output<[Hit; 2]>| {
        for (side, query) in [Query::Closest, Query::Any].into_iter().enumerate() {
            let mut rays = rays.iter().map(|&it| Some(ray(it))).zip(0..);
            scene.trace_all::<tracer::Plain, _>(query, || rays.next(), |index, traversal| {
                let mut both = hits.get(index);
                both[side] = traversal.hit;
                hits.set(index, both);
            });
        }
    };
}

fn ray([origin, direction]: [Vec4; 2]) -> Ray {
    Ray { max_t: origin.w, ..Ray::new(origin.xyz(), direction.xyz()) }
}

/// What rounding may move a point by, as a part of the coordinates that went into it.
const ROUNDING: f64 = 4e-6;

#[derive(Clone, Copy, Debug)]
struct Line {
    origin: DVec3,
    direction: DVec3,
    length: f64,
}

impl Line {
    fn towards(origin: DVec3, target: DVec3) -> Self {
        Self { origin, direction: (target - origin).normalize(), length: f32::MAX.into() }
    }
}

/// A triangle of an instance, in world space. Each mesh here has one primitive.
struct Placed {
    instance: usize,
    triangle: usize,
    corners: [DVec3; 3],
}

fn placed(scene: &Scene) -> Vec<Placed> {
    let mut all = Vec::new();
    for (instance, Instance { mesh, transform, .. }) in scene.instances.iter().enumerate() {
        let primitive = &scene.meshes[*mesh].primitives[0];
        let corner = |i: u32| transform.transform_point3(widen(primitive.positions[i as usize]));
        let place = |(triangle, indices): (usize, &[u32; 3])| Placed {
            instance,
            triangle,
            corners: indices.map(corner),
        };
        all.extend(primitive.triangles.iter().enumerate().map(place));
    }
    all
}

/// The distance along a line to a triangle's plane, and the weights of the second and third corner
/// there, by Cramer's rule.
pub fn solve([a, b, c]: [DVec3; 3], origin: DVec3, direction: DVec3) -> (f64, DVec2) {
    let (ab, ac, from_a) = (b - a, c - a, origin - a);
    let volume = |u: DVec3, v: DVec3, w: DVec3| u.dot(v.cross(w));
    let whole = volume(ab, ac, -direction);
    let weights = dvec2(volume(from_a, ac, -direction), volume(ab, from_a, -direction));
    (volume(ab, ac, from_a) / whole, weights / whole)
}

/// The scene with its instances copied to world space, and with them sharing their meshes' trees.
fn packings(scene: &Scene) -> [Packed; 2] {
    // A mesh is shared once its copies would be too many, and hidden instances count.
    let crowded = changed(scene.clone(), |crowded| {
        for instance in &scene.instances {
            let copies = (1 << 17) / scene.meshes[instance.mesh].triangle_count() as usize + 1;
            crowded.instances.extend(std::iter::repeat_n(instance.clone(), copies));
        }
    });
    let hidden = changed(PackOptions::default(), |options| {
        options.hidden = (scene.instances.len()..crowded.instances.len()).collect();
    });
    [Packed::new(scene, &PackOptions::default()), Packed::new(&crowded, &hidden)]
        .map(Result::unwrap)
}

/// The closest hit and any hit of each line. They must be the same in a stream, but for which one is any.
fn trace(packed: &Packed, lines: &[Line]) -> Vec<[Hit; 2]> {
    let device = &CpuDevice::new(Some(1)).unwrap();
    let ray = |line: &Line| {
        let origin = narrow(line.origin - packed.origin());
        [origin.extend(line.length as f32), narrow(line.direction).extend(0.0)]
    };
    let rays = Buffer::upload(device, "rays", &lines.iter().map(ray).collect::<Vec<_>>()).unwrap();
    let (scene, queue) = (packed.upload(device, 0).unwrap(), &mut *device.queue().unwrap());
    let mut launch = |kernel, indices| {
        let hits = Buffer::<[Hit; 2]>::zeroed(device, "hits", lines.len()).unwrap();
        let kernel =
            device.load(&KernelSet::new(PTX).with(kernel)).unwrap().function(kernel).unwrap();
        kernel.launch(queue, indices, (scene.arg(), rays.input(), hits.output())).unwrap();
        hits.to_vec(queue).unwrap()
    };
    let alone = launch(&TRACE, rays.len());
    #[cfg(target_arch = "x86_64")]
    for ((alone, streamed), line) in alone.iter().zip(&launch(&STREAM, 1)).zip(lines) {
        let outcome =
            |&[closest, any]: &[Hit; 2]| (bytemuck::cast::<_, [u32; 4]>(closest), any.is_miss());
        assert_eq!(outcome(alone), outcome(streamed), "{line:?}");
    }
    alone
}

fn is_on(packed: &Packed, hit: Hit, instance: usize, triangle: usize) -> bool {
    let index = |hit: Hit| packed.view().geometry.leaves[hit.leaf as usize].triangle;
    hit.instance == instance as u32
        && !hit.is_miss()
        && index(hit) == index(packed.point(instance, 0, triangle, Vec2::ZERO))
}

/// A triangle that a line meets, or passes within rounding of.
struct Meeting<'a> {
    placed: &'a Placed,
    /// The least distance that rounding allows, and the greatest.
    t: [f64; 2],
    /// Whether no rounding could make it a miss.
    certain: bool,
    slack: f64,
}

fn meet<'a>(scene: &Scene, centre: DVec3, placed: &'a Placed, line: Line) -> Option<Meeting<'a>> {
    let [a, b, c] = placed.corners;
    let (t, weights) = solve(placed.corners, line.origin, line.direction);
    if !(weights.min_element() > -1.0 && weights.max_element() < 2.0) {
        return None;
    }
    let instance = &scene.instances[placed.instance];
    let points = [a, b, c, line.origin, instance.transform.translation];
    let slack = ROUNDING * points.map(|point| point.distance(centre)).iter().sum::<f64>();
    // As the line sees the triangle: its heights, and how far inside its edges the line passes.
    let normal = (b - a).cross(c - a);
    let area = normal.dot(line.direction).abs();
    let heights =
        area / DVec3::from([c - b, a - c, b - a].map(|e| e.cross(line.direction).length()));
    let mut inside =
        (dvec3(1.0 - weights.x - weights.y, weights.x, weights.y) * heights).min_element();
    if scene.materials[scene.meshes[instance.mesh].primitives[0].material].alpha != Alpha::Opaque {
        inside = inside.min((weights.x - 0.25) * heights.y);
    }
    let spread = slack * normal.length() / area;
    let t = [t - spread, t + spread];
    let certain = inside > slack && t[0] > 0.0 && t[1] < line.length;
    let possible = inside > -slack && t[1] > 0.0 && t[0] < line.length;
    possible.then_some(Meeting { placed, t, certain, slack })
}

/// A hit must be possible, and nothing that is certain may be missed or lie before the closest.
#[track_caller]
fn assert_hits(scene: &Scene, lines: &[Line]) -> [Packed; 2] {
    let (all, packings) = (placed(scene), packings(scene));
    let (hits, mut decided) = (packings.each_ref().map(|packed| trace(packed, lines)), 0);
    for (index, &line) in lines.iter().enumerate() {
        let meetings: Vec<_> = all
            .iter()
            .filter_map(|placed| meet(scene, packings[0].origin(), placed, line))
            .collect();
        let certain = meetings.iter().filter(|meeting| meeting.certain);
        let nearest = certain.map(|meeting| meeting.t[1]).reduce(f64::min);
        decided += usize::from(nearest.is_some());
        for (packed, hits) in packings.iter().zip(&hits) {
            let [closest, any] = hits[index];
            assert_eq!(closest.is_miss(), any.is_miss(), "{line:?}");
            if closest.is_miss() {
                assert_eq!(nearest, None, "{line:?} missed");
                continue;
            }
            let [Meeting { placed, t, slack, .. }, _] = [closest, any].map(|hit| {
                let on = |m: &&Meeting| is_on(packed, hit, m.placed.instance, m.placed.triangle);
                meetings.iter().find(on).unwrap_or_else(|| panic!("{line:?} cannot have {hit:?}"))
            });
            assert!(nearest.is_none_or(|nearest| t[0] <= nearest), "{line:?} passed {nearest:?}");
            let ([a, b, c], Vec2 { x, y }) = (placed.corners, closest.barycentric);
            let offset = a + (b - a) * f64::from(x) + (c - a) * f64::from(y) - line.origin;
            assert!(
                offset.cross(line.direction).length() < *slack,
                "{line:?} is not at {closest:?}"
            );
        }
    }
    assert!(decided > lines.len() / 4, "only {decided} of {} lines are sure to hit", lines.len());
    packings
}

/// Triangles of many sizes, with slivers and some that have no area, in turned, stretched and
/// mirrored instances. All lie within 5 of the origin.
fn litter(rng: &mut Rng) -> Scene {
    let triangle = |i| {
        let (centre, size) = (point(rng) * 0.7, 0.3 * rng.f64().powi(2) + 0.005);
        let [a, b, c] = [(); 3].map(|()| centre + size * point(rng));
        match i % 32 {
            0 => [a, a, a],
            1 => [a, b, b],
            2 => [a, b, b.lerp(c, 0.02)],
            _ => [a, b, c],
        }
    };
    let mut scene =
        scene_of(soup(&(0..200).map(triangle).collect::<Vec<_>>()), Material::default());
    for scale in [DVec3::ONE, dvec3(-1.0, 1.0, 1.0), dvec3(0.5, 2.0, 1.0), dvec3(-0.4, -0.9, -1.5)]
    {
        let transform =
            DAffine3::from_translation(point(rng)) * rotation(rng) * DAffine3::from_scale(scale);
        scene.instances.push(Instance::new("", 0, transform));
    }
    scene
}

/// Lines from near one triangle through or near another. Half of them end on the way, or soon after.
fn aimed(scene: &Scene, rng: &mut Rng, count: usize) -> Vec<Line> {
    let all = placed(scene);
    let line = |i| {
        let [[near, ..], [a, b, c]] = [(); 2].map(|()| all[rng.usize(..all.len())].corners);
        let target = a.lerp(b, rng.f64()).lerp(c, 1.2 * rng.f64());
        let origin =
            near + 0.2 * point(rng) * near.distance(all[0].corners[0].midpoint(all[9].corners[0]));
        let line = Line::towards(origin, target);
        let length = origin.distance(target) * 2.0 * rng.f64();
        if i % 2 == 0 { line } else { Line { length, ..line } }
    };
    (0..count).map(line).collect()
}

fn moved(scene: &Scene, transform: DAffine3) -> Scene {
    changed(scene.clone(), |scene| {
        scene.instances.iter_mut().for_each(|i| i.transform = transform * i.transform);
    })
}

fn scaling(scale: f64) -> DAffine3 {
    DAffine3::from_scale(DVec3::splat(scale))
}

/// The same scene, with its mesh in a unit of this length.
fn in_unit(scene: &Scene, unit: f64) -> Scene {
    changed(scene.clone(), |scene| {
        let positions = &mut scene.meshes[0].primitives[0].positions;
        positions.iter_mut().for_each(|position| *position = floats(widen(*position) / unit));
        scene.instances.iter_mut().for_each(|instance| instance.transform *= scaling(unit));
    })
}

fn mirrored_and_stretched_instances_are_hit() {
    let rng = &mut Rng::with_seed(1);
    let scene = litter(rng);
    let [copied, shared] = assert_hits(&scene, &aimed(&scene, rng, 3000));
    assert!(copied.view().geometry.instances.iter().all(|instance| instance.root == NONE));
    let shown = &shared.view().geometry.instances[..scene.instances.len()];
    assert!(shown.iter().all(|instance| instance.root != NONE));
}

fn tiny_huge_and_distant_scenes_are_hit() {
    let (rng, largest) = (&mut Rng::with_seed(2), scene::limits::COORDINATE / 5.0);
    let scene = litter(rng);
    for scale in [1e-9, 1e-4, 1e5, largest] {
        let scene = in_unit(&moved(&scene, scaling(scale)), 1.0 / scale);
        assert_hits(&scene, &aimed(&scene, rng, 400));
    }
    for distance in [1e3, 1e9] {
        let scene = moved(&scene, DAffine3::from_translation(dvec3(1.0, -0.3, 0.7) * distance));
        assert_hits(&scene, &aimed(&scene, rng, 400));
    }
    let vast = dvec3(1.0, 1.0, 1.0) * scene::limits::COORDINATE * 0.99;
    let wall = [
        vast * dvec3(-1.0, -1.0, 1.0),
        vast * dvec3(1.0, -1.0, -1.0),
        vast * dvec3(-1.0, 1.0, -1.0),
    ];
    assert_hits(&scene_of(soup(&[wall]), Material::default()), &[Line::towards(vast, DVec3::ZERO)]);
}

fn a_mesh_may_have_any_unit() {
    let rng = &mut Rng::with_seed(3);
    let scene = litter(rng);
    for (scale, unit) in [(1.0, 1e-11), (1.0, 1e-3), (1.0, 1e11), (1e8, 1e-3), (1e-9, 1e3)] {
        let scene = in_unit(&moved(&scene, scaling(scale)), unit);
        assert_hits(&scene, &aimed(&scene, rng, 400));
    }
}

/// Alpha rises with the second corner's weight, and reaches the cutoff where that is a quarter.
fn a_mask_has_holes() {
    let rng = &mut Rng::with_seed(4);
    let mut scene = litter(rng);
    scene.materials[0].alpha = Alpha::Mask { cutoff: 0.25 };
    let (lines, mut textured) = (aimed(&scene, rng, 1000), scene.clone());
    let primitive = &mut scene.meshes[0].primitives[0];
    primitive.colors = [[0.0; 4], [1.0; 4], [0.0; 4]].repeat(primitive.triangles.len());
    assert_hits(&scene, &lines);

    let primitive = &mut textured.meshes[0].primitives[0];
    primitive.uvs[1] = [[0.25, 0.0], [0.75, 0.0], [0.25, 1.0]].repeat(primitive.triangles.len());
    textured.images.push(Image::new(2, 1, Pixels::Rgba8(vec![[255, 255, 255, 0], [255; 4]])));
    let texture = changed(Texture::new(0), |t| (t.uv_set, t.wrap) = (1, [Wrap::Clamp; 2]));
    textured.materials[0].base_color_texture = Some(texture);
    assert_hits(&textured, &lines);
}

/// Both ways along each axis, with zeros of both signs.
fn axes() -> impl Iterator<Item = DVec3> {
    let both = |axis: DVec3| [axis, -axis, DVec3::ZERO - axis];
    DVec3::AXES.into_iter().flat_map(both)
}

fn along_the_axes(origin: DVec3) -> impl Iterator<Item = Line> {
    axes().map(move |direction| Line { origin, direction, length: f32::MAX.into() })
}

fn rays_along_the_axes_hit_boxes_with_no_thickness() {
    let rng = &mut Rng::with_seed(5);
    let mut scene = scene_of(room(4, |p| p), Material::default());
    scene.instances.push(Instance::new("", 0, scaling(-0.5)));
    let lines: Vec<_> = (0..200).flat_map(|_| along_the_axes(1.1 * point(rng))).collect();
    assert_hits(&scene, &lines);
}

fn the_first_of_equal_hits_wins() {
    let rng = &mut Rng::with_seed(6);
    let mut scene = scene_of(room(2, |p| p * (1.0 + 0.1 * p.y)), Material::default());
    let triangles = &mut scene.meshes[0].primitives[0].triangles;
    let distinct = triangles.len();
    *triangles = triangles.repeat(7);
    scene.instances = vec![Instance::new("", 0, rotation(rng)); 11];
    let lines: Vec<_> = (0..500).map(|_| Line::towards(0.3 * point(rng), direction(rng))).collect();
    for packed in packings(&scene) {
        for [closest, _] in trace(&packed, &lines) {
            assert!(
                (0..distinct).any(|triangle| is_on(&packed, closest, 0, triangle)),
                "{closest:?}"
            );
        }
    }
}

/// A back counts as a little farther than it is, which may be past the ray's end.
fn the_first_of_equal_backs_wins_where_a_ray_ends_just_behind_them() {
    let corners = [dvec3(-2.0, -1.0, 0.0), dvec3(2.0, -1.0, 0.0), dvec3(0.0, 2.0, 0.0)];
    let mut scene = scene_of(soup(&[corners; 40]), Material::default());
    scene.instances = vec![Instance::new("", 0, DAffine3::IDENTITY); 30];
    let ends = std::iter::successors(Some(1f32), |end| Some(end.next_up())).take(40);
    let line = |end: f32| Line { origin: -DVec3::Z, direction: DVec3::Z, length: end.into() };
    let lines: Vec<_> = ends.map(line).collect();
    for packed in packings(&scene) {
        let hits = trace(&packed, &lines);
        assert!(hits[0][0].is_miss());
        for [closest, _] in &hits[1..] {
            assert!(is_on(&packed, *closest, 0, 0), "{closest:?}");
        }
    }
}

fn no_ray_slips_through_an_edge_or_a_vertex() {
    let rng = &mut Rng::with_seed(7);
    let lumpy = |p: DVec3| p.normalize() * (1.0 + 0.1 * (7.0 * p.x + 3.0 * p.y * p.z).sin());
    let askew = DAffine3::from_translation(point(rng))
        * rotation(rng)
        * DAffine3::from_scale(dvec3(3.0, -0.2, 1.0));
    for primitive in [room(8, |p| p), room(8, lumpy)] {
        let closed = scene_of(primitive, Material::default());
        for transform in [DAffine3::IDENTITY, askew, scaling(1e-6) * askew, scaling(1e9) * askew] {
            let scene = moved(&closed, transform);
            let lattice =
                (0..27).map(|i| dvec3((i % 3).into(), (i / 3 % 3).into(), (i / 9).into()));
            let inner = lattice.map(|point| transform.transform_point3(0.25 * (point - 1.0)));
            let mut lines: Vec<_> = inner.flat_map(along_the_axes).collect();
            for Placed { corners: [a, b, c], .. } in placed(&scene) {
                for target in [a, b, a.midpoint(c), a.lerp(b, rng.f64()), b.lerp(c, rng.f64())] {
                    let origins = [DVec3::ZERO, 0.4 * point(rng)];
                    lines.extend(
                        origins.map(|p| Line::towards(transform.transform_point3(p), target)),
                    );
                }
            }
            for packed in packings(&scene) {
                for (line, hits) in lines.iter().zip(trace(&packed, &lines)) {
                    assert!(!hits.iter().any(Hit::is_miss), "{line:?} left {transform}");
                }
            }
        }
    }
}

/// Shells of ever smaller triangles make a tree that is all spine, and so do ever smaller instances
/// of them. A ray from the middle puts work aside at every level of both.
fn the_deepest_trees_fit_the_stack() {
    let rng = &mut Rng::with_seed(8);
    for (shells, instances, ratio) in [(64, 1, 1.9), (36, 24, 1.6), (90, 40, 1.25)] {
        let size = |level: i32, levels: i32| f64::powi(ratio, level - levels / 2);
        let triangle = |i| [(); 3].map(|()| (point(rng) * 0.6 + 1.0) * size(i / 6, shells));
        let triangles: Vec<_> = (0..6 * shells).map(triangle).collect();
        // A single side would give way to any front within the rounding of its whole mesh.
        let material = changed(Material::default(), |it| it.double_sided = true);
        let mut scene = scene_of(soup(&triangles), material);
        let instance = |level| Instance::new("", 0, scaling(size(level, instances)));
        scene.instances = (0..instances).map(instance).collect();
        let lines = (0..60).map(|_| Line::towards(DVec3::ZERO, DVec3::ONE + 0.3 * point(rng)));
        assert_hits(&scene, &lines.collect::<Vec<_>>());
    }
}

/// Large triangles through one point, in instances that lie on each other: every node puts all its children aside.
fn a_ray_may_cross_every_box() {
    let rng = &mut Rng::with_seed(9);
    let triangle = |_| {
        let [a, b] = [direction(rng), direction(rng)];
        [a, b, -a - b].map(|corner| corner + 0.01 * point(rng))
    };
    let triangles: Vec<_> = (0..600).map(triangle).collect();
    let material = changed(Material::default(), |it| it.double_sided = true);
    let mut scene = scene_of(soup(&triangles), material);
    scene.instances = (0..60).map(|_| Instance::new("", 0, rotation(rng))).collect();
    let lines = (0..20).map(|_| Line::towards(3.0 * direction(rng), 0.05 * point(rng)));
    assert_hits(&scene, &lines.collect::<Vec<_>>());
}
