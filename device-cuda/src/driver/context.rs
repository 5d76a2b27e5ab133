//! A GPU's primary context, bound before every call.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

use cust::sys;
use device_api::Result;

use super::status::Status;
use super::{Gpu, check_no_fault};

#[derive(Debug)]
pub(crate) struct Context {
    handle: sys::CUcontext,
    device: sys::CUdevice,
}

// SAFETY: a context may be bound to any number of threads at once.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub(crate) fn retain(gpu: &Gpu) -> Result<Arc<Self>> {
        check_no_fault()?;
        let mut handle = ptr::null_mut();
        let device = gpu.device.as_raw();
        // SAFETY: the driver writes one handle.
        unsafe { sys::cuDevicePrimaryCtxRetain(&mut handle, device) }
            .check("cuDevicePrimaryCtxRetain")?;
        Ok(Arc::new(Self { handle, device }))
    }

    pub(crate) fn handle(&self) -> sys::CUcontext {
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
    pub(super) fn call<S: Status>(
        &self,
        name: &'static str,
        call: impl FnOnce() -> S,
    ) -> Result<S::Value> {
        self.enter()?;
        call().check(name)
    }

    /// Binds it to this thread, unless there has been a fault.
    pub(super) fn enter(&self) -> Result<()> {
        check_no_fault()?;
        self.bind().check("cuCtxSetCurrent")
    }

    /// Ties something that was made in this context to it.
    pub(super) fn own<T>(self: &Arc<Self>, resource: T) -> Owned<T> {
        Owned { resource: ManuallyDrop::new(resource), context: self.clone() }
    }

    fn bind(&self) -> sys::CUresult {
        // SAFETY: the context is retained.
        unsafe { sys::cuCtxSetCurrent(self.handle) }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it matches the retain, and nothing that was made in the context outlives this.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

/// A resource that keeps its context alive, and is dropped with that context bound.
#[derive(Debug)]
pub(super) struct Owned<T> {
    resource: ManuallyDrop<T>,
    context: Arc<Context>,
}

impl<T> Owned<T> {
    pub(super) fn context(&self) -> &Context {
        &self.context
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.resource
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // If the context cannot be bound, the resource goes when the context does.
        if self.context.bind().split().is_ok() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.resource) };
        }
    }
}
