//! Output files.

pub(crate) mod encoding;
pub(crate) mod file;
pub(crate) mod image_file;
