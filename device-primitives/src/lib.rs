//! Reduce, scan and stable sort, with the same bits on every device.
//!
//! Each is made once, for buffers of up to some length. That loads its kernels and allocates all the
//! scratch memory that it will use. Its calls then only add launches to a queue, and do not wait.
//!
//! ```
//! use device_api::{Buffer, Device};
//! use device_primitives::{Op, Reduce, Scan, Sort};
//!
//! let device = device_cpu::CpuDevice::new(None)?;
//! let queue = &mut *device.queue()?;
//! let keys = Buffer::upload(&device, "keys", &[3u32, 1, 3, 2])?;
//! let places = Buffer::upload(&device, "places", &[0u32, 1, 2, 3])?;
//!
//! Sort::new(&device, 4)?.pairs(queue, &keys, &places)?;
//! assert_eq!(places.to_vec(queue)?, [1, 3, 0, 2]);
//!
//! Scan::new(&device, 4)?.exclusive(queue, Op::Sum, &keys, &keys)?;
//! assert_eq!(keys.to_vec(queue)?, [0, 1, 3, 6]);
//!
//! let largest = Buffer::zeroed(&device, "largest", 1)?;
//! Reduce::new(&device, 4)?.run(queue, Op::Max, &keys, &largest)?;
//! assert_eq!(largest.to_vec(queue)?, [6]);
//! # Ok::<(), device_api::Error>(())
//! ```
//!
//! # Same bits
//!
//! A buffer is cut into tiles of one size on every device, and floats are added in an order that
//! depends on their positions alone. So the scan reads its input twice, where a single pass that looks
//! back at its neighbours would add in the order in which blocks happen to finish.
#![cfg_attr(target_arch = "nvptx64", no_std)]

mod kernels;
#[cfg(not(target_arch = "nvptx64"))]
mod number;
#[cfg(not(target_arch = "nvptx64"))]
mod scan;
#[cfg(not(target_arch = "nvptx64"))]
mod sort;

pub use kernels::op::Op;
#[cfg(not(target_arch = "nvptx64"))]
pub use {
    number::Number,
    scan::{Reduce, Scan},
    sort::Sort,
};

#[cfg(not(target_arch = "nvptx64"))]
// SAFETY: `kernel-builder` builds the file from this crate, and CI fails when it is stale.
const PTX: kernel_std::Ptx =
    unsafe { kernel_std::Ptx::from_gzip(include_bytes!("../kernels.ptx.gz")) };
