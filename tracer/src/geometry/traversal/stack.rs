//! The part of a traversal that lives in memory, apart from the rest so that the rest stays in registers.

use bytemuck::{Pod, Zeroable, cast};
use kernel_std::internal::{LaneMemory, Scratch};

use super::{Children, Leaves, LocalRay};

/// What a traversal comes back to from an instance.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Outer {
    pub(super) ray: LocalRay,
    pub(super) leaves: Leaves,
}

const OUTER_ROWS: u32 = size_of::<Outer>() as u32 / 8;
/// The levels whose children lie in shared memory.
const NEAR_LEVELS: u32 = LaneMemory::ROWS - OUTER_ROWS;

/// The work that a traversal has put aside.
pub trait Store {
    #[doc(hidden)]
    fn set_children(&mut self, depth: u32, children: Children);
    #[doc(hidden)]
    fn children(&self, depth: u32) -> Children;
    #[doc(hidden)]
    fn set_outer(&mut self, depth: u32, outer: Outer);
    #[doc(hidden)]
    fn outer(&self, depth: u32) -> Outer;
}

/// A store in a thread's own memory.
#[derive(Clone, Debug, Default)]
pub struct Stack {
    /// One is in use at a time. With a fixed place for it, the compiler would keep it in twelve registers.
    outer: Scratch<Outer, 2>,
    children: Scratch<Children, { Self::DEPTH }>,
}

impl Stack {
    /// The most nodes from the root of the top-level BVH to the deepest leaf of an instance.
    pub const DEPTH: usize = 40;
}

impl Store for Stack {
    #[inline(always)]
    fn set_children(&mut self, depth: u32, children: Children) {
        self.children.set(depth, children);
    }

    #[inline(always)]
    fn children(&self, depth: u32) -> Children {
        self.children.get(depth)
    }

    #[inline(always)]
    fn set_outer(&mut self, depth: u32, outer: Outer) {
        self.outer.set(depth % 2, outer);
    }

    #[inline(always)]
    fn outer(&self, depth: u32) -> Outer {
        self.outer.get(depth % 2)
    }
}

/// A store that keeps most in a GPU's shared memory, since its first cache has lost an entry by the time that it is
/// popped. A thread can use only one at a time.
#[derive(Clone, Debug, Default)]
pub struct SharedStack {
    near: LaneMemory,
    deep: Scratch<Children, { Stack::DEPTH - NEAR_LEVELS as usize }>,
}

impl Store for SharedStack {
    #[inline(always)]
    fn set_children(&mut self, depth: u32, children: Children) {
        match depth.checked_sub(NEAR_LEVELS) {
            None => self.near.set(OUTER_ROWS + depth, cast(children)),
            Some(below) => self.deep.set(below, children),
        }
    }

    #[inline(always)]
    fn children(&self, depth: u32) -> Children {
        match depth.checked_sub(NEAR_LEVELS) {
            None => cast(self.near.get(OUTER_ROWS + depth)),
            Some(below) => self.deep.get(below),
        }
    }

    #[inline(always)]
    fn set_outer(&mut self, _: u32, outer: Outer) {
        let rows: [[u32; 2]; OUTER_ROWS as usize] = cast(outer);
        for row in 0..OUTER_ROWS {
            self.near.set(row, rows[row as usize]);
        }
    }

    #[inline(always)]
    fn outer(&self, _: u32) -> Outer {
        let mut rows = [[0; 2]; OUTER_ROWS as usize];
        for row in 0..OUTER_ROWS {
            rows[row as usize] = self.near.get(row);
        }
        cast(rows)
    }
}
