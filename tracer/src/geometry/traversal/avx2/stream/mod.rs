//! Many rays at once. One ray's steps wait for each other, for memory, and for branches that cannot be foretold. So
//! here each kind of step is a loop, all but free of branches, over the rays that need it. In a round every ray
//! visits one node, and tests all the leaves that it has crossed there.

mod leaves;
mod nodes;

use std::boxed::Box;
use std::cell::Cell;

use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable};
use kernel_std::math::Vec3;

use super::enclose;
use crate::geometry::traversal::{AlphaHook, Leaves, LocalRay, Query, Ray, Stack, Traversal};
use crate::geometry::{Geometry, Node};

/// Rays that a CPU traces together. That is faster than one by one, and gives the same
/// outcome, where a query leaves no choice of hit.
#[derive(Debug, Default)]
pub struct Stream {
    traversals: ArrayVec<Traversal, { Self::CAPACITY }>,
    queries: ArrayVec<Query, { Self::CAPACITY }>,
}

std::thread_local! {
    /// Zeroing a room takes as long as a hundred rays, so a thread keeps its last.
    static SPARE: Cell<Option<Box<Room>>> = const { Cell::new(None) };
}

impl Stream {
    /// The most rays between two calls of [`finish`](Stream::finish).
    pub const CAPACITY: usize = 192;

    /// Adds a ray, for any query but that of a boundary. `None` misses.
    #[inline(always)]
    pub fn push(&mut self, ray: Option<Ray>, query: Query) {
        assert!(query != Query::Boundary, "a stream does not tell volumes from other meshes");
        self.traversals.truncate(self.queries.len());
        self.traversals.push(Traversal::start(ray));
        self.queries.push(query);
    }

    /// Traces the rays that were added since the last call, and gives them in that order.
    pub fn finish(&mut self, geometry: &Geometry, alpha: &dyn AlphaHook) -> &[Traversal] {
        self.traversals.truncate(self.queries.len());
        let rays =
            Rays { traversals: &mut self.traversals, queries: &self.queries, geometry, alpha };
        let has_room = geometry.nodes.len().max(geometry.leaves.len()) < INSTANCE as usize;
        if has_room && kernel_std::internal::uses_avx2() {
            let mut room = SPARE.take().unwrap_or_else(bytemuck::zeroed_box);
            // SAFETY: the processor has every feature that the function was compiled for.
            unsafe { room.finish(rays) };
            SPARE.set(Some(room));
        } else {
            for (traversal, &query) in rays.traversals.iter_mut().zip(rays.queries) {
                traversal.finish_on_host(geometry, alpha, query);
            }
        }
        self.queries.clear();
        &self.traversals
    }
}

/// What a stream is asked.
struct Rays<'a, 's> {
    traversals: &'a mut [Traversal],
    queries: &'a [Query],
    geometry: &'a Geometry<'s>,
    alpha: &'a dyn AlphaHook,
}

/// A ray's number is a byte, and arrays of this length need no check of it.
const NUMBERS: usize = 256;
/// The most leaves of a node.
const LEAVES: usize = 8 * Node::SLOT_LEAVES as usize;

/// Marks an entry of a stack that is an instance's leaf, and not a node.
const INSTANCE: u32 = 1 << 31;
/// The entry below all those of an instance.
const LEAVE: u32 = u32::MAX;
/// Each level leaves up to seven nodes on a stack, which holds the instances of one node at a time. Its first entry is
/// not used, and eight are written at once. An odd number of cache lines spreads the stacks over the cache's sets.
const ENTRIES: usize = (1 + 7 * Stack::DEPTH + LEAVES + 8).next_multiple_of(32) + 16;

/// All that most steps need of a ray, in one cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Cursor {
    origin: Vec3,
    min_t: f32,
    direction: Vec3,
    /// Minus infinity once a hit has ended the ray.
    max_t: f32,
    inverse_direction: Vec3,
    /// Zero.
    padding: u32,
    /// See [`enclose`].
    around_min_t: [f32; 2],
    /// The node that it visits in this round.
    node: u32,
    /// The last entry of its stack, or 0.
    top: u16,
    order: u16,
}

impl Cursor {
    #[inline(always)]
    fn follow(&mut self, ray: &LocalRay) {
        LocalRay {
            origin: self.origin,
            direction: self.direction,
            inverse_direction: self.inverse_direction,
        } = *ray;
        self.order = ray.order() as u16;
    }
}

/// The memory that a stream works in.
#[derive(Zeroable)]
struct Room {
    cursors: [Cursor; NUMBERS],
    stacks: [[u32; ENTRIES]; NUMBERS],
    /// The world's ray, of those that are in an instance.
    outer: [LocalRay; NUMBERS],
    /// The rays that have crossed leaves in this round.
    crossed: [(u32, Leaves); NUMBERS],
    /// A ray and a leaf for each of those leaves.
    pairs: [[u32; 2]; LEAVES * NUMBERS + 8],
}

impl Room {
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    fn finish(&mut self, mut rays: Rays) {
        let mut numbers = [0; NUMBERS];
        for (ray, traversal) in rays.traversals.iter_mut().enumerate() {
            let cursor = &mut self.cursors[ray];
            cursor.follow(&traversal.ray);
            (cursor.min_t, cursor.max_t) = (traversal.min_t, traversal.max_t);
            cursor.around_min_t = enclose(traversal.min_t);
            cursor.top = traversal.is_busy().into();
            self.stacks[ray][1] = traversal.children.first;
            traversal.children.bits = 0;
            numbers[ray] = ray as u8;
        }
        let mut busy = rays.traversals.len();
        while busy > 0 {
            busy = self.pop(&mut rays, &mut numbers, busy);
            let crossed = self.visit(rays.geometry.nodes, &numbers[..busy]);
            self.test_leaves(&mut rays, crossed);
        }
    }
}
