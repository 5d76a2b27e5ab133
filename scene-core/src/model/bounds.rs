//! The box around a scene.

use std::collections::BTreeSet;

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{Mesh, Scene, widen};

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// The corner with the least x, y and z.
    pub min: DVec3,
    /// The corner with the greatest x, y and z.
    pub max: DVec3,
}

impl Bounds {
    fn point(point: DVec3) -> Self {
        // Adding zero turns −0 into 0, whose minimum would otherwise depend on the order.
        let point = point + DVec3::ZERO;
        Self { min: point, max: point }
    }

    pub(crate) fn around(points: impl Iterator<Item = DVec3>) -> Option<Self> {
        points.map(Self::point).reduce(Self::union)
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// A box that holds every transformed point of this one. That is so even after rounding, since
    /// rounding is monotonic.
    pub(crate) fn transformed(self, transform: &DAffine3) -> Self {
        let corner = |bits: usize| {
            let pick = |axis: usize| [self.min, self.max][bits >> axis & 1][axis];
            Self::point(transform.transform_point3(DVec3::new(pick(0), pick(1), pick(2))))
        };
        (1..8).map(corner).fold(corner(0), Self::union)
    }
}

impl Mesh {
    /// The box of the vertices that triangles use, after a transform.
    pub(crate) fn bounds_under(&self, transform: &DAffine3) -> Option<Bounds> {
        self.primitives
            .par_iter()
            .flat_map(|primitive| {
                let corners = primitive.triangles.as_flattened().par_iter().with_min_len(1 << 14);
                corners.filter_map(|&vertex| primitive.positions.get(vertex as usize))
            })
            .map(|&position| Bounds::point(transform.transform_point3(widen(position))))
            .reduce_with(Bounds::union)
    }
}

impl Scene {
    /// The exact world-space box of the vertices that triangles use, if there are any.
    pub fn bounds(&self) -> Option<Bounds> {
        let local: Vec<_> =
            self.meshes.par_iter().map(|mesh| mesh.bounds_under(&DAffine3::IDENTITY)).collect();
        let loose = || {
            self.instances.par_iter().enumerate().filter_map(|(index, instance)| {
                let bounds = (*local.get(instance.mesh)?)?;
                Some((index, bounds.transformed(&instance.transform)))
            })
        };
        let exact = |index: usize| {
            let instance = &self.instances[index];
            self.meshes[instance.mesh].bounds_under(&instance.transform)
        };

        // The instances that reach furthest give a box that holds most others whole, so a forest
        // costs little more than its edge.
        let furthest = BTreeSet::from_iter((0..6).filter_map(|side| {
            let reach = |b: &Bounds| [-b.min, b.max][side / 3][side % 3];
            Some(loose().max_by(|a, b| reach(&a.1).total_cmp(&reach(&b.1)))?.0)
        }));
        let seed = furthest.iter().filter_map(|&index| exact(index)).reduce(Bounds::union)?;
        let rest = loose().filter(|(index, b)| seed.union(*b) != seed && !furthest.contains(index));
        Some(rest.filter_map(|(index, _)| exact(index)).reduce(|| seed, Bounds::union))
    }
}
