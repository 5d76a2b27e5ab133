//! Decoding textures. The content decides the format, since names and MIME types are often wrong.

use std::fmt::Display;
use std::io::Cursor;

use bytemuck::Pod;
use image::{ImageDecoder, ImageFormat, ImageReader};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::error::{Error, Result, ensure};
use crate::limits::{self, allocate};
use crate::{Image, Pixels};

/// An image whose header has been read and found within the limits.
struct Opened<'a> {
    width: u32,
    height: u32,
    channels: usize,
    sixteen_bits: bool,
    decoder: Decoder<'a>,
}

enum Decoder<'a> {
    Jpeg(Box<JpegDecoder<ZCursor<&'a [u8]>>>),
    Other(Box<dyn ImageDecoder + 'a>),
}

/// The memory that [`decode`] would return, from the header alone.
pub(super) fn decoded_bytes(encoded: &[u8]) -> Result<u64> {
    let Opened { width, height, sixteen_bits, .. } = open(encoded)?;
    Ok(u64::from(width) * u64::from(height) * if sixteen_bits { 8 } else { 4 })
}

pub(super) fn decode(encoded: &[u8]) -> Result<Image> {
    let opened = open(encoded)?;
    let (width, height) = (opened.width, opened.height);
    let pixels = match opened.sixteen_bits {
        true => Pixels::Rgba16(opened.into_rgba(u16::MAX)?),
        false => Pixels::Rgba8(opened.into_rgba(u8::MAX)?),
    };
    Ok(Image::new(width, height, pixels))
}

pub(super) fn damaged(cause: impl Display) -> Error {
    Error::invalid(format_args!("the picture is damaged or cut short: {cause}"))
}

fn open(encoded: &[u8]) -> Result<Opened<'_>> {
    let opened = match image::guess_format(encoded) {
        Ok(ImageFormat::Jpeg) => open_jpeg(encoded)?,
        Ok(format @ (ImageFormat::Png | ImageFormat::WebP)) => {
            let reader = ImageReader::with_format(Cursor::new(encoded), format);
            let decoder = reader.into_decoder().map_err(damaged)?;
            let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
            Opened {
                width,
                height,
                channels: color.channel_count().into(),
                sixteen_bits: color.bytes_per_pixel() > color.channel_count(),
                decoder: Decoder::Other(Box::new(decoder)),
            }
        }
        _ => return Err(Error::unsupported("this picture format", "use PNG, JPEG or WebP")),
    };
    limits::check_image(opened.width.into(), opened.height.into(), limits::TEXTURE_TEXELS)?;
    Ok(opened)
}

fn open_jpeg(encoded: &[u8]) -> Result<Opened<'_>> {
    // "Unsafe" is the decoder's word for its SIMD paths, which another crate's features could bring
    // in. The scalar one is the same on every CPU.
    let options = DecoderOptions::default()
        .set_use_unsafe(false)
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = Box::new(JpegDecoder::new_with_options(ZCursor::new(encoded), options));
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
        decoder: Decoder::Jpeg(decoder),
    })
}

impl Opened<'_> {
    fn into_rgba<T: Pod>(self, opaque: T) -> Result<Vec<[T; 4]>> {
        let count = self.width as usize * self.height as usize;
        let mut texels = allocate::<[T; 4]>(count)?;
        let samples = texels.as_flattened_mut();
        let packed = bytemuck::cast_slice_mut(&mut samples[..count * self.channels]);
        match self.decoder {
            Decoder::Jpeg(mut decoder) => decoder.decode_into(packed).map_err(damaged)?,
            Decoder::Other(decoder) => decoder.read_image_boxed(packed).map_err(damaged)?,
        }
        // Widening from the end never overwrites a sample that is still to be read.
        for texel in (0..count).rev() {
            let rgba = match samples[texel * self.channels..][..self.channels] {
                [grey] => [grey, grey, grey, opaque],
                [grey, alpha] => [grey, grey, grey, alpha],
                [r, g, b] => [r, g, b, opaque],
                _ => break,
            };
            samples[texel * 4..][..4].copy_from_slice(&rgba);
        }
        Ok(texels)
    }
}
