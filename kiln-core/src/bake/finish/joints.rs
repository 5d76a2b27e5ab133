//! Finds where the edges of different meshes, or of pieces of one, abut and the surface goes on smoothly.

use rayon::prelude::*;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use scene::glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::seams::{SMOOTH_COSINE, Side};
use crate::bake::prepare::PreparedBake;

/// Edges that are less of a texel apart than this abut.
const GAP_TEXELS: f64 = 0.1;

/// An edge that has more neighbours than this lies in a pile, and joins none.
const MOST_NEIGHBOURS: usize = 256;

/// A line on the surface that lies in two places in the plane. A part stores it with postcard.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Joint {
    /// Its start and its end, on each side.
    pub(crate) ends: [[[f64; 2]; 2]; 2],
    pub(crate) faces: [u32; 2],
}

/// An edge that its own mesh does not continue.
struct Rim {
    face: u32,
    world: [DVec3; 2],
    plane: [DVec2; 2],
    normal: DVec3,
    /// Across the edge, into its face.
    inwards: DVec3,
    gap: f64,
}

impl Rim {
    /// One that is shorter than a texel shows no seam.
    fn new(bake: &PreparedBake, (index, order): Side) -> Option<Self> {
        let face = &bake.faces[index as usize];
        let order = order.map(usize::from);
        let plane = [order[0], order[1]].map(|corner| face.corners[corner]);
        let texels = Some(plane[0].distance(plane[1])).filter(|&texels| texels >= 1.0)?;
        let corners = face.world_corners(bake.scene);
        let [a, b, c] = order.map(|corner| corners[corner]);
        let normals = face.normals(bake.scene);
        let matrix = bake.scene.instances[face.instance as usize].transform.matrix3;
        let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
        let own = (normals[order[0]] + normals[order[1]]) * matrix.determinant().signum();
        Some(Self {
            face: index,
            world: [a, b],
            plane,
            normal: (y.cross(z) * own.x + z.cross(x) * own.y + x.cross(y) * own.z)
                .normalize_or_zero(),
            inwards: (b - a).cross(c - a).cross(b - a),
            gap: GAP_TEXELS * a.distance(b) / texels,
        })
    }

    fn bounds(&self, reach: f64) -> [[f64; 3]; 2] {
        let [a, b] = self.world;
        [a.min(b) - reach, a.max(b) + reach].map(Into::into)
    }

    /// The stretch of it that runs along a longer rim.
    fn joint(&self, longer: &Self) -> Option<Joint> {
        let [a, b] = longer.world;
        let along = self.world.map(|end| (end - a).dot(b - a) / a.distance_squared(b));
        let gap = self.gap.min(longer.gap);
        let is_in_line = (0..2).all(|end| self.world[end].distance(a.lerp(b, along[end])) <= gap);
        let shared = along.map(|along| along.clamp(0.0, 1.0));
        let goes_on = self.normal.dot(longer.normal) >= SMOOTH_COSINE
            && self.inwards.dot(longer.inwards) < 0.0;
        let at = |rim: &Self, part: f64| rim.plane[0].lerp(rim.plane[1], part).into();
        (is_in_line && goes_on && (shared[1] - shared[0]).abs() * a.distance(b) > 2.0 * gap).then(
            || Joint {
                ends: [
                    shared.map(|part| at(self, (part - along[0]) / (along[1] - along[0]))),
                    shared.map(|part| at(longer, part)),
                ],
                faces: [self.face, longer.face],
            },
        )
    }
}

/// The joints among some open sides. They are sorted, since the order of an R-tree depends on the platform.
pub(super) fn between(bake: &PreparedBake, sides: &[Side]) -> Vec<Joint> {
    let rims: Vec<Rim> = sides.par_iter().filter_map(|&side| Rim::new(bake, side)).collect();
    let boxed = |(index, rim): (usize, &Rim)| {
        let [low, high] = rim.bounds(0.0);
        GeomWithData::new(Rectangle::from_corners(low, high), index)
    };
    let tree = RTree::bulk_load(rims.iter().enumerate().map(boxed).collect());
    let rank = |index: usize| (rims[index].world[0].distance_squared(rims[index].world[1]), index);
    let joints = |(index, rim): (usize, &Rim)| {
        let [low, high] = rim.bounds(rim.gap);
        let found = tree.locate_in_envelope_intersecting(AABB::from_corners(low, high));
        let mut others = Vec::from_iter(found.map(|found| found.data).take(MOST_NEIGHBOURS + 1));
        let is_piled = others.len() > MOST_NEIGHBOURS;
        others.retain(|&other| !is_piled && rank(other) > rank(index));
        others.sort_unstable();
        Vec::from_iter(others.into_iter().filter_map(|other| rim.joint(&rims[other])))
    };
    rims.par_iter().enumerate().flat_map_iter(joints).collect()
}
