//! Cuts polygons into triangles.

use earcut::Earcut;
use glam::DVec3;

use super::{Polygons, Run};
use crate::error::Result;
use crate::memory::{self, BLOCK, try_map};

/// The triangles of some polygons, part after part.
pub(super) struct Triangles<'a> {
    pub polygons: &'a Polygons,
    /// Indices into the polygons' corners.
    pub corners: Vec<[u32; 3]>,
    /// They are in order, and none is empty.
    pub runs: Vec<Run>,
}

impl<'a> Triangles<'a> {
    /// The polygons have been checked, and the runs are of their faces.
    pub fn new(polygons: &'a Polygons, runs: &[Run]) -> Result<Self> {
        let mut blocks = Vec::new();
        let (mut face, mut first_corner) = (0, 0);
        for run in runs {
            for start in run.range.clone().step_by(BLOCK) {
                first_corner += polygons.sizes[face..start].iter().sum::<u32>();
                face = start;
                let range = start..run.range.end.min(start + BLOCK);
                memory::push(&mut blocks, (Run { range, ..*run }, first_corner))?;
            }
        }
        blocks.sort_by_key(|(run, _)| run.part);

        let pieces = try_map(&blocks, |&(ref run, mut first)| {
            let sizes = &polygons.sizes[run.range.clone()];
            let count = sizes.iter().map(|size| size.saturating_sub(2) as usize).sum();
            let mut triangles = memory::with_capacity(count)?;
            for &size in sizes {
                cut(polygons, first, size, &mut triangles);
                first += size;
            }
            Ok(triangles)
        })?;
        let mut runs = Vec::<Run>::new();
        for ((block, _), piece) in blocks.iter().zip(&pieces).filter(|(_, it)| !it.is_empty()) {
            let start = runs.last().map_or(0, |last| last.range.end);
            match runs.last_mut() {
                Some(last) if (last.part, last.shading) == (block.part, block.shading) => {
                    last.range.end += piece.len();
                }
                _ => memory::push(&mut runs, Run { range: start..start + piece.len(), ..*block })?,
            }
        }
        Ok(Self { polygons, corners: memory::concat(pieces.iter().map(Vec::as_slice))?, runs })
    }

    pub fn run_of(&self, triangle: usize) -> &Run {
        &self.runs[self.runs.partition_point(|run| run.range.end <= triangle)]
    }
}

/// Appends the triangles of one face, which may be concave. They are wound as it is.
fn cut(polygons: &Polygons, first: u32, size: u32, triangles: &mut Vec<[u32; 3]>) {
    let fan =
        |hub: u32| (1..size - 1).map(move |i| [0, i, i + 1].map(|it| first + (hub + it) % size));
    let from_first = |corner| polygons.position(first + corner) - polygons.position(first);
    match size {
        0..3 => {}
        3 => triangles.push([first, first + 1, first + 2]),
        4 => {
            let [b, c, d] = [1, 2, 3].map(from_first);
            let folds = b.cross(c).dot(c.cross(d)) < 0.0;
            triangles.extend(fan(folds.into()));
        }
        _ => {
            let points = Vec::from_iter((0..size).map(from_first));
            let normal: DVec3 = points.windows(2).map(|pair| pair[0].cross(pair[1])).sum();
            let axis = normal.abs().max_position();
            let flat = points.iter().map(|point| [point[(axis + 1) % 3], point[(axis + 2) % 3]]);
            let mut ears = Vec::<u32>::new();
            Earcut::new().earcut(flat, &[], &mut ears);
            if ears.is_empty() {
                triangles.extend(fan(0));
            }
            for ear in ears.as_chunks_mut::<3>().0 {
                ear.sort_unstable();
                triangles.push(ear.map(|corner| first + corner));
            }
        }
    }
}
