//! A path tracer of signed distance fields, on Kiln's device layer alone.
//!
//! It brings its kernels and describes them. The schedulers, the pool and its queues, the memory
//! plan, progress, cancel and resume are Kiln's.
#![forbid(unsafe_code)]

mod openness;
mod renderer;
mod scene;

pub use openness::Openness;
pub use renderer::{Renderer, Settings};
pub use scene::Scene;

const PTX: kernel_std::Ptx = kernel_std::include_ptx!("sdf-kernels");
