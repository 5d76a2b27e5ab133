//! Builds the light BVH, which picks among the local lights.

use bytemuck::Zeroable;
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

/// The bounds on direction and intensity of the lights in a subtree.
#[derive(Clone, Copy)]
struct Summary {
    normals: Aabb,
    two_sided: bool,
    intensity: f32,
}

pub(super) fn pack(lights: &[LocalLight], arrays: &mut Arrays) -> Result<()> {
    let items = lights.iter().enumerate().map(|(id, light)| Item {
        bounds: light.bounds,
        id: id as u32,
        weight: light.intensity,
    });
    if let Some(root) = BinaryBvh::new(memory::collect(items)?, Cluster::DEPTH)?.root() {
        memory::reserve(&mut arrays.light_clusters, 2 * lights.len() - 1)?;
        arrays.light_clusters.push(Cluster::zeroed());
        fill(lights, root, 0, (0, 0), arrays);
    }
    Ok(())
}

/// Writes a subtree's cluster at `index`, and appends those below it. `trail` leads to it in `depth`
/// choices.
fn fill(
    lights: &[LocalLight],
    subtree: Subtree,
    index: usize,
    (trail, depth): (u32, u32),
    arrays: &mut Arrays,
) -> Summary {
    let mut children = 0;
    let mut id = 0;
    let summary = if let Some([first, second]) = subtree.children() {
        children = arrays.light_clusters.len();
        arrays.light_clusters.extend([Cluster::zeroed(); 2]);
        let first = fill(lights, first, children, (trail, depth + 1), arrays);
        let second = fill(lights, second, children + 1, (trail | 1 << depth, depth + 1), arrays);
        Summary {
            normals: first.normals.union(second.normals),
            two_sided: first.two_sided || second.two_sided,
            intensity: first.intensity + second.intensity,
        }
    } else {
        let light = lights[subtree.items[0].id as usize];
        id = light.id;
        if id & Cluster::LAMP == 0 {
            arrays.emitters[id as usize].trail = trail;
        }
        let normals = light
            .normal
            .map_or(Aabb { min: Vec3::NEG_ONE, max: Vec3::ONE }, |normal| Aabb::around([normal]));
        Summary { normals, two_sided: light.two_sided, intensity: light.intensity }
    };

    let bounds = subtree.bounds();
    let axis = summary.normals.centre().normalize_or(Vec3::Y);
    let chord = summary
        .normals
        .corners()
        .into_iter()
        .map(|normal| normal.distance(axis))
        .fold(0.0, f32::max);
    arrays.light_clusters[index] = Cluster {
        centre: bounds.centre().to_array().into(),
        // Both bounds are widened by more than the kernel's rounding.
        radius: bounds.extent().length() * 0.501 + bounds.centre().length() * f32::EPSILON,
        axis: axis.to_array().into(),
        spread: chord.min(2.0) * 1.01,
        // Held where neither a sum nor a near receiver overflows, nor a far one gives zero.
        intensity: summary.intensity.clamp(1e-12, 1e12),
        two_sided: summary.two_sided.into(),
        children: children as u32,
        light: id,
    };
    summary
}
