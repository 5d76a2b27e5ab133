//! The fault that ends CUDA for a process, and the kernel that caused it.
//!
//! Any later call, on any thread, may be the one to hear of a fault, and by then the device's memory
//! is gone. So each kernel writes its tag to host memory as it starts.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use device_api::{Error, Result};

use super::{Context, PinnedMemory};

static FIRST_FAULT: OnceLock<Error> = OnceLock::new();
static BREADCRUMBS: Mutex<Vec<Weak<Breadcrumb>>> = Mutex::new(Vec::new());
/// A kernel's tag is its place here, counted from 1.
static KERNELS: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The first fault, if there has been one.
pub(crate) fn check_no_fault() -> Result<()> {
    FIRST_FAULT.get().cloned().map_or(Ok(()), Err)
}

/// The number that stands for a kernel in a breadcrumb.
pub(super) fn tag(kernel: &'static str) -> u32 {
    let mut kernels = lock(&KERNELS);
    let place = kernels.iter().position(|&name| name == kernel).unwrap_or_else(|| {
        kernels.push(kernel);
        kernels.len() - 1
    });
    place as u32 + 1
}

/// Records a fault unless there was an earlier one, and returns the first.
pub(super) fn record(fault: impl FnOnce() -> Error) -> Error {
    FIRST_FAULT.get_or_init(fault).clone()
}

/// Likewise, and blames the kernels in flight. If there are none, `otherwise` makes the error.
pub(super) fn blame(cause: &str, otherwise: impl FnOnce() -> Error) -> Error {
    record(|| match kernels_in_flight()[..] {
        [] => otherwise(),
        [kernel] => Error::KernelFault { kernel, cause: cause.into() },
        [kernel, ref others @ ..] => Error::KernelFault {
            kernel,
            cause: format!("{cause}; or else {}, on another queue, did", others.join(" or ")),
        },
    })
}

fn kernels_in_flight() -> Vec<&'static str> {
    let live: Vec<_> = lock(&BREADCRUMBS).iter().filter_map(Weak::upgrade).collect();
    let tags: Vec<_> = live.iter().map(|crumb| crumb.word().load(Ordering::Relaxed)).collect();
    let kernels = lock(&KERNELS);
    (1..).zip(kernels.iter()).filter(|(tag, _)| tags.contains(tag)).map(|(_, &name)| name).collect()
}

/// A word of host memory that a device can write: the tag of a stream's latest kernel, or 0.
#[derive(Debug)]
pub(crate) struct Breadcrumb {
    memory: PinnedMemory,
    address: u64,
}

impl Breadcrumb {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Arc<Self>> {
        let memory = PinnedMemory::new(context, size_of::<u32>())?;
        let address = memory.device_address()?;
        let breadcrumb = Arc::new(Self { memory, address });
        breadcrumb.clear();
        let mut all = lock(&BREADCRUMBS);
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&breadcrumb));
        Ok(breadcrumb)
    }

    /// Where a kernel finds it.
    pub(crate) fn address(&self) -> u64 {
        self.address
    }

    /// Names a kernel ahead of its launch if the stream is idle, in case it faults before its first
    /// thread has written anything.
    pub(crate) fn expect(&self, tag: u32) {
        if self.word().load(Ordering::Relaxed) == 0 {
            self.word().store(tag, Ordering::Relaxed);
        }
    }

    /// Says that the stream is idle.
    pub(crate) fn clear(&self) {
        self.word().store(0, Ordering::Relaxed);
    }

    fn word(&self) -> &AtomicU32 {
        // SAFETY: the driver's allocations are aligned, and a device writes the word whole.
        unsafe { AtomicU32::from_ptr(self.memory.as_ptr().cast()) }
    }
}
