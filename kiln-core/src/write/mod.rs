//! Output files.

pub(crate) mod file;
pub(crate) mod image_file;
