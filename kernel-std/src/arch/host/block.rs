//! A block of threads. One host thread runs the block's closure, and each phase is a loop.

use core::mem::MaybeUninit;

use super::Indices;
use crate::Block;
use crate::math::Vec4;

const THREADS: usize = Block::THREADS as usize;

#[repr(align(16))]
struct Aligned<const BYTES: usize>([u8; BYTES]);

impl Indices {
    /// Calls `work` with each index, and the address of its shared memory, zeroed.
    #[inline(always)]
    pub fn for_each_block<const BYTES: usize>(self, work: impl Fn(u32, *mut Vec4)) {
        for index in self.range {
            let mut shared = Aligned([0; BYTES]);
            work(index, (&raw mut shared.0).cast());
        }
    }
}

/// The value of every thread.
#[derive(Clone, Copy, Debug)]
pub struct PerThread<T>([T; THREADS]);

impl<T: Copy> PerThread<T> {
    /// Odd blocks run their threads backwards, so that code which counts on their order fails here too.
    #[inline(always)]
    pub fn phase(block: u32, work: impl Fn(u32) -> T) -> Self {
        let flip = (block % 2) as usize * (THREADS - 1);
        let mut values = [MaybeUninit::uninit(); THREADS];
        for turn in 0..THREADS {
            values[turn ^ flip].write(work((turn ^ flip) as u32));
        }
        // SAFETY: the number of threads is a power of two, so the loop has written every element.
        Self(unsafe { values.as_ptr().cast::<[T; THREADS]>().read() })
    }

    #[inline(always)]
    pub fn of(&self, thread: u32) -> T {
        self.0[thread as usize]
    }
}

#[inline(always)]
pub fn uniform<T>(read: impl Fn() -> T) -> T {
    read()
}
