//! Picture formats. Each decoder is a Cargo feature, and a file that needs one which is off gets an
//! error that names it.

mod format;
#[cfg(feature = "jpeg")]
mod jpeg;
#[cfg(feature = "basisu")]
mod ktx2;
mod opened;
#[cfg(feature = "exr")]
mod openexr;
pub(crate) mod picture;
#[cfg(any(feature = "png", feature = "webp"))]
mod png_webp;
#[cfg(feature = "hdr")]
mod radiance;

pub(crate) use self::format::Format;
pub(crate) use self::opened::{Floats, Purpose};
