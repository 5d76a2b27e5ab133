//! The CUDA driver's API, loaded at run time.
//!
//! The published `cust_raw` links to the driver, so its programs need a toolkit to build and a
//! driver to start. These bindings have the same names and need neither. They cover the types of CUDA
//! 11.4 that `cust` uses, and the functions that take no others.
//!
//! Without a driver every function returns `CUDA_ERROR_SHARED_OBJECT_INIT_FAILED`. A status that CUDA
//! 11.4 did not have comes back as `CUDA_ERROR_UNKNOWN`.
#![allow(nonstandard_style, clippy::missing_safety_doc, clippy::too_many_arguments)]

use std::sync::LazyLock;

use libloading::Library;

macro_rules! opaque {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug)]
        #[repr(C)]
        pub struct $name([u8; 0]);
    )*};
}

macro_rules! records {
    ($($(#[$meta:meta])* $kind:ident $name:ident { $($field:ident: $type:ty),* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub $kind $name { $(pub $field: $type),* }
    )*};
}

macro_rules! enums {
    ($($name:ident { $($variant:ident = $value:literal),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u32)]
        pub enum $name { $($variant = $value),* }

        impl TryFrom<u32> for $name {
            type Error = u32;

            fn try_from(value: u32) -> Result<Self, u32> {
                match value {
                    $($value => Ok(Self::$variant),)*
                    _ => Err(value),
                }
            }
        }
    )*};
}

macro_rules! functions {
    ($(fn $name:ident($($arg:ident: $type:ty),*);)*) => {$(
        #[inline]
        pub unsafe fn $name($($arg: $type),*) -> CUresult {
            type Function = unsafe extern "system" fn($($type),*) -> u32;
            // SAFETY: this is the function's signature.
            static FOUND: LazyLock<Result<Function, CUresult>> =
                LazyLock::new(|| unsafe { find(stringify!($name)) });
            // SAFETY: the caller meets the function's terms.
            let code = FOUND.map(|function| unsafe { function($($arg),*) });
            code.map_or_else(|missing| missing, status)
        }
    )*};
}

mod functions;
mod types;

pub use functions::*;
pub use types::*;

/// # Safety
///
/// `F` must be the type of the driver's function of this name.
unsafe fn find<F: Copy>(name: &str) -> Result<F, CUresult> {
    /// The name that the driver installs. `libcuda.so` may be the toolkit's stub.
    const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    // SAFETY: the driver's initialisers may run in any process, at any time. It is never unloaded.
    static LIBRARY: LazyLock<Option<Library>> =
        LazyLock::new(|| unsafe { Library::new(NAME) }.ok());

    let library = LIBRARY.as_ref().ok_or(CUresult::CUDA_ERROR_SHARED_OBJECT_INIT_FAILED)?;
    // SAFETY: the caller vouches for the type.
    let symbol = unsafe { library.get::<F>(name) };
    symbol.map(|symbol| *symbol).map_err(|_| CUresult::CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND)
}

fn status(code: u32) -> CUresult {
    code.try_into().unwrap_or(CUresult::CUDA_ERROR_UNKNOWN)
}
