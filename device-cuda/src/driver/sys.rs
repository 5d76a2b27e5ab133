//! The driver's functions, found in its library when first called.
//!
//! A status is a plain integer, since a newer driver may return one that no list here has.
#![allow(non_snake_case, clippy::too_many_arguments)]
#![cfg_attr(not(unix), allow(dead_code, reason = "only Unix imports external memory"))]

use std::ffi::{c_char, c_void};
use std::sync::{LazyLock, OnceLock};

use libloading::Library;

/// A `CUresult`.
pub(super) type Code = i32;
/// A context, stream, event, module or function.
pub(super) type Handle = *mut c_void;

pub(super) const OUT_OF_MEMORY: Code = 2;
pub(super) const INVALID_PTX: Code = 218;
pub(super) const UNSUPPORTED_PTX_VERSION: Code = 222;
const SYMBOL_NOT_FOUND: Code = 302;
pub(super) const NOT_READY: Code = 600;

/// The name that the driver installs. `libcuda.so` may be the toolkit's stub.
const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

// SAFETY: the driver's initialisers may run in any process, at any time. It is never unloaded.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new(NAME) }.ok());

/// Whether the library of a CUDA driver can be loaded, be it one that works or not.
///
/// If so, [`Error::NoDriver`](device_api::Error::NoDriver) means a fault that its user will want to
/// hear of, and not a machine without a GPU.
pub fn has_driver() -> bool {
    LIBRARY.is_some()
}

/// A `CUDA_EXTERNAL_MEMORY_HANDLE_DESC` for a file descriptor.
#[repr(C)]
pub(super) struct ExternalMemory {
    pub(super) kind: u32,
    pub(super) padding: u32,
    /// It is the first of a union's four words.
    pub(super) file: [i32; 4],
    pub(super) bytes: u64,
    pub(super) flags: u32,
    pub(super) reserved: [u32; 16],
}

/// A `CUDA_EXTERNAL_MEMORY_BUFFER_DESC`.
#[repr(C)]
pub(super) struct ExternalBuffer {
    pub(super) offset: u64,
    pub(super) bytes: u64,
    pub(super) flags: u32,
    pub(super) reserved: [u32; 16],
}

macro_rules! functions {
    ($(fn $name:ident($($arg:ident: $type:ty),* $(,)?);)*) => {$(
        pub(super) unsafe fn $name($($arg: $type),*) -> Code {
            type Function = unsafe extern "system" fn($($type),*) -> Code;
            static FOUND: OnceLock<Option<Function>> = OnceLock::new();
            // SAFETY: this is the function's signature in `cuda.h`.
            let find = || unsafe { LIBRARY.as_ref()?.get(stringify!($name)).ok().map(|it| *it) };
            // SAFETY: the caller meets the function's terms.
            FOUND.get_or_init(find).map_or(SYMBOL_NOT_FOUND, |function| unsafe { function($($arg),*) })
        }
    )*};
}

// CUDA 11.0 has them all.
functions! {
    fn cuInit(flags: u32);
    fn cuDriverGetVersion(version: &mut i32);
    fn cuGetErrorString(code: Code, text: &mut *const c_char);

    fn cuDeviceGetCount(count: &mut i32);
    fn cuDeviceGet(device: &mut i32, index: i32);
    fn cuDeviceGetName(name: *mut u8, len: i32, device: i32);
    fn cuDeviceGetUuid(uuid: &mut [u8; 16], device: i32);
    fn cuDeviceGetAttribute(value: &mut i32, attribute: i32, device: i32);
    fn cuDeviceTotalMem_v2(bytes: &mut usize, device: i32);

    fn cuDevicePrimaryCtxRetain(context: &mut Handle, device: i32);
    fn cuDevicePrimaryCtxRelease_v2(device: i32);
    fn cuCtxSetCurrent(context: Handle);

    fn cuMemGetInfo_v2(free: &mut usize, total: &mut usize);
    fn cuMemAlloc_v2(address: &mut u64, bytes: usize);
    fn cuMemFree_v2(address: u64);
    fn cuMemHostAlloc(host: &mut *mut u8, bytes: usize, flags: u32);
    fn cuMemHostGetDevicePointer_v2(address: &mut u64, host: *mut u8, flags: u32);
    fn cuMemFreeHost(host: *mut u8);
    fn cuImportExternalMemory(memory: &mut Handle, desc: &ExternalMemory);
    fn cuExternalMemoryGetMappedBuffer(address: &mut u64, memory: Handle, desc: &ExternalBuffer);
    fn cuDestroyExternalMemory(memory: Handle);

    fn cuMemsetD8Async(to: u64, value: u8, bytes: usize, stream: Handle);
    fn cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, bytes: usize, stream: Handle);
    fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: u64, bytes: usize, stream: Handle);
    fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: Handle);

    fn cuStreamCreateWithPriority(stream: &mut Handle, flags: u32, priority: i32);
    fn cuStreamSynchronize(stream: Handle);
    fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32);
    fn cuStreamDestroy_v2(stream: Handle);

    fn cuEventCreate(event: &mut Handle, flags: u32);
    fn cuEventRecord(event: Handle, stream: Handle);
    fn cuEventQuery(event: Handle);
    fn cuEventSynchronize(event: Handle);
    fn cuEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle);
    fn cuEventDestroy_v2(event: Handle);

    fn cuLinkCreate_v2(count: u32, options: *mut i32, values: *mut *mut c_void, link: &mut Handle);
    fn cuLinkAddData_v2(
        link: Handle, kind: i32, data: *const c_char, bytes: usize, name: *const c_char, count: u32,
        options: *mut i32, values: *mut *mut c_void,
    );
    fn cuLinkComplete(link: Handle, image: &mut *const c_char, bytes: &mut usize);
    fn cuLinkDestroy(link: Handle);
    fn cuModuleLoadDataEx(
        module: &mut Handle, image: *const c_char, count: u32, options: *mut i32, values: *mut *mut c_void,
    );
    fn cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char);
    fn cuModuleUnload(module: Handle);
    fn cuFuncGetAttribute(value: &mut i32, attribute: i32, function: Handle);
    fn cuFuncSetAttribute(function: Handle, attribute: i32, value: i32);
    fn cuOccupancyMaxPotentialBlockSize(
        blocks: &mut i32, block: &mut i32, function: Handle, shared_of_block: *const c_void,
        shared_bytes: usize, largest_block: i32,
    );
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: &mut i32, function: Handle, block: i32, shared_bytes: usize,
    );
    fn cuLaunchKernel(
        function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Handle, parameters: *mut *mut c_void, extra: *mut *mut c_void,
    );
}
