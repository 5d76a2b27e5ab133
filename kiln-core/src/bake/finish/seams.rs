//! Carries a margin over a seam, to the texels where the mesh goes on.

use std::collections::HashMap;

use rayon::prelude::*;
use scene::glam::{DAffine2, DMat2, DVec2, DVec3, dvec2};

use crate::bake::prepare::PreparedBake;
use crate::bake::prepare::face::Face;
use crate::bake::prepare::layout::{Canvas, Layout, NONE};

/// The most seams that a texel keeps. It has more only where faces are far smaller than texels.
const SEAMS_PER_TEXEL: usize = 4;

/// One side of an edge whose two faces lie apart in the plane.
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
}

/// An edge of a face: the face, and its corners at the start, at the end and opposite.
type Side = (u32, [u8; 3]);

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
        let mut sides: Vec<(_, Side)> = drawn.flat_map_iter(sides).collect();
        sides.par_sort_unstable();

        let mut seams = Vec::new();
        let mut islands = Vec::from_iter(0..bake.faces.len() as u32);
        for edge in sides.chunk_by(|a, b| a.0 == b.0) {
            let &[(_, one), (_, other)] = edge else { continue };
            if corners(bake, one)[..2] == corners(bake, other)[..2] {
                let [a, b] = [one.0, other.0].map(|face| root(&mut islands, face));
                islands[a.max(b) as usize] = a.min(b);
            } else {
                seams.extend([Seam::new(bake, one, other), Seam::new(bake, other, one)]);
            }
        }
        (0..islands.len()).for_each(|face| islands[face] = root(&mut islands, face as u32));
        Self { seams, islands }
    }

    /// The record that each pixel shows: its own, or one from over a seam, or the nearest.
    pub(crate) fn cross(
        &self,
        canvas: &Canvas,
        layout: &Layout,
        covered: &[u32],
        nearest: &[u32],
    ) -> Vec<u32> {
        let on_island_of = |face: u32, record: &u32| {
            let entry = layout.entries.get(*record as usize);
            entry.is_some_and(|it| self.islands[it.face as usize] == self.islands[face as usize])
        };
        let beside = |seam: &Seam| {
            let pixels = seam.texels(canvas).filter_map(|point| canvas.pixel_at(point));
            let records = pixels.map(|pixel| covered[pixel as usize]);
            let mut records: Vec<_> = records.collect();
            records.sort_unstable();
            records.dedup();
            records.retain(|record| on_island_of(seam.faces[0], record));
            records
        };
        let mut seams_at = HashMap::<u32, [u32; SEAMS_PER_TEXEL]>::new();
        for (seam, records) in (0..).zip(self.seams.par_iter().map(beside).collect::<Vec<_>>()) {
            for record in records {
                let slots = seams_at.entry(record).or_insert([NONE; SEAMS_PER_TEXEL]);
                if let Some(slot) = slots.iter_mut().find(|slot| [NONE, seam].contains(slot)) {
                    *slot = seam;
                }
            }
        }

        let over_seam = |pixel: usize| {
            let point = canvas.origin(pixel as u32) + 0.5;
            let seams = seams_at.get(&nearest[pixel])?.iter();
            let seam = seams
                .filter_map(|&seam| self.seams.get(seam as usize))
                .filter(|seam| (point - seam.ends[0]).dot(seam.outwards) > 0.0)
                .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))?;
            let there = canvas.pixel_at(seam.across.transform_point2(point))?;
            Some(nearest[there as usize]).filter(|record| on_island_of(seam.faces[1], record))
        };
        let shown = |pixel: usize| match covered[pixel] == nearest[pixel] {
            true => nearest[pixel],
            false => over_seam(pixel).unwrap_or(nearest[pixel]),
        };
        (0..covered.len()).into_par_iter().with_min_len(4096).map(shown).collect()
    }
}

fn corners(bake: &PreparedBake, (face, order): Side) -> [DVec2; 3] {
    order.map(|corner| bake.faces[face as usize].corners[usize::from(corner)])
}

fn root(parents: &mut [u32], mut face: u32) -> u32 {
    while parents[face as usize] != face {
        let skip = parents[parents[face as usize] as usize];
        parents[face as usize] = skip;
        face = skip;
    }
    face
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

    /// A point in each texel whose centre is within a texel of it, some more than once.
    fn texels(&self, canvas: &Canvas) -> impl Iterator<Item = DVec2> {
        let [a, b] = self.ends;
        // One that is longer than a tile's outline runs far outside it, and is walked more coarsely.
        let steps = (2.0 * a.distance(b)).ceil().min(4.0 * canvas.extent().element_sum());
        let around = [dvec2(-0.5, -0.5), dvec2(0.5, -0.5), dvec2(-0.5, 0.5), dvec2(0.5, 0.5)];
        (0..=steps as u32)
            .flat_map(move |step| around.map(|by| a.lerp(b, f64::from(step) / steps) + by))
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
