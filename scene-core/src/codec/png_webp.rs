//! PNG and WebP textures.

use std::io::Cursor;

use image::{ImageDecoder, ImageFormat, ImageReader};

use super::opened::{Opened, damaged};
use crate::error::Result;

pub(super) fn open(encoded: &[u8], format: ImageFormat) -> Result<Opened<'_>> {
    let reader = ImageReader::with_format(Cursor::new(encoded), format);
    let decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    let color = decoder.color_type();
    Ok(Opened {
        width,
        height,
        channels: color.channel_count().into(),
        sixteen_bits: color.bytes_per_pixel() > color.channel_count(),
        decode: Box::new(|samples| decoder.read_image(samples).map_err(damaged)),
    })
}
