//! The path tracer as the host sees it: its settings, and its kernels as the schedulers take them.

pub(crate) mod settings;
pub(crate) mod tracer;
