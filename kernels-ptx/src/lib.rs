//! The kernels of Kiln's path tracer and baker, compiled for the CPU and, as [`PTX`], for CUDA.
//!
//! [`stages`] holds the path tracer, a file for each stage, and [`bake`] the evaluation types.
//! [`entries`] names the kernels. The other modules are what those are made of, and define the
//! records that the `scene` crate packs for them. All of it is ordinary Rust over slices, so the
//! host may call it too:
//!
//! ```
//! use kernels_ptx::sampler::Sampler;
//!
//! let point = Sampler::new(0, [3, 4], 17).point(0);
//! assert!((0.0..1.0).contains(&point.x) && (0.0..1.0).contains(&point.y));
//! ```
//!
//! This crate is a part of `kiln`, and its items are public for that crate's sake: they may change
//! in any release.
#![cfg_attr(not(test), no_std)]

pub mod bake;
pub mod bsdf;
pub mod camera;
pub mod entries;
pub mod geometry;
pub mod graph;
pub mod light;
pub mod material;
pub mod query;
pub mod sampler;
pub mod sampling;
mod scene;
pub mod stages;
mod sum;
pub mod surface;
pub mod texture;

pub use scene::{Scene, SceneArg};

/// An index that names nothing.
pub const NONE: u32 = u32::MAX;

/// The kernels of [`entries`], for CUDA. `cargo run -p kernel-builder` rebuilds the file.
#[cfg(not(target_arch = "nvptx64"))]
// SAFETY: the file is built from this crate, and CI fails when it is stale.
pub const PTX: kernel_std::Ptx =
    unsafe { kernel_std::Ptx::from_gzip(include_bytes!("../kernels.ptx.gz")) };
