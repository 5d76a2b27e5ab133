//! Cuts each triangle into a grid of smaller ones.

use std::collections::HashMap;

/// A coarse triangle, and the weights of its second and third corner.
pub(super) type Origin = (u32, [f32; 2]);

/// Finer triangles, whose vertices are shared exactly where the coarse ones' were.
pub(super) struct Subdivided {
    /// `cuts²` for each coarse triangle, in order, and laid out alike in each.
    pub(super) triangles: Vec<[u32; 3]>,
    /// One for each vertex.
    pub(super) origins: Vec<Origin>,
}

/// Cuts each edge into this many parts.
pub(super) fn subdivide(coarse: &[[u32; 3]], cuts: u32) -> Subdivided {
    let mut triangles = Vec::with_capacity(coarse.len() * (cuts * cuts) as usize);
    let mut origins = Vec::new();
    let mut shared = HashMap::new();
    let mut row = Vec::new();
    let mut last_row = Vec::<u32>::new();
    for (index, &corners) in (0..).zip(coarse) {
        for y in 0..=cuts {
            row.clear();
            for x in 0..=cuts - y {
                let mut add = || {
                    origins.push((index, [x, y].map(|steps| steps as f32 / cuts as f32)));
                    origins.len() as u32 - 1
                };
                row.push(match on_edge(corners, [cuts - x - y, x, y]) {
                    Some(place) => *shared.entry(place).or_insert_with(add),
                    None => add(),
                });
            }
            for x in (0..row.len()).filter(|_| y > 0) {
                triangles.push([last_row[x], last_row[x + 1], row[x]]);
                triangles.extend(row.get(x + 1).map(|&next| [last_row[x + 1], next, row[x]]));
            }
            std::mem::swap(&mut row, &mut last_row);
        }
    }
    origins.shrink_to_fit();
    Subdivided { triangles, origins }
}

/// For a point on an edge or a corner, what every triangle there calls it: the two ends in order,
/// and the weight of the first.
fn on_edge(corners: [u32; 3], weights: [u32; 3]) -> Option<[u32; 3]> {
    let opposite = weights.iter().position(|&weight| weight == 0)?;
    let mut ends = [1, 2].map(|i| (opposite + i) % 3).map(|i| (corners[i], weights[i]));
    ends.sort_unstable();
    Some(match ends {
        [(_, 0), (only, _)] | [(only, _), (_, 0)] => [only, only, 0],
        [(first, _), (second, _)] if first == second => [first, first, 0],
        [(first, weight), (second, _)] => [first, second, weight],
    })
}
