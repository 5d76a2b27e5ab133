//! The device layer: buffers, kernels and tasks, on any [`Device`].
//!
//! A backend knows memory and launches, and nothing else. Tiles, samples, the path pool and
//! progress are written once, here, over [`Queue`], so every backend cuts and orders a job by the
//! same code. This crate knows no renderer either: one describes its stages with a [`Pipeline`].
//!
//! ```
//! use device_api::{Buffer, Device, KernelSet};
//! use kernel_std::{Input, Output, Ptx, kernel};
//!
//! kernel! {
//!     static SQUARE = |grid, values: Input<f32>, squares: Output<f32>| {
//!         grid.for_each(|i| squares.set(i, values[i as usize] * values[i as usize]));
//!     };
//! }
//!
//! let device = device_cpu::CpuDevice::new(None)?;
//! let square = device.load(&KernelSet::new(Ptx::NONE).with(&SQUARE))?.function(&SQUARE)?;
//! let values = Buffer::upload(&device, "values", &[1.0, 2.0, 3.0])?;
//! let squares = Buffer::zeroed(&device, "squares", 3)?;
//! let mut queue = device.queue()?;
//! square.launch(&mut *queue, 3, (values.input(), squares.output()))?;
//! assert_eq!(squares.to_vec(&mut *queue)?, [1.0, 4.0, 9.0]);
//! # Ok::<(), device_api::Error>(())
//! ```
//!
//! # Errors
//!
//! A call that is refused, as for a range out of bounds or another device's buffer, has changed
//! nothing. Any call that reaches a device may also report its fault, or that of earlier work on the
//! same queue. [`Error`] lists both kinds.
//!
//! # Safety
//!
//! An argument names a buffer by number and address, and proves nothing. At each launch the device
//! looks every one up in its [`Ledger`](backend::Ledger): it must be a live buffer of that device,
//! in range and aligned, and no byte of it may be both an input and an output. The queue then keeps the
//! buffers and the code alive until the work is done. So this crate has no `unsafe` block. A caller
//! promises only that a [`Ptx`](kernel_std::Ptx) was built from its kernels, and that
//! [foreign memory](Buffer::from_foreign) is what it says.
#![deny(unsafe_code)]

mod buffer;
mod device;
mod error;
mod event;
mod foreign;
mod launch;
mod ledger;
mod module;
pub mod parity;
mod plan;
mod queues;
mod schedule;

pub use buffer::{Buffer, MemDesc, RawBuffer, Region};
pub use device::{Device, DeviceInfo, DeviceKind, MemStats, Queue};
pub use error::{Error, Result};
pub use event::{Event, Readback};
pub use launch::{Args, Bound, Exactly, Function, HeadAndTail, Launch, Size};
pub use module::{KernelSet, Module};
pub use plan::{Budget, Needs, Plan};
pub use queues::RayQueues;
pub use schedule::{
    Choice, Convert, EvalArgs, Mode, Outcome, Pipeline, PoolShape, Progress, Relay, Render,
    Samples, ShaderEval, Stage, Task, Watch, Workload, Workspace, WorkspaceDesc, run_tiles,
};

/// What an implementation of [`Device`] needs, and its users do not.
pub mod backend {
    pub use crate::event::Signal;
    pub use crate::foreign::ForeignMemory;
    pub use crate::ledger::{Checked, Ledger, Memory};
}
