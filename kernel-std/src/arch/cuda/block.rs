//! A block of threads. Each runs the whole of the block's closure, and its own part of each phase.

use core::arch::asm;

use super::{Indices, barrier, store};
use crate::Block;
use crate::math::Vec4;

impl Indices {
    /// Calls `work` with each index of this block, and the address of its shared memory, zeroed.
    #[inline(always)]
    pub fn for_each_block<const BYTES: usize>(self, work: impl Fn(u32, *mut Vec4)) {
        let shared: *mut Vec4;
        // SAFETY: it declares memory and takes its address. The mark has the backend launch whole blocks.
        unsafe {
            asm!(
                "// kiln block {threads}",
                "{{ .shared .align 16 .b8 kiln_block[{bytes}]; mov.u64 {}, kiln_block; }}",
                out(reg64) shared,
                threads = const Block::THREADS,
                bytes = const BYTES.next_multiple_of(16) + 16 * (BYTES == 0) as usize,
                options(nomem, nostack),
            );
        }
        assert!(special!("ntid.x") == Block::THREADS);
        let vectors = BYTES.div_ceil(16) as u32;
        let mut index = special!("ctaid.x");
        while index < self.count {
            for round in 0..vectors.div_ceil(Block::THREADS) {
                let vector = round * Block::THREADS + thread();
                if vector < vectors {
                    // SAFETY: the vector is inside `kiln_block`.
                    unsafe { store::<_, true>(shared.wrapping_add(vector as usize), Vec4::ZERO) };
                }
            }
            barrier();
            work(index, shared);
            index += special!("nctaid.x");
        }
    }
}

/// The remainder changes nothing, and lets the compiler drop the checks of indices made from this.
#[inline(always)]
fn thread() -> u32 {
    special!("tid.x") % Block::THREADS
}

/// This thread's value.
#[derive(Clone, Copy, Debug)]
pub struct PerThread<T>(T);

impl<T: Copy> PerThread<T> {
    #[inline(always)]
    pub fn phase(_block: u32, work: impl Fn(u32) -> T) -> Self {
        Self(uniform(
            #[inline(always)]
            || work(thread()),
        ))
    }

    #[inline(always)]
    pub fn of(&self, _thread: u32) -> T {
        self.0
    }
}

#[inline(always)]
pub fn uniform<T>(read: impl Fn() -> T) -> T {
    let value = read();
    barrier();
    value
}
