//! One kernel, compiled by the driver, and the shape of its launches.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Arc;

use cust::sys::{self, CUfunction_attribute as Attribute, CUjit_option, CUresult};
use device_api::{Error, Result};

use super::context::{Context, Owned};
use super::status::has_code;
use super::{Gpu, fault, gpu};

/// The most threads in a block. Larger blocks save few more atomics, and wait longer at barriers.
const MAX_BLOCK: i32 = 256;
/// The shared memory that the system takes for each block, at most.
const RESERVED_SHARED_BYTES: u32 = 1024;

#[derive(Debug)]
struct Module(sys::CUmodule);

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: this owns the module, and queues hold it until their launches are done.
        unsafe { sys::cuModuleUnload(self.0) };
    }
}

#[derive(Debug)]
pub(crate) struct Function {
    pub(super) handle: sys::CUfunction,
    /// The threads of a block: whole warps.
    pub(super) block: u32,
    /// The blocks that the whole GPU holds at once.
    pub(super) resident_blocks: u32,
    tag: u32,
    _module: Owned<Module>,
}

// SAFETY: a module and its function may be used from any thread that has their context bound.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

impl Function {
    /// Compiles a module of PTX, and takes its entry of this name.
    pub(crate) fn compile(
        context: &Arc<Context>,
        gpu: &Gpu,
        kernel: &'static str,
        source: String,
    ) -> Result<Self> {
        let module = load_module(context, kernel, &c_string(kernel, source)?)?;
        let name = c_string(kernel, kernel.into())?;
        let mut handle = ptr::null_mut();
        let mut blocks = 0;
        let mut block = 0;
        let mut shared = 0;
        // SAFETY: the module is live, and the driver writes one handle.
        context.call("cuModuleGetFunction", || unsafe {
            sys::cuModuleGetFunction(&mut handle, module.0, name.as_ptr())
        })?;
        // SAFETY: the function is live, and the driver writes two numbers.
        context.call("cuOccupancyMaxPotentialBlockSize", || unsafe {
            sys::cuOccupancyMaxPotentialBlockSize(
                &mut blocks,
                &mut block,
                handle,
                None,
                0,
                MAX_BLOCK,
            )
        })?;
        let block = block.unsigned_abs();
        let resident_blocks = blocks.unsigned_abs();
        if block == 0 || resident_blocks == 0 {
            let cause = format!("{} has no room for one warp of it", gpu.info.name);
            return Err(Error::BadKernel { kernel, cause });
        }

        // SAFETY: the function is live, and the driver writes one number.
        context.call("cuFuncGetAttribute", || unsafe {
            sys::cuFuncGetAttribute(
                &mut shared,
                Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                handle,
            )
        })?;
        let blocks = resident_blocks.div_ceil(gpu.multiprocessors);
        let percent = carveout(blocks, shared.unsigned_abs(), gpu.shared_bytes);
        let attribute = Attribute::CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
        // SAFETY: the function is live.
        context.call("cuFuncSetAttribute", || unsafe {
            sys::cuFuncSetAttribute(handle, attribute, percent)
        })?;

        tracing::debug!(kernel, block, resident_blocks, carveout = percent, "compiled");
        Ok(Self { handle, block, resident_blocks, tag: fault::tag(kernel), _module: module })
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

fn c_string(kernel: &'static str, text: String) -> Result<CString> {
    CString::new(text).map_err(|error| Error::BadKernel { kernel, cause: error.to_string() })
}

fn load_module(context: &Arc<Context>, kernel: &'static str, ptx: &CStr) -> Result<Owned<Module>> {
    let mut log = [0u8; 1024];
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
    let mut handle = ptr::null_mut();
    // SAFETY: the text ends in a zero, each option has its value, and the log is as long as is said.
    let loaded = context.call("cuModuleLoadDataEx", || unsafe {
        let count = options.len() as u32;
        let values = values.as_mut_ptr();
        sys::cuModuleLoadDataEx(
            &mut handle,
            ptx.as_ptr().cast(),
            count,
            options.as_mut_ptr(),
            values,
        )
    });
    match loaded {
        Ok(()) => Ok(context.own(Module(handle))),
        Err(error) if has_code(&error, CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION) => {
            Err(gpu::too_old_for_ptx())
        }
        Err(error) if has_code(&error, CUresult::CUDA_ERROR_INVALID_PTX) => {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            let cause = format!("the driver refuses its PTX: {}", log.trim().replace('\n', "; "));
            Err(Error::BadKernel { kernel, cause })
        }
        Err(error) => Err(error),
    }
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
