//! An exclusive scan of one value from each thread of a block.

use kernel_std::{Block, Shared, Thread};

use super::op::{Op, Operand};

/// The values lie in a square of this side. Each row is followed by what comes before it, which also
/// keeps the threads that walk the rows in different banks.
const SIDE: u32 = 16;
const ROW: u32 = SIDE + 1;
const TOTAL: u32 = SIDE * ROW;

/// One phase [puts](BlockScan::put) the values, [`run`](BlockScan::run) follows, and later phases read.
#[derive(Clone, Copy)]
pub(super) struct BlockScan<'a, T> {
    cells: Shared<'a, T>,
    op: Op,
}

/// The shared memory of a scan of `T`.
pub(super) const fn scan_bytes<T>() -> usize {
    (TOTAL as usize + 1) * size_of::<T>()
}

impl<'a, T: Operand> BlockScan<'a, T> {
    #[inline(always)]
    pub(super) fn new(block: &mut Block<'a>, op: Op) -> Self {
        Self { cells: block.shared(TOTAL + 1), op }
    }

    #[inline(always)]
    pub(super) fn put(self, thread: Thread, value: T) {
        self.cells.set(thread.index() + thread.index() / SIDE, value);
    }

    #[inline(always)]
    pub(super) fn run(self, block: &mut Block) {
        block.each(
            #[inline(always)]
            |thread| {
                if thread.index() < SIDE {
                    let first = thread.index() * ROW;
                    self.cells.set(first + SIDE, self.scan_line(first, 1));
                }
            },
        );
        block.each(
            #[inline(always)]
            |thread| {
                if thread.index() == 0 {
                    self.cells.set(TOTAL, self.scan_line(SIDE, ROW));
                }
            },
        );
    }

    /// The values of the earlier threads, combined.
    #[inline(always)]
    pub(super) fn before(self, thread: Thread) -> T {
        let row = thread.index() / SIDE;
        self.op.apply(self.cells.get(row * ROW + SIDE), self.cells.get(thread.index() + row))
    }

    #[inline(always)]
    pub(super) fn total(self) -> T {
        self.cells.get(TOTAL)
    }

    /// Scans a row or a column in place, and returns its total.
    #[inline(always)]
    fn scan_line(self, first: u32, stride: u32) -> T {
        let mut so_far = self.op.identity();
        for i in 0..SIDE {
            let next = self.cells.get(first + i * stride);
            self.cells.set(first + i * stride, so_far);
            so_far = self.op.apply(so_far, next);
        }
        so_far
    }
}
