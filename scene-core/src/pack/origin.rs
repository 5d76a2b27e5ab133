//! Decides which world position the kernels see as zero, so that `f32` has its digits where they count.
//!
//! That changes the rounding, so it depends on the scene and on what is baked, and on nothing else.

use glam::DVec3;

use crate::error::Result;
use crate::model::widen;
use crate::{Mesh, Scene, memory};

/// An object this many of its own sizes from the origin has lost ten of its 24 bits.
const FAR: f64 = 1024.0;

/// The same in a dynamic scene, where an instance's scale stands for its size.
const DYNAMIC_FAR: f64 = 64.0;

/// The vertices that stand for a mesh.
const SAMPLES: usize = 63;

/// The middle of a scene that is farther from the world's origin than it is wide. In any other it is
/// zero, unless what matters most is far from there: the instances in focus, or else most of
/// them. So a stray mesh decides nothing. Nor does a camera, which must be free to move.
pub(super) fn choose(scene: &Scene, focus: &[usize]) -> Result<DVec3> {
    if scene.dynamic && focus.is_empty() {
        // No mesh may move it. Rays reach a mesh in its own space, so the transforms are what counts.
        let placed = scene
            .instances
            .iter()
            .map(|it| Bulk { centre: it.transform.translation, size: it.scale() });
        return Ok(Bulk::typical(&memory::collect(placed)?)?
            .map_or(DVec3::ZERO, |it| it.origin(DVec3::ZERO, DYNAMIC_FAR)));
    }
    let Some(bounds) = scene.bounds() else { return Ok(DVec3::ZERO) };
    let middle = (bounds.min + bounds.max) / 2.0;
    let diagonal = bounds.min.distance(bounds.max);
    let origin = if middle.length() > diagonal { middle } else { DVec3::ZERO };

    let meshes = memory::try_map(&scene.meshes, Bulk::of_mesh)?;
    let all = 0..if focus.is_empty() { scene.instances.len() } else { 0 };
    let mut placed = memory::with_capacity(all.len() + focus.len())?;
    placed.extend(all.chain(focus.iter().copied()).filter_map(|index| {
        let instance = &scene.instances[index];
        let Bulk { centre, size } = meshes[instance.mesh]?;
        let centre = instance.transform.transform_point3(centre);
        Some(Bulk { centre, size: size * instance.scale() })
    }));
    Ok(Bulk::typical(&placed)?.map_or(origin, |subject| subject.origin(origin, FAR)))
}

/// Where most of something is, and how large that part is.
#[derive(Clone, Copy)]
struct Bulk {
    centre: DVec3,
    size: f64,
}

impl Bulk {
    fn of_mesh(mesh: &Mesh) -> Result<Option<Self>> {
        let count: usize = mesh.primitives.iter().map(|it| it.positions.len()).sum();
        let positions = mesh.primitives.iter().flat_map(|it| &it.positions);
        let sampled = positions.step_by(count.div_ceil(SAMPLES).max(1));
        let points = Vec::from_iter(sampled.map(|&position| widen(position)));
        let Some(centre) = median_point(points.iter().map(|&point| (point, 1.0)))? else {
            return Ok(None);
        };
        let size = median(points.iter().map(|point| (point.distance(centre), 1.0)))?;
        Ok(size.map(|size| Self { centre, size }))
    }

    /// Each counts by the root of its size, so that neither a few specks nor one ground outweigh a level.
    fn typical(all: &[Self]) -> Result<Option<Self>> {
        let centre = median_point(all.iter().map(|it| (it.centre, it.size.sqrt())))?;
        let size = median(all.iter().map(|it| (it.size, it.size.sqrt())))?;
        Ok(centre.zip(size).map(|(centre, size)| Self { centre, size }))
    }

    /// The `usual` origin, unless this is `far` of its sizes from there. Then it is a point near this, on
    /// a coarse grid, so that a small move leaves the origin where it is.
    fn origin(self, usual: DVec3, far: f64) -> DVec3 {
        if self.size == 0.0 || self.centre.distance(usual) <= far * self.size {
            return usual;
        }
        let step = libm::exp2(libm::ceil(libm::log2(16.0 * self.size)));
        (self.centre / step).round() * step
    }
}

fn median_point(
    points: impl ExactSizeIterator<Item = (DVec3, f64)> + Clone,
) -> Result<Option<DVec3>> {
    let along = |axis: usize| median(points.clone().map(|(point, weight)| (point[axis], weight)));
    Ok(along(0)?.zip(along(1)?).zip(along(2)?).map(|((x, y), z)| DVec3::new(x, y, z)))
}

/// The median of values that each have a weight.
fn median(values: impl ExactSizeIterator<Item = (f64, f64)>) -> Result<Option<f64>> {
    let mut values = memory::collect(values)?;
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let mut left = values.iter().map(|&(_, weight)| weight).sum::<f64>() / 2.0;
    let reaches_half = |&(_, weight): &(f64, f64)| {
        left -= weight;
        left <= 0.0
    };
    Ok(values.into_iter().find(reaches_half).map(|(value, _)| value))
}
