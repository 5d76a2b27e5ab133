//! The kernels. Each index of their launches is a tile, which one block works on.
#![allow(
    clippy::needless_range_loop,
    reason = "a GPU unrolls these loops, and keeps their arrays in registers"
)]

mod block_scan;
pub mod op;
pub mod scan;
pub mod sort;

use kernel_std::{Block, Thread};

/// The elements of each thread. It is odd, so that a warp whose threads each walk a run of shared
/// memory meets every bank once; and four bits can count them.
const ITEMS: usize = 15;

/// The elements of a tile.
pub const TILE: u32 = ITEMS as u32 * Block::THREADS;

/// The place in its tile of a thread's `i`th element, where neighbouring threads have neighbours.
/// Global memory is read and written this way.
#[inline(always)]
fn striped(thread: Thread, i: usize) -> u32 {
    i as u32 * Block::THREADS + thread.index()
}

/// The same, where each thread has a run.
#[inline(always)]
fn blocked(thread: Thread, i: usize) -> u32 {
    thread.index() * ITEMS as u32 + i as u32
}

/// A thread's striped elements of the tile that starts at `first`, with `filler` from `len` on. None is
/// used before the last is asked for, so all the loads are in flight at once.
#[inline(always)]
fn load<T: Copy>(
    thread: Thread,
    first: u32,
    len: u32,
    filler: T,
    get: impl Fn(u32) -> T,
) -> [T; ITEMS] {
    let mut values = [filler; ITEMS];
    for i in 0..ITEMS {
        if first + striped(thread, i) < len {
            values[i] = get(first + striped(thread, i));
        }
    }
    values
}
