//! Buffers over memory that other code has allocated.

use std::any::Any;

use bytemuck::Pod;

use crate::ledger::Memory;
use crate::{Buffer, Device, Error, MemDesc, Result};

/// Memory of a device that the caller of [`Buffer::from_foreign`] has vouched for.
#[derive(Debug)]
pub struct ForeignMemory {
    pub(crate) desc: MemDesc,
    address: u64,
    _owner: Box<dyn Any + Send + Sync>,
}

impl Memory for ForeignMemory {
    fn address(&self) -> u64 {
        self.address
    }
}

impl<T: Pod> Buffer<T> {
    /// A buffer over `len` elements at an address of the device, with no copy. `owner` is dropped once
    /// the buffer and all work on it are gone. The device's statistics leave the memory out.
    ///
    /// # Errors
    ///
    /// If the address is null or not aligned, or the device takes no foreign memory.
    ///
    /// # Safety
    ///
    /// The elements must be initialised memory that this device can read and write, until `owner` is
    /// dropped. While a queue's work uses them, other code must not write them, nor read those that the
    /// work writes.
    #[allow(unsafe_code, reason = "the caller vouches for the memory")]
    pub unsafe fn from_foreign(
        device: &dyn Device,
        name: &str,
        address: u64,
        len: usize,
        owner: impl Any + Send + Sync,
    ) -> Result<Self> {
        let len = Self::checked_len(name, len)?;
        let desc = MemDesc::new(name, Self::bytes_of(len));
        // Allocators give no elements a null address.
        let address = if len == 0 { align_of::<T>() as u64 } else { address };
        let is_aligned = address != 0 && address.is_multiple_of(align_of::<T>() as u64);
        if !is_aligned || address.checked_add(desc.bytes).is_none() {
            let message = format!("the elements of buffer `{name}` cannot start at {address:#x}");
            return Err(Error::Invalid(message));
        }
        let raw = device.mem_import(ForeignMemory { desc, address, _owner: Box::new(owner) })?;
        Ok(Self::from_raw(raw, len))
    }
}
