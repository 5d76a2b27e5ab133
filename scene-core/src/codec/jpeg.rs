//! JPEG textures.

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::opened::{Opened, damaged};
use crate::error::{Result, ensure};

pub(super) fn open(encoded: &[u8]) -> Result<Opened<'_>> {
    // "Unsafe" is the decoder's word for its SIMD paths, which another crate's features could bring
    // in. The scalar one is the same on every CPU.
    let options = DecoderOptions::default()
        .set_use_unsafe(false)
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(encoded), options);
    decoder.decode_headers().map_err(damaged)?;
    let info = decoder.info().ok_or_else(|| damaged("it has no header"))?;

    // The decoder would fill the rest of a cut file with grey.
    let scan = decoder.inner_reader().position().map_or(0, |position| position as usize);
    let has_end =
        encoded.get(scan..).is_some_and(|s| s.windows(2).rev().any(|w| w == [0xff, 0xd9]));
    ensure!(has_end, "the picture is cut short: the JPEG has no end marker");
    Ok(Opened {
        width: info.width.into(),
        height: info.height.into(),
        channels: decoder.output_colorspace().map_or(3, |space| space.num_components()),
        sixteen_bits: false,
        decode: Box::new(move |samples| decoder.decode_into(samples).map_err(damaged)),
    })
}
