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
pub use pack::{DeviceScene, PackOptions, Packed, PackedShader};
