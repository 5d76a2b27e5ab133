//! The kernels of Kiln's path tracer and baker, compiled for the CPU and, as [`PTX`], for CUDA.
//!
//! [`stages`] holds the wavefront path tracer, a file for each stage, and [`bake`] a file for each
//! kind of bake. [`film`] sums and shows samples, [`query`] answers ray queries, and [`graph`]
//! evaluates a shader graph by itself. They are all made of the crate [`tracer`].
//!
//! A kernel whose code depends on what a scene has is a [`Family`] of variants:
//!
//! ```
//! use kernels_ptx::stages::SHADE_SURFACE;
//! use tracer::Features;
//!
//! assert_eq!(SHADE_SURFACE.pick(Features::LAYERS).raw().name(), "SHADE_SURFACE_LAYERED");
//! ```
//!
//! This crate is a part of `kiln`, and its items are public for that crate's sake: they may change
//! in any release.
#![cfg_attr(not(test), no_std)]

#[macro_use]
mod family;

pub mod bake;
pub mod film;
pub mod graph;
mod listed;
pub mod query;
pub mod stages;

#[cfg(not(target_arch = "nvptx64"))]
pub use family::Family;
pub use listed::{Listed, ListedArg};

/// Every kernel of this crate, in every variant.
#[cfg(not(target_arch = "nvptx64"))]
pub fn kernels() -> impl Iterator<Item = &'static kernel_std::RawKernel> {
    use graph::{GRAPH_AT_POINTS, GRAPH_HEIGHTS, GRAPH_ON_SKY, GRAPH_ON_SQUARE};

    let graphs =
        [GRAPH_ON_SQUARE.raw(), GRAPH_ON_SKY.raw(), GRAPH_AT_POINTS.raw(), GRAPH_HEIGHTS.raw()];
    let queries =
        query::CLOSEST_HITS.raw().chain(query::ANY_HITS.raw()).chain(query::SURFACES.raw());
    stages::kernels().chain(bake::kernels()).chain(film::kernels()).chain(graphs).chain(queries)
}

/// Those kernels for CUDA. `cargo run -p kernel-builder` rebuilds the file.
#[cfg(not(target_arch = "nvptx64"))]
// SAFETY: the file is built from this crate, and CI fails when it is stale.
pub const PTX: kernel_std::Ptx =
    unsafe { kernel_std::Ptx::from_gzip(include_bytes!("../kernels.ptx.gz")) };
