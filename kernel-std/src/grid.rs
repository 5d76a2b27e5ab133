//! How a kernel gets its indices.

use crate::{Block, Cells, Entry, QueueId, Queues, arch};

/// The indices of a launch. A kernel spends it on one loop.
///
/// Which thread takes which index, and when, differs between devices, so a result must depend on
/// the index alone. Every thread must reach the same loop. One that is chosen by a racing read of
/// [`Cells`] may skip indices or hang the launch.
#[derive(Debug)]
pub struct Grid(pub(crate) arch::Indices);

impl Grid {
    /// Calls `work` once for each index.
    #[inline(always)]
    pub fn for_each(self, mut work: impl FnMut(u32)) {
        self.for_each_in_warp(
            #[inline(always)]
            |_, index| {
                if let Some(index) = index {
                    work(index);
                }
            },
        );
    }

    /// Calls `work` once for each index, on whole warps. A lane past the last index gets `None`.
    #[inline(always)]
    pub fn for_each_in_warp(self, mut work: impl FnMut(Warp, Option<u32>)) {
        self.0.for_each(
            #[inline(always)]
            |index| work(Warp(()), index),
        );
    }

    /// Calls `work` once for each index, and appends what it returns to one queue. A block gathers
    /// its items in shared memory, and takes room for them with one atomic.
    #[inline(always)]
    pub fn for_each_gathered(
        self,
        queues: Queues,
        queue: QueueId,
        mut work: impl FnMut(u32) -> Option<u32>,
    ) {
        self.for_each_routed(
            queues,
            #[inline(always)]
            |index| [work(index).map(|item| queue.entry(item))],
        );
    }

    /// Like [`for_each_gathered`](Grid::for_each_gathered), with a choice of queue for each item,
    /// and up to `N` items for each index.
    #[inline(always)]
    pub fn for_each_routed<const N: usize>(
        self,
        queues: Queues,
        mut work: impl FnMut(u32) -> [Option<Entry>; N],
    ) {
        self.for_each_placed(
            queues,
            #[inline(always)]
            |index| (work(index), ()),
            |(), _| {},
        );
    }

    /// Like [`for_each_routed`](Grid::for_each_routed), and then hands the second part of what `work`
    /// returned to `store`, with the position that each item got in its queue. Records stored at those
    /// positions have no gaps, so the next kernel reads them at the full speed of memory.
    #[inline(always)]
    pub fn for_each_placed<T: Copy, const N: usize>(
        self,
        queues: Queues,
        work: impl FnMut(u32) -> ([Option<Entry>; N], T),
        store: impl FnMut(T, [Option<u32>; N]),
    ) {
        self.0.for_each_placed(queues, work, store);
    }

    /// Calls `work` once for each index, with a whole [`Block`] of threads and this much shared memory.
    #[inline(always)]
    pub fn for_each_block<const SHARED_BYTES: usize>(self, work: impl Fn(&mut Block)) {
        const {
            assert!(SHARED_BYTES <= Block::MAX_SHARED_BYTES, "a block has 48 KiB of shared memory");
        }
        self.0.for_each_block::<SHARED_BYTES>(
            #[inline(always)]
            |index, shared| {
                // SAFETY: these are the block's own bytes, and `work` cannot keep the cells.
                let words =
                    unsafe { Cells::from_raw_parts(shared.cast(), SHARED_BYTES as u32 / 4) };
                work(&mut Block::new(index, words));
            },
        );
    }

    /// Runs work of uneven length. Warps stay resident and draw new indices for their idle lanes
    /// whenever fewer than `refill_below` of the 32 are busy (Aila and Laine, "Understanding the
    /// Efficiency of Ray Traversal on GPUs", 2009).
    #[inline(always)]
    pub fn drive(self, refill_below: u32, worker: &mut impl Worker) {
        self.0.drive(Warp(()), refill_below.clamp(1, Warp::LANES), worker);
    }
}

/// One lane's work in [`Grid::drive`], cut into steps.
pub trait Worker {
    /// Takes up an index.
    fn begin(&mut self, index: u32);

    /// Whether the index taken up needs more steps. False before the first.
    fn is_busy(&self) -> bool;

    /// Does some of the work. The whole warp calls it, idle lanes too.
    fn step(&mut self, warp: Warp);

    /// Called when an index is no longer busy. If that makes it busy again, it gets more steps and
    /// another call. The lanes of a warp come here together, so this suits work that is seldom needed.
    fn end(&mut self);
}

/// The threads that run in lockstep. On the CPU, one thread stands for them all.
#[derive(Clone, Copy, Debug)]
pub struct Warp(());

impl Warp {
    /// The lanes of a warp.
    pub const LANES: u32 = 32;

    /// The warp of the calling thread, for code that was handed none.
    pub const CURRENT: Self = Self(());

    /// The warp of a host thread, for calling kernel code directly.
    #[cfg(not(target_arch = "nvptx64"))]
    pub const HOST: Self = Self(());

    /// The number of lanes for which `condition` holds; on the CPU, all or none. It may decide when
    /// a lane does its work, never what the work is.
    ///
    /// It counts the lanes that make the call together, the caller among them, and waits for no other.
    /// So it is safe in divergent code.
    #[inline(always)]
    pub fn count(self, condition: bool) -> u32 {
        arch::vote(condition).count_ones()
    }

    /// The number of lanes that make this call together, on the terms of [`count`](Warp::count). It takes no vote.
    #[inline(always)]
    pub fn active(self) -> u32 {
        arch::active().count_ones()
    }

    /// Whether `condition` holds for some lane, on the terms of [`count`](Warp::count).
    #[inline(always)]
    pub fn any(self, condition: bool) -> bool {
        arch::vote(condition) != 0
    }
}
