//! Output files.

mod codes;
pub(crate) mod encoding;
#[cfg(feature = "exr")]
mod exr_file;
pub(crate) mod file;
pub(crate) mod image_file;
