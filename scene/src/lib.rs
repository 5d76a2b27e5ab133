//! Scenes for Kiln's path tracer.
#![forbid(unsafe_code)]

mod error;
pub mod graph;
mod import;
pub mod limits;
mod model;

pub use error::{Error, Place, printable};
pub use glam;
pub use import::ImportOptions;
pub use model::*;
