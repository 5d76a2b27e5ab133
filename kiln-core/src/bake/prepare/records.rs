//! Expands a range of the layout to the records that the kernels read.

use std::ops::Range;

use bytemuck::Zeroable;
use kernel_std::math::Vec2;
use kernels_ptx::bake::{Patch, Texel};
use rayon::prelude::*;
use scene::glam::DVec2;
use tracer::geometry::Hit;

use super::PreparedBake;
use super::layout::Entry;
use crate::bake::options::BakeTarget;

/// The records that one thread takes at a time.
const CHUNK: usize = 2048;

/// The weights of the second and third corner, at each corner.
const CORNERS: [DVec2; 3] = [DVec2::ZERO, DVec2::X, DVec2::Y];

/// Some records, in buffers that serve range after range.
#[derive(Debug, Default)]
pub(crate) struct Records {
    pub(crate) texels: Vec<Texel>,
    pub(crate) patches: Vec<Patch>,
}

impl Records {
    /// Takes up a range of a bake's records. Their patches will lie from `first_patch` on, in a buffer
    /// that starts with [`whole_patches`].
    pub(crate) fn fill(&mut self, bake: &PreparedBake, records: Range<u32>, first_patch: u32) {
        let first = bake.listing.place(records.start);
        let records = first..first + records.len() as u32;
        resize(&mut self.texels, records.len());
        resize(&mut self.patches, bake.listing.layout.patches(records.clone()));
        let mut unfilled = &mut self.patches[..];
        let mut next_patch = first_patch;
        let chunks = records.step_by(CHUNK).zip(self.texels.chunks_mut(CHUNK));
        let chunks = chunks.map(|(first, texels)| {
            let count = bake.listing.layout.patches(first..first + texels.len() as u32);
            let patches = unfilled.split_off_mut(..count).expect("the chunks add up to the range");
            next_patch += count as u32;
            (first, texels, next_patch - count as u32, patches)
        });
        chunks.collect::<Vec<_>>().into_par_iter().for_each(
            |(first, texels, first_patch, patches)| {
                bake.expand(first, texels, first_patch, patches);
            },
        );
    }
}

fn resize<T: Zeroable>(buffer: &mut Vec<T>, len: usize) {
    if len > buffer.len() {
        *buffer = bytemuck::zeroed_vec(len);
    }
    buffer.truncate(len);
}

/// For each face, the patch of any texel that lies wholly inside it.
pub(crate) fn whole_patches(bake: &PreparedBake) -> Vec<Patch> {
    let patch = |face: &super::face::Face| Patch {
        corner: Hit::MISS,
        edges: [DVec2::X, DVec2::Y].map(|side| narrow(face.weight_change(side))),
        share: [0.0, 1.0],
        padding: [0; 2],
    };
    bake.faces.par_iter().with_min_len(4096).map(patch).collect()
}

impl PreparedBake<'_> {
    fn expand(&self, first: u32, texels: &mut [Texel], first_patch: u32, patches: &mut [Patch]) {
        let layout = &self.listing.layout;
        let width = self.canvas.size[0].min(1 << 16);
        let mut next_mixture = layout.first_mixture(first);
        let start = layout.before(next_mixture).patches_end;
        for (record, texel) in (first..).zip(texels) {
            let entry = layout.entries[record as usize];
            let is_vertex = self.settings.target == BakeTarget::Vertices;
            *texel = Texel {
                centre: self.centre(entry),
                column: (entry.pixel % width) as u16,
                points: 0,
                row: entry.pixel / width,
                first_patch: entry.face,
                patches: (!is_vertex).into(),
            };
            if let Some(mixture) =
                layout.mixtures.get(next_mixture).filter(|it| it.record == record)
            {
                let before = layout.before(next_mixture);
                let own = before.patches_end - start..mixture.patches_end - start;
                texel.first_patch = first_patch + own.start as u32;
                texel.patches = own.len() as u32;
                let members = &layout.members[before.members_end..mixture.members_end];
                self.mix(entry, members, &mut patches[own]);
                next_mixture += 1;
            }
        }
    }

    fn point(&self, face: u32, weights: DVec2) -> Hit {
        Hit { barycentric: narrow(weights), ..self.tables.points[face as usize] }
    }

    /// The vertex, or the texel's centre, or the middle of its largest fragment if no face is there.
    fn centre(&self, entry: Entry) -> Hit {
        if self.settings.target == BakeTarget::Vertices {
            return self.point(entry.face / 3, CORNERS[entry.face as usize % 3]);
        }
        let face = &self.faces[entry.face as usize];
        let origin = self.canvas.origin(entry.pixel);
        let mut weights = face.weights(origin + 0.5);
        if weights.min_element().min(1.0 - weights.element_sum()) < -1e-9 {
            weights = face.weights(origin + face.clip(origin).middle());
        }
        self.point(entry.face, weights)
    }

    /// Fills in the patches of a mixture, each with a share that goes by its area.
    fn mix(&self, entry: Entry, members: &[u32], patches: &mut [Patch]) {
        let mut unfilled = patches.iter_mut();
        let mut total = 0.0;
        let mut add = |face: u32, [a, b, c]: [DVec2; 3], area: f64| {
            *unfilled.next().expect("the layout counted it") = Patch {
                corner: self.point(face, a),
                edges: [b - a, c - a].map(narrow),
                share: [total, total + area].map(|area| area as f32),
                padding: [0; 2],
            };
            total += area;
        };
        if self.settings.target == BakeTarget::Vertices {
            let area = |member: u32| self.faces[member as usize / 3].world_area(self.scene);
            let unit: f64 = members.iter().map(|&member| area(member)).sum();
            for &member in members {
                let vertex = CORNERS[member as usize % 3];
                add(member / 3, CORNERS.map(|far| vertex.midpoint(far)), area(member) / unit);
            }
        } else {
            let origin = self.canvas.origin(entry.pixel);
            for &member in members {
                let face = &self.faces[member as usize];
                for (corners, area) in face.clip(origin).triangles() {
                    add(member, corners.map(|corner| face.weights(origin + corner)), area);
                }
            }
        }
        for patch in patches {
            patch.share = patch.share.map(|area| area / total as f32);
        }
    }
}

fn narrow(vector: DVec2) -> Vec2 {
    vector.as_vec2().to_array().into()
}
