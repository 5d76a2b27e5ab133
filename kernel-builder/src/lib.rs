//! Compiles a crate of kernels to PTX, with rustc's own `nvptx64-nvidia-cuda` target.
//!
//! The crate is `no_std`, and declares its kernels with `kernel_std::kernel!`. Compiling it takes
//! `rust-src`, and no CUDA toolkit. The crate that launches the kernels calls [`build`] in its build
//! script. Or else the `kernel-builder` command keeps the PTX in a file that the kernel crate names:
//!
//! ```toml
//! [package.metadata.kiln]
//! ptx = "kernels.ptx.gz"
//! ```
//!
//! That file is committed, so only those who change a kernel need `rust-src`. Its text depends on
//! the sources and the compiler's version, and not on where either lies.
//!
//! ```
//! let packages = kernel_builder::Package::find(None)?;
//! let kernels = packages.iter().find(|package| package.name() == "conformance-kernels").unwrap();
//! assert!(kernels.ptx_path().ends_with("kernels.ptx.gz"));
//! // `kernels.store(&kernels.compile()?)?` rebuilds it.
//! # Ok::<(), kernel_builder::Error>(())
//! ```
#![forbid(unsafe_code)]

mod audit;
mod compile;
mod error;
mod floats;
mod normalise;
mod package;
mod ptxas;
mod script;
mod spaces;
mod structs;
mod tool;
mod undefined;

pub use compile::compiler_warning;
pub use error::{Error, Result};
pub use package::Package;
pub use ptxas::{Usage, assemble};
pub use script::build;
