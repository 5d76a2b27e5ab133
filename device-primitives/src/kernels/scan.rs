//! The total of each tile, and the scan of each tile from what comes before it.

use kernel_std::{Block, Cells, Input, Output, kernel};

use super::block_scan::{BlockScan, scan_bytes};
use super::op::{Op, Operand};
use super::{ITEMS, TILE, blocked, load, striped};

macro_rules! kernels_of {
    ($($type:ty: $reduce:ident, $scan:ident;)*) => {kernel! {$(
        /// Combines each tile of `values` into its element of `totals`.
        pub static $reduce = |grid, op: u32, values: Input<$type>, totals: Output<$type>| {
            grid.for_each_block::<{ scan_bytes::<$type>() }>(
                #[inline(always)]
                |block| reduce_tile(block, Op::from_word(op), values, totals),
            );
        };

        /// Scans each tile, from its element of `before` if that has any. With no `values`, it scans
        /// `results` in place.
        pub static $scan = |
            grid,
            op: u32,
            inclusive: u32,
            values: Input<$type>,
            before: Input<$type>,
            results: Output<$type>,
        | {
            grid.for_each_block::<{ scan_bytes::<$type>() + TILE as usize * size_of::<$type>() }>(
                #[inline(always)]
                |block| scan_tile(block, Op::from_word(op), inclusive != 0, values, before, results),
            );
        };
    )*}};
}

kernels_of! {
    u32: REDUCE_U32, SCAN_U32;
    i32: REDUCE_I32, SCAN_I32;
    f32: REDUCE_F32, SCAN_F32;
    u64: REDUCE_U64, SCAN_U64;
}

#[inline(always)]
fn combine<T: Operand>(op: Op, values: &[T; ITEMS]) -> T {
    let mut so_far = op.identity();
    for i in 0..ITEMS {
        so_far = op.apply(so_far, values[i]);
    }
    so_far
}

#[inline(always)]
fn reduce_tile<T: Operand>(block: &mut Block, op: Op, values: &[T], totals: Cells<T>) {
    let tile = block.index();
    let scan = BlockScan::new(block, op);
    block.each(
        #[inline(always)]
        |thread| {
            let len = values.len() as u32;
            let own = load(thread, tile * TILE, len, op.identity(), |i| values[i as usize]);
            scan.put(thread, combine(op, &own));
        },
    );
    scan.run(block);
    block.each(
        #[inline(always)]
        |thread| {
            if thread.index() == 0 {
                totals.set(tile, scan.total().canonical());
            }
        },
    );
}

#[inline(always)]
fn scan_tile<T: Operand>(
    block: &mut Block,
    op: Op,
    inclusive: bool,
    values: &[T],
    before: &[T],
    results: Cells<T>,
) {
    let first = block.index() * TILE;
    let start = before.get(block.index() as usize).copied().unwrap_or(op.identity());
    let staged = block.shared::<T>(TILE);
    let scan = BlockScan::new(block, op);
    block.each(
        #[inline(always)]
        |thread| {
            let own = match values {
                [] => load(thread, first, results.len(), op.identity(), |i| results.get(i)),
                _ => {
                    load(thread, first, values.len() as u32, op.identity(), |i| values[i as usize])
                }
            };
            for i in 0..ITEMS {
                staged.set(striped(thread, i), own[i]);
            }
        },
    );
    block.each(
        #[inline(always)]
        |thread| {
            let mut run = [op.identity(); ITEMS];
            for i in 0..ITEMS {
                run[i] = staged.get(blocked(thread, i));
            }
            scan.put(thread, combine(op, &run));
        },
    );
    scan.run(block);
    block.each(
        #[inline(always)]
        |thread| {
            // The start is added last, so that a large one does not swallow each small term.
            let mut so_far = scan.before(thread);
            for i in 0..ITEMS {
                let with_own = op.apply(so_far, staged.get(blocked(thread, i)));
                let result = op.apply(start, if inclusive { with_own } else { so_far });
                staged.set(blocked(thread, i), result.canonical());
                so_far = with_own;
            }
        },
    );
    block.each(
        #[inline(always)]
        |thread| {
            for i in 0..ITEMS {
                if first + striped(thread, i) < results.len() {
                    results.set(first + striped(thread, i), staged.get(striped(thread, i)));
                }
            }
        },
    );
}
