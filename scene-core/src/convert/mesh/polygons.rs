//! Faces of any size, whose attributes each have their own indices.

use glam::DVec3;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::limits;
use crate::memory::{BLOCK, concat, par_collect};
use crate::texture::srgb_to_linear;

/// A model is moved to its middle if that is this many times its size from the origin, as a survey's is.
const FAR: f64 = 256.0;

#[derive(Default)]
pub(crate) struct Polygons {
    pub positions: Vec<[f64; 3]>,
    /// The count of corners of each face.
    pub sizes: Vec<u32>,
    /// The index in `positions` of each corner, face after face.
    pub corners: Vec<u32>,
    pub normals: Attribute<3>,
    /// With v pointing up.
    pub uvs: [Attribute<2>; 2],
    /// sRGB and alpha, from 0 to 1.
    pub colors: Attribute<4>,
}

#[derive(Default)]
pub(crate) struct Attribute<const N: usize> {
    pub values: Vec<[f32; N]>,
    /// The index of each corner's value, which is out of range if it has none. Without these, the
    /// values are those of the vertices.
    pub indices: Vec<u32>,
}

impl<const N: usize> Attribute<N> {
    /// Gives each corner a value of its own.
    pub fn index_by_corner(&mut self) -> Result<()> {
        self.indices = par_collect((0..self.values.len() as u32).into_par_iter())?;
        Ok(())
    }

    fn join(pieces: &[Polygons], get: impl Fn(&Polygons) -> &Self) -> Result<Self> {
        Ok(Self {
            values: concat(pieces.iter().map(|piece| &get(piece).values[..]))?,
            indices: concat(pieces.iter().map(|piece| &get(piece).indices[..]))?,
        })
    }
}

impl Polygons {
    /// Joins the pieces of a file that were read side by side. Their indices are already the whole's.
    pub fn join(pieces: Vec<Self>) -> Result<Self> {
        limits::check(
            pieces.par_iter().map(Self::triangle_count).sum(),
            limits::TRIANGLES,
            "triangles",
        )?;
        let whole = Self {
            positions: concat(pieces.iter().map(|piece| &piece.positions[..]))?,
            sizes: concat(pieces.iter().map(|piece| &piece.sizes[..]))?,
            corners: concat(pieces.iter().map(|piece| &piece.corners[..]))?,
            normals: Attribute::join(&pieces, |piece| &piece.normals)?,
            uvs: [
                Attribute::join(&pieces, |piece| &piece.uvs[0])?,
                Attribute::join(&pieces, |piece| &piece.uvs[1])?,
            ],
            colors: Attribute::join(&pieces, |piece| &piece.colors)?,
        };
        pieces.into_par_iter().for_each(drop);
        Ok(whole)
    }

    pub(super) fn triangle_count(&self) -> u64 {
        self.sizes.iter().map(|&size| u64::from(size.saturating_sub(2))).sum()
    }

    pub(super) fn position(&self, corner: u32) -> DVec3 {
        self.positions[self.corners[corner as usize] as usize].into()
    }

    pub(super) fn value<const N: usize>(&self, of: &Attribute<N>, corner: u32) -> Option<[f32; N]> {
        if of.values.is_empty() {
            return None;
        }
        let indices = if of.indices.is_empty() { &self.corners } else { &of.indices };
        of.values.get(*indices.get(corner as usize)? as usize).copied()
    }

    /// Scales colours that were written as 0 to 255 where 0 to 1 is usual.
    pub fn scale_byte_colors(&mut self) {
        let colors = &mut self.colors.values;
        if colors.par_iter().any(|color| color[..3].iter().any(|&channel| channel >= 2.0)) {
            let has_byte_alpha = colors.par_iter().any(|color| color[3] >= 2.0);
            let channels = if has_byte_alpha { 4 } else { 3 };
            colors
                .par_iter_mut()
                .for_each(|color| color[..channels].iter_mut().for_each(|it| *it /= 255.0));
        }
    }

    /// Has v point down, and makes the colours linear.
    pub(super) fn adopt_gltf_conventions(&mut self) {
        for uvs in &mut self.uvs {
            uvs.values.par_iter_mut().with_min_len(BLOCK).for_each(|[_, v]| *v = 1.0 - *v);
        }
        self.colors.values.par_iter_mut().with_min_len(BLOCK).for_each(|color| {
            let [r, g, b, alpha] = color.map(|it| if it > 0.0 { it.min(1.0) } else { 0.0 });
            let [r, g, b] = [r, g, b].map(|it| srgb_to_linear(it.into()) as f32);
            *color = [r, g, b, alpha];
        });
    }

    /// Checks the faces and their vertices. Returns the origin from which `f32` holds those best.
    pub(super) fn check(&self) -> Result<DVec3> {
        let largest = self.sizes.par_iter().copied().max().unwrap_or(0);
        limits::check(largest.into(), limits::POLYGON_CORNERS, "corners of one face")?;
        limits::check(self.corners.len() as u64, 3 * limits::TRIANGLES, "corners of faces")?;
        let position =
            |&vertex: &u32| self.positions.get(vertex as usize).map(|&it| DVec3::from(it));
        let is_sound = |it: DVec3| it.abs().cmple(DVec3::splat(limits::COORDINATE)).all();
        let corners = || self.corners.par_iter().with_min_len(BLOCK);
        if let Some(vertex) = corners().find_first(|it| !position(it).is_some_and(is_sound)) {
            return Err(Error::invalid(match position(vertex) {
                Some(at) => format!(
                    "a vertex lies at {at:?}, which is not finite or is past {:e}",
                    limits::COORDINATE
                ),
                None => {
                    format!("a face has a vertex that is not among the {}", self.positions.len())
                }
            }));
        }
        let bounds = corners().filter_map(position).map(|it| [it; 2]);
        let bounds = bounds.reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let [min, max] = bounds.unwrap_or_default();
        // Adding 0 settles the sign of a zero, which `min` and `max` leave open.
        let middle = ((min + max) / 2.0).as_vec3().as_dvec3() + 0.0;
        let is_far = middle.abs().max_element() > FAR * (max - min).max_element();
        Ok(if is_far { middle } else { DVec3::ZERO })
    }
}
