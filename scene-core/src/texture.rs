//! Decoded images, and the textures that map them onto surfaces.

use crate::error::{Result, ensure};
use crate::limits;

/// An image and the way it lies on a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Texture {
    /// Index into [`Scene::images`](crate::Scene::images).
    pub image: usize,
    /// Which of [`Primitive::uvs`](crate::Primitive::uvs) it is read at: 0 or 1.
    pub uv_set: usize,
    /// Two rows that take `(u, v, 1)` to the image's unit square.
    pub transform: [[f32; 3]; 2],
    /// The wrap modes along u and along v.
    pub wrap: [Wrap; 2],
    /// The filter for magnification. There are no mipmaps.
    pub filter: Filter,
    pub(crate) mention: Mention,
}

/// Which of a file's mentions of one image a texture came by, counted from 0. Only the fingerprint
/// looks at it, so it makes no two textures unequal.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mention(pub usize);

impl PartialEq for Mention {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Texture {
    /// A repeating, bilinear texture on UV set 0.
    pub fn new(image: usize) -> Self {
        Self {
            image,
            uv_set: 0,
            transform: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
            wrap: [Wrap::Repeat; 2],
            filter: Filter::Linear,
            mention: Mention::default(),
        }
    }
}

/// How a texture continues past its edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wrap {
    /// The image is tiled.
    Repeat,
    /// The texels at the edge are stretched outwards.
    Clamp,
    /// The image is tiled, and every second tile is mirrored.
    Mirror,
}

/// How a texture is read between texel centres.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// A bilinear blend of the four nearest texels.
    Linear,
    /// The nearest texel.
    Nearest,
}

/// A decoded picture. Its use decides whether its values are sRGB or linear.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Image {
    /// The number of texels in a row.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// The texels, top row first, with straight alpha.
    pub pixels: Pixels,
}

impl Image {
    /// A picture of `width × height` texels, top row first.
    pub fn new(width: u32, height: u32, pixels: Pixels) -> Self {
        Self { width, height, pixels }
    }
}

/// RGBA texels as the file stores them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pixels {
    /// 8 bits a channel.
    Rgba8(Vec<[u8; 4]>),
    /// 16 bits a channel.
    Rgba16(Vec<[u16; 4]>),
}

pub(crate) fn validate_size(width: u32, height: u32, texels: usize, limit: u64) -> Result<()> {
    limits::check_image(width.into(), height.into(), limit)?;
    let expected = u64::from(width) * u64::from(height);
    ensure!(texels as u64 == expected, "there are {texels} texels for a size of {width}×{height}");
    Ok(())
}

impl Image {
    pub(crate) fn validate(&self) -> Result<()> {
        let texels = match &self.pixels {
            Pixels::Rgba8(texels) => texels.len(),
            Pixels::Rgba16(texels) => texels.len(),
        };
        validate_size(self.width, self.height, texels, limits::TEXTURE_TEXELS)
    }
}

pub(crate) fn srgb_to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { libm::pow((encoded + 0.055) / 1.055, 2.4) }
}
