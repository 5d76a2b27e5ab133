//! Radiance HDR skies.

use image::ImageDecoder;
use image::codecs::hdr::HdrDecoder;

use super::opened::{Floats, damaged};
use crate::error::{Error, Result};
use crate::limits::{self, ENVIRONMENT_TEXELS};
use crate::memory::allocate;

pub(super) fn decode(bytes: &[u8]) -> Result<Floats> {
    // The strict reader refuses the signature `#?RGBE`, which many programs write.
    let decoder = HdrDecoder::with_strictness(bytes, false).map_err(|error| match error {
        image::ImageError::Unsupported(what) => Error::unsupported(
            format_args!("this kind of Radiance HDR ({what})"),
            "save it as RGBE with its top row first",
        ),
        other => damaged(other),
    })?;
    let (width, height) = decoder.dimensions();
    limits::check_image(width.into(), height.into(), ENVIRONMENT_TEXELS)?;
    let mut texels = allocate::<[f32; 3]>(width as usize * height as usize)?;
    decoder.read_image(bytemuck::cast_slice_mut(&mut texels)).map_err(damaged)?;
    Ok(Floats { width, height, texels })
}
