//! Has the driver compile PTX to a module.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::Arc;

use device_api::{Error, Result};

use super::context::{Context, Owned};
use super::gpu;
use super::status::has_code;
use super::sys::{self, Handle};

/// The `CUjit_option`s for the buffer of the log of errors, and its size.
const ERROR_LOG_OPTIONS: [i32; 2] = [5, 6];
/// A `CUjitInputType`.
const INPUT_PTX: i32 = 1;

/// The driver's two ways from PTX to a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// It compiles one such module at a time.
    Direct,
    /// Its linker compiles several at once. They run up to a tenth slower, since each division and
    /// square root then keeps to the calling convention.
    Linker,
}

pub(super) fn c_string(kernel: &'static str, text: String) -> Result<CString> {
    CString::new(text).map_err(|error| Error::BadKernel { kernel, cause: error.to_string() })
}

pub(super) fn load(
    context: &Arc<Context>,
    kernel: &'static str,
    ptx: &CStr,
    route: Route,
) -> Result<Owned<Handle>> {
    let mut log = [0u8; 1024];
    let mut keys = ERROR_LOG_OPTIONS;
    let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
    let options = (keys.as_mut_ptr(), values.as_mut_ptr());
    // SAFETY: each option has its value, the log is as long as is said, and the text ends in a zero.
    let loaded = unsafe {
        match route {
            Route::Direct => {
                let load =
                    |it: &mut _| sys::cuModuleLoadDataEx(it, ptx.as_ptr(), 2, options.0, options.1);
                context.own("cuModuleLoadDataEx", ptr::null_mut(), load, sys::cuModuleUnload)
            }
            Route::Linker => link(context, ptx, options),
        }
    };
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

/// The [`ERROR_LOG_OPTIONS`] and their values.
type Options = (*mut i32, *mut *mut c_void);

/// # Safety
///
/// The options must be valid.
unsafe fn link(context: &Arc<Context>, ptx: &CStr, options: Options) -> Result<Owned<Handle>> {
    let [text, name] = [ptx.as_ptr(), c"kernel".as_ptr()];
    let bytes = ptx.count_bytes() + 1;
    let mut image = ptr::null();
    // SAFETY: the options outlive the link, the text has that length, and the image lives as long as the link.
    unsafe {
        let create = |it: &mut _| sys::cuLinkCreate_v2(2, options.0, options.1, it);
        let link = context.own("cuLinkCreate", ptr::null_mut(), create, sys::cuLinkDestroy)?;
        let (keys, values) = (ptr::null_mut(), ptr::null_mut());
        context.call("cuLinkAddData", || {
            sys::cuLinkAddData_v2(link.handle, INPUT_PTX, text, bytes, name, 0, keys, values)
        })?;
        context.call("cuLinkComplete", || sys::cuLinkComplete(link.handle, &mut image, &mut 0))?;
        let load = |it: &mut _| sys::cuModuleLoadDataEx(it, image, 0, keys, values);
        context.own("cuModuleLoadDataEx", ptr::null_mut(), load, sys::cuModuleUnload)
    }
}
