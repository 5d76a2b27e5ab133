//! The kernel of `first_kernel` and `parity`. After a change, run `cargo run -p kernel-builder`.
#![no_std]

use kernel_std::math::{exp2, sin_cos_turns};
use kernel_std::{Input, Output, kernel};

kernel! {
    /// The height of a plucked string at each time. Its swing halves each second.
    pub static PLUCK = |grid, hertz: f32, seconds: Input<f32>, heights: Output<f32>| {
        grid.for_each(|i| {
            let time = seconds[i as usize];
            heights.set(i, exp2(-time) * sin_cos_turns(hertz * time).1);
        });
    };
}

/// The kernel, for CUDA. A project with a build script has `include_ptx!`, and needs no `unsafe`.
#[cfg(not(target_arch = "nvptx64"))]
// SAFETY: the file is built from this crate, and CI fails when it is stale.
pub const PTX: kernel_std::Ptx =
    unsafe { kernel_std::Ptx::from_gzip(include_bytes!("kernels.ptx.gz")) };
