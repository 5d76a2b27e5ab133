//! Intrinsics of the CPU. `cuda` has the same items.

mod block;
mod lane;
mod memory;

use core::cell::Cell;
use core::mem::MaybeUninit;
use core::ops::Range;

pub use block::{PerThread, uniform};
pub use lane::LaneMemory;
pub use memory::{checked, load, prefetch, store, update};

use crate::{Entry, Grid, QueueId, Queues, Warp, Worker};

/// Some of a launch's indices, for one host thread.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CpuBlock<'a> {
    /// The indices.
    pub indices: Range<u32>,
    /// The bytes of each argument.
    pub arguments: &'a [&'a [u8]],
    /// Whether to keep to the instructions that every processor of this architecture has.
    pub baseline: bool,
}

impl<'a> CpuBlock<'a> {
    /// A block that may use the best instructions of this processor.
    pub fn new(indices: Range<u32>, arguments: &'a [&'a [u8]]) -> Self {
        Self { indices, arguments, baseline: false }
    }
}

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod fma;

/// Whether each multiply-add goes through that module.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
const CHECKS_FOR_FMA: bool =
    cfg!(all(any(windows, target_vendor = "apple"), not(target_feature = "fma")));

std::thread_local! {
    /// Whether the last block that this thread entered may use AVX2.
    static USES_AVX2: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Calls a kernel's body, compiled for the best instructions that this processor has.
#[inline(always)]
pub fn enter(block: &CpuBlock, body: impl FnOnce(Grid)) {
    USES_AVX2.set(block.baseline.then_some(false));
    let range = block.indices.clone();
    #[cfg(target_arch = "x86_64")]
    if uses_avx2() {
        // SAFETY: the processor has every feature that the function was compiled for.
        return unsafe {
            with_avx2(
                #[inline(always)]
                move || body(Grid(Indices { range, is_avx2: true })),
            )
        };
    }
    with_baseline(
        #[inline(always)]
        move || body(Grid(Indices { range, is_avx2: false })),
    );
}

/// A call of its own, so that an unoptimised build does not have the frames of both copies on its stack.
#[inline(never)]
fn with_baseline(body: impl FnOnce()) {
    body();
}

/// Wraps the body of an `#[inline(never)]` function that kernels call, so that on a CPU it gets the
/// same instructions as they do. The closure must be `#[inline(always)]`.
#[inline(always)]
pub fn subroutine<T>(body: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if uses_avx2() {
        // SAFETY: the processor has every feature that the function was compiled for.
        return unsafe { with_avx2(body) };
    }
    body()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
fn with_avx2<T>(body: impl FnOnce() -> T) -> T {
    body()
}

/// A thread's indices in the copy of a kernel that is compiled for AVX2, and `None` in the other. So each copy
/// keeps only its own side of a branch on this. It is always `None` where no loop with a multiply-add takes vector lanes.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn avx2_indices(grid: &Grid) -> Option<Range<u32>> {
    (grid.0.is_avx2 & !CHECKS_FOR_FMA).then_some(grid.0.range.clone())
}

/// Starts to bring an element into the cache. The index may be out of bounds.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn fetch<T>(elements: &[T], index: u32) {
    use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    let first = elements.as_ptr().wrapping_add(index as usize).cast::<i8>();
    // SAFETY: every x86-64 has SSE, and a prefetch cannot fault.
    unsafe {
        _mm_prefetch::<_MM_HINT_T0>(first);
        if size_of::<T>() > 16 {
            _mm_prefetch::<_MM_HINT_T0>(first.wrapping_add(size_of::<T>() - 1));
        }
    }
}

/// Whether this thread's kernels may use AVX2, FMA, BMI1, BMI2, LZCNT and POPCNT.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn uses_avx2() -> bool {
    #[cold]
    fn detect() -> bool {
        use std::arch::is_x86_feature_detected as has;

        let bits = has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt");
        USES_AVX2.set(Some(has!("avx2") && has!("fma") && bits));
        uses_avx2()
    }

    USES_AVX2.get().unwrap_or_else(detect)
}

#[derive(Debug)]
pub struct Indices {
    range: Range<u32>,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    is_avx2: bool,
}

/// The indices that a thread works through before it takes room for their items in the queues.
const GATHERED: usize = 64;

impl Indices {
    #[inline(always)]
    pub fn for_each(self, mut work: impl FnMut(Option<u32>)) {
        for index in self.range {
            work(Some(index));
        }
    }

    #[inline(always)]
    pub fn for_each_placed<T: Copy, const N: usize>(
        self,
        queues: Queues,
        mut work: impl FnMut(u32) -> ([Option<Entry>; N], T),
        mut store: impl FnMut(T, [Option<u32>; N]),
    ) {
        let mut indices = self.range;
        let mut gathered = [None; GATHERED];
        while !indices.is_empty() {
            let gathered = &mut gathered[..indices.len().min(GATHERED)];
            let mut next = [0; Queues::MAX as usize];
            for (slot, index) in gathered.iter_mut().zip(&mut indices) {
                for entry in slot.insert(work(index)).0.into_iter().flatten() {
                    next[queues.checked(entry.queue) as usize] += 1;
                }
            }
            for (queue, items) in (0..).zip(&mut next).filter(|(_, items)| **items > 0) {
                *items = queues.reserve(QueueId(queue), *items);
            }
            for &(entries, record) in gathered.iter().flatten() {
                let mut place = |entry: Entry| {
                    next[entry.queue.0 as usize] += 1;
                    queues.place(entry, next[entry.queue.0 as usize] - 1)
                };
                store(record, entries.map(|entry| entry.and_then(&mut place)));
            }
        }
    }

    #[inline(always)]
    pub fn drive(self, warp: Warp, _refill_below: u32, worker: &mut impl Worker) {
        for index in self.range {
            worker.begin(index);
            loop {
                while worker.is_busy() {
                    worker.step(warp);
                }
                worker.end();
                if !worker.is_busy() {
                    break;
                }
            }
        }
    }
}

#[inline(always)]
pub fn vote(condition: bool) -> u32 {
    if condition { u32::MAX } else { 0 }
}

#[inline(always)]
pub fn active() -> u32 {
    u32::MAX
}

#[inline(always)]
pub fn freeze(word: MaybeUninit<u32>) -> MaybeUninit<u32> {
    word
}

#[inline(always)]
#[allow(clippy::disallowed_methods, reason = "every other multiply-add comes through here")]
pub fn mul_add(a: f32, b: f32, c: f32) -> f32 {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if CHECKS_FOR_FMA {
        return fma::mul_add(a, b, c);
    }
    a.mul_add(b, c)
}

#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    x.sqrt()
}

#[inline(always)]
pub fn floor(x: f32) -> f32 {
    x.floor()
}

#[inline(always)]
pub fn unpack_bytes(words: &[u32; 4], odd: bool) -> [f32; 8] {
    let pairs: &[u16; 8] = bytemuck::cast_ref(words);
    let shift = 8 * u32::from(odd);
    let mut values = [0.0; 8];
    for i in 0..8 {
        values[i] = ((u32::from(pairs[i]) >> shift) & 0xff) as f32 * crate::math::BYTE_UNIT;
    }
    values
}
