//! The evaluation types of a bake. Their input record is a [`Texel`].

pub mod ambient_occlusion;
mod texel;

pub use texel::{Patch, Texel};
