//! A binary BVH by the binned surface area heuristic (Wald, "On fast Construction of SAH-based
//! Bounding Volume Hierarchies", 2007), down to one item a leaf.

use super::aabb::Aabb;
use super::split::split;
use crate::error::Result;
use crate::memory;

/// Subtrees with fewer items are built by one thread.
pub(super) const PARALLEL_ITEMS: usize = 1024;

/// What a BVH is built over: a triangle, an instance or a light.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub(crate) bounds: Aabb,
    pub(crate) id: u32,
    /// Its cost in the surface area heuristic.
    pub(crate) weight: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BinaryNode {
    pub(crate) bounds: Aabb,
    /// The items under the first child, or 0 in a leaf.
    first_items: u32,
}

/// The nodes in preorder, so that a subtree of `n` items is a run of `2n − 1`.
#[derive(Debug)]
pub(crate) struct BinaryBvh {
    nodes: Vec<BinaryNode>,
    items: Vec<Item>,
}

/// A node, with all the nodes and items below it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subtree<'a> {
    /// Its root's place in preorder.
    pub(crate) index: usize,
    nodes: &'a [BinaryNode],
    pub(crate) items: &'a [Item],
}

impl Subtree<'_> {
    pub(crate) fn bounds(self) -> Aabb {
        self.nodes[0].bounds
    }

    pub(crate) fn children(self) -> Option<[Self; 2]> {
        let count = self.nodes[0].first_items as usize;
        (count > 0).then(|| {
            let (nodes, other_nodes) = self.nodes[1..].split_at(2 * count - 1);
            let (items, other_items) = self.items.split_at(count);
            [
                Self { index: self.index + 1, nodes, items },
                Self { index: self.index + 2 * count, nodes: other_nodes, items: other_items },
            ]
        })
    }
}

impl BinaryBvh {
    /// Builds a BVH in which no leaf is more than `max_depth` below the root, unless even a balanced
    /// one is deeper than that.
    pub(crate) fn new(mut items: Vec<Item>, max_depth: u32) -> Result<Self> {
        let unset = BinaryNode { bounds: Aabb::EMPTY, first_items: 0 };
        let mut nodes = Vec::new();
        memory::par_repeat(&mut nodes, unset, (2 * items.len()).saturating_sub(1))?;
        if !items.is_empty() {
            build(&mut nodes, &mut items, max_depth)?;
        }
        Ok(Self { nodes, items })
    }

    pub(crate) fn root(&self) -> Option<Subtree<'_>> {
        (!self.items.is_empty()).then_some(Subtree {
            index: 0,
            nodes: &self.nodes,
            items: &self.items,
        })
    }

    pub(super) fn into_items(self) -> Vec<Item> {
        self.items
    }
}

fn build(nodes: &mut [BinaryNode], items: &mut [Item], depth_left: u32) -> Result<Aabb> {
    if let [item] = items {
        nodes[0].bounds = item.bounds;
        return Ok(item.bounds);
    }
    let must_balance = items.len().next_power_of_two().ilog2() >= depth_left;
    let count = if items.len() == 2 { 1 } else { split(items, must_balance)? };
    let parallel = items.len() >= PARALLEL_ITEMS;
    let (root, below) = nodes.split_at_mut(1);
    let (nodes, other_nodes) = below.split_at_mut(2 * count - 1);
    let (items, other_items) = items.split_at_mut(count);
    let depth_left = depth_left.saturating_sub(1);
    let (first, second) = join_if(
        parallel,
        || build(nodes, items, depth_left),
        || build(other_nodes, other_items, depth_left),
    );
    root[0] = BinaryNode { bounds: first?.union(second?), first_items: count as u32 };
    Ok(root[0].bounds)
}

pub(super) fn join_if<T: Send>(
    parallel: bool,
    first: impl FnOnce() -> T + Send,
    second: impl FnOnce() -> T + Send,
) -> (T, T) {
    if parallel { rayon::join(first, second) } else { (first(), second()) }
}
