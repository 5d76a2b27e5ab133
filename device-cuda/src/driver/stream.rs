//! Work in order on a GPU, and its timing.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cust::event::{Event, EventFlags};
use cust::stream::StreamFlags;
use cust::sys;
use device_api::Result;
use kernel_std::abi::LaunchHeader;

use super::Function;
use super::context::{Context, Owned};

/// A kernel takes the launch header, and then up to eight [`Args`](device_api::Args).
const MAX_PARAMETERS: usize = 1 + 8;

/// Copies and launches, done in the order given.
#[derive(Debug)]
pub(crate) struct Stream(Owned<cust::stream::Stream>);

impl Stream {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        let create = || cust::stream::Stream::new(StreamFlags::DEFAULT, None);
        Ok(Self(context.own(context.call("cuStreamCreate", create)?)))
    }

    /// The handle, with its context bound to this thread.
    pub(crate) fn bound_handle(&self) -> Result<sys::CUstream> {
        self.0.context().enter().map(|()| self.0.as_inner())
    }

    pub(crate) fn wait(&self) -> Result<()> {
        self.0.context().call("cuStreamSynchronize", || self.0.synchronize())
    }

    /// # Safety
    ///
    /// The bytes, and as many at the device address, must stay alive until the stream has done this.
    pub(crate) unsafe fn write(&self, to: u64, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for both ends.
        self.transfer("cuMemcpyHtoDAsync", bytes.len(), |stream| unsafe {
            sys::cuMemcpyHtoDAsync_v2(to, bytes.as_ptr().cast(), bytes.len(), stream)
        })
    }

    /// # Safety
    ///
    /// As for [`write`](Self::write), and nothing may touch the bytes meanwhile.
    pub(crate) unsafe fn read(&self, from: u64, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the caller vouches for both ends.
        self.transfer("cuMemcpyDtoHAsync", bytes.len(), |stream| unsafe {
            sys::cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr().cast(), from, bytes.len(), stream)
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
        let Function { handle, block, resident_blocks, .. } = *function;
        let grid = header.count.div_ceil(block).min(resident_blocks);
        let stream = self.0.as_inner();
        let parameters = parameters.as_mut_ptr();
        // SAFETY: the caller vouches for the arguments, which the driver copies before it returns.
        self.0.context().call("cuLaunchKernel", || unsafe {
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
        call: impl FnOnce(sys::CUstream) -> sys::CUresult,
    ) -> Result<()> {
        if bytes == 0 {
            return super::check_no_fault();
        }
        self.0.context().call(name, || call(self.0.as_inner()))
    }
}

/// Measures the device's time between two places in a stream.
#[derive(Debug)]
pub(crate) struct Stopwatch {
    start: Owned<Event>,
    stop: Owned<Event>,
}

impl Stopwatch {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        let event = || {
            let event = context.call("cuEventCreate", || Event::new(EventFlags::DEFAULT));
            event.map(|event| context.own(event))
        };
        Ok(Self { start: event()?, stop: event()? })
    }

    pub(crate) fn start(&self, stream: &Stream) -> Result<()> {
        self.start.context().call("cuEventRecord", || self.start.record(&stream.0))
    }

    pub(crate) fn stop(&self, stream: &Stream) -> Result<()> {
        self.stop.context().call("cuEventRecord", || self.stop.record(&stream.0))
    }

    /// The time, once the stream has passed the stop.
    pub(crate) fn seconds(&self) -> Result<f64> {
        let elapsed = || self.stop.elapsed_time_f32(&self.start);
        Ok(f64::from(self.stop.context().call("cuEventElapsedTime", elapsed)?) / 1000.0)
    }
}
