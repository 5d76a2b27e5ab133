//! The files of high dynamic range that engines load.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use half::f16;
use ktx2::dfd::{Basic, Block};

use super::probes::Probes;
use crate::error::require;
use crate::{Error, OutputFile, Picture, Result};

/// A writable path that ends in `.exr` or `.ktx2`, which get half floats, or in `.hdr`, for Radiance's RGBE.
#[derive(Clone, Debug)]
pub struct HdrFile {
    file: OutputFile,
    format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    #[cfg(feature = "exr")]
    Exr,
    #[cfg(feature = "hdr")]
    Radiance,
    Ktx2,
}

impl HdrFile {
    /// Checks the path's ending, and that a file can be made there.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let format = match ending.to_str() {
            #[cfg(feature = "exr")]
            Some("exr") => Format::Exr,
            #[cfg(feature = "hdr")]
            Some("hdr") => Format::Radiance,
            Some("ktx2") => Format::Ktx2,
            _ => {
                let path = scene::printable(&path.to_string_lossy());
                let endings = ".ktx2, or with their Cargo features in .exr or .hdr";
                return Err(Error::Settings(format!("the output {path} must end in {endings}")));
            }
        };
        Ok(Self { file: OutputFile::new(path)?, format })
    }

    /// The path that it was made with.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Writes a picture's values, whole or not at all. Half floats end at 65,504, and RGBE has no sign or alpha.
    pub fn write(&self, picture: &Picture) -> Result<()> {
        let [width, height] = picture.size();
        let pixels = picture.pixels();
        self.file.write(|file| match self.format {
            #[cfg(feature = "exr")]
            Format::Exr => {
                use exr::prelude::{Encoding, Image, SpecificChannels, Vec2, WritableImage};
                let size = (width as usize, height as usize);
                let pixel = |Vec2(x, y): Vec2<usize>| {
                    <(f16, f16, f16, f16)>::from(halves(pixels[y * size.0 + x]))
                };
                let image = Image::from_encoded_channels(
                    size,
                    Encoding::SMALL_LOSSLESS,
                    SpecificChannels::rgba(pixel),
                );
                image.write().to_buffered(file).map_err(io::Error::other)
            }
            #[cfg(feature = "hdr")]
            Format::Radiance => {
                let colors =
                    Vec::from_iter(pixels.iter().map(|&[r, g, b, _]| image::Rgb([r, g, b])));
                let encoder = image::codecs::hdr::HdrEncoder::new(file);
                encoder.encode(&colors, width as usize, height as usize).map_err(io::Error::other)
            }
            Format::Ktx2 => write_ktx2([width, height, 0], pixels, file),
        })
    }

    /// Writes the probes' ambient cubes as the 3D texture of Bevy's irradiance volumes. It must be a `.ktx2`.
    pub fn write_volume(&self, probes: &Probes) -> Result<()> {
        require!(self.format == Format::Ktx2, "only KTX2 holds a volume");
        let (size, texels) = probes.volume();
        self.file.write(|file| write_ktx2(size, &texels, file))
    }
}

fn halves(pixel: [f32; 4]) -> [f16; 4] {
    pixel.map(|value| f16::from_f32(value.clamp(f16::MIN.into(), f16::MAX.into())))
}

/// One level of RGBA half floats. A depth of 0 makes it a 2D texture.
fn write_ktx2(
    [width, height, depth]: [u32; 3],
    texels: &[[f32; 4]],
    mut file: impl Write,
) -> io::Result<()> {
    let format = ktx2::Format::R16G16B16A16_SFLOAT;
    let (basic, type_size) = Basic::from_format(format).expect("the format is a plain one");
    let block = Block::Basic(basic).to_vec();
    let dfd_byte_offset = (ktx2::Header::LENGTH + ktx2::LevelIndex::LENGTH) as u32;
    let dfd_byte_length = 4 + block.len() as u32;
    let header = ktx2::Header {
        format: Some(format),
        type_size,
        pixel_width: width,
        pixel_height: height,
        pixel_depth: depth,
        layer_count: 0,
        face_count: 1,
        level_count: 1,
        supercompression_scheme: None,
        index: ktx2::Index {
            dfd_byte_offset,
            dfd_byte_length,
            kvd_byte_offset: 0,
            kvd_byte_length: 0,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };
    let start = (dfd_byte_offset + dfd_byte_length).next_multiple_of(8);
    let byte_length = 8 * texels.len() as u64;
    let level = ktx2::LevelIndex {
        byte_offset: start.into(),
        byte_length,
        uncompressed_byte_length: byte_length,
    };
    let mut head =
        [&header.as_bytes()[..], &level.as_bytes(), &dfd_byte_length.to_le_bytes(), &block]
            .concat();
    head.resize(start as usize, 0);
    file.write_all(&head)?;
    texels
        .iter()
        .try_for_each(|&texel| file.write_all(halves(texel).map(f16::to_le_bytes).as_flattened()))
}
