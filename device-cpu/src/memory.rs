//! Buffers on the host's heap.

use std::alloc::{self, Layout};

use device_api::MemDesc;
use device_api::backend::Memory;

/// Zeroed bytes that are known by their address alone, as a GPU's are.
pub(crate) struct HostMemory {
    base: usize,
    layout: Layout,
}

impl HostMemory {
    pub(crate) fn zeroed(bytes: u64) -> Option<Self> {
        // Aligned by hand: for a large alignment the allocator zeroes every page itself, and
        // otherwise it takes pages that the system zeroes when they are first touched.
        let size = usize::try_from(bytes).ok()?.checked_add(MemDesc::ALIGNMENT)?;
        let layout = Layout::from_size_align(size, 1).ok()?;
        // SAFETY: the size is not zero.
        let base = unsafe { alloc::alloc_zeroed(layout) };
        (!base.is_null()).then(|| Self { base: base.expose_provenance(), layout })
    }
}

impl Memory for HostMemory {
    fn address(&self) -> u64 {
        self.base.next_multiple_of(MemDesc::ALIGNMENT) as u64
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: this is the pointer and the layout of the allocation.
        unsafe { alloc::dealloc(std::ptr::with_exposed_provenance_mut(self.base), self.layout) }
    }
}
