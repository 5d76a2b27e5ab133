//! Kiln beside `cust`: one context, ordered streams, and shared memory.

use std::any::Any;

use cust::context::{Context, CurrentContext};
use cust::memory::{DeviceCopy, DevicePointer, DeviceSlice};
use cust::stream::Stream;
use device_api::{Buffer, Error, Result};
use kernel_std::bytemuck::Pod;

use crate::driver::{self, Event, Gpu};
use crate::{CudaDevice, CudaQueue};

impl CudaDevice {
    /// Opens the device of a context of `cust`, and leaves that context current. Both retain the GPU's
    /// primary context, so either may be dropped first.
    pub fn from_cust(context: &Context) -> Result<Self> {
        let device =
            CurrentContext::set_current(context).and_then(|()| CurrentContext::get_device());
        let device = device.map_err(|error| Error::Driver {
            call: "finding the context's device",
            code: error as i32,
            cause: error.to_string(),
        })?;
        let count = driver::count_gpus()?;
        let is_it = |&index: &u32| Gpu::query(index).is_ok_and(|gpu| gpu.device == device.as_raw());
        // If none will do, opening the GPU of that number tells why.
        Self::new((0..count).find(is_it).unwrap_or(device.as_raw().unsigned_abs()))
    }

    /// A buffer over the memory of a slice, with no copy. `owner`, which may be the `DeviceBuffer` itself
    /// or an `Arc` of it, is dropped once the buffer and all work on it are gone.
    ///
    /// # Safety
    ///
    /// As for [`Buffer::from_foreign`]. [`CudaQueue::wait_for_cust`] and [`CudaQueue::signal_cust`] keep
    /// the work of the two sides apart.
    pub unsafe fn buffer_from_cust<T: Pod + DeviceCopy>(
        &self,
        name: &str,
        slice: DeviceSlice<T>,
        owner: impl Any + Send + Sync,
    ) -> Result<Buffer<T>> {
        // SAFETY: the caller vouches for the memory.
        unsafe {
            Buffer::from_foreign(self, name, slice.as_device_ptr().as_raw(), slice.len(), owner)
        }
    }

    /// The memory of one of its buffers as a slice, with no copy.
    ///
    /// # Safety
    ///
    /// The slice must not be used once the buffer is gone. While a queue's work uses the buffer, nothing
    /// may write through the slice, nor read what that work writes.
    pub unsafe fn cust_slice<T: Pod + DeviceCopy>(
        &self,
        buffer: &Buffer<T>,
    ) -> Result<DeviceSlice<T>> {
        let address = self.shared.ledger.address(buffer.region(0, 0)?, 0)?;
        // SAFETY: these are the buffer's elements, and the caller vouches for their use.
        Ok(unsafe {
            DeviceSlice::from_raw_parts(DevicePointer::from_raw(address), buffer.len() as usize)
        })
    }
}

impl CudaQueue {
    /// Makes the queue's later work wait for the work so far of a stream in its context. The host does not wait.
    pub fn wait_for_cust(&mut self, stream: &Stream) -> Result<()> {
        let event = Event::new(&self.shared.context)?;
        // SAFETY: both streams are live.
        unsafe {
            event.record(stream.as_inner().cast())?;
            self.with_stream(&[], |own| event.hold_back(own))?
        }
    }

    /// Makes a stream's later work wait for the queue's work so far. The host does not wait.
    pub fn signal_cust(&mut self, stream: &Stream) -> Result<()> {
        let event = Event::new(&self.shared.context)?;
        // SAFETY: both streams are live.
        unsafe {
            self.with_stream(&[], |own| event.record(own))??;
            event.hold_back(stream.as_inner().cast())
        }
    }
}
