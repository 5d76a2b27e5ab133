//! What the decoders return.

use std::fmt::Display;

use crate::error::{Error, Result};

/// A picture of integers, of which only the header has been read.
pub(super) struct Opened<'a> {
    pub width: u32,
    pub height: u32,
    /// From 1 to 4: grey, grey and alpha, RGB or RGBA.
    pub channels: usize,
    pub sixteen_bits: bool,
    pub decode: Decode<'a>,
}

/// Fills a buffer with a picture's samples, interleaved and in the host's byte order.
pub(super) type Decode<'a> = Box<dyn FnOnce(&mut [u8]) -> Result<()> + 'a>;

/// A decoded picture of floats, top row first.
pub(crate) struct Floats {
    pub width: u32,
    pub height: u32,
    pub texels: Vec<[f32; 3]>,
}

/// What a picture of floats is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Sky,
    /// A lone channel of any name then counts as grey.
    Heights,
    /// The values as they are. X, Y and Z then count as a colour, as the normals of some renderers need.
    Colors,
    /// The alpha of those in each channel, or 1 where they have none.
    Alpha,
}

pub(super) fn damaged(cause: impl Display) -> Error {
    Error::invalid(format_args!("the picture is damaged or cut short: {cause}"))
}

pub(super) fn cube_map() -> Error {
    Error::unsupported("a cube map as the sky", "convert it to an equirectangular picture")
}
