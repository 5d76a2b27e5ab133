//! Threads that work together, through shared memory and barriers.

use bytemuck::Pod;

use crate::{Cells, arch};

/// Cells in the shared memory of a [`Block`].
pub type Shared<'a, T> = Cells<'a, T, true>;

/// 256 threads that work on one index of [`Grid::for_each_block`](crate::Grid::for_each_block).
///
/// Their work is a series of *phases*, each a call of [`each`](Block::each) that ends in a barrier. So no
/// thread can miss a barrier, and a CPU runs the very same code, with a loop for each phase. Within a
/// phase threads run in any order: one must not read what another writes, except through atomics.
///
/// The code between the phases runs once on a CPU, and in every thread on a GPU. It may branch and loop
/// on the block's index, the arguments and [`uniform`](Block::uniform), and must not touch any [`Cells`].
///
/// ```
/// use kernel_std::{Block, Input, Output, kernel};
///
/// kernel! {
///     /// Sums each run of 256 values. It is launched with an index for each run.
///     static SUM = |grid, values: Input<f32>, sums: Output<f32>| {
///         grid.for_each_block::<1024>(|block| {
///             let run = block.index();
///             let terms = block.shared::<f32>(Block::THREADS);
///             block.each(|t| terms.set(t.index(), values[(256 * run + t.index()) as usize]));
///             for half in [128, 64, 32, 16, 8, 4, 2] {
///                 block.each(|t| {
///                     let i = t.index();
///                     if i < half {
///                         terms.set(i, terms.get(i) + terms.get(i + half));
///                     }
///                 });
///             }
///             block.each(|t| {
///                 if t.index() == 0 {
///                     sums.set(run, terms.get(0) + terms.get(1));
///                 }
///             });
///         });
///     };
/// }
/// ```
#[derive(Debug)]
pub struct Block<'a> {
    index: u32,
    words: Shared<'a, u32>,
    taken_bytes: u64,
}

impl<'a> Block<'a> {
    /// The threads of a block.
    pub const THREADS: u32 = 256;

    /// The most shared memory of a block, which every GPU has.
    pub const MAX_SHARED_BYTES: usize = 48 << 10;

    #[inline(always)]
    pub(crate) fn new(index: u32, words: Shared<'a, u32>) -> Self {
        Self { index, words, taken_bytes: 0 }
    }

    /// The index of the launch that the block works on.
    #[inline(always)]
    pub fn index(&self) -> u32 {
        self.index
    }

    /// Takes the next `len` elements of the block's shared memory, which start as zeros. They may be
    /// aligned to 16 bytes at most.
    ///
    /// # Panics
    ///
    /// If the block has too little left.
    #[inline(always)]
    pub fn shared<T: Pod>(&mut self, len: u32) -> Shared<'a, T> {
        const { assert!(align_of::<T>() <= 16) };
        let start = self.taken_bytes.next_multiple_of(align_of::<T>() as u64);
        self.taken_bytes = start + u64::from(len) * size_of::<T>() as u64;
        assert!(self.taken_bytes <= 4 * u64::from(self.words.len()), "shared memory is used up");
        self.words.carve(start, len)
    }

    /// Runs a phase: calls `work` on every thread, and waits for them all. Later phases see what they
    /// wrote, and each thread can get back what it returned, which a GPU keeps in registers.
    #[inline(always)]
    pub fn each<T: Copy>(&mut self, work: impl Fn(Thread) -> T) -> PerThread<T> {
        PerThread(arch::PerThread::phase(
            self.index,
            #[inline(always)]
            |thread| work(Thread(thread)),
        ))
    }

    /// Runs a phase that only reads, and gives the block one value to branch or loop on.
    #[inline(always)]
    pub fn uniform<T>(&mut self, read: impl Fn() -> T) -> T {
        arch::uniform(read)
    }
}

/// One thread of a [`Block`], in a phase.
#[derive(Clone, Copy, Debug)]
pub struct Thread(u32);

impl Thread {
    /// Its number in the block, below [`Block::THREADS`].
    #[inline(always)]
    pub fn index(self) -> u32 {
        self.0
    }
}

/// What each thread of a [`Block`] returned from a phase.
#[derive(Clone, Copy, Debug)]
pub struct PerThread<T>(arch::PerThread<T>);

impl<T: Copy> PerThread<T> {
    /// The value of the calling thread.
    #[inline(always)]
    pub fn of(&self, thread: Thread) -> T {
        self.0.of(thread.0)
    }
}
