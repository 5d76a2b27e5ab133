//! Chooses the decoder for a picture.

use bytemuck::Pod;

use super::format::Format;
use super::opened::{Floats, Opened, Purpose, cube_map};
use crate::error::{Error, Result, with_codec};
use crate::memory::allocate;
use crate::{Image, Pixels, limits};

/// The memory that [`decode`] would return, from the header alone.
pub(crate) fn decoded_bytes(encoded: &[u8]) -> Result<u64> {
    let Opened { width, height, sixteen_bits, .. } = open(encoded)?;
    Ok(u64::from(width) * u64::from(height) * if sixteen_bits { 8 } else { 4 })
}

/// Decodes a texture.
pub(crate) fn decode(encoded: &[u8]) -> Result<Image> {
    let opened = open(encoded)?;
    let Opened { width, height, .. } = opened;
    let pixels = match opened.sixteen_bits {
        true => Pixels::Rgba16(opened.into_rgba(u16::MAX)?),
        false => Pixels::Rgba8(opened.into_rgba(u8::MAX)?),
    };
    Ok(Image::new(width, height, pixels))
}

/// Decodes an OpenEXR or Radiance picture.
pub(crate) fn decode_floats(encoded: &[u8], purpose: Purpose) -> Result<Floats> {
    let mut floats: Floats = match Format::of(encoded) {
        Some(Format::OpenExr) => {
            with_codec!("exr", "OpenEXR", super::openexr::decode(encoded, purpose))
        }
        Some(Format::Radiance) => {
            with_codec!("hdr", "Radiance HDR", super::radiance::decode(encoded))
        }
        _ => {
            let what = if purpose == Purpose::Sky { "environment" } else { "picture" };
            Err(Error::unsupported(
                format_args!("this format of {what}"),
                "use OpenEXR or Radiance HDR",
            ))
        }
    }?;
    if purpose == Purpose::Alpha && Format::of(encoded) == Some(Format::Radiance) {
        floats.texels.fill([1.0; 3]);
    }
    if purpose == Purpose::Sky && is_laid_out_as_cube(&floats) {
        return Err(cube_map());
    }
    Ok(floats)
}

/// Whether a picture is six square faces in a strip, or in a cross whose corners are blank. Most
/// programs do not say so in the header.
fn is_laid_out_as_cube(&Floats { width, height, ref texels }: &Floats) -> bool {
    /// A smaller picture is a gradient, whatever its shape.
    const LEAST_FACE: u32 = 4;
    let face_side = |columns: u32, rows: u32| {
        let side = width / columns;
        (side >= LEAST_FACE && [width, height] == [side * columns, side * rows]).then_some(side)
    };
    if let Some(side) = face_side(4, 3).or(face_side(3, 4)) {
        let is_blank = |x: u32, y: u32| texels[(y * width + x) as usize] == texels[0];
        let ends = |length: u32| (0..side).chain(length - side..length);
        return ends(height).all(|y| ends(width).all(|x| is_blank(x, y)))
            && (0..side).any(|y| (side..width - side).any(|x| !is_blank(x, y)));
    }
    face_side(1, 6).or(face_side(6, 1)).is_some()
}

fn open(encoded: &[u8]) -> Result<Opened<'_>> {
    let opened: Opened = match Format::of(encoded) {
        Some(Format::Jpeg) => with_codec!("jpeg", "JPEG", super::jpeg::open(encoded)),
        Some(Format::Png) => {
            with_codec!("png", "PNG", super::png_webp::open(encoded, image::ImageFormat::Png))
        }
        Some(Format::WebP) => {
            with_codec!("webp", "WebP", super::png_webp::open(encoded, image::ImageFormat::WebP))
        }
        Some(Format::Ktx2) => with_codec!("basisu", "KTX2", super::ktx2::open(encoded)),
        _ => Err(Error::unsupported("this picture format", "use PNG, JPEG, WebP or KTX2")),
    }?;
    limits::check_image(opened.width.into(), opened.height.into(), limits::TEXTURE_TEXELS)?;
    Ok(opened)
}

impl Opened<'_> {
    fn into_rgba<T: Pod>(self, opaque: T) -> Result<Vec<[T; 4]>> {
        let count = self.width as usize * self.height as usize;
        let mut texels = allocate::<[T; 4]>(count)?;
        let samples = texels.as_flattened_mut();
        let packed = bytemuck::cast_slice_mut(&mut samples[..count * self.channels]);
        (self.decode)(packed)?;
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
