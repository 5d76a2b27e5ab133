//! The kernels of Kiln's path tracer and baker.
#![cfg_attr(not(test), no_std)]

pub mod texture;
