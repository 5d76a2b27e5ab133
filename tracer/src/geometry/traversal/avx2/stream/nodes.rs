//! A stream's steps from node to node.

use core::arch::x86_64::*;

use bytemuck::{cast, cast_ref};
use kernel_std::internal::fetch;

use super::{INSTANCE, LEAVE, NUMBERS, Rays, Room};
use crate::NONE;
use crate::geometry::Node;
use crate::geometry::traversal::Leaves;
use crate::geometry::traversal::avx2::{OCTANTS, cross_boxes};

/// For each set of eight bits, two rows of bytes: the places of those that are set, from the lowest; and for each
/// place, how many are set below it.
static PLACES_AND_RANKS: [[u64; 256]; 2] = {
    let (mut places, mut ranks) = ([0; 256], [0; 256]);
    let mut set = 1_usize;
    while set < 256 {
        let (lowest, rest) = (set.trailing_zeros(), set & (set - 1));
        places[set] = places[rest] << 8 | lowest as u64;
        ranks[set] = ranks[rest] + (0x0101_0101_0101_0100 << (8 * lowest));
        set += 1;
    }
    [places, ranks]
};

impl Room {
    /// Gives the first `busy` of these rays their next nodes. Keeps those that have one, and returns their number.
    #[inline]
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    pub(super) fn pop(
        &mut self,
        rays: &mut Rays,
        numbers: &mut [u8; NUMBERS],
        busy: usize,
    ) -> usize {
        let nodes = rays.geometry.nodes;
        let mut at_instances = [0; NUMBERS];
        let (mut kept, mut crossing) = (0, 0);
        for place in 0..busy {
            let ray = numbers[place % NUMBERS];
            let cursor = &mut self.cursors[usize::from(ray)];
            let (top, entry) = (cursor.top, self.stacks[usize::from(ray)][usize::from(cursor.top)]);
            (cursor.node, cursor.top) = (entry, top.wrapping_sub(1));
            fetch(nodes, if entry < INSTANCE { entry } else { 0 });
            (numbers[kept % NUMBERS], at_instances[crossing % NUMBERS]) = (ray, ray);
            kept += usize::from((top != 0) & (entry < INSTANCE));
            crossing += usize::from(entry >= INSTANCE);
        }
        for &ray in &at_instances[..crossing] {
            numbers[kept % NUMBERS] = ray;
            kept += usize::from(self.change_space(rays, ray.into()));
        }
        kept
    }

    /// Takes a ray out of an instance, into one, or both. Returns whether it then has a node.
    #[inline(always)]
    fn change_space(&mut self, rays: &mut Rays, ray: usize) -> bool {
        let (cursor, stack) = (&mut self.cursors[ray], &mut self.stacks[ray]);
        let (traversal, geometry) = (&mut rays.traversals[ray], rays.geometry);
        if cursor.node == LEAVE {
            if cursor.top == 0 {
                return false;
            }
            (traversal.ray, traversal.instance) = (self.outer[ray], NONE);
            cursor.node = stack[usize::from(cursor.top)];
            cursor.top -= 1;
        }
        if cursor.node >= INSTANCE {
            let leaf = &geometry.leaves[(cursor.node - INSTANCE) as usize];
            self.outer[ray] = traversal.ray;
            traversal.ray = traversal.ray.within(&geometry.instances[leaf.instance as usize]);
            traversal.instance = leaf.instance;
            cursor.top += 1;
            stack[usize::from(cursor.top)] = LEAVE;
            cursor.node = leaf.triangle;
        }
        fetch(geometry.nodes, cursor.node);
        cursor.follow(&traversal.ray);
        true
    }

    /// Tests the boxes of each ray's node, and pushes the nodes that it crosses, the nearest last. Returns the number
    /// of rays that have [crossed](Room::crossed) leaves.
    #[inline]
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    pub(super) fn visit(&mut self, nodes: &[Node], numbers: &[u8]) -> usize {
        // Two short loops overlap better than one long one.
        let mut boxes = [0; NUMBERS];
        for ray in numbers.iter().map(|&ray| usize::from(ray)) {
            let cursor = &self.cursors[ray];
            let [origin, _, inverse, _]: &[__m128; 4] = cast_ref(cursor);
            let [before, after] = cursor.around_min_t;
            boxes[ray] = cross_boxes(
                [_mm256_broadcast_ps(origin), _mm256_broadcast_ps(inverse)],
                &OCTANTS[usize::from(cursor.order) % 8],
                &nodes[cursor.node as usize],
                [
                    _mm256_set1_ps(before),
                    _mm256_set1_ps(after),
                    _mm256_set1_ps(cursor.max_t - before),
                ],
            );
        }

        let [places, ranks] = &PLACES_AND_RANKS;
        let mut with_leaves = 0;
        for ray in numbers.iter().map(|&ray| usize::from(ray)) {
            let cursor = &mut self.cursors[ray];
            let octant = &OCTANTS[usize::from(cursor.order) % 8];
            let Node { contents, first_child, first_leaf, .. } = nodes[cursor.node as usize];
            let slots = (contents >> Node::CHILD_SHIFT) as usize;
            let lanes = boxes[ray] & octant.lanes[slots];
            let order = _mm_set1_epi8(cursor.order as i8);
            let crossed_slots = _mm_xor_si128(cast([places[usize::from(lanes)], 0]), order);
            let offsets =
                _mm256_cvtepu8_epi32(_mm_shuffle_epi8(cast([ranks[slots], 0]), crossed_slots));
            let children: [u32; 8] =
                cast(_mm256_add_epi32(offsets, _mm256_set1_epi32(first_child as i32)));
            let top = usize::from(cursor.top);
            self.stacks[ray][top + 1..top + 9].copy_from_slice(&children);
            cursor.top += lanes.count_ones() as u16;

            let pending = octant.leaves[usize::from(boxes[ray])] & contents;
            self.crossed[with_leaves % NUMBERS] =
                (ray as u32, Leaves { first: first_leaf, pending, contents });
            with_leaves += usize::from(pending != 0);
        }
        with_leaves
    }
}
