//! Work in order on a GPU.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use device_api::Result;
use kernel_std::abi::LaunchHeader;

use super::context::{Context, Owned};
use super::status::check;
use super::sys::{self, Code, Handle};
use super::{Event, Function};

/// A kernel takes the launch header, and then up to eight [`Args`](device_api::Args).
const MAX_PARAMETERS: usize = 1 + 8;

/// Copies and launches, done in the order given.
#[derive(Debug)]
pub(crate) struct Stream(Owned<Handle>);

impl Stream {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: the driver writes one handle, which that function destroys.
        let stream = unsafe {
            let make = |it: &mut _| sys::cuStreamCreateWithPriority(it, 0, 0);
            context.own("cuStreamCreate", ptr::null_mut(), make, sys::cuStreamDestroy_v2)
        };
        stream.map(Self)
    }

    /// The handle, with its context bound to this thread.
    pub(crate) fn bound_handle(&self) -> Result<*mut c_void> {
        self.0.context.enter().map(|()| self.0.handle)
    }

    pub(crate) fn wait(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.0
            .context
            .wait("cuStreamSynchronize", || unsafe { sys::cuStreamSynchronize(self.0.handle) })
    }

    pub(crate) fn record(&self, event: &Event) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { event.record(self.0.handle) }
    }

    /// Makes its later work wait for an event.
    pub(crate) fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { event.hold_back(self.0.handle) }
    }

    /// # Safety
    ///
    /// The bytes at both ends must stay alive, and nothing else may write them, until the stream has
    /// done this.
    pub(crate) unsafe fn start_write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ends.
        self.transfer("cuMemcpyHtoDAsync", bytes, |stream| unsafe {
            sys::cuMemcpyHtoDAsync_v2(to, from, bytes, stream)
        })
    }

    /// # Safety
    ///
    /// As for [`start_write`](Self::start_write), and nothing may read the host's bytes meanwhile.
    pub(crate) unsafe fn start_read(&self, from: u64, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ends.
        self.transfer("cuMemcpyDtoHAsync", bytes, |stream| unsafe {
            sys::cuMemcpyDtoHAsync_v2(to, from, bytes, stream)
        })
    }

    /// # Safety
    ///
    /// As many bytes at the device address must be alive, with no other stream at work on them.
    pub(crate) unsafe fn write(&self, to: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the copy is over when this returns.
        self.finish(bytes.len(), || unsafe { self.start_write(to, bytes.as_ptr(), bytes.len()) })
    }

    /// # Safety
    ///
    /// As for [`write`](Self::write).
    pub(crate) unsafe fn read(&self, from: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the copy is over when this returns.
        self.finish(bytes.len(), || unsafe {
            self.start_read(from, bytes.as_mut_ptr(), bytes.len())
        })
    }

    /// Starts a copy of borrowed bytes, and waits for it. The driver may use those late, if they are
    /// pinned or the GPU shares the host's pages, so nothing that can fail comes between the two.
    fn finish(&self, bytes: usize, start: impl FnOnce() -> Result<()>) -> Result<()> {
        start()?;
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the stream is live, and the copy has bound its context.
        check("cuStreamSynchronize", unsafe { sys::cuStreamSynchronize(self.0.handle) })
    }

    /// # Safety
    ///
    /// The bytes at both addresses must be apart, and stay alive until the stream has done this.
    pub(crate) unsafe fn copy(&self, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ends.
        self.transfer("cuMemcpyDtoDAsync", bytes, |stream| unsafe {
            sys::cuMemcpyDtoDAsync_v2(to, from, bytes, stream)
        })
    }

    /// # Safety
    ///
    /// The bytes at the device address must stay alive until the stream has done this.
    pub(crate) unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the bytes.
        self.transfer("cuMemsetD8Async", bytes, |stream| unsafe {
            sys::cuMemsetD8Async(address, 0, bytes, stream)
        })
    }

    /// Launches enough blocks for the header's count, or as many as the GPU holds at once: a kernel
    /// loops over its indices.
    ///
    /// # Safety
    ///
    /// The arguments must be the kernel's. The function, and the memory that they and the header
    /// name, must be of this stream's context, and stay alive until the stream has done this.
    pub(crate) unsafe fn launch<'a>(
        &self,
        function: &Function,
        header: &LaunchHeader,
        arguments: impl Iterator<Item = &'a [u8]>,
    ) -> Result<()> {
        let mut parameters = [ptr::null_mut::<c_void>(); MAX_PARAMETERS];
        parameters[0] = ptr::from_ref(header).cast_mut().cast();
        // The compiler gives an argument of no size no parameter.
        for (i, bytes) in arguments.filter(|bytes| !bytes.is_empty()).enumerate() {
            parameters[1 + i] = bytes.as_ptr().cast_mut().cast();
        }
        let Function { handle, block, block_indices, resident_blocks, .. } = *function;
        let grid = header.count.div_ceil(block_indices).min(resident_blocks);
        let stream = self.0.handle;
        let parameters = parameters.as_mut_ptr();
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        self.0.context.call("cuLaunchKernel", || unsafe {
            sys::cuLaunchKernel(
                handle,
                grid,
                1,
                1,
                block,
                1,
                1,
                0,
                stream,
                parameters,
                ptr::null_mut(),
            )
        })
    }

    /// An empty range may lie at the very end of its allocation, so the driver is not shown one.
    fn transfer(
        &self,
        name: &'static str,
        bytes: usize,
        call: impl FnOnce(Handle) -> Code,
    ) -> Result<()> {
        if bytes == 0 {
            return super::check_no_fault();
        }
        self.0.context.call(name, || call(self.0.handle))
    }
}
