//! From the driver's codes to typed errors.

use std::ffi::CStr;
use std::ptr;

use cust::error::{CudaError, CudaResult};
use cust::sys::{self, CUresult};
use device_api::{Error, Result};

use super::fault;

/// What a call of `cust` or of `cust::sys` returns.
pub(super) trait Status {
    type Value;

    fn split(self) -> Result<Self::Value, CUresult>;

    /// The value, or the error of the call with this name.
    fn check(self, call: &'static str) -> Result<Self::Value>
    where
        Self: Sized,
    {
        self.split().map_err(|status| error(call, status))
    }
}

impl Status for CUresult {
    type Value = ();

    fn split(self) -> Result<(), CUresult> {
        if self as u32 == 0 { Ok(()) } else { Err(self) }
    }
}

impl<T> Status for CudaResult<T> {
    type Value = T;

    fn split(self) -> Result<T, CUresult> {
        self.map_err(|error| {
            let code = (error as u32).min(CudaError::UnknownError as u32);
            // SAFETY: up to `UnknownError`, `cust` gives an error the number of its `CUresult`.
            unsafe { std::mem::transmute::<u32, CUresult>(code) }
        })
    }
}

/// Whether a call failed with this code.
pub(super) fn has_code(error: &Error, status: CUresult) -> bool {
    matches!(error, Error::Driver { code, .. } if *code == status as i32)
}

fn error(call: &'static str, status: CUresult) -> Error {
    let code = status as i32;
    let failure = |cause| Error::Driver { call, code, cause };
    let remedy = match code {
        700 => "it reached outside its memory; run it under compute-sanitizer",
        702 => "the display's watchdog ended it; use smaller chunks, or a GPU with no display",
        710 | 714..=719 => "it panicked or faulted; the CPU device gives a panic's message",
        _ => return failure(describe(status)),
    };
    let cause = format!("{remedy}: {}", describe(status));
    fault::record(&cause, || failure(format!("{}; restart the process", describe(status))))
}

fn describe(status: CUresult) -> String {
    let mut text = ptr::null();
    // SAFETY: the driver is loaded, since it gave the status. It points `text` at a static string.
    let known = unsafe { sys::cuGetErrorString(status, &mut text) }.split().is_ok();
    // SAFETY: as above.
    let text = if known && !text.is_null() { unsafe { CStr::from_ptr(text) } } else { c"unknown" };
    format!("{} (CUDA error {})", text.to_string_lossy(), status as i32)
}
