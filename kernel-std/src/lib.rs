//! What a kernel needs, on the CPU and on CUDA alike.
//!
//! A kernel is ordinary `no_std` Rust inside [`kernel!`]. The host passes it [`Arg`] values, which
//! are plain data that name buffers, and the kernel sees them as slices and [`Cells`]. It does its
//! work through a [`Grid`], which hands out the launch's indices.
//!
//! ```
//! use kernel_std::{Input, Output, kernel};
//!
//! kernel! {
//!     /// Multiplies each value by a factor.
//!     pub static SCALE = |grid, factor: f32, values: Input<f32>, scaled: Output<f32>| {
//!         grid.for_each(|i| scaled.set(i, factor * values[i as usize]));
//!     };
//! }
//! assert_eq!(SCALE.raw().name(), "SCALE");
//! ```
//!
//! # Same bits
//!
//! Everything in [`math`] gives the same bits on every device. So does every float operation and cast
//! of `core`, or else `kernel-builder` refuses it: it refuses `%`, and `min` and `max` where zeros of
//! both signs may meet. [`math`] has exact forms of those, and of the methods of `std`, which a GPU lacks.
//! The one exception is the sign and the payload of a NaN that arithmetic makes.
//!
//! # Safety
//!
//! Kernels need no `unsafe`. Indexing is checked, and memory that threads share is [`Cells`],
//! where a race gives a mixture of the words written and nothing worse. A [`Warp`] may vote in
//! divergent code, and the barriers of a [`Block`] cannot be placed where a thread would miss one.
//!
//! # Speed
//!
//! The CPU entry of a kernel is compiled twice, once for processors with AVX2 and FMA. Only code
//! inlined into the entry gains from that, so mark a kernel's functions `#[inline(always)]`.
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(
        abi_unadjusted,
        allow_internal_unstable,
        asm_experimental_arch,
        core_float_math,
        link_llvm_intrinsics,
        stdarch_nvptx
    ),
    allow(internal_features)
)]

#[cfg(not(target_arch = "nvptx64"))]
extern crate std;

#[cfg_attr(target_arch = "nvptx64", path = "arch/cuda/mod.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "arch/host/mod.rs")]
mod arch;
mod arg;
mod at;
mod atomic;
mod block;
mod cells;
mod entry;
mod fields;
mod grid;
pub mod math;
mod opaque;
mod pixels;
mod queue;
mod state;
pub mod texture;
mod work;

pub use arch::{prefetch, subroutine};
pub use arg::{Arg, Input, Output, Plain};
pub use atomic::{Atomic, Fixed};
pub use block::{Block, PerThread, Shared, Thread};
pub use bytemuck;
pub use cells::Cells;
#[cfg(not(target_arch = "nvptx64"))]
pub use entry::{Kernel, Ptx, RawKernel};
pub use grid::{Grid, Warp, Worker};
pub use pixels::{Conversion, ConversionArg, PixelFormat};
pub use queue::{Entry, QueueId, Queues, QueuesArg};
pub use state::Columns;
pub use work::{Batch, Chunk, Film, FilmArg, Refill, Slots, SlotsArg, Tile, Wave, WaveArg};

/// What a backend and the macros need, and a kernel does not.
pub mod abi {
    pub use crate::arg::{Span, SpanUse, mix_layout};
    pub use crate::entry::{LAYOUT_MARK, LaunchHeader, REGISTERS_MARK, layout_of};

    #[cfg(target_arch = "nvptx64")]
    pub use crate::arch::enter;
    #[cfg(not(target_arch = "nvptx64"))]
    pub use crate::arch::{CpuBlock, enter};
}

/// What the macros and Kiln's own kernels need. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::arch::LaneMemory;
    #[cfg(target_arch = "x86_64")]
    pub use crate::arch::{avx2_indices, fetch, uses_avx2};
    pub use crate::at::At;
    pub use crate::fields::{DescribeArg, DescribeData, Probe, hash_name};
    pub use crate::opaque::{Scratch, opaque};
}
