//! A BVH on its way into the packed arrays, and its place there.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;
use tracer::geometry::{Leaf, Node};

use super::arrays::Arrays;
use super::bvh::{Aabb, Item, WideBvh};
use super::materials::leaf_flags;
use super::to_glam;
use crate::error::Result;
use crate::{Scene, limits, memory};

/// What an instance weighs, where a triangle weighs 1. That is less than it costs, and gives faster trees.
const INSTANCE_WEIGHT: f32 = 3.0;

/// The box of a leaf. That of an instance has the corners of its box for those of a triangle.
pub(super) fn bounds_of(leaf: &Leaf) -> Aabb {
    Aabb::around([leaf.a, leaf.b, leaf.c].map(to_glam))
}

/// A BVH, and its leaves in the order in which they were given.
pub(super) struct Built {
    wide: WideBvh,
    leaves: Vec<Leaf>,
}

impl Built {
    pub(super) fn new(leaves: Vec<Leaf>) -> Result<Self> {
        let item = |(id, leaf): (usize, &Leaf)| Item {
            bounds: bounds_of(leaf),
            id: id as u32,
            weight: if leaf.flags & Leaf::INSTANCE == 0 { 1.0 } else { INSTANCE_WEIGHT },
        };
        let items = leaves.par_iter().enumerate().with_min_len(4096).map(item);
        Ok(Self { wide: WideBvh::new(memory::par_collect(items)?)?, leaves })
    }

    /// Leaves that no ray meets.
    pub(super) fn unreachable(leaves: Vec<Leaf>) -> Result<Self> {
        let order = memory::collect(0..leaves.len() as u32)?;
        Ok(Self { wide: WideBvh { nodes: Vec::new(), order, depth: 0, cover: Vec::new() }, leaves })
    }

    /// Makes room for storing them all.
    pub(super) fn expect(all: &[Self], arrays: &mut Arrays) -> Result<()> {
        arrays.nodes.expect(all.iter().map(|it| it.wide.nodes.len()).sum())?;
        arrays.leaves.expect(all.iter().map(|it| it.leaves.len()).sum())
    }

    pub(super) fn store(&self, arrays: &mut Arrays) -> Result<Stored> {
        let nodes = arrays.nodes.allocate(self.wide.nodes.len())?;
        let leaves = arrays.leaves.allocate(self.leaves.len())?;
        let unit = "triangles, with those of nearly flat instances copied,";
        limits::check(leaves.end as u64, 4 * limits::TRIANGLES, unit)?;
        for (place, node) in arrays.nodes.edit(nodes.clone()).iter_mut().zip(&self.wide.nodes) {
            *place = Node {
                first_child: nodes.start as u32 + node.first_child,
                first_leaf: leaves.start as u32 + node.first_leaf,
                ..*node
            };
        }
        let places = arrays.leaves.edit(leaves.clone()).par_iter_mut().zip(&self.wide.order);
        places.with_min_len(1 << 14).for_each(|(place, &id)| *place = self.leaves[id as usize]);
        let mut places = memory::allocate(self.leaves.len())?;
        (leaves.start as u32..)
            .zip(&self.wide.order)
            .for_each(|(at, &id)| places[id as usize] = at);
        Ok(Stored { nodes, leaves, places, depth: self.wide.depth })
    }

    pub(super) fn into_cover(self) -> Vec<Aabb> {
        self.wide.cover
    }
}

/// Where a BVH lies.
#[derive(Debug, Default)]
pub(super) struct Stored {
    /// The root is the first.
    pub(super) nodes: Range<usize>,
    pub(super) leaves: Range<usize>,
    /// Where each leaf went, in the order in which they were given.
    pub(super) places: Vec<u32>,
    /// The most nodes from the root to a leaf.
    pub(super) depth: u32,
}

impl Stored {
    pub(super) fn release(self, arrays: &mut Arrays) {
        arrays.nodes.release(self.nodes);
        arrays.leaves.release(self.leaves);
    }

    /// Gives the triangles of these materials the flags that they have now.
    pub(super) fn set_flags(
        &self,
        scene: &Scene,
        materials: &BTreeSet<usize>,
        arrays: &mut Arrays,
    ) {
        for leaf in arrays.leaves.edit(self.leaves.clone()) {
            let material = leaf.material() as usize;
            if leaf.flags & Leaf::INSTANCE == 0 && materials.contains(&material) {
                leaf.flags &= Leaf::CLOCKWISE | Leaf::MASKED;
                leaf.flags |= leaf_flags(scene, material);
            }
        }
    }
}
