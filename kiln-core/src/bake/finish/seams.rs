//! Carries a margin over a seam, to the texels where the mesh goes on.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use scene::glam::{DAffine2, DMat2, DVec2, DVec3, dvec2};

use super::border::{self, BorderTexel};
use super::buried::Burial;
use super::joints::{self, Joint};
use crate::bake::prepare::PreparedBake;
use crate::bake::prepare::face::Face;
use crate::bake::prepare::layout::{Canvas, Layout, NONE};
use crate::bake::prepare::roles::primitives;
use crate::disjoint::{join, root};

/// A surface goes on smoothly where the normals on the two sides of an edge are within 10°.
pub(super) const SMOOTH_COSINE: f64 = 0.985;

/// One side of a smooth edge whose two faces lie apart in the plane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seam {
    pub(crate) ends: [DVec2; 2],
    /// Points away from the face.
    pub(crate) outwards: DVec2,
    /// From beyond the edge to the other face, as if the two were unfolded flat.
    pub(crate) across: DAffine2,
    /// The face on this side, then the face across the seam.
    pub(crate) faces: [u32; 2],
}

/// The seams of the baked objects.
#[derive(Debug, Default)]
pub(crate) struct Seams {
    pub(crate) seams: Vec<Seam>,
    /// For each face, the first face that it is joined to in the plane.
    pub(crate) islands: Vec<u32>,
    /// The seams again, and where pieces abut, if a pass is stitched.
    pub(crate) joints: Vec<Joint>,
}

/// An edge of a face: the face, and its corners at the start, at the end and opposite.
pub(super) type Side = (u32, [u8; 3]);

/// An instance, and the bits of two of its positions in order.
type Edge = (u32, [u32; 3], [u32; 3]);

impl Seams {
    pub(crate) fn new(bake: &PreparedBake) -> Self {
        let sides = |(index, face): (usize, &Face)| {
            let positions = &face.primitive(bake.scene).positions;
            let bits = face.vertices(bake.scene).map(|i| positions[i].map(|x| (x + 0.0).to_bits()));
            [[0, 1, 2], [1, 2, 0], [2, 0, 1]].map(|[a, b, c]: [u8; 3]| {
                let place = |corner: u8| bits[usize::from(corner)];
                let (a, b) = if place(a) < place(b) { (a, b) } else { (b, a) };
                ((face.instance, place(a), place(b)), (index as u32, [a, b, c]))
            })
        };
        let drawn = bake.faces.par_iter().enumerate().filter(|(_, face)| face.is_drawn());
        let mut sides: Vec<(Edge, Side)> = drawn.flat_map_iter(sides).collect();
        sides.par_sort_unstable();

        let mut seams = Vec::new();
        let mut islands = Vec::from_iter(0..bake.faces.len() as u32);
        let stitches = bake.settings.passes.iter().any(|&pass| bake.settings.stitches(pass));
        let (mut joints, mut open) = (Vec::new(), Vec::new());
        for edge in sides.chunk_by(|a, b| a.0 == b.0) {
            match *edge {
                [(_, one), (_, other)] if corners(bake, one)[..2] == corners(bake, other)[..2] => {
                    join(&mut islands, one.0, other.0);
                }
                [(_, one), (_, other)] if is_smooth(bake, one, other) => {
                    let both = [Seam::new(bake, one, other), Seam::new(bake, other, one)];
                    let ends = both.map(|seam| seam.ends.map(Into::into));
                    joints.extend(stitches.then_some(Joint { ends, faces: [one.0, other.0] }));
                    seams.extend(both);
                }
                _ if stitches => open.extend(edge.iter().map(|&(_, side)| side)),
                _ => {}
            }
        }
        drop(sides);
        joints.extend(joints::between(bake, &open));
        (0..islands.len()).for_each(|face| islands[face] = root(&mut islands, face as u32));
        Self { seams, islands, joints }
    }

    /// The record that each pixel shows: its own, or one from over a seam, or the nearest. Where either side
    /// is buried, a wall may stand on the seam, and it is not crossed.
    pub(super) fn cross(
        &self,
        (canvas, layout, burial): (&Canvas, &Layout, &Burial),
        covered: &[u32],
        nearest: &[u32],
    ) -> Vec<u32> {
        let on_island_of = |face: u32, record: &u32| {
            let entry = layout.entries.get(*record as usize);
            entry.is_some_and(|it| self.islands[it.face as usize] == self.islands[face as usize])
        };
        let seams_at: HashMap<_, _> = self
            .border(canvas, layout, covered, nearest)
            .into_iter()
            .filter(|texel| texel.seams[0] != NONE)
            .map(|texel| (texel.record, texel.seams))
            .collect();

        let over_seam = |pixel: usize| {
            let point = canvas.origin(pixel as u32) + 0.5;
            let seams = seams_at.get(&nearest[pixel])?.iter();
            let seam = seams
                .filter_map(|&seam| self.seams.get(seam as usize))
                .filter(|seam| (point - seam.ends[0]).dot(seam.outwards) > 0.0)
                .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))?;
            let there = canvas.pixel_at(seam.across.transform_point2(point))?;
            let record = nearest[there as usize];
            let is_open = !(burial.contains(record) || burial.contains(nearest[pixel]));
            (is_open && on_island_of(seam.faces[1], &record)).then_some(record)
        };
        let shown = |pixel: usize| match covered[pixel] == nearest[pixel] {
            true => nearest[pixel],
            false => over_seam(pixel).unwrap_or(nearest[pixel]),
        };
        (0..covered.len()).into_par_iter().with_min_len(4096).map(shown).collect()
    }

    /// The texels that the margin repeats, each with the seams of its own island that pass it.
    fn border(
        &self,
        canvas: &Canvas,
        layout: &Layout,
        covered: &[u32],
        nearest: &[u32],
    ) -> Vec<BorderTexel> {
        if self.seams.is_empty() {
            return Vec::new();
        }
        let repeated =
            Vec::from_iter((0..layout.entries.len().div_ceil(64)).map(|_| AtomicU64::new(0)));
        let is_repeated =
            |record: &u32| repeated[*record as usize / 64].load(Relaxed) >> (record % 64) & 1 == 1;
        covered.par_iter().zip(nearest).with_min_len(4096).for_each(|(own, record)| {
            if own != record && !is_repeated(record) {
                repeated[*record as usize / 64].fetch_or(1 << (record % 64), Relaxed);
            }
        });
        let entry = |record: u32| layout.entries[record as usize];
        let texel = |record| BorderTexel::new(record, canvas.origin(entry(record).pixel));
        let records = (0..layout.entries.len() as u32).into_par_iter().filter(is_repeated);
        let mut texels: Vec<_> = records.map(texel).collect();

        let island = |texel: &BorderTexel| self.islands[entry(texel.record).face as usize];
        texels.par_sort_by_cached_key(island);
        let by_island =
            (0u32..).zip(&self.seams).map(|(i, seam)| (self.islands[seam.faces[0] as usize], i));
        let mut by_island: Vec<_> = by_island.collect();
        by_island.par_sort_unstable();
        texels.par_chunk_by_mut(|a, b| island(a) == island(b)).for_each(|texels| {
            let island = island(&texels[0]);
            let first = by_island.partition_point(|&(other, _)| other < island);
            let own = by_island[first..].iter().take_while(|&&(other, _)| other == island);
            let seams = own.map(|&(_, index)| (index, &self.seams[index as usize]));
            border::assign(texels, seams, canvas.extent());
        });
        texels
    }

    /// About the most bytes that [`new`](Self::new) takes, and those that it keeps.
    pub(crate) fn expected_bytes(bake: &PreparedBake) -> [u64; 2] {
        if !bake.settings.has_seams() {
            return [0, 0];
        }
        // By Euler's formula, islands of V vertices and F faces have fewer than 2V − F outer edges.
        let outer_edges = |primitive: &scene::Primitive| {
            let faces = primitive.triangles.len();
            (2 * primitive.positions.len()).saturating_sub(faces).min(3 * faces)
        };
        let all = bake.objects.iter().flat_map(|&object| primitives(bake.scene, object));
        let faces = bake.faces.len();
        let kept = all.map(outer_edges).sum::<usize>()
            * (size_of::<Seam>() + size_of::<Joint>() / 2)
            + faces * size_of::<u32>();
        let sides = 3 * faces * size_of::<(Edge, Side)>();
        // The sides are collected in pieces, and then joined.
        [sides + sides.max(kept), kept].map(|bytes| bytes as u64)
    }
}

fn corners(bake: &PreparedBake, (face, order): Side) -> [DVec2; 3] {
    order.map(|corner| bake.faces[face as usize].corners[usize::from(corner)])
}

fn is_smooth(bake: &PreparedBake, one: Side, other: Side) -> bool {
    let [one, other] = [one, other].map(|(face, order)| {
        let normals = bake.faces[face as usize].normals(bake.scene);
        order.map(|corner| normals[usize::from(corner)])
    });
    (0..2).all(|end| one[end].dot(other[end]) >= SMOOTH_COSINE)
}

impl Seam {
    fn new(bake: &PreparedBake, own: Side, other: Side) -> Self {
        // From a flat sheet on which the edge runs from the origin to (1, 0), to the plane.
        let from_sheet = |side @ (face, order): Side, up: f64| {
            let world = bake.faces[face as usize].world_corners(bake.scene);
            let [a, b, c]: [DVec3; 3] = order.map(|corner| world[usize::from(corner)]);
            let edge = b - a;
            let rest = c - a;
            let apex =
                dvec2(edge.dot(rest), up * edge.cross(rest).length()) / edge.length_squared();
            let [a, b, c] = corners(bake, side);
            let map = DMat2::from_cols(b - a, (c - a - (b - a) * apex.x) / apex.y);
            DAffine2::from_mat2_translation(map, a)
        };
        let [a, b, c] = corners(bake, own);
        Self {
            ends: [a, b],
            outwards: (b - a).perp() * -(b - a).perp_dot(c - a).signum(),
            across: from_sheet(other, -1.0) * inverse(from_sheet(own, 1.0)),
            faces: [own.0, other.0],
        }
    }

    fn distance_squared(&self, point: DVec2) -> f64 {
        let [a, b] = self.ends;
        let along = ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0);
        point.distance_squared(a.lerp(b, along))
    }
}

/// NaN for a singular map, where glam's own may be built to panic.
fn inverse(map: DAffine2) -> DAffine2 {
    map.matrix2.try_inverse().map_or(DAffine2::NAN, |_| map.inverse())
}
