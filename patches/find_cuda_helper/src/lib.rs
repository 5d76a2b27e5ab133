//! What the build script of `cust` calls. The published crate fails without a CUDA toolkit.

/// Links nothing, since the driver is loaded at run time.
pub fn include_cuda() {}
