//! Builds the light BVH, which picks among the local lights.

use glam::Vec3;
use tracer::light::Cluster;

use super::arrays::Arrays;
use super::bvh::{Aabb, BinaryBvh, Item, Subtree};
use crate::error::Result;
use crate::memory;

/// An emissive triangle, or a point or spot light.
#[derive(Clone, Copy, Debug)]
pub(super) struct LocalLight {
    pub(super) bounds: Aabb,
    /// The axis of a hemisphere that holds all its light, if there is one.
    pub(super) normal: Option<Vec3>,
    pub(super) two_sided: bool,
    pub(super) intensity: f32,
    /// Its [`Cluster::light`].
    pub(super) id: u32,
}

/// The bounds on place, direction and intensity of the lights in a subtree.
#[derive(Clone, Copy, Debug)]
struct Summary {
    bounds: Aabb,
    normals: Aabb,
    two_sided: bool,
    intensity: f32,
}

impl Summary {
    fn union(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            normals: self.normals.union(other.normals),
            two_sided: self.two_sided || other.two_sided,
            intensity: self.intensity + other.intensity,
        }
    }
}

/// A tree whose root has the emitters on one side and the lamps on the other, so that the lamps can
/// change by themselves. A dynamic scene with both has one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Split {
    emitters: Summary,
    /// Where the clusters below the lamps' own start. They are the last.
    first_of_lamps: usize,
}

/// Builds the whole tree.
pub(super) fn pack(
    mut emitters: Vec<LocalLight>,
    lamps: &[LocalLight],
    is_dynamic: bool,
    arrays: &mut Arrays,
) -> Result<Option<Split>> {
    arrays.light_clusters.clear();
    if !is_dynamic || emitters.is_empty() || lamps.is_empty() {
        memory::extend(&mut emitters, lamps.iter().copied())?;
        if !emitters.is_empty() {
            arrays.light_clusters.set_len(1)?;
            build(&emitters, 0, (0, 0), arrays)?;
        }
        return Ok(None);
    }
    arrays.light_clusters.set_len(3)?;
    let emitters = build(&emitters, 1, (0, 1), arrays)?;
    let split = Split { emitters, first_of_lamps: arrays.light_clusters.len() };
    split.set_lamps(lamps, arrays)?;
    Ok(Some(split))
}

impl Split {
    /// Builds the lamps' side again. There must be a lamp.
    pub(super) fn set_lamps(&self, lamps: &[LocalLight], arrays: &mut Arrays) -> Result<()> {
        arrays.light_clusters.set_len(self.first_of_lamps)?;
        let lamps = build(lamps, 2, (1, 1), arrays)?;
        *arrays.light_clusters.edit_one(0) = cluster(self.emitters.union(lamps), 1, 0);
        Ok(())
    }
}

/// Writes the cluster of some lights at `index`, and appends those below it. `trail` leads to it in
/// `depth` choices.
fn build(
    lights: &[LocalLight],
    index: usize,
    (trail, depth): (u32, u32),
    arrays: &mut Arrays,
) -> Result<Summary> {
    let items = lights.iter().enumerate().map(|(id, light)| Item {
        bounds: light.bounds,
        id: id as u32,
        weight: light.intensity,
    });
    let bvh = BinaryBvh::new(memory::collect(items)?, Cluster::DEPTH - depth)?;
    let mut next = arrays.light_clusters.len();
    arrays.light_clusters.set_len(next + 2 * lights.len() - 2)?;
    Ok(fill(
        lights,
        bvh.root().expect("there is a light"),
        (index, &mut next),
        (trail, depth),
        arrays,
    ))
}

/// The same for a subtree. `next` is the first cluster that is free.
fn fill(
    lights: &[LocalLight],
    subtree: Subtree,
    (index, next): (usize, &mut usize),
    (trail, depth): (u32, u32),
    arrays: &mut Arrays,
) -> Summary {
    let mut children = 0;
    let mut id = 0;
    let summary = if let Some([first, second]) = subtree.children() {
        children = *next;
        *next += 2;
        let first = fill(lights, first, (children, next), (trail, depth + 1), arrays);
        first.union(fill(
            lights,
            second,
            (children + 1, next),
            (trail | 1 << depth, depth + 1),
            arrays,
        ))
    } else {
        let light = lights[subtree.items[0].id as usize];
        id = light.id;
        if id & Cluster::LAMP == 0 {
            arrays.emitters[id as usize].trail = trail;
        }
        let normals = light
            .normal
            .map_or(Aabb { min: Vec3::NEG_ONE, max: Vec3::ONE }, |normal| Aabb::around([normal]));
        Summary {
            bounds: light.bounds,
            normals,
            two_sided: light.two_sided,
            intensity: light.intensity,
        }
    };
    *arrays.light_clusters.edit_one(index) = cluster(summary, children, id);
    summary
}

fn cluster(summary: Summary, children: usize, light: u32) -> Cluster {
    let bounds = summary.bounds;
    let axis = summary.normals.centre().normalize_or(Vec3::Y);
    let chord = summary
        .normals
        .corners()
        .into_iter()
        .map(|normal| normal.distance(axis))
        .fold(0.0, f32::max);
    Cluster {
        centre: bounds.centre().to_array().into(),
        // Both bounds are widened by more than the kernel's rounding.
        radius: bounds.extent().length() * 0.501 + bounds.centre().length() * f32::EPSILON,
        axis: axis.to_array().into(),
        spread: chord.min(2.0) * 1.01,
        // Held where neither a sum nor a near receiver overflows, nor a far one gives zero.
        intensity: summary.intensity.clamp(1e-12, 1e12),
        two_sided: summary.two_sided.into(),
        children: children as u32,
        light,
    }
}
