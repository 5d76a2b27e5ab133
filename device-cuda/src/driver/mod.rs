//! The driver, as types that own what they name.
//!
//! The functions of [`sys`] bind no context, so every call that needs one goes through a [`Context`].

mod context;
mod event;
#[cfg(unix)]
mod external;
mod fault;
mod function;
mod gpu;
mod memory;
mod module;
mod status;
mod stream;
mod sys;

pub(crate) use context::Context;
pub(crate) use event::Event;
#[cfg(unix)]
pub(crate) use external::Imported;
pub(crate) use fault::{Breadcrumb, check_no_fault};
pub(crate) use function::{Function, Source};
pub(crate) use gpu::{Gpu, count_gpus};
pub(crate) use memory::{DeviceMemory, MappedMemory, PinnedMemory};
pub(crate) use module::Route;
pub(crate) use stream::Stream;
pub use sys::has_driver;
