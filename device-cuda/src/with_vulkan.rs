//! Buffers over memory that Vulkan has exported.

use std::os::fd::OwnedFd;

use bytemuck::Pod;
use device_api::{Buffer, Result};

use crate::CudaDevice;
use crate::driver::Imported;

impl CudaDevice {
    /// A buffer over all of a `VkDeviceMemory`, with no copy. The device's statistics leave it out.
    ///
    /// `file` comes from `vkGetMemoryFdKHR`, for the handle type `OPAQUE_FD`. `bytes` is the
    /// `allocationSize`, and `is_dedicated` says whether there was a `VkMemoryDedicatedAllocateInfo`.
    ///
    /// # Errors
    ///
    /// If the driver refuses the memory.
    ///
    /// # Safety
    ///
    /// The memory must be as described, and of the physical device with this [`uuid`](CudaDevice::uuid).
    /// While a queue's work uses it, Vulkan must not write it, nor read what the work writes.
    pub unsafe fn buffer_from_vulkan<T: Pod>(
        &self,
        name: &str,
        file: OwnedFd,
        bytes: u64,
        is_dedicated: bool,
    ) -> Result<Buffer<T>> {
        // SAFETY: the caller vouches for the memory, and the buffer keeps its mapping alive.
        unsafe {
            let memory = Imported::new(&self.shared.context, file, bytes, is_dedicated)?;
            let len = bytes.checked_div(size_of::<T>() as u64).unwrap_or(0) as usize;
            Buffer::from_foreign(self, name, memory.address(), len, memory)
        }
    }
}
