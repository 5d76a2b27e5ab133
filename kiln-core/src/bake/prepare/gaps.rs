//! Measures how far the high meshes lie from each low triangle.
//!
//! Points of the high meshes look for the nearest low triangle. So all that stands out is found, however thin, and
//! a neighbouring part is left to its own low mesh. It needs no BVH, and runs beside the building of that.

use rayon::prelude::*;
use rstar::{AABB, PointDistance, RTree, RTreeObject};
use scene::glam::{DVec3, Vec3};
use scene::{Primitive, Scene};
use tracer::sampler::{Sampler, dimension};

use super::creases::{Shell, nearest_on};
use super::roles::primitives;

/// A point lies beside a triangle, and not over it, if the way there has a lesser cosine to its normal. That of a
/// cube's corner is 0.58.
const LEAST_COSINE: f64 = 0.4;

/// What a point of a high mesh shows of the low triangle that is nearest to it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    /// The index of the shell, and of the face in that.
    pub(super) shell: u32,
    pub(super) face: u32,
    /// The point of that face.
    pub(super) foot: DVec3,
    /// It is negative behind the face.
    pub(super) distance: f64,
}

/// A low triangle, in the R-tree.
struct Triangle {
    corners: [DVec3; 3],
    normal: DVec3,
    shell: u32,
    face: u32,
}

impl Triangle {
    fn nearest(&self, point: DVec3) -> DVec3 {
        let [a, b, c] = self.corners;
        let edges = [[a, b], [b, c], [c, a]];
        let turn = (b - a).cross(c - a);
        if edges.iter().all(|&[from, to]| (to - from).cross(point - from).dot(turn) >= 0.0) {
            return point - self.normal * (point - a).dot(self.normal);
        }
        let [a, b, c] = edges.map(|edge| nearest_on(edge, point));
        let nearer =
            |a: DVec3, b| if point.distance_squared(b) < point.distance_squared(a) { b } else { a };
        nearer(nearer(a, b), c)
    }
}

impl RTreeObject for Triangle {
    type Envelope = AABB<[f64; 3]>;

    /// It is padded, so that no rounding puts the triangle nearer than its box.
    fn envelope(&self) -> Self::Envelope {
        let [a, b, c] = self.corners;
        let [low, high] = [a.min(b).min(c), a.max(b).max(c)];
        let padding = 1e-9 * low.abs().max(high.abs()).max_element();
        AABB::from_corners((low - padding).into(), (high + padding).into())
    }
}

impl PointDistance for Triangle {
    fn distance_2(&self, &point: &[f64; 3]) -> f64 {
        self.nearest(point.into()).distance_squared(point.into())
    }
}

/// The gaps between some low objects and the instances that they are baked from, at no more than twice `budget` points.
pub(super) fn measure(
    scene: &Scene,
    shells: &[&Shell],
    sources: &[usize],
    budget: usize,
) -> Vec<Gap> {
    let mut triangles = Vec::new();
    for (shell, Shell { corners, normals, .. }) in (0..).zip(shells) {
        let all = (0..).zip(corners).zip(normals).filter(|(_, normal)| **normal != DVec3::ZERO);
        triangles.extend(all.map(|((face, &corners), &normal)| Triangle {
            corners,
            normal,
            shell,
            face,
        }));
    }
    let mut points = vertices(scene, sources, budget);
    points.extend(spread(scene, sources, budget.min(1024 + 16 * triangles.len())));
    let tree = RTree::bulk_load(triangles);

    // The tree's shape depends on the platform, so of equally near triangles a rule picks one: that which the
    // point faces most squarely, which also gives the right side at a sharp edge.
    let gap = |&point: &DVec3| {
        let mut nearest = tree.nearest_neighbor_iter_with_distance_2(point.into()).peekable();
        let least = nearest.peek()?.1;
        let tied = nearest.take_while(|&(_, square)| square <= least * (1.0 + 1e-9));
        let rise = |it: &Triangle| (point - it.corners[0]).dot(it.normal);
        let rank = |it: &&Triangle| (rise(it).abs().to_bits(), it.shell, it.face);
        let triangle = tied.map(|(triangle, _)| triangle).max_by_key(rank)?;
        let Triangle { shell, face, .. } = *triangle;
        let distance = least.sqrt().copysign(rise(triangle));
        let gap = Gap { shell, face, foot: triangle.nearest(point), distance };
        (rise(triangle).abs() >= LEAST_COSINE * distance.abs()).then_some(gap)
    };
    points.par_iter().with_min_len(256).filter_map(gap).collect()
}

/// Up to about `most` triangles of some instances, picked evenly, each with a number that looks random.
fn some_triangles(
    scene: &Scene,
    instances: &[usize],
    most: usize,
) -> impl Iterator<Item = (u32, [DVec3; 3])> {
    let all = move || {
        instances.iter().flat_map(|&it| primitives(scene, it).iter().map(move |part| (it, part)))
    };
    let step = all().map(|(_, part)| part.triangles.len()).sum::<usize>().div_ceil(most).max(1);
    all().flat_map(move |(instance, Primitive { positions, triangles, .. })| {
        let transform = scene.instances[instance].transform;
        // A fixed step could keep to a few columns of a grid.
        (0..).zip(triangles.chunks(step)).map(move |(index, run)| {
            let random = tracer::sampler::hash(index);
            let place = |vertex: u32| Vec3::from(positions[vertex as usize]).into();
            let triangle = run[random as usize % run.len()];
            (random >> 16, triangle.map(|vertex| transform.transform_point3(place(vertex))))
        })
    })
}

/// Vertices crowd where the detail is. A small mesh gives all of its own.
fn vertices(scene: &Scene, instances: &[usize], most: usize) -> Vec<DVec3> {
    let all = Vec::from_iter(some_triangles(scene, instances, most));
    let mut points = match 3 * all.len() <= most {
        true => Vec::from_iter(all.iter().flat_map(|&(_, corners)| corners)),
        false => all.iter().map(|&(random, corners)| corners[random as usize % 3]).collect(),
    };
    points.sort_unstable_by_key(|point| point.to_array().map(f64::to_bits));
    points.dedup();
    points
}

/// Points that are spread by area, for the large faces that lie between few vertices.
fn spread(scene: &Scene, instances: &[usize], count: usize) -> Vec<DVec3> {
    let mut area = 0.0;
    let add = |(_, corners @ [a, b, c]): (u32, [DVec3; 3])| {
        area += (b - a).cross(c - a).length();
        (area, corners)
    };
    let running = Vec::from_iter(some_triangles(scene, instances, 4 * count).map(add));
    let point = |sample: usize| {
        let wanted = area * (sample as f64 + 0.5) / count as f64;
        let &(_, [a, b, c]) = running.get(running.partition_point(|it| it.0 < wanted))?;
        let random = Sampler { key: 0, sample: sample as u32 }.point(dimension::PIXEL);
        let weights = tracer::sampling::triangle(random);
        Some(a + (b - a) * f64::from(weights.x) + (c - a) * f64::from(weights.y))
    };
    (0..count).filter_map(point).collect()
}
