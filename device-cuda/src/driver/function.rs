//! One kernel, compiled by the driver, and the shape of its launches.

use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Arc;

use device_api::{Error, Result};

use super::context::{Context, Owned};
use super::status::has_code;
use super::sys::{self, Handle};
use super::{Gpu, fault, gpu};

/// The most threads in a block. Larger blocks save few more atomics, and wait longer at barriers.
const MAX_BLOCK: i32 = 256;
/// The shared memory that the system takes for each block, at most.
const RESERVED_SHARED_BYTES: u32 = 1024;

/// Two of the `CUfunction_attribute`s.
const SHARED_BYTES: i32 = 1;
const PREFERRED_CARVEOUT: i32 = 9;
/// The `CUjit_option`s for the buffer of the log of errors, and its size.
const ERROR_LOG_OPTIONS: [i32; 2] = [5, 6];
/// A `CUjitInputType`.
const INPUT_PTX: i32 = 1;

/// A module of PTX with one kernel.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) kernel: &'static str,
    pub(crate) entry: String,
    pub(crate) text: String,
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
        let Source { kernel, entry, text, block_threads } = source;
        let module = load_module(context, kernel, &c_string(kernel, text)?)?;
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
                    std::env::var("TMP_BLOCK")
                        .ok()
                        .and_then(|it| {
                            it.split(',').find_map(|it| it.strip_prefix(kernel)?.parse().ok())
                        })
                        .unwrap_or(MAX_BLOCK),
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

fn c_string(kernel: &'static str, text: String) -> Result<CString> {
    CString::new(text).map_err(|error| Error::BadKernel { kernel, cause: error.to_string() })
}

fn load_module(context: &Arc<Context>, kernel: &'static str, ptx: &CStr) -> Result<Owned<Handle>> {
    let mut log = [0u8; 1024];
    let mut options = ERROR_LOG_OPTIONS;
    let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
    // The driver compiles one module at a time if it is given their text, and several through its linker.
    // SAFETY: each option has its value, the log is as long as is said and outlives the link, the text
    // ends in a zero, and the image lives as long as the link.
    let loaded = (|| unsafe {
        if std::env::var_os("TMP_NO_LINK").is_some() {
            let load = |it: &mut _| {
                sys::cuModuleLoadDataEx(it, ptx.as_ptr(), 0, ptr::null_mut(), ptr::null_mut())
            };
            return context.own("cuModuleLoadDataEx", ptr::null_mut(), load, sys::cuModuleUnload);
        }
        let create =
            |it: &mut _| sys::cuLinkCreate_v2(2, options.as_mut_ptr(), values.as_mut_ptr(), it);
        let link = context.own("cuLinkCreate", ptr::null_mut(), create, sys::cuLinkDestroy)?;
        let [text, name] = [ptx.as_ptr(), c"kernel".as_ptr()];
        let bytes = ptx.count_bytes() + 1;
        context.call("cuLinkAddData", || {
            sys::cuLinkAddData_v2(
                link.handle,
                INPUT_PTX,
                text,
                bytes,
                name,
                0,
                ptr::null_mut(),
                ptr::null_mut(),
            )
        })?;
        let mut image = ptr::null();
        context.call("cuLinkComplete", || sys::cuLinkComplete(link.handle, &mut image, &mut 0))?;
        let load =
            |it: &mut _| sys::cuModuleLoadDataEx(it, image, 0, ptr::null_mut(), ptr::null_mut());
        context.own("cuModuleLoadDataEx", ptr::null_mut(), load, sys::cuModuleUnload)
    })();
    match loaded {
        Err(error) if has_code(&error, sys::UNSUPPORTED_PTX_VERSION) => Err(gpu::too_old_for_ptx()),
        Err(error) if has_code(&error, sys::INVALID_PTX) => {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            let cause = format!("the driver refuses its PTX: {}", log.trim().replace('\n', "; "));
            Err(Error::BadKernel { kernel, cause })
        }
        other => other,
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
