//! What a path tracer is made of: BVH traversal, surfaces, materials, lights and the sampler.
//!
//! It has no kernel entries; `kernels-ptx` builds Kiln's from it. Its modules also define the
//! records that a packed [`Scene`] consists of. All of it is ordinary Rust over slices, so the host
//! may call it too:
//!
//! ```
//! use tracer::sampler::Sampler;
//!
//! let point = Sampler::new(0, [3, 4], 17).point(0);
//! assert!((0.0..1.0).contains(&point.x) && (0.0..1.0).contains(&point.y));
//! ```
//!
//! Code that only some scenes need is behind one of the [`Features`], and functions that reach such
//! code take a [`Variant`] that says which to compile.
//!
//! This crate is a part of `kiln`, and its items are public for that crate's sake: they may change
//! in any release. `kernel-scene` is its stable interface.
#![cfg_attr(not(test), no_std)]

#[cfg(all(target_arch = "x86_64", not(test)))]
extern crate std;

pub mod bsdf;
pub mod camera;
mod features;
pub mod geometry;
pub mod graph;
mod inverse;
#[cfg(target_arch = "x86_64")]
pub mod lanes;
pub mod light;
pub mod material;
pub mod medium;
pub mod sampler;
pub mod sampling;
mod scene;
pub mod shadow;
pub mod surface;
pub mod texture;

pub use features::{Features, Full, Plain, Variant};
pub use scene::{Scene, SceneArg};

/// An index that names nothing.
pub const NONE: u32 = u32::MAX;
