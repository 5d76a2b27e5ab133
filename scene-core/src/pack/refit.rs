//! Makes the boxes of a stored BVH fit leaves that have moved, and leaves its shape alone.

use std::collections::BTreeSet;

use tracer::geometry::Node;

use super::arrays::Arrays;
use super::bvh::{Aabb, set_boxes};
use super::stored::{Stored, bounds_of};

/// What it takes to go up from a leaf. Nodes and leaves count from the BVH's first.
#[derive(Debug)]
pub(super) struct Refit {
    bounds: Vec<Aabb>,
    /// The root is its own.
    parents: Vec<usize>,
    leaf_parents: Vec<usize>,
}

impl Refit {
    pub(super) fn new(bvh: &Stored, arrays: &Arrays) -> Self {
        let mut refit = Self {
            bounds: vec![Aabb::EMPTY; bvh.nodes.len()],
            parents: vec![0; bvh.nodes.len()],
            leaf_parents: vec![0; bvh.leaves.len()],
        };
        // Children come after their parent.
        for (index, node) in arrays.nodes[bvh.nodes.clone()].iter().enumerate().rev() {
            let children = (node.contents >> Node::CHILD_SHIFT).count_ones() as usize;
            let leaves = node.contents.count_ones() as usize - children;
            refit.parents[node.first_child as usize - bvh.nodes.start..][..children].fill(index);
            refit.leaf_parents[node.first_leaf as usize - bvh.leaves.start..][..leaves].fill(index);
            refit.measure(bvh, index, arrays);
        }
        refit
    }

    /// Refits the nodes above some of the packed leaves.
    pub(super) fn follow(&mut self, bvh: &Stored, leaves: &[usize], arrays: &mut Arrays) {
        let mut stale =
            BTreeSet::from_iter(leaves.iter().map(|it| self.leaf_parents[it - bvh.leaves.start]));
        while let Some(index) = stale.pop_last() {
            let slots = self.measure(bvh, index, arrays);
            set_boxes(arrays.nodes.edit_one(bvh.nodes.start + index), self.bounds[index], slots);
            stale.extend((index > 0).then_some(self.parents[index]));
        }
    }

    /// Finds a node's box from those of its slots, which it returns.
    fn measure(&mut self, bvh: &Stored, index: usize, arrays: &Arrays) -> [Option<Aabb>; 8] {
        let node = &arrays.nodes[bvh.nodes.start + index];
        let mut children = self.bounds[node.first_child as usize - bvh.nodes.start..].iter();
        let mut leaves = arrays.leaves[node.first_leaf as usize..].iter().map(bounds_of);
        let slots = std::array::from_fn(|slot| {
            if node.contents >> (Node::CHILD_SHIFT as usize + slot) & 1 != 0 {
                return children.next().copied();
            }
            let count = (node.contents >> (Node::SLOT_LEAVES as usize * slot) & 7).count_ones();
            leaves.by_ref().take(count as usize).reduce(Aabb::union)
        });
        self.bounds[index] = slots.iter().flatten().copied().fold(Aabb::EMPTY, Aabb::union);
        slots
    }
}
