//! Two denoisers, with the same bits on every device and for any tiles: a guided filter, and the U-Nets
//! of Intel Open Image Denoise.
//!
//! Both read a renderer's running sums, laid out as [`Planes`] says, from the host or from their device.
//!
//! ```
//! use denoiser::{Denoiser, Method, Planes, Tiling};
//! use device_api::Device;
//!
//! let device = device_cpu::CpuDevice::new(None)?;
//! let size = [40, 30];
//! let planes = Planes { count: 1, ..Planes::default() };
//! let tiling = Tiling::new(Method::Filter, size, Some(planes), device.info(), u64::MAX);
//! let denoiser = Denoiser::new(&device, &device.load(&Method::Filter.kernels())?, tiling)?;
//!
//! // Each pixel is a sum and a count. Here they are 0.4 and 0.6 in turn.
//! let fill = |pixel: usize, sums: &mut [[f32; 4]]| {
//!     let grey = 0.4 + 0.2 * ((pixel + pixel / 40 * 7 + pixel / 3) % 2) as f32;
//!     sums[0] = [grey, grey, grey, 1.0];
//! };
//! let clean = denoiser.run_staged(&mut *device.queue()?, size, 1.0, fill, &mut ())?;
//! assert!((clean.unwrap()[15 * 40 + 20][0] - 0.5).abs() < 0.05);
//! # Ok::<(), device_api::Error>(())
//! ```
//!
//! This crate is a part of `kiln`, and its items are public for that crate's sake: they may change in any
//! release.
#![cfg_attr(target_arch = "nvptx64", no_std)]

#[cfg(not(target_arch = "nvptx64"))]
mod host;
mod kernels;

#[cfg(not(target_arch = "nvptx64"))]
pub use host::{BadWeights, Denoiser, Method, Network, Tiling, exposure};
pub use kernels::source::Planes;
pub use kernels::transfer::Transfer;

/// The side of a *cell*: the pixels that one value of a network's coarsest level stands for.
///
/// Tiles are whole cells. A cell in which no pixel has a sample is outside the picture, so parts of a
/// picture with such cells between them have no effect on each other.
pub const CELL: u32 = 16;

/// The kernels for CUDA. `cargo run -p kernel-builder` rebuilds the file.
#[cfg(not(target_arch = "nvptx64"))]
// SAFETY: the file is built from this crate, and CI fails when it is stale.
pub const PTX: kernel_std::Ptx =
    unsafe { kernel_std::Ptx::from_gzip(include_bytes!("../kernels.ptx.gz")) };
