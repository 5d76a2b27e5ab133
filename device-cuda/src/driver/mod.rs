//! The driver, as types that own what they name.
//!
//! They use the types of `cust` where those suffice, and `cust::sys` where `cust` would hide an
//! error code or lacks the call. Neither binds a context, so every call goes through a [`Context`].

mod context;
mod fault;
mod function;
mod gpu;
mod memory;
mod status;
mod stream;

pub(crate) use context::Context;
pub(crate) use fault::{Breadcrumb, check_no_fault};
pub(crate) use function::Function;
pub(crate) use gpu::{Gpu, count_gpus};
pub(crate) use memory::DeviceMemory;
pub(crate) use stream::{Stopwatch, Stream};
