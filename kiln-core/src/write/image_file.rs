//! EXR and PNG files.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

#[cfg(feature = "exr")]
use exr::prelude::{
    AttributeValue, Encoding, Image, IntegerBounds, SpecificChannels, Text, Vec2, WritableImage,
};
use kernel_std::math::{Vec3, saturate};
use rayon::prelude::*;

use crate::error::require;
#[cfg(feature = "exr")]
use crate::finish::picture::Window;
use crate::{Display, Error, OutputFile, Picture, Result};

/// A writable path that ends in `.exr` or `.png`, in any letter case.
#[derive(Clone, Debug)]
pub struct ImageFile {
    file: OutputFile,
    is_png: bool,
}

impl ImageFile {
    /// Checks the path's ending, and that a file can be made there.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let is_png = match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "png" => true,
            Some(extension) if extension == "exr" => false,
            _ => {
                let path = scene::printable(&path.to_string_lossy());
                return Err(Error::Settings(format!("the output {path} must end in .exr or .png")));
            }
        };
        require_writer(is_png)?;
        Ok(Self { file: OutputFile::new(path)?, is_png })
    }

    /// The path that it was made with.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Whether it is a PNG, to which a [`Display`] applies. An EXR holds linear floats.
    pub fn is_png(&self) -> bool {
        self.is_png
    }

    /// Writes a picture, whole or not at all. A PNG gets straight alpha, and an EXR premultiplied. The
    /// EXR of a region has the region as its data window, and the whole view as its display window.
    pub fn write(&self, picture: &Picture, display: &Display) -> Result<()> {
        self.file.write(|file| {
            match self.is_png {
                // Any tighter setting takes one core longer than a GPU takes over the picture.
                #[cfg(feature = "png")]
                true => write_png(picture, display, png::Compression::Fast, file),
                #[cfg(feature = "exr")]
                false => write_exr(picture, file),
                #[cfg(not(all(feature = "exr", feature = "png")))]
                _ => unreachable!("`new` refuses a format that has no writer"),
            }
        })
    }
}

/// Refuses PNG or EXR if its Cargo feature is off.
pub(crate) fn require_writer(is_png: bool) -> Result<()> {
    let (feature, is_on) = match is_png {
        true => ("png", cfg!(feature = "png")),
        false => ("exr", cfg!(feature = "exr")),
    };
    let format = feature.to_uppercase();
    require!(is_on, "this build cannot write {format}; turn on the Cargo feature `{feature}`");
    Ok(())
}

#[cfg(feature = "exr")]
fn write_exr(picture: &Picture, file: impl Write + Seek) -> io::Result<()> {
    let [width, height] = picture.size().map(|side| side as usize);
    let pixel = |Vec2(x, y): Vec2<usize>| {
        <(f32, f32, f32, f32)>::from(picture.premultiplied(picture.pixels()[y * width + x]))
    };
    let mut image = Image::from_encoded_channels(
        (width, height),
        Encoding::SMALL_LOSSLESS,
        SpecificChannels::rgba(pixel),
    );
    image
        .layer_data
        .attributes
        .other
        .insert(Text::from("pass"), AttributeValue::Text(picture.pass().into()));
    let Window { origin: [left, top], whole_size: [columns, rows] } = picture.window;
    image.layer_data.attributes.layer_position = Vec2(left as i32, top as i32);
    image.attributes.display_window =
        IntegerBounds::from_dimensions((columns as usize, rows as usize));
    image.write().to_buffered(file).map_err(io::Error::other)
}

#[cfg(feature = "png")]
pub(crate) fn write_png(
    picture: &Picture,
    display: &Display,
    compression: png::Compression,
    file: impl Write,
) -> io::Result<()> {
    let mut look = display.look(picture.content());
    if picture.content() == crate::Content::Count {
        look.scale = 1.0 / picture.pixels().iter().fold(1.0, |most, pixel| pixel[0].max(most));
    }
    let shown = |&pixel: &[f32; 4]| {
        let [r, g, b, a] = picture.straight(pixel);
        look.apply(Vec3::from([r, g, b])).extend(a).to_array()
    };
    let pixels = picture.pixels().par_iter().with_min_len(4096).map(shown);
    let (depth, bytes) = if display.deep {
        let codes = pixels.map(|pixel| pixel.map(|value| quantise(value, u16::MAX).to_be_bytes()));
        (png::BitDepth::Sixteen, codes.collect::<Vec<_>>().into_flattened().into_flattened())
    } else {
        let codes = pixels.map(|pixel| pixel.map(|value| quantise(value, 255) as u8));
        (png::BitDepth::Eight, codes.collect::<Vec<_>>().into_flattened())
    };
    let mut encoder = png::Encoder::new(file, picture.size()[0], picture.size()[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_depth(depth);
    encoder.set_compression(compression);
    if look.srgb != 0 {
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}

/// The nearest code. One half lies exactly between two, so what rounding has left just below it goes
/// up with it: a flat normal is 128 and never 127.
fn quantise(value: f32, largest: u16) -> u16 {
    ((f64::from(saturate(value)) + 4e-6) * f64::from(largest) + 0.5) as u16
}
