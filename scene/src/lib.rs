//! Scenes for Kiln's path tracer.
#![forbid(unsafe_code)]

mod model;

pub use glam;
pub use model::*;
