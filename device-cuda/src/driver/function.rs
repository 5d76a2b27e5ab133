//! One kernel, compiled by the driver, and the shape of its launches.

use std::ptr;
use std::sync::Arc;

use device_api::{Error, Result};

use super::context::{Context, Owned};
use super::module::{self, Route, c_string};
use super::sys::{self, Handle};
use super::{Gpu, fault};

/// The most threads in a block. Larger blocks save few more atomics, and wait longer at barriers.
const MAX_BLOCK: i32 = 256;
/// The shared memory that the system takes for each block, at most.
const RESERVED_SHARED_BYTES: u32 = 1024;

/// Two of the `CUfunction_attribute`s.
const SHARED_BYTES: i32 = 1;
const PREFERRED_CARVEOUT: i32 = 9;

/// A module of PTX with one kernel.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) kernel: &'static str,
    pub(crate) entry: String,
    pub(crate) text: String,
    pub(crate) route: Route,
    /// If each index takes a whole block, the threads of that block.
    pub(crate) block_threads: Option<u32>,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub(super) handle: Handle,
    /// The threads of a block: whole warps.
    pub(super) block: u32,
    /// The indices that a block works on at once.
    pub(super) block_indices: u32,
    /// The blocks that the whole GPU holds at once.
    pub(super) resident_blocks: u32,
    tag: u32,
    _module: Owned<Handle>,
}

// SAFETY: a module and its function may be used from any thread that has their context bound.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

impl Function {
    pub(crate) fn compile(context: &Arc<Context>, gpu: &Gpu, source: Source) -> Result<Self> {
        let Source { kernel, entry, text, route, block_threads } = source;
        let module = module::load(context, kernel, &c_string(kernel, text)?, route)?;
        let name = c_string(kernel, entry)?;
        let mut handle = ptr::null_mut();
        let mut shared = 0;
        // SAFETY: the module is live, and the driver writes one handle.
        context.call("cuModuleGetFunction", || unsafe {
            sys::cuModuleGetFunction(&mut handle, module.handle, name.as_ptr())
        })?;
        let mut blocks = 0;
        let mut block = block_threads.unwrap_or(0) as i32;
        if block_threads.is_some() {
            // SAFETY: the function is live, and the driver writes one number.
            context.call("cuOccupancyMaxActiveBlocksPerMultiprocessor", || unsafe {
                sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, handle, block, 0)
            })?;
            blocks *= gpu.multiprocessors as i32;
        } else {
            // SAFETY: the function is live, and the driver writes two numbers.
            context.call("cuOccupancyMaxPotentialBlockSize", || unsafe {
                sys::cuOccupancyMaxPotentialBlockSize(
                    &mut blocks,
                    &mut block,
                    handle,
                    ptr::null(),
                    0,
                    MAX_BLOCK,
                )
            })?;
        }
        let block = block.unsigned_abs();
        let resident_blocks = blocks.unsigned_abs();
        if block == 0 || resident_blocks == 0 {
            let cause = format!("{} has no room for one block of it", gpu.info.name);
            return Err(Error::BadKernel { kernel, cause });
        }

        // SAFETY: the function is live, and the driver writes one number.
        context.call("cuFuncGetAttribute", || unsafe {
            sys::cuFuncGetAttribute(&mut shared, SHARED_BYTES, handle)
        })?;
        let blocks = resident_blocks.div_ceil(gpu.multiprocessors);
        let percent = carveout(blocks, shared.unsigned_abs(), gpu.shared_bytes);
        // SAFETY: the function is live.
        context.call("cuFuncSetAttribute", || unsafe {
            sys::cuFuncSetAttribute(handle, PREFERRED_CARVEOUT, percent)
        })?;

        tracing::debug!(kernel, block, resident_blocks, carveout = percent, "compiled");
        let block_indices = if block_threads.is_some() { 1 } else { block };
        Ok(Self {
            handle,
            block,
            block_indices,
            resident_blocks,
            tag: fault::tag(kernel),
            _module: module,
        })
    }

    /// The number that the kernel writes to its stream's breadcrumb, so that a fault can name it.
    pub(crate) fn tag(&self) -> u32 {
        self.tag
    }
}

/// The smallest shared-memory carveout, in percent, that fits a multiprocessor's blocks. The rest is
/// L1 cache. A carveout of 0 would lower the occupancy below what the registers allow.
fn carveout(blocks: u32, bytes_per_block: u32, most_bytes: u32) -> i32 {
    let needed = blocks * (bytes_per_block.next_multiple_of(256) + RESERVED_SHARED_BYTES);
    (100 * needed).div_ceil(most_bytes).min(100) as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_carveout_holds_every_resident_block_and_little_more() {
        assert_eq!(carveout(8, 256, 228 << 10), 5);
        assert_eq!(carveout(2, 0, 228 << 10), 1);
        assert_eq!(carveout(4, 16 << 10, 64 << 10), 100);
    }
}
