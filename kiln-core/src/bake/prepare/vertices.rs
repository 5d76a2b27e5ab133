//! The records of a bake to vertices.

use rayon::prelude::*;
use scene::Scene;

use super::face::Face;
use super::layout::{Canvas, Entry, Layout};
use super::roles::{Target, primitives, refusal};
use crate::bake::options::Texels;
use crate::bake::settings::BakeSettings;
use crate::{Result, limits};

/// One row, with a pixel for each vertex, and a record for each that has a visible face.
///
/// A record is made of the corners around its vertex. Vertices of one place and normal, which only a
/// seam keeps apart, share theirs, so that the seam does not show.
pub(crate) fn lay_out(
    scene: &Scene,
    targets: &[Target],
    faces: &[Face],
    settings: &BakeSettings,
) -> Result<(Canvas, Layout)> {
    let all = || targets.iter().flat_map(|target| primitives(scene, target.instance));
    let count: u64 = all().map(|primitive| primitive.positions.len() as u64).sum();
    if count > limits::PIXELS {
        return Err(refusal(format_args!(
            "{count} vertices to bake are more than {}",
            limits::PIXELS
        )));
    }

    // A corner is listed twice. A vertex has an entry, a mixture and a place in a hash table.
    scene::host::claim(3 * 12 * faces.len() as u64 + 96 * count)?;

    // The pixel that stands for a corner's vertex, and the corner.
    let mut corners = Vec::with_capacity(3 * faces.len());
    let mut shared = Vec::new();
    let mut first_face = 0;
    for primitive in all() {
        let first_pixel = shared.len() as u32;
        let mut firsts = std::collections::HashMap::new();
        shared.extend((first_pixel..).zip(&primitive.positions).enumerate().map(
            |(i, (pixel, place))| {
                // Without normals, the faces on the two sides of a seam have different ones.
                let Some(normal) = primitive.normals.get(i) else { return pixel };
                let key = [place, normal].map(|vector| vector.map(|value| (value + 0.0).to_bits()));
                *firsts.entry(key).or_insert(pixel)
            },
        ));
        for (corner, &vertex) in (3 * first_face..).zip(primitive.triangles.as_flattened()) {
            if faces[corner as usize / 3].is_visible {
                corners.push((shared[(first_pixel + vertex) as usize], corner));
            }
        }
        first_face += primitive.triangles.len() as u32;
    }
    corners.par_sort_unstable();

    let mut layout = Layout::default();
    for around in corners.chunk_by(|a, b| a.0 == b.0) {
        layout.entries.push(Entry { pixel: around[0].0, face: around[0].1 });
        if settings.texels == Texels::Area {
            layout.members.extend(around.iter().map(|&(_, corner)| corner));
            layout.end_mixture(around.len());
        }
    }
    for (pixel, &first) in (0..).zip(&shared).filter(|&(pixel, &first)| pixel != first) {
        let record = layout.entries.binary_search_by_key(&first, |entry| entry.pixel);
        layout.aliases.extend(record.map(|record| (pixel, record as u32)));
    }
    let canvas = Canvas { size: [(count as u32).max(1), 1], tiles: vec![Canvas::FIRST_TILE] };
    Ok((canvas, layout))
}
