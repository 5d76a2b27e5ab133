//! The CUDA driver's API, loaded at run time.
//!
//! The published `cust_raw` links to the driver, so its programs need a toolkit to build and a
//! driver to start. These bindings have the same names and need neither.

use std::ffi::c_uint;
use std::sync::LazyLock;

pub use cudarc::driver::sys::*;

/// Starts the driver, or reports that there is none, in which case every other function panics.
///
/// # Safety
///
/// It loads the driver's library, and so runs that library's initialisers.
#[allow(non_snake_case)]
pub unsafe fn cuInit(flags: c_uint) -> CUresult {
    // SAFETY: the caller accepts that the library is loaded.
    static PRESENT: LazyLock<bool> = LazyLock::new(|| unsafe { is_culib_present() });
    if !*PRESENT {
        return CUresult::CUDA_ERROR_SHARED_OBJECT_INIT_FAILED;
    }
    // SAFETY: the library is there, and the call takes no pointer.
    unsafe { cudarc::driver::sys::cuInit(flags) }
}
