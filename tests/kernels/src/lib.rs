//! The kernels of the conformance suite. Each is as small as the rule that it shows.
//!
//! ```
//! assert_eq!(conformance_kernels::launch::VISIT.raw().name(), "VISIT");
//! ```
#![no_std]

pub mod floats;
pub mod launch;
pub mod maths;
pub mod queues;
pub mod toolbox;
pub mod toy;

/// The PTX of these kernels.
#[cfg(not(target_arch = "nvptx64"))]
// SAFETY: `kernel-builder` builds the file from this crate, and CI fails when it is stale.
pub const PTX: kernel_std::Ptx =
    unsafe { kernel_std::Ptx::from_gzip(include_bytes!("../kernels.ptx.gz")) };
