//! The kernels of a path tracer of signed distance fields.
//!
//! [`field`] is the scene, [`path`] what happens to one path, and [`stages`] the kernels that do it
//! to many. [`openness`] is an evaluation type: records in, records out.
#![no_std]
#![forbid(unsafe_code)]

pub mod field;
pub mod openness;
pub mod path;
mod random;
pub mod stages;
