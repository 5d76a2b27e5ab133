//! Writes a collapsed BVH as compressed eight-wide nodes.

use bytemuck::Zeroable;
use glam::{DVec3, Vec3};
use kernel_std::math::BYTE_UNIT;
use rayon::prelude::*;
use tracer::geometry::{Node, Stack};

use super::aabb::Aabb;
use super::binary::{BinaryBvh, Item, Subtree};
use super::collapse::{Collapse, Slots};
use crate::error::Result;
use crate::memory;

/// The level of the binary BVH whose boxes become the [cover](WideBvh::cover).
const COVER_LEVELS: u32 = 6;

/// An eight-wide BVH, level by level from its root. Its indices start at 0.
#[derive(Debug)]
pub(crate) struct WideBvh {
    pub(crate) nodes: Vec<Node>,
    /// The id of the item in each leaf.
    pub(crate) order: Vec<u32>,
    /// The most nodes from the root to a leaf.
    pub(crate) depth: u32,
    /// A few boxes that together hold all the items. Rotated, they are tighter than one box is.
    pub(crate) cover: Vec<Aabb>,
}

impl WideBvh {
    pub(crate) fn new(items: Vec<Item>) -> Result<Self> {
        let binary = BinaryBvh::new(items, 64)?;
        let wide = Self::from_binary(&binary)?;
        // The top level and a mesh share one traversal stack. Only contrived geometry needs half of it.
        if wide.depth as usize <= Stack::DEPTH / 2 {
            Ok(wide)
        } else {
            Self::from_binary(&BinaryBvh::new(binary.into_items(), 0)?)
        }
    }

    fn from_binary(binary: &BinaryBvh) -> Result<Self> {
        let mut wide = Self { nodes: Vec::new(), order: Vec::new(), depth: 0, cover: Vec::new() };
        let Some(root) = binary.root() else {
            wide.nodes.push(Node::zeroed());
            return Ok(wide);
        };
        memory::reserve(&mut wide.order, root.items.len())?;
        memory::reserve(&mut wide.cover, root.items.len().min(1 << COVER_LEVELS))?;
        cover(root, COVER_LEVELS, &mut wide.cover);
        let collapse = Collapse::new(root)?;
        let mut level = memory::filled(root, 1)?;
        while !level.is_empty() {
            let built = level.par_iter().with_min_len(64).map(|&subtree| node(&collapse, subtree));
            let built = memory::par_collect(built)?;
            let next_level = wide.nodes.len() + level.len();
            memory::reserve(&mut wide.nodes, level.len())?;
            level.clear();
            for (mut node, slots) in built {
                node.first_child = (next_level + level.len()) as u32;
                node.first_leaf = wide.order.len() as u32;
                memory::reserve(&mut level, slots.len())?;
                for subtree in slots {
                    if collapse.is_leaf(subtree) {
                        wide.order.extend(subtree.items.iter().map(|item| item.id));
                    } else {
                        level.push(subtree);
                    }
                }
                wide.nodes.push(node);
            }
            wide.depth += 1;
        }
        Ok(wide)
    }
}

fn cover(subtree: Subtree, levels: u32, boxes: &mut Vec<Aabb>) {
    match subtree.children().filter(|_| levels > 0) {
        Some(children) => children.into_iter().for_each(|child| cover(child, levels - 1, boxes)),
        None => boxes.push(subtree.bounds()),
    }
}

/// The node for a subtree, with its indices not yet set, and the subtrees in its slots in order.
fn node<'a>(collapse: &Collapse, subtree: Subtree<'a>) -> (Node, Slots<'a>) {
    let slots = arrange(subtree.bounds(), collapse.slots(subtree));
    let mut node = Node::zeroed();
    set_boxes(&mut node, subtree.bounds(), slots.map(|child| child.map(Subtree::bounds)));
    for (slot, child) in slots.iter().enumerate() {
        let Some(child) = *child else { continue };
        node.contents |= if collapse.is_leaf(child) {
            ((1 << child.items.len()) - 1) << (Node::SLOT_LEAVES as usize * slot)
        } else {
            1 << (Node::CHILD_SHIFT as usize + slot)
        };
    }
    (node, slots.into_iter().flatten().collect())
}

/// Gives a node the boxes of its slots, all of which lie within `bounds`.
pub(crate) fn set_boxes(node: &mut Node, bounds: Aabb, slots: [Option<Aabb>; 8]) {
    let grid = Grid::over(bounds);
    let [x, y, z] = grid.step.as_vec3().to_array().map(|step| (step / BYTE_UNIT).to_bits());
    node.origin = grid.origin.as_vec3().to_array().into();
    node.steps = [x | y >> 16, z];
    node.planes = [[0; 4]; 3];
    for (slot, bounds) in slots.into_iter().enumerate() {
        let Some((lower, upper)) = bounds.map(|bounds| grid.planes(bounds)) else { continue };
        for (axis, planes) in node.planes.iter_mut().enumerate() {
            planes[slot / 2] |=
                (lower[axis] as u32 | (upper[axis] as u32) << 8) << (16 * (slot % 2));
        }
    }
}

/// Each slot stands for a corner of the parent. Greedily gives each subtree the free slot whose
/// corner it lies most towards, so that a ray can visit the slots roughly from near to far.
fn arrange(parent: Aabb, mut subtrees: Slots) -> [Option<Subtree>; 8] {
    let corners = Aabb { min: Vec3::NEG_ONE, max: Vec3::ONE }.corners();
    let mut slots = [None; 8];
    while !subtrees.is_empty() {
        let mut best = None;
        for (index, subtree) in subtrees.iter().enumerate() {
            let offset = subtree.bounds().centre() - parent.centre();
            for slot in (0..8).filter(|&slot| slots[slot].is_none()) {
                let score = offset.dot(corners[slot]);
                if best.is_none_or(|(best_score, _, _)| score > best_score) {
                    best = Some((score, index, slot));
                }
            }
        }
        let (_, index, slot) = best.expect("there are no more subtrees than slots");
        slots[slot] = Some(subtrees.swap_remove(index));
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
        let min = bounds.min.as_dvec3();
        let max = bounds.max.as_dvec3();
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
