//! Finished pictures on the host.

use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

use crate::Result;
use crate::error::require;
use crate::limits::check_size;

/// What a picture's RGB stands for, which decides how a PNG stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Content {
    /// What a camera sees. It is exposed, tone mapped, and encoded as sRGB.
    Radiance,
    /// A colour. It is encoded as sRGB.
    Color,
    /// Numbers from 0 to 1, stored as they are.
    Data,
    /// Numbers from −1 to 1, stored as `x / 2 + ½`.
    SignedData,
    /// Counts from 0 up. A PNG shows the largest as white.
    Count,
}

/// How a picture's RGB relates to its alpha. Where alpha is only 0 or 1, the two are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AlphaMode {
    Straight,
    Premultiplied,
}

/// The place of a region's picture in the whole view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    /// The column and row of its top left pixel.
    pub(crate) origin: [u32; 2],
    pub(crate) whole_size: [u32; 2],
}

/// Linear RGBA, top row first.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pass: &'static str,
    content: Content,
    size: [u32; 2],
    pixels: Vec<[f32; 4]>,
    pub(crate) alpha: AlphaMode,
    pub(crate) window: Window,
    /// The colour that has been put behind it, which a tone map must leave alone, and its pixels before that.
    backdrop: Option<([f32; 3], Vec<[f32; 4]>)>,
}

impl Picture {
    pub(crate) fn new(
        pass: &'static str,
        content: Content,
        size: [u32; 2],
        pixels: Vec<[f32; 4]>,
    ) -> Self {
        assert_eq!(pixels.len(), size[0] as usize * size[1] as usize);
        let window = Window { origin: [0; 2], whole_size: size };
        Self { pass, content, size, pixels, alpha: AlphaMode::Straight, window, backdrop: None }
    }

    /// A picture of linear values with premultiplied alpha, row by row, for [`denoise`](crate::denoise()).
    ///
    /// # Errors
    ///
    /// If the size passes a [limit](crate::limits), or is not that of the pixels.
    pub fn from_pixels(size: [u32; 2], pixels: Vec<[f32; 4]>) -> Result<Self> {
        check_size(size)?;
        let [width, height] = size;
        let len = pixels.len();
        require!(
            len == width as usize * height as usize,
            "{len} pixels do not make {width}x{height}"
        );
        Ok(Self {
            alpha: AlphaMode::Premultiplied,
            ..Self::new("combined", Content::Radiance, size, pixels)
        })
    }

    /// The same from an OpenEXR or Radiance HDR file. Of several layers it takes the combined one, or else the first.
    ///
    /// # Errors
    ///
    /// If the file is unreadable, damaged, too large or of another format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (size, pixels) = scene::load_pixels(path.as_ref())?;
        Self::from_pixels(size, pixels)
    }

    /// The same picture with other values.
    pub(crate) fn with_pixels(&self, pixels: Vec<[f32; 4]>) -> Self {
        assert_eq!(pixels.len(), self.pixels.len());
        Self { pixels, backdrop: None, ..*self }
    }

    /// Puts a colour behind its premultiplied pixels.
    pub(crate) fn over(mut self, color: [f32; 3]) -> Self {
        let cover = |&[r, g, b, a]: &[f32; 4]| {
            let [x, y, z] = color.map(|channel| channel * (1.0 - a));
            [r + x, g + y, b + z, 1.0]
        };
        let opaque = self.pixels.iter().map(cover).collect();
        self.backdrop = Some((color, std::mem::replace(&mut self.pixels, opaque)));
        self
    }

    /// Its pixels before a colour was put behind them, and that colour.
    pub(crate) fn without_backdrop(&self) -> (&[[f32; 4]], Option<[f32; 3]>) {
        self.backdrop
            .as_ref()
            .map_or((&self.pixels, None), |(color, pixels)| (pixels, Some(*color)))
    }

    /// The name of its pass.
    pub fn pass(&self) -> &'static str {
        self.pass
    }

    /// What its RGB stands for, which decides how a PNG stores it.
    pub fn content(&self) -> Content {
        self.content
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Its pixels, row by row. A render's radiance, albedo and normal are premultiplied by alpha, and all else is
    /// straight. [`ImageFile`](crate::ImageFile) converts them to what each format expects.
    pub fn pixels(&self) -> &[[f32; 4]] {
        &self.pixels
    }

    /// The same, with no copy.
    pub fn into_pixels(self) -> Vec<[f32; 4]> {
        self.pixels
    }

    /// One of its pixels, with straight alpha.
    pub(crate) fn straight(&self, [r, g, b, a]: [f32; 4]) -> [f32; 4] {
        match self.alpha {
            AlphaMode::Premultiplied if a > 0.0 => [r / a, g / a, b / a, a],
            AlphaMode::Premultiplied | AlphaMode::Straight => [r, g, b, a],
        }
    }

    /// One of its pixels, with premultiplied alpha.
    #[cfg(feature = "exr")]
    pub(crate) fn premultiplied(&self, [r, g, b, a]: [f32; 4]) -> [f32; 4] {
        match self.alpha {
            AlphaMode::Straight => [r * a, g * a, b * a, a],
            AlphaMode::Premultiplied => [r, g, b, a],
        }
    }

    /// A hash of the bits of some pictures' floats, in order: XXH3-128, in hexadecimal.
    pub fn digest(pictures: &[Self]) -> String {
        let mut hash = Xxh3::new();
        pictures.iter().for_each(|picture| hash.update(bytemuck::cast_slice(&picture.pixels)));
        format!("{:032x}", hash.digest128())
    }
}
