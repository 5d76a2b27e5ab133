//! A GPU's primary context, bound before every call.

use std::ptr;
use std::sync::Arc;

use device_api::Result;

use super::status::check;
use super::sys::{self, Code, Handle};
use super::{Gpu, check_no_fault};

#[derive(Debug)]
pub(crate) struct Context {
    handle: Handle,
    device: i32,
}

// SAFETY: a context may be bound to any number of threads at once.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub(crate) fn retain(gpu: &Gpu) -> Result<Arc<Self>> {
        check_no_fault()?;
        let mut handle = ptr::null_mut();
        let device = gpu.device;
        // SAFETY: the driver writes one handle.
        let code = unsafe { sys::cuDevicePrimaryCtxRetain(&mut handle, device) };
        check("cuDevicePrimaryCtxRetain", code)?;
        Ok(Arc::new(Self { handle, device }))
    }

    pub(crate) fn handle(&self) -> Handle {
        self.handle
    }

    /// What is left for any process to allocate.
    pub(crate) fn free_bytes(&self) -> Result<u64> {
        let mut free = 0;
        let mut total = 0;
        // SAFETY: the driver writes two sizes.
        self.call("cuMemGetInfo", || unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) })?;
        Ok(free as u64)
    }

    /// Makes one call to the driver in this context, unless there has been a fault.
    pub(super) fn call(&self, name: &'static str, call: impl FnOnce() -> Code) -> Result<()> {
        self.enter()?;
        check(name, call())
    }

    /// Makes a call that waits for work. It does so even after a fault, which may be another GPU's: this
    /// one then works on, and the caller is about to reuse what the work touches.
    pub(super) fn wait(&self, name: &'static str, wait: impl FnOnce() -> Code) -> Result<()> {
        let waited = self.bind().and_then(|()| check(name, wait()));
        check_no_fault().and(waited)
    }

    /// Binds it to this thread, unless there has been a fault.
    pub(super) fn enter(&self) -> Result<()> {
        check_no_fault()?;
        self.bind()
    }

    /// Makes a resource by a call that writes its handle, and ties it to this context.
    ///
    /// # Safety
    ///
    /// `release` must be the function that ends what `make` makes.
    pub(super) unsafe fn own<T: Copy>(
        self: &Arc<Self>,
        name: &'static str,
        mut handle: T,
        make: impl FnOnce(&mut T) -> Code,
        release: unsafe fn(T) -> Code,
    ) -> Result<Owned<T>> {
        self.call(name, || make(&mut handle))?;
        Ok(Owned { handle, release, context: self.clone() })
    }

    fn bind(&self) -> Result<()> {
        // SAFETY: the context is retained.
        check("cuCtxSetCurrent", unsafe { sys::cuCtxSetCurrent(self.handle) })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it matches the retain, and nothing that was made in the context outlives this.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

/// A resource that keeps its context alive, and is released with that context bound.
#[derive(Debug)]
pub(super) struct Owned<T: Copy> {
    pub(super) handle: T,
    pub(super) context: Arc<Context>,
    release: unsafe fn(T) -> Code,
}

// SAFETY: what the driver makes may be used from any thread that has its context bound.
unsafe impl<T: Copy> Send for Owned<T> {}
// SAFETY: as above.
unsafe impl<T: Copy> Sync for Owned<T> {}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the context is retained. This owns the resource, and queues hold it until their work
        // is done. If the context cannot be bound, the resource goes when the context does.
        unsafe {
            if sys::cuCtxSetCurrent(self.context.handle) == 0 {
                (self.release)(self.handle);
            }
        }
    }
}
