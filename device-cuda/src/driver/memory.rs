//! Memory on a GPU.

use std::sync::Arc;

use cust::sys::{self, CUresult};
use device_api::backend::Memory;
use device_api::{MemDesc, Result};

use super::context::{Context, Owned};
use super::status::has_code;

#[derive(Debug)]
struct Address(sys::CUdeviceptr);

impl Drop for Address {
    fn drop(&mut self) {
        // SAFETY: this owns the allocation, and queues hold it until their work is done.
        unsafe { sys::cuMemFree_v2(self.0) };
    }
}

/// Uninitialised device memory, which the driver aligns to 256 bytes.
#[derive(Debug)]
pub(crate) struct DeviceMemory(Owned<Address>);

impl DeviceMemory {
    pub(crate) fn new(context: &Arc<Context>, desc: &MemDesc) -> Result<Self> {
        // The driver refuses a size of 0, and an empty buffer needs an address too.
        let bytes = usize::try_from(desc.bytes.max(1)).map_err(|_| desc.out_of_memory())?;
        let mut address = 0;
        // SAFETY: the driver writes one address.
        match context.call("cuMemAlloc", || unsafe { sys::cuMemAlloc_v2(&mut address, bytes) }) {
            Ok(()) => Ok(Self(context.own(Address(address)))),
            Err(e) if has_code(&e, CUresult::CUDA_ERROR_OUT_OF_MEMORY) => Err(desc.out_of_memory()),
            Err(error) => Err(error),
        }
    }
}

impl Memory for DeviceMemory {
    fn address(&self) -> u64 {
        self.0.0
    }
}
