//! Intrinsics of the GPU. `host` has the same items.

use core::arch::{asm, global_asm, nvptx};
use core::mem::MaybeUninit;

use crate::abi::LaunchHeader;
use crate::{Entry, Grid, QueueId, Queues, Warp, Worker};

pub use core::f32::math::{floor, mul_add};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it ends the launch with an error.
    unsafe { nvptx::trap() }
}

// Where threads meet. LLVM knows that it must not copy these into the arms of a branch, as it would
// an `asm!` block, which leaves a warp split for the rest of the loop.
#[allow(improper_ctypes)]
unsafe extern "unadjusted" {
    #[link_name = "llvm.nvvm.activemask"]
    fn active_lanes() -> u32;
    #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
    fn barrier_sync(barrier: u32);
    #[link_name = "llvm.nvvm.match.any.sync.i32"]
    fn match_any_sync(lanes: u32, value: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    fn shuffle_sync(lanes: u32, value: u32, from_lane: u32, last_lane: u32) -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    fn ballot_sync(lanes: u32, condition: bool) -> u32;
}

/// Wraps the body of an `#[inline(never)]` function that kernels call. A GPU needs nothing of it.
#[inline(always)]
pub fn subroutine<T>(body: impl FnOnce() -> T) -> T {
    body()
}

const ALL_LANES: u32 = u32::MAX;
const NO_QUEUE: u32 = u32::MAX;

/// Reads one of PTX's special registers that never change during a launch.
macro_rules! special {
    ($name:literal) => {{
        let value: u32;
        // SAFETY: it reads a register.
        unsafe { asm!(concat!("mov.u32 {}, %", $name, ";"), out(reg32) value, options(pure, nomem, nostack)) };
        value
    }};
}

// These use the macro above.
mod block;
mod lane;
mod memory;

pub use block::{PerThread, uniform};
pub use lane::LaneMemory;
pub use memory::{checked, load, prefetch, store, update};

/// Starts a kernel, and marks its PTX with the two numbers.
///
/// # Safety
///
/// The header's addresses must be as its documentation says.
#[inline(always)]
pub unsafe fn enter<const LAYOUT: u64, const REGISTERS: u32>(header: LaunchHeader) -> Grid {
    let mut count = header.count;
    let is_first = (special!("ctaid.x") | special!("tid.x")) == 0;
    // SAFETY: two comments, and the accesses that the caller vouches for.
    unsafe {
        asm!("// kiln layout {}", const LAYOUT, options(nomem, nostack));
        asm!("// kiln registers {}", const REGISTERS, options(nomem, nostack));
        if is_first && header.breadcrumb != 0 {
            (header.breadcrumb as *mut u32).write_volatile(header.tag);
        }
        if header.counter != 0 {
            count = count.min((header.counter as *const u32).read());
        }
    }
    Grid(Indices { count, cursor: header.cursor })
}

#[derive(Debug)]
pub struct Indices {
    count: u32,
    cursor: u64,
}

// For each queue, a word that counts a block's items; then, for each, the position of their first.
global_asm!(".shared .align 4 .b32 kiln_gathered[64];");

impl Indices {
    /// All threads of a block make the same number of calls.
    #[inline(always)]
    pub fn for_each(self, mut work: impl FnMut(Option<u32>)) {
        let mut first = special!("ctaid.x") * special!("ntid.x");
        while first < self.count {
            let index = first + special!("tid.x");
            work((index < self.count).then_some(index));
            first = first.saturating_add(special!("nctaid.x") * special!("ntid.x"));
        }
    }

    #[inline(always)]
    pub fn for_each_placed<T: Copy, const N: usize>(
        self,
        queues: Queues,
        mut work: impl FnMut(u32) -> ([Option<Entry>; N], T),
        mut store: impl FnMut(T, [Option<u32>; N]),
    ) {
        let thread = special!("tid.x");
        if thread < Queues::MAX {
            Gathered::count(thread).set(0);
        }
        barrier();
        self.for_each(
            #[inline(always)]
            |index| {
                // Nothing here is an `Option`: LLVM would keep the payload of a `None` in registers
                // from one index to the next.
                let mut queue_ids = [NO_QUEUE; N];
                let mut items = [0; N];
                let mut record = MaybeUninit::zeroed();
                if let Some(index) = index {
                    let (entries, done) = work(index);
                    for i in 0..N {
                        if let Some(entry) = entries[i] {
                            queue_ids[i] = queues.checked(entry.queue);
                            items[i] = entry.item;
                        }
                    }
                    record.write(done);
                }
                let mut ranks = [0; N];
                for i in 0..N {
                    ranks[i] = rank_in_block((queue_ids[i] != NO_QUEUE).then_some(queue_ids[i]));
                }
                barrier();
                if thread < Queues::MAX {
                    let items = Gathered::count(thread).get();
                    if items > 0 {
                        Gathered::count(thread).set(0);
                        Gathered::first(thread).set(queues.reserve(QueueId(thread), items));
                    }
                }
                barrier();
                let mut positions = [Some(0); N];
                for i in 0..N {
                    positions[i] = if queue_ids[i] == NO_QUEUE {
                        None
                    } else {
                        let entry = QueueId(queue_ids[i]).entry(items[i]);
                        queues.place(entry, Gathered::first(queue_ids[i]).get() + ranks[i])
                    };
                }
                if index.is_some() {
                    // SAFETY: an index has written it.
                    store(unsafe { record.assume_init() }, positions);
                }
            },
        );
    }

    #[inline(always)]
    pub fn drive(self, warp: Warp, refill_below: u32, worker: &mut impl Worker) {
        // Long runs spare the cursor, and short ones spread a small launch over all the warps.
        let threads = special!("nctaid.x") * special!("ntid.x");
        let run = Warp::LANES * (self.count / threads / 16).clamp(1, 4);
        let mut next = 0;
        let mut end = 0;
        let mut holds_index = false;
        loop {
            if holds_index && !worker.is_busy() {
                worker.end();
                holds_index = worker.is_busy();
            }
            let busy = holds_index;
            let idle = ballot(!busy);
            if next == end && end < self.count {
                next = self.draw(run).min(self.count);
                end = (next + run).min(self.count);
            }
            if next == end && idle == u32::MAX {
                return;
            }
            let index = next + (idle & special!("lanemask_lt")).count_ones();
            if !busy && index < end {
                worker.begin(index);
                holds_index = true;
            }
            next = (next + idle.count_ones()).min(end);
            let enough = if next == self.count { 1 } else { refill_below };
            loop {
                worker.step(warp);
                if ballot(worker.is_busy()).count_ones() < enough {
                    break;
                }
            }
        }
    }

    /// Takes a run of indices for the whole warp, and returns the first.
    #[inline(always)]
    fn draw(&self, run: u32) -> u32 {
        let mut first = 0;
        if special!("laneid") == 0 {
            // SAFETY: the cursor is a word of this launch's own.
            unsafe {
                asm!("atom.global.add.u32 {}, [{}], {};", out(reg32) first, in(reg64) self.cursor, in(reg32) run, options(nostack));
            }
        }
        shuffle(first, 0)
    }
}

/// Counts an item towards its block's share of a queue, and returns its place in that share.
#[inline(always)]
fn rank_in_block(queue: Option<u32>) -> u32 {
    // SAFETY: it touches no memory, and all lanes of the warp call this.
    let peers = unsafe { match_any_sync(ALL_LANES, queue.unwrap_or(u32::MAX)) };
    let before = (peers & special!("lanemask_lt")).count_ones();
    let mut first = 0;
    if let (Some(queue), 0) = (queue, before) {
        first = Gathered::count(queue).fetch_add(peers.count_ones());
    }
    // A lane is among its own peers, so there is a first of them.
    shuffle(first, (peers | 1 << 31).trailing_zeros()) + before
}

/// The shared-memory address of a word of `kiln_gathered`.
#[derive(Clone, Copy)]
struct Gathered(u32);

impl Gathered {
    #[inline(always)]
    fn count(queue: u32) -> Self {
        let base: u32;
        // SAFETY: it takes an address.
        unsafe {
            asm!("mov.u32 {}, kiln_gathered;", out(reg32) base, options(pure, nomem, nostack))
        };
        Self(base + 4 * (queue % Queues::MAX))
    }

    #[inline(always)]
    fn first(queue: u32) -> Self {
        Self(Self::count(queue).0 + 4 * Queues::MAX)
    }

    #[inline(always)]
    fn get(self) -> u32 {
        let value;
        // SAFETY: the address is inside `kiln_gathered`.
        unsafe {
            asm!("ld.shared.u32 {}, [{}];", out(reg32) value, in(reg32) self.0, options(nostack))
        };
        value
    }

    #[inline(always)]
    fn set(self, value: u32) {
        // SAFETY: the address is inside `kiln_gathered`.
        unsafe {
            asm!("st.shared.u32 [{}], {};", in(reg32) self.0, in(reg32) value, options(nostack))
        };
    }

    #[inline(always)]
    fn fetch_add(self, amount: u32) -> u32 {
        let before;
        // SAFETY: the address is inside `kiln_gathered`.
        unsafe {
            asm!("atom.shared.add.u32 {}, [{}], {};", out(reg32) before, in(reg32) self.0, in(reg32) amount, options(nostack));
        }
        before
    }
}

/// Unlike `bar.sync`, this form does not need the lanes of a warp to arrive together.
#[inline(always)]
fn barrier() {
    // SAFETY: all threads of the block call this equally often.
    unsafe { barrier_sync(0) };
}

#[inline(always)]
fn shuffle(value: u32, from_lane: u32) -> u32 {
    // SAFETY: it touches no memory, and all lanes of the warp call this.
    unsafe { shuffle_sync(ALL_LANES, value, from_lane, Warp::LANES - 1) }
}

/// Waits for all lanes of the warp, so it also brings together those that had parted.
#[inline(always)]
fn ballot(condition: bool) -> u32 {
    // SAFETY: it touches no memory, and all lanes of the warp call this.
    unsafe { ballot_sync(ALL_LANES, condition) }
}

/// A ballot of the lanes that make this call together. It waits for no other.
#[inline(always)]
pub fn vote(condition: bool) -> u32 {
    // SAFETY: it touches no memory, and the lanes that it names are here.
    unsafe { ballot_sync(active_lanes(), condition) }
}

/// LLVM would take its own root ahead of the branch that needs it, and that of 0 takes ten times as long as others.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    let root;
    // SAFETY: it touches no memory.
    unsafe {
        asm!("sqrt.rn.f32 {}, {};", out(reg32) root, in(reg32) x, options(pure, nomem, nostack))
    };
    root
}

/// The lanes that make this call together.
#[inline(always)]
pub fn active() -> u32 {
    // SAFETY: it touches no memory.
    unsafe { active_lanes() }
}

/// The same bits, of which the compiler then knows nothing: not even that they were never written.
#[inline(always)]
pub fn freeze(word: MaybeUninit<u32>) -> MaybeUninit<u32> {
    let frozen: u32;
    // SAFETY: it copies a register.
    unsafe {
        asm!("mov.b32 {}, {};", out(reg32) frozen, in(reg32) word, options(pure, nomem, nostack))
    };
    MaybeUninit::new(frozen)
}

/// A byte is a subnormal half with the value wanted. Widening a half runs at the full rate, and
/// converting an integer at an eighth of it.
#[inline(always)]
pub fn unpack_bytes(words: &[u32; 4], odd: bool) -> [f32; 8] {
    let selector: u32 = if odd { 0x4341 } else { 0x4240 };
    let mut values = [0.0; 8];
    for i in 0..4 {
        // SAFETY: it touches no memory.
        unsafe {
            asm!(
                "{{ .reg .b32 t; .reg .b16 a, b; prmt.b32 t, {2}, 0, {3}; mov.b32 {{a, b}}, t; cvt.f32.f16 {0}, a; cvt.f32.f16 {1}, b; }}",
                out(reg32) values[2 * i], out(reg32) values[2 * i + 1], in(reg32) words[i], in(reg32) selector,
                options(pure, nomem, nostack),
            );
        }
    }
    values
}
