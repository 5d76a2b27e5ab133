//! A thread's own part of its block's shared memory.

use core::arch::{asm, global_asm};

const THREADS: u32 = 256;
const ROW_BYTES: u32 = 8 * THREADS;

global_asm!(".shared .align 8 .b8 kiln_lanes[{}];", const LaneMemory::ROWS * ROW_BYTES);

/// Some pairs of words, which no traffic through the first cache can evict. All of a thread's are the same words.
#[derive(Clone, Copy, Debug)]
pub struct LaneMemory(());

impl Default for LaneMemory {
    #[inline(always)]
    fn default() -> Self {
        assert!(special!("ntid.x") <= THREADS);
        Self(())
    }
}

impl LaneMemory {
    /// The number of pairs.
    pub const ROWS: u32 = 12;

    #[inline(always)]
    fn address(&self, row: u32) -> u32 {
        assert!(row < Self::ROWS);
        let base: u32;
        // SAFETY: it takes an address.
        unsafe { asm!("mov.u32 {}, kiln_lanes;", out(reg32) base, options(pure, nomem, nostack)) };
        base + 8 * special!("tid.x") + row * ROW_BYTES
    }

    /// Reads a pair, which is any bits until it is set.
    #[inline(always)]
    pub fn get(&self, row: u32) -> [u32; 2] {
        let (a, b);
        // SAFETY: the address is inside `kiln_lanes`.
        unsafe {
            asm!("ld.shared.v2.b32 {{{}, {}}}, [{}];", out(reg32) a, out(reg32) b, in(reg32) self.address(row), options(nostack));
        }
        [a, b]
    }

    /// Writes a pair.
    #[inline(always)]
    pub fn set(&mut self, row: u32, [a, b]: [u32; 2]) {
        // SAFETY: the address is inside `kiln_lanes`.
        unsafe {
            asm!("st.shared.v2.b32 [{}], {{{}, {}}};", in(reg32) self.address(row), in(reg32) a, in(reg32) b, options(nostack));
        }
    }
}
