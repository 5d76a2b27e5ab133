//! Where the rays of a fitted cage point: straight at each face, and alike on both sides of a crease.

use std::collections::HashMap;

use scene::Scene;
use scene::glam::DVec3;

use super::cage::angle_between;
use super::face::Face;
use crate::disjoint::{join, root};

/// Faces that meet at more than 35° have a crease between them, however they are shaded.
const CREASE_COSINE: f64 = 0.819;

/// From 5° they have one if their shading normals differ.
const FLAT_COSINE: f64 = 0.996;

/// Beyond 150° they are the two sides of a blade, whose rays must not turn to run along it.
const BLADE_COSINE: f64 = -0.866;

/// The most faces that the band of one crease spreads over.
const MOST_BAND_FACES: usize = 256;

/// What lies over an edge of a face.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Across {
    Nothing,
    /// The edge that starts at this corner, which is three times its face plus 0, 1 or 2.
    Smooth(u32),
    Crease(u32),
}

/// The triangles of one object in world space, joined wherever their positions are equal.
pub(super) struct Shell {
    pub(super) corners: Vec<[DVec3; 3]>,
    /// The unit normal of each face's front, or zero if it has no area.
    pub(super) normals: Vec<DVec3>,
    /// For each corner, the first one in the same place.
    pub(super) places: Vec<u32>,
    /// For the edge that starts at each corner.
    across: Vec<Across>,
}

/// A straight piece of a crease.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub(super) ends: [DVec3; 2],
    pub(super) directions: [DVec3; 2],
    pub(super) band: f64,
}

/// What aims the rays of one object.
#[derive(Debug, Default)]
pub(super) struct Aim {
    /// At the corners of each face, the direction that rays come from away from any crease.
    pub(super) straight: Vec<[DVec3; 3]>,
    pub(super) segments: Vec<Segment>,
    /// A face and a segment whose band touches it, rising.
    pub(super) nearby: Vec<[u32; 2]>,
}

/// The corner that follows one, round its face.
fn next(corner: u32) -> u32 {
    corner - corner % 3 + (corner + 1) % 3
}

/// The point of a line segment that is nearest to another point.
pub(super) fn nearest_on([start, end]: [DVec3; 2], point: DVec3) -> DVec3 {
    let along =
        (point - start).dot(end - start) / start.distance_squared(end).max(f64::MIN_POSITIVE);
    start.lerp(end, along.clamp(0.0, 1.0))
}

impl Shell {
    /// `faces` are all those of one instance.
    pub(super) fn new(scene: &Scene, faces: &[Face]) -> Self {
        let corners = Vec::from_iter(faces.iter().map(|face| face.world_corners(scene)));
        let normal = |(face, &[a, b, c]): (&Face, &[DVec3; 3])| {
            let matrix = scene.instances[face.instance as usize].transform.matrix3;
            let front = (b - a).cross(c - a).normalize_or_zero() * matrix.determinant().signum();
            if face.is_visible { front } else { DVec3::ZERO }
        };
        let normals = Vec::from_iter(faces.iter().zip(&corners).map(normal));
        let mut firsts = HashMap::new();
        let place = |(corner, at): (u32, &DVec3)| {
            *firsts.entry((at + 0.0).to_array().map(f64::to_bits)).or_insert(corner)
        };
        let places = Vec::from_iter((0..).zip(corners.as_flattened()).map(place));

        let ends = |corner: u32| [corner, next(corner)].map(|it| places[it as usize]);
        let edge = |corner: u32| {
            let [from, to] = ends(corner);
            (from.min(to), from.max(to), corner)
        };
        let visible = (0..places.len() as u32).filter(|it| faces[*it as usize / 3].is_visible);
        let mut edges = Vec::from_iter(visible.map(edge));
        edges.sort_unstable();
        let shading = |corner: u32| faces[corner as usize / 3].normals(scene)[corner as usize % 3];
        let mut across = vec![Across::Nothing; places.len()];
        for users in edges.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let [(.., one), (.., other)] = *users else { continue };
            let cosine = normals[one as usize / 3].dot(normals[other as usize / 3]);
            if ends(one) == ends(other) || cosine < BLADE_COSINE {
                continue;
            }
            let is_hard = || {
                let mut pairs = [[one, next(other)], [next(one), other]].into_iter();
                pairs.any(|[own, theirs]| shading(own).dot(shading(theirs)) < FLAT_COSINE)
            };
            let is_crease = cosine < CREASE_COSINE || cosine < FLAT_COSINE && is_hard();
            let kind = if is_crease { Across::Crease } else { Across::Smooth };
            across[one as usize] = kind(other);
            across[other as usize] = kind(one);
        }
        Self { corners, normals, places, across }
    }

    /// The ends of the edge that starts at a corner.
    pub(super) fn edge(&self, corner: u32) -> [DVec3; 2] {
        [corner, next(corner)].map(|it| self.corners.as_flattened()[it as usize])
    }

    /// `band` gives the width of the band along the edge that starts at a corner.
    pub(super) fn aim(&self, band: impl Fn(u32) -> f64) -> Aim {
        // Weights by area keep the normals of a large flat face from leaning towards its bevels.
        let straight = self.mean_normals(false, |[a, b, c]| (b - a).cross(c - a).length());
        let shared = self.mean_normals(true, |_| 1.0);
        let mut aim = Aim { straight: straight.as_chunks().0.into(), ..Aim::default() };
        for (one, &across) in (0..).zip(&self.across) {
            let Across::Crease(other) = across else { continue };
            if other < one {
                continue;
            }
            let ends @ [start, end] = self.edge(one);
            let length = start.distance(end);
            // So the creases that touch a face stay few, however far off the high mesh is.
            let band = band(one).max(band(other)).min(4.0 * length);
            let [first, last] = [[one, next(other)], [next(one), other]]
                .map(|[own, theirs]| straight[own as usize] + straight[theirs as usize]);
            // All the creases at a vertex share one direction. Away from it, each halves its own angle.
            let inset = (band / length).min(0.5);
            let halving = |at: f64| (start.lerp(end, at), first.lerp(last, at).normalize_or_zero());
            let knots = [
                (start, shared[one as usize]),
                halving(inset),
                halving(1.0 - inset),
                (end, shared[next(one) as usize]),
            ];
            let touched = self.band_faces([one / 3, other / 3], ends, band);
            for [from, to] in knots.array_windows().filter(|[from, to]| from.0 != to.0) {
                let index = aim.segments.len() as u32;
                aim.nearby.extend(touched.iter().map(|&face| [face, index]));
                aim.segments.push(Segment {
                    ends: [from.0, to.0],
                    directions: [from.1, to.1],
                    band,
                });
            }
        }
        aim.nearby.sort_unstable();
        aim
    }

    /// At each corner, the mean normal of the faces that are joined to it round its vertex. A face counts by its
    /// angle there, times its `weight`.
    fn mean_normals(
        &self,
        crosses_creases: bool,
        weight: impl Fn([DVec3; 3]) -> f64,
    ) -> Vec<DVec3> {
        let count = self.places.len() as u32;
        let mut fans = Vec::from_iter(0..count);
        for (one, &across) in (0..).zip(&self.across) {
            match across {
                Across::Smooth(other) => join(&mut fans, one, next(other)),
                Across::Crease(other) if crosses_creases => join(&mut fans, one, next(other)),
                Across::Crease(_) | Across::Nothing => {}
            }
        }
        let mut sums = vec![DVec3::ZERO; fans.len()];
        for corner in (0..count).filter(|it| self.normals[*it as usize / 3] != DVec3::ZERO) {
            let ([a, b], [_, c]) = (self.edge(corner), self.edge(next(corner)));
            sums[root(&mut fans, corner) as usize] += self.normals[corner as usize / 3]
                * (angle_between(b - a, c - a) * weight([a, b, c]));
        }
        (0..count)
            .map(|corner| sums[root(&mut fans, corner) as usize].normalize_or_zero())
            .collect()
    }

    /// The two faces of a crease, and those that its band reaches from them without crossing another.
    fn band_faces(&self, own: [u32; 2], crease: [DVec3; 2], band: f64) -> Vec<u32> {
        let is_near = |line, ends: [DVec3; 2]| {
            ends.into_iter().any(|end| nearest_on(line, end).distance(end) < band)
        };
        let mut faces = Vec::from(own);
        let mut visited = 0;
        while let Some(&face) = faces.get(visited).filter(|_| faces.len() < MOST_BAND_FACES) {
            for corner in 3 * face..3 * face + 3 {
                if let Across::Smooth(other) = self.across[corner as usize]
                    && !faces.contains(&(other / 3))
                    && (is_near(crease, self.edge(corner)) || is_near(self.edge(corner), crease))
                {
                    faces.push(other / 3);
                }
            }
            visited += 1;
        }
        faces
    }
}
