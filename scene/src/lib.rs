//! Scenes for Kiln's path tracer.
#![forbid(unsafe_code)]

mod bvh;
mod error;
pub mod graph;
mod import;
pub mod limits;
mod model;
mod pack;

pub use error::{Error, Place, printable};
pub use glam;
pub use import::{GlbEdits, ImportOptions};
pub use model::*;
// What `kiln` needs to bring a scene to its kernels. It follows them, and is not stable.
#[doc(hidden)]
pub use pack::{DeviceScene, LiveScene, PackOptions, Packed, PackedShader};
