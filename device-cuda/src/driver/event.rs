//! A place in a stream.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use device_api::Result;

use super::context::{Context, Owned};
use super::status::check;
use super::sys::{self, Handle};

#[derive(Debug)]
pub(crate) struct Event(Owned<Handle>);

impl Event {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: the driver writes one handle, which that function destroys once no stream needs it.
        let event = unsafe {
            let make = |it: &mut _| sys::cuEventCreate(it, 0);
            context.own("cuEventCreate", ptr::null_mut(), make, sys::cuEventDestroy_v2)
        };
        event.map(Self)
    }

    /// Puts it after a stream's work so far.
    ///
    /// # Safety
    ///
    /// The stream must be live. The driver refuses one of another context.
    pub(crate) unsafe fn record(&self, stream: *mut c_void) -> Result<()> {
        // SAFETY: both are live.
        self.0
            .context
            .call("cuEventRecord", || unsafe { sys::cuEventRecord(self.0.handle, stream) })
    }

    /// Makes a stream's later work wait for it.
    ///
    /// # Safety
    ///
    /// The stream must be live.
    pub(crate) unsafe fn hold_back(&self, stream: *mut c_void) -> Result<()> {
        // SAFETY: both are live.
        let wait = || unsafe { sys::cuStreamWaitEvent(stream, self.0.handle, 0) };
        self.0.context.call("cuStreamWaitEvent", wait)
    }

    pub(crate) fn is_done(&self) -> Result<bool> {
        self.0.context.enter()?;
        // SAFETY: the event is live.
        match unsafe { sys::cuEventQuery(self.0.handle) } {
            sys::NOT_READY => Ok(false),
            code => check("cuEventQuery", code).map(|()| true),
        }
    }

    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        self.0
            .context
            .wait("cuEventSynchronize", || unsafe { sys::cuEventSynchronize(self.0.handle) })
    }

    /// The time since another event of its context, once both are done.
    pub(crate) fn seconds_since(&self, earlier: &Self) -> Result<f64> {
        let mut milliseconds = 0.0;
        // SAFETY: both are live, and the driver writes one number.
        self.0.context.call("cuEventElapsedTime", || unsafe {
            sys::cuEventElapsedTime(&mut milliseconds, earlier.0.handle, self.0.handle)
        })?;
        Ok(f64::from(milliseconds) / 1000.0)
    }
}
