//! What stands for a thread's own part of its block's shared memory.

/// Some pairs of words.
#[derive(Clone, Copy, Debug, Default)]
pub struct LaneMemory([[u32; 2]; Self::ROWS as usize]);

impl LaneMemory {
    /// The number of pairs.
    pub const ROWS: u32 = 12;

    /// Reads a pair.
    #[inline(always)]
    pub fn get(&self, row: u32) -> [u32; 2] {
        self.0[row as usize]
    }

    /// Writes a pair.
    #[inline(always)]
    pub fn set(&mut self, row: u32, pair: [u32; 2]) {
        self.0[row as usize] = pair;
    }
}
