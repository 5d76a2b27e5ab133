//! What can go wrong on a device.

use crate::MemDesc;

/// The result of a device call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of a device, or a request that one refused.
///
/// The messages suit any backend. One may offer more pointed ones, as `device_cuda::explain` does.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The driver's library is absent or cannot be used.
    #[error("{cause}")]
    NoDriver {
        /// The backend's whole message: which driver, what is wrong with it, and what to do.
        cause: String,
    },
    /// The driver works and has no device to offer.
    #[error("the driver found no device")]
    NoDevice,
    /// There are devices, but not this one.
    #[error("there is no device {index}: the driver lists {count}, numbered from 0")]
    BadIndex {
        /// The index asked for.
        index: u32,
        /// The number of devices.
        count: u32,
    },
    /// The driver cannot run the kernels.
    #[error("the driver is too old: it offers version {found} and {needed} is needed; update it")]
    DriverTooOld {
        /// The driver's version.
        found: String,
        /// The oldest version that will do.
        needed: String,
    },
    /// The device cannot run the kernels.
    #[error("{device} cannot be used: {cause}")]
    Unsupported {
        /// The device's id and name.
        device: String,
        /// The capability that the device lacks.
        cause: String,
    },
    /// A call to the driver or the system failed.
    #[error("{call} failed: {cause}")]
    Driver {
        /// The function, or the action, that failed.
        call: &'static str,
        /// The driver's or the system's number for the error.
        code: i32,
        /// The code in words.
        cause: String,
    },
    /// A kernel panicked or faulted.
    #[error("kernel {kernel} failed: {cause}")]
    KernelFault {
        /// The kernel's name.
        kernel: &'static str,
        /// The panic's message, or the driver's.
        cause: String,
    },
    /// An allocation did not fit.
    #[error(
        "out of device memory for `{name}`{}",
        if *.bytes == 0 { String::new() } else { format!(", which needs {bytes} bytes") }
    )]
    OutOfMemory {
        /// The name of the buffer, or of the driver's call that needed the memory.
        name: String,
        /// The size that was asked for, or 0 if the driver does not tell.
        bytes: u64,
    },
    /// No [`Plan`](crate::Plan) fits the budget. Nothing has been allocated.
    #[error(
        "the job needs at least {needed} bytes of device memory and {available} are available; the largest parts are {}",
        .largest.iter().map(|desc| format!("{} ({})", desc.name, desc.bytes)).collect::<Vec<_>>().join(", ")
    )]
    DoesNotFit {
        /// The smallest budget that would do.
        needed: u64,
        /// The budget, less its reserve.
        available: u64,
        /// What takes most of `needed`, the largest first.
        largest: Vec<MemDesc>,
    },
    /// A buffer or a kernel was given to a device that does not have it.
    #[error("{what} belongs to another device, or has been freed")]
    Foreign {
        /// Words that name the buffer or the kernel.
        what: String,
    },
    /// A range does not lie inside its buffer, or is not aligned there.
    #[error("buffer `{name}` has {len} bytes, and bytes {start} to {end} are not elements of it")]
    OutOfRange {
        /// The buffer's name.
        name: String,
        /// The first byte asked for.
        start: u64,
        /// One past the last byte asked for.
        end: u64,
        /// The buffer's size.
        len: u64,
    },
    /// One launch had the same memory as an input and as an output.
    #[error(
        "kernel {kernel} has buffer `{name}` as an input and as an output; pass it as an output alone, or slices that are apart"
    )]
    Aliased {
        /// The kernel's name.
        kernel: &'static str,
        /// The buffer's name.
        name: String,
    },
    /// A kernel is not in the module or the PTX, or the PTX does not match it.
    #[error("kernel {kernel} cannot be loaded: {cause}")]
    BadKernel {
        /// The kernel's name.
        kernel: &'static str,
        /// What is wrong, and what to do.
        cause: String,
    },
    /// More items were appended to a queue than it holds.
    #[error("queue {queue} overflowed: it holds {capacity} items")]
    QueueOverflow {
        /// The queue's [`QueueId`](kernel_std::QueueId).
        queue: u32,
        /// The most items that the queue can hold.
        capacity: u32,
    },
    /// A request contradicts itself or passes a limit.
    #[error("{0}")]
    Invalid(String),
}
