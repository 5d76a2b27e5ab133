//! Memory on a GPU, and memory of the host that it can reach.

use std::ptr;
use std::sync::Arc;

use device_api::backend::Memory;
use device_api::{Error, MemDesc, Result};

use super::context::{Context, Owned};
use super::sys;

/// Uninitialised device memory, which the driver aligns to 256 bytes.
#[derive(Debug)]
pub(crate) struct DeviceMemory(Owned<u64>);

impl DeviceMemory {
    pub(crate) fn new(context: &Arc<Context>, desc: &MemDesc) -> Result<Self> {
        // The driver refuses a size of 0, and an empty buffer needs an address too.
        let bytes = usize::try_from(desc.bytes.max(1)).map_err(|_| desc.out_of_memory())?;
        // SAFETY: the driver writes one address, which that function frees.
        let memory = unsafe {
            context.own("cuMemAlloc", 0, |it| sys::cuMemAlloc_v2(it, bytes), sys::cuMemFree_v2)
        };
        memory.map(Self).map_err(|error| naming(desc, error))
    }
}

/// Has a want of memory name the buffer that it was for.
fn naming(desc: &MemDesc, error: Error) -> Error {
    match error {
        Error::OutOfMemory { .. } => desc.out_of_memory(),
        other => other,
    }
}

impl Memory for DeviceMemory {
    fn address(&self) -> u64 {
        self.0.handle
    }
}

/// Uninitialised, page-locked memory of the host. A stream copies to and from it without waiting.
#[derive(Debug)]
pub(crate) struct PinnedMemory {
    memory: Owned<*mut u8>,
    bytes: usize,
}

impl PinnedMemory {
    pub(crate) fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        const DEVICE_MAP: u32 = 2;
        // SAFETY: the driver writes one pointer, which that function frees.
        let memory = unsafe {
            let make = |it: &mut _| sys::cuMemHostAlloc(it, bytes, DEVICE_MAP);
            context.own("cuMemHostAlloc", ptr::null_mut(), make, sys::cuMemFreeHost)
        }?;
        Ok(Self { memory, bytes })
    }

    pub(crate) fn as_ptr(&self) -> *mut u8 {
        self.memory.handle
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Where a kernel finds it.
    pub(super) fn device_address(&self) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the memory is mapped, and the driver writes one address.
        self.memory.context.call("cuMemHostGetDevicePointer", || unsafe {
            sys::cuMemHostGetDevicePointer_v2(&mut address, self.as_ptr(), 0)
        })?;
        Ok(address)
    }
}

/// A buffer in the host's memory, which kernels reach across the bus. It is never managed memory: nothing
/// migrates.
#[derive(Debug)]
pub(crate) struct MappedMemory {
    _memory: PinnedMemory,
    address: u64,
}

impl MappedMemory {
    pub(crate) fn new(context: &Arc<Context>, desc: &MemDesc) -> Result<Self> {
        let bytes = usize::try_from(desc.bytes.max(1)).map_err(|_| desc.out_of_memory())?;
        let memory = PinnedMemory::new(context, bytes).map_err(|error| naming(desc, error))?;
        Ok(Self { address: memory.device_address()?, _memory: memory })
    }
}

impl Memory for MappedMemory {
    fn address(&self) -> u64 {
        self.address
    }
}
