//! Finds the points that coincide.

use std::collections::HashMap;

use scene::glam::{DVec3, I64Vec3};

/// For each point, the index of the first that lies within `reach` of it and has the same label.
///
/// The two sides of a seam often differ by a rounding error, so equal bits would not do.
pub(super) fn weld(points: &[DVec3], labels: impl Fn(usize) -> u32, reach: f64) -> Vec<u32> {
    let reach = reach.max(f64::MIN_POSITIVE);
    // Most points are far from the walls of a cell this wide, and look in one alone.
    let cell = |point: DVec3| (point / (16.0 * reach) + 0.37).floor().as_i64vec3();
    let mut firsts = HashMap::<(u32, I64Vec3), Vec<u32>>::new();
    let weld = |(index, &point): (usize, &DVec3)| {
        let label = labels(index);
        let low = cell(point - reach);
        let high = cell(point + reach);
        let cells = (low.x..=high.x).flat_map(|x| {
            (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| I64Vec3::new(x, y, z)))
        });
        let near = cells.filter_map(|cell| firsts.get(&(label, cell))).flatten().copied();
        let first = near.filter(|&other| points[other as usize].distance(point) <= reach).min();
        first.unwrap_or_else(|| {
            firsts.entry((label, cell(point))).or_default().push(index as u32);
            index as u32
        })
    };
    points.iter().enumerate().map(weld).collect()
}
