//! The formats of limited range: PNG, JPEG and WebP.

use std::io::{self, Write};

use kernel_std::math::{Vec3, Vec4, saturate};
use rayon::prelude::*;

use crate::{Content, Display, Picture};

/// The JPEG quality at which a render shows no blocks.
const QUALITY: u8 = 92;

/// Each pixel as it is shown, with straight alpha, through `code`. `backdrop` is for a picture that has none.
fn codes<T: Send>(
    picture: &Picture,
    display: &Display,
    backdrop: Option<[f32; 3]>,
    code: impl Fn([f32; 4]) -> T + Sync,
) -> Vec<T> {
    let (pixels, own) = picture.without_backdrop();
    let backdrop = own.or(backdrop);
    let mut look = display.look(picture.content(), backdrop);
    if picture.content() == Content::Count {
        look.scale = 1.0 / pixels.iter().fold(1.0, |most, pixel| pixel[0].max(most));
    }
    let shown = |&pixel: &[f32; 4]| match backdrop {
        Some(_) => look.show(Vec4::from(pixel)),
        None => {
            let [r, g, b, a] = picture.straight(pixel);
            look.apply(Vec3::from([r, g, b])).extend(a)
        }
    };
    pixels.par_iter().with_min_len(4096).map(|pixel| code(shown(pixel).to_array())).collect()
}

fn bytes(pixel: [f32; 4]) -> [u8; 4] {
    pixel.map(|value| quantise(value, 255) as u8)
}

#[cfg(feature = "png")]
pub(crate) fn write_png(
    picture: &Picture,
    display: &Display,
    compression: png::Compression,
    file: impl Write,
) -> io::Result<()> {
    let (depth, bytes) = if display.deep {
        let words = |pixel: [f32; 4]| pixel.map(|value| quantise(value, u16::MAX).to_be_bytes());
        (
            png::BitDepth::Sixteen,
            codes(picture, display, None, words).into_flattened().into_flattened(),
        )
    } else {
        (png::BitDepth::Eight, codes(picture, display, None, bytes).into_flattened())
    };
    let mut encoder = png::Encoder::new(file, picture.size()[0], picture.size()[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_depth(depth);
    encoder.set_compression(compression);
    if display.look(picture.content(), None).srgb != 0 {
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}

/// It has no alpha, so a render's transparent background is white.
#[cfg(feature = "jpeg")]
pub(super) fn write_jpeg(picture: &Picture, display: &Display, file: impl Write) -> io::Result<()> {
    let white = (picture.content() == Content::Radiance).then_some([1.0; 3]);
    let pixels = codes(picture, display, white, |pixel| {
        let [r, g, b, _] = bytes(pixel);
        [r, g, b]
    });
    let [width, height] = picture.size();
    let quality = display.quality.unwrap_or(QUALITY);
    let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(file, quality);
    encoder
        .encode(pixels.as_flattened(), width, height, image::ExtendedColorType::Rgb8)
        .map_err(io::Error::other)
}

/// It is lossless.
#[cfg(feature = "webp")]
pub(super) fn write_webp(picture: &Picture, display: &Display, file: impl Write) -> io::Result<()> {
    let pixels = codes(picture, display, None, bytes);
    let [width, height] = picture.size();
    let encoder = image::codecs::webp::WebPEncoder::new_lossless(file);
    encoder
        .encode(pixels.as_flattened(), width, height, image::ExtendedColorType::Rgba8)
        .map_err(io::Error::other)
}

/// The nearest code. One half lies exactly between two, so what rounding has left just below it goes
/// up with it: a flat normal is 128 and never 127.
fn quantise(value: f32, largest: u16) -> u16 {
    ((f64::from(saturate(value)) + 4e-6) * f64::from(largest) + 0.5) as u16
}
