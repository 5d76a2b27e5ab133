//! Memory that a graphics API has exported.

use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::ptr;
use std::sync::Arc;

use device_api::Result;

use super::context::{Context, Owned};
use super::sys::{self, ExternalBuffer, ExternalMemory, Handle};

/// An allocation of another API, and its address in a context.
#[derive(Debug)]
pub(crate) struct Imported {
    /// It must be freed first.
    mapping: Owned<u64>,
    _memory: Owned<Handle>,
}

impl Imported {
    /// # Safety
    ///
    /// The file must stand for an allocation of this size, on the context's GPU.
    pub(crate) unsafe fn new(
        context: &Arc<Context>,
        file: OwnedFd,
        bytes: u64,
        is_dedicated: bool,
    ) -> Result<Self> {
        const OPAQUE_FD: u32 = 1;
        let whole = ExternalMemory {
            kind: OPAQUE_FD,
            padding: 0,
            file: [file.as_raw_fd(), 0, 0, 0],
            bytes,
            flags: is_dedicated.into(),
            reserved: [0; 16],
        };
        // SAFETY: the caller vouches for the file, and the driver writes one handle, which that function ends.
        let memory = unsafe {
            let import = |it: &mut _| sys::cuImportExternalMemory(it, &whole);
            context.own(
                "cuImportExternalMemory",
                ptr::null_mut(),
                import,
                sys::cuDestroyExternalMemory,
            )
        }?;
        // The driver has taken the file over.
        let _ = file.into_raw_fd();
        let part = ExternalBuffer { offset: 0, bytes, flags: 0, reserved: [0; 16] };
        // SAFETY: the memory is live, and the driver writes one address, which that function frees.
        let mapping = unsafe {
            let map = |it: &mut _| sys::cuExternalMemoryGetMappedBuffer(it, memory.handle, &part);
            context.own("cuExternalMemoryGetMappedBuffer", 0, map, sys::cuMemFree_v2)
        }?;
        Ok(Self { mapping, _memory: memory })
    }

    pub(crate) fn address(&self) -> u64 {
        self.mapping.handle
    }
}
