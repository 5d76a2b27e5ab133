//! Decides which world position the kernels see as zero, so that `f32` has its digits where they count.
//!
//! That changes the rounding, so it depends on the scene and on what is baked, and on nothing else.

use glam::DVec3;

use crate::model::widen;
use crate::{Mesh, Scene};

/// An object this many of its own sizes from the origin has lost ten of its 24 bits.
const FAR: f64 = 1024.0;

/// The vertices that stand for a mesh.
const SAMPLES: usize = 63;

/// The middle of a scene that is farther from the world's origin than it is wide. In any other it is
/// zero, unless what matters most is far from there: the instances in focus, or else most of
/// them. So a stray mesh decides nothing. Nor does a camera, which must be free to move.
pub(super) fn choose(scene: &Scene, focus: &[usize]) -> DVec3 {
    let Some(bounds) = scene.bounds() else { return DVec3::ZERO };
    let middle = (bounds.min + bounds.max) / 2.0;
    let diagonal = bounds.min.distance(bounds.max);
    let origin = if middle.length() > diagonal { middle } else { DVec3::ZERO };

    let meshes = Vec::from_iter(scene.meshes.iter().map(Bulk::of_mesh));
    let placed = |index: usize| {
        let instance = &scene.instances[index];
        let Bulk { centre, size } = meshes[instance.mesh]?;
        let centre = instance.transform.transform_point3(centre);
        Some(Bulk { centre, size: size * instance.scale() })
    };
    let subject = match focus {
        [] => Bulk::typical(&Vec::from_iter((0..scene.instances.len()).filter_map(placed))),
        _ => Bulk::typical(&Vec::from_iter(focus.iter().copied().filter_map(placed))),
    };
    match subject {
        Some(Bulk { centre, size }) if size > 0.0 && centre.distance(origin) > FAR * size => {
            // On a coarse grid, so that a small move of the subject leaves the origin where it is.
            let step = libm::exp2(libm::ceil(libm::log2(16.0 * size)));
            (centre / step).round() * step
        }
        _ => origin,
    }
}

/// Where most of something is, and how large that part is.
#[derive(Clone, Copy)]
struct Bulk {
    centre: DVec3,
    size: f64,
}

impl Bulk {
    fn of_mesh(mesh: &Mesh) -> Option<Self> {
        let count: usize = mesh.primitives.iter().map(|it| it.positions.len()).sum();
        let positions = mesh.primitives.iter().flat_map(|it| &it.positions);
        let sampled = positions.step_by(count.div_ceil(SAMPLES).max(1));
        let points = Vec::from_iter(sampled.map(|&position| (widen(position), 1.0)));
        let centre = median_point(&points)?;
        let distances = points.iter().map(|&(point, weight)| (point.distance(centre), weight));
        Some(Self { centre, size: median(distances)? })
    }

    /// Each counts by the root of its size, so that neither a few specks nor one ground outweigh a level.
    fn typical(all: &[Self]) -> Option<Self> {
        let centres = Vec::from_iter(all.iter().map(|it| (it.centre, it.size.sqrt())));
        let size = median(all.iter().map(|it| (it.size, it.size.sqrt())))?;
        Some(Self { centre: median_point(&centres)?, size })
    }
}

fn median_point(points: &[(DVec3, f64)]) -> Option<DVec3> {
    let along = |axis: usize| median(points.iter().map(|&(point, weight)| (point[axis], weight)));
    Some(DVec3::new(along(0)?, along(1)?, along(2)?))
}

/// The median of values that each have a weight.
fn median(values: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = values.iter().map(|&(_, weight)| weight).sum::<f64>() / 2.0;
    let reaches_half = |&(_, weight): &(f64, f64)| {
        left -= weight;
        left <= 0.0
    };
    values.into_iter().find(reaches_half).map(|(value, _)| value)
}
