//! From the driver's codes to typed errors.

use std::ffi::CStr;
use std::ptr;

use device_api::{Error, MemDesc, Result};

use super::fault;
use super::sys::{self, Code};

/// Nothing, or the error of the call with this name.
pub(super) fn check(call: &'static str, code: Code) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(error(call, code)) }
}

/// Whether a call failed with this code.
pub(super) fn has_code(error: &Error, wanted: Code) -> bool {
    matches!(error, Error::Driver { code, .. } if *code == wanted)
}

fn error(call: &'static str, code: Code) -> Error {
    let failure = |cause| Error::Driver { call, code, cause };
    let advised = |advice| failure(format!("{}; {advice}", describe(code)));
    let blame = |cause| {
        fault::blame(&format!("{cause}: {}", describe(code)), || advised("restart the process"))
    };
    match code {
        sys::OUT_OF_MEMORY => MemDesc::new(call, 0).out_of_memory(),
        221 => advised(
            "the driver lacks libnvidia-ptxjitcompiler; install the whole driver, or give the \
             container its `compute` libraries",
        ),
        700 => blame("it reached outside its memory; run it under compute-sanitizer"),
        702 => {
            blame("the display's watchdog ended it; use smaller chunks, or a GPU with no display")
        }
        710 | 714..=719 | 721 => {
            blame("it panicked or faulted; the CPU device gives a panic's message")
        }
        // These end CUDA for the process too, through no fault of a kernel.
        214 | 220 | 226 => {
            fault::record(|| advised("check the GPU with nvidia-smi, and restart the process"))
        }
        810 => {
            fault::record(|| advised("the MPS server has ended this client; restart the process"))
        }
        911 => fault::record(|| advised("a device outside CUDA has failed; restart the process")),
        _ => failure(describe(code)),
    }
}

fn describe(code: Code) -> String {
    let mut text = ptr::null();
    // SAFETY: the driver writes one pointer.
    let is_known = unsafe { sys::cuGetErrorString(code, &mut text) } == 0 && !text.is_null();
    // SAFETY: it points at a static string.
    let text = if is_known { unsafe { CStr::from_ptr(text) } } else { c"unknown" };
    format!("{} (CUDA error {code})", text.to_string_lossy())
}
