//! Writes a collapsed tree as compressed nodes.

use bytemuck::Zeroable;
use glam::{DVec3, Vec3};
use kernel_std::math::BYTE_UNIT;
use kernels_ptx::geometry::{Node, Stack};
use rayon::prelude::*;

use super::binary::Branch;
use super::collapse::Collapse;
use super::{Aabb, Binary, Item};

/// The levels of the binary tree whose boxes outline a [`Wide`].
const OUTLINE_LEVELS: u32 = 6;

/// An eight-wide tree, level by level from its root. Its indices start at 0.
#[derive(Debug)]
pub(crate) struct Wide {
    pub(crate) nodes: Vec<Node>,
    /// The id of the item in each leaf.
    pub(crate) order: Vec<u32>,
    /// The most nodes from the root to a leaf.
    pub(crate) depth: u32,
    /// A few boxes that hold all the items, and so stay tight when they are rotated.
    pub(crate) outline: Vec<Aabb>,
}

impl Wide {
    pub(crate) fn new(items: Vec<Item>) -> Self {
        let binary = Binary::new(items, 64);
        let wide = Self::from_binary(&binary);
        // A walk's stack is shared by two trees. Only contrived geometry comes near half of it.
        if wide.depth as usize <= Stack::DEPTH / 2 {
            wide
        } else {
            Self::from_binary(&Binary::new(binary.into_items(), 0))
        }
    }

    fn from_binary(binary: &Binary) -> Self {
        let mut wide = Self { nodes: Vec::new(), order: Vec::new(), depth: 0, outline: Vec::new() };
        let Some(root) = binary.root() else {
            wide.nodes.push(Node::zeroed());
            return wide;
        };
        outline(root, OUTLINE_LEVELS, &mut wide.outline);
        let collapse = Collapse::new(root);
        let mut level = vec![root];
        while !level.is_empty() {
            let built: Vec<_> =
                level.par_iter().with_min_len(64).map(|&branch| node(&collapse, branch)).collect();
            let next_level = wide.nodes.len() + level.len();
            level.clear();
            for (mut node, slots) in built {
                (node.first_child, node.first_leaf) =
                    ((next_level + level.len()) as u32, wide.order.len() as u32);
                for branch in slots {
                    if collapse.is_leaf(branch) {
                        wide.order.extend(branch.items.iter().map(|item| item.id));
                    } else {
                        level.push(branch);
                    }
                }
                wide.nodes.push(node);
            }
            wide.depth += 1;
        }
        wide
    }
}

fn outline(branch: Branch, levels: u32, boxes: &mut Vec<Aabb>) {
    match branch.children().filter(|_| levels > 0) {
        Some(children) => children.into_iter().for_each(|child| outline(child, levels - 1, boxes)),
        None => boxes.push(branch.bounds()),
    }
}

/// The node for a branch, less its indices, and the branches in its slots in order.
fn node<'a>(collapse: &Collapse, branch: Branch<'a>) -> (Node, Vec<Branch<'a>>) {
    let slots = arrange(branch.bounds(), collapse.slots(branch));
    let grid = Grid::over(branch.bounds());
    let [x, y, z] = grid.step.as_vec3().to_array().map(|step| (step / BYTE_UNIT).to_bits());
    let mut node = Node {
        origin: grid.origin.as_vec3().to_array().into(),
        steps: [x | y >> 16, z],
        ..Node::zeroed()
    };
    for (slot, child) in slots.iter().enumerate() {
        let Some(child) = *child else { continue };
        node.contents |= if collapse.is_leaf(child) {
            ((1 << child.items.len()) - 1) << (Node::SLOT_LEAVES as usize * slot)
        } else {
            1 << (Node::CHILD_SHIFT as usize + slot)
        };
        let (lower, upper) = grid.planes(child.bounds());
        for (axis, planes) in node.planes.iter_mut().enumerate() {
            planes[slot / 2] |=
                (lower[axis] as u32 | (upper[axis] as u32) << 8) << (16 * (slot % 2));
        }
    }
    (node, slots.into_iter().flatten().collect())
}

/// Gives each branch the slot whose corner of the parent it lies most towards, the clearest first.
fn arrange(parent: Aabb, mut branches: Vec<Branch>) -> [Option<Branch>; 8] {
    let corners = Aabb { min: Vec3::NEG_ONE, max: Vec3::ONE }.corners();
    let mut slots = [None; 8];
    while !branches.is_empty() {
        let mut best = None;
        for (index, branch) in branches.iter().enumerate() {
            let offset = branch.bounds().centre() - parent.centre();
            for slot in (0..8).filter(|&slot| slots[slot].is_none()) {
                let score = offset.dot(corners[slot]);
                if best.is_none_or(|(best_score, _, _)| score > best_score) {
                    best = Some((score, index, slot));
                }
            }
        }
        let (_, index, slot) = best.expect("there are no more branches than slots");
        slots[slot] = Some(branches.swap_remove(index));
    }
    slots
}

/// The 256 planes along each axis that a node's boxes lie on. Origin and step are exactly as stored.
struct Grid {
    origin: DVec3,
    step: DVec3,
    padding: DVec3,
}

impl Grid {
    fn over(bounds: Aabb) -> Self {
        let (min, max) = (bounds.min.as_dvec3(), bounds.max.as_dvec3());
        let padding = (max - min) * f64::from(Node::PADDING);
        let origin = (min - padding).map(|x| {
            let near = x as f32;
            f64::from(if f64::from(near) > x { near.next_down() } else { near })
        });
        let step = ((max + padding - origin) / 255.0).map(|step| {
            let bits = (step as f32).next_up().max(1e-30).to_bits();
            f64::from(f32::from_bits(bits.next_multiple_of(1 << 16)))
        });
        Self { origin, step, padding }
    }

    fn planes(&self, bounds: Aabb) -> (DVec3, DVec3) {
        let lower = (bounds.min.as_dvec3() - self.padding - self.origin) / self.step;
        let upper = (bounds.max.as_dvec3() + self.padding - self.origin) / self.step;
        (lower.floor(), upper.ceil())
    }
}
