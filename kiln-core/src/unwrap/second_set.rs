//! Whether a mesh's second UV set will do for a lightmap, and at what size.
//!
//! The shape of an R-tree depends on the platform's logarithm, so nothing here depends on the order of a query.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use scene::glam::DVec2;
use scene::{CornerUvs, Mesh, Primitive};

use super::stretch::{Stretch, triangles, widen};
use super::{Receiver, Sheet, UnwrapSettings};

/// Less than this in UV space is rounding, of 16-bit UVs too.
const SLACK: f64 = 2e-5;

/// The texels between two charts at which filtering blends neither with the other.
const GAP_TEXELS: f64 = 3.0;

/// The most by which a rectangle grows, so that its charts get that gap.
const MOST_GROWTH: f64 = 2.0;

type Boxed = GeomWithData<Rectangle<[f64; 2]>, usize>;

/// The sheet of the second set, if that lies in the unit square, covers the mesh and has no overlap.
pub(super) fn keep(
    mesh: &Mesh,
    receiver: &Receiver,
    settings: &UnwrapSettings,
    density: f64,
) -> Option<Sheet> {
    let own = |(primitive, &is_chosen): (&Primitive, &bool)| match is_chosen {
        true => (!primitive.uvs[1].is_empty()).then(|| primitive.corner_uvs(1).collect()),
        false => Some(Vec::new()),
    };
    let uvs: Vec<CornerUvs> =
        mesh.primitives.iter().zip(&receiver.primitives).map(own).collect::<Option<_>>()?;
    let mut drawn = Vec::new();
    let mut undrawn_area = 0.0;
    for (primitive, uvs) in mesh.primitives.iter().zip(&uvs) {
        for ([a, b, c], &corners) in triangles(primitive).zip(uvs) {
            let corners @ [p, q, r] = widen(corners);
            match (q - p).perp_dot(r - p) == 0.0 {
                true => undrawn_area += (b - a).cross(c - a).length() / 2.0,
                false => drawn.push(corners),
            }
        }
    }
    let bounds @ [low, high] = bounds(drawn.as_flattened());
    let is_inside = low.min(1.0 - high).min_element() > -1e-3;
    if !is_inside || undrawn_area > 1e-3 * receiver.area || has_overlap(&drawn) {
        return None;
    }

    let smallest = receiver.placings.iter().min_by(|a, b| a.scale.total_cmp(&b.scale))?;
    let texels = Stretch::of_uvs(&mesh.primitives, &uvs).lengths(smallest.matrix) * density;
    let gap = least_gap(&borders(mesh, &uvs), texels);
    if gap * MOST_GROWTH < GAP_TEXELS / 2.0 {
        let name = scene::printable(&mesh.name);
        tracing::warn!(
            "the second UV set of mesh \"{name}\" leaves too little room between its charts, which may bleed; \
             raise the density, or unwrap it anew"
        );
    }
    let least = texels * (high - low) * (GAP_TEXELS / gap).min(MOST_GROWTH);
    Some(Sheet { fitted_density: None, uvs, bounds, inset: settings.padding, least })
}

fn bounds(points: &[DVec2]) -> [DVec2; 2] {
    points.iter().fold([DVec2::MAX, DVec2::MIN], |[low, high], &at| [low.min(at), high.max(at)])
}

fn tree<const N: usize>(shapes: &[[DVec2; N]]) -> RTree<Boxed> {
    let boxed = |(index, shape): (usize, &[DVec2; N])| {
        let [low, high] = bounds(shape);
        Boxed::new(Rectangle::from_corners(low.into(), high.into()), index)
    };
    RTree::bulk_load(shapes.iter().enumerate().map(boxed).collect())
}

/// The indices of the shapes whose bounds come within `reach` of some points' bounds.
fn near<'a>(
    tree: &'a RTree<Boxed>,
    points: &[DVec2],
    reach: f64,
) -> impl Iterator<Item = usize> + use<'a> {
    let [low, high] = bounds(points);
    let envelope = AABB::from_corners((low - reach).into(), (high + reach).into());
    tree.locate_in_envelope_intersecting(envelope).map(|found| found.data)
}

fn has_overlap(all: &[[DVec2; 3]]) -> bool {
    // Whether the line of one of its edges has the other triangle wholly outside.
    let shuts_out = |own @ [a, b, c]: [DVec2; 3], other: [DVec2; 3]| {
        let sign = (b - a).perp_dot(c - a).signum();
        (0..3).any(|corner| {
            let edge = own[(corner + 1) % 3] - own[corner];
            other.iter().all(|&at| sign * edge.perp_dot(at - own[corner]) <= SLACK * edge.length())
        })
    };
    let tree = tree(all);
    all.par_iter().enumerate().any(|(index, &own)| {
        let mut earlier =
            near(&tree, &own, 0.0).filter(|&other| other < index).map(|other| all[other]);
        earlier.any(|other| !shuts_out(own, other) && !shuts_out(other, own))
    })
}

/// The edges that only one triangle has, each with a number for the outline that it is part of.
fn borders(mesh: &Mesh, uvs: &[CornerUvs]) -> Vec<([DVec2; 2], usize)> {
    let mut numbers = HashMap::new();
    let mut edges = BTreeMap::new();
    for (primitive, uvs) in mesh.primitives.iter().zip(uvs) {
        for (corners, &uvs) in triangles(primitive).zip(uvs) {
            let vertices = [0, 1, 2].map(|i| {
                let next = numbers.len();
                let key =
                    ((corners[i] + 0.0).to_array().map(f64::to_bits), uvs[i].map(f32::to_bits));
                *numbers.entry(key).or_insert(next)
            });
            for (a, b) in [(0, 1), (1, 2), (2, 0)] {
                let key = (vertices[a].min(vertices[b]), vertices[a].max(vertices[b]));
                edges.entry(key).or_insert((0, [a, b].map(|i| widen(uvs)[i]))).0 += 1;
            }
        }
    }
    let mut parents = Vec::from_iter(0..numbers.len() as u32);
    for &(a, b) in edges.keys() {
        crate::disjoint::join(&mut parents, a as u32, b as u32);
    }
    let outer = edges.into_iter().filter(|(_, (users, _))| *users == 1);
    outer
        .map(|((a, _), (_, ends))| (ends, crate::disjoint::root(&mut parents, a as u32) as usize))
        .collect()
}

/// The least distance between two charts, in texels, or [`GAP_TEXELS`] if that is less.
fn least_gap(borders: &[([DVec2; 2], usize)], texels: DVec2) -> f64 {
    let edges = Vec::from_iter(borders.iter().map(|(ends, _)| ends.map(|end| end * texels)));
    let tree = tree(&edges);
    let gap = |(index, ends): (usize, &[DVec2; 2])| {
        let others = near(&tree, &ends[..1], GAP_TEXELS)
            .filter(|&other| borders[other].1 != borders[index].1);
        let distance = |[a, b]: [DVec2; 2]| {
            let along =
                ((ends[0] - a).dot(b - a) / a.distance_squared(b).max(1e-30)).clamp(0.0, 1.0);
            ends[0].distance(a.lerp(b, along))
        };
        others.map(|other| distance(edges[other])).fold(GAP_TEXELS, f64::min)
    };
    edges.par_iter().enumerate().map(gap).reduce(|| GAP_TEXELS, f64::min)
}
