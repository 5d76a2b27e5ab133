//! Finished pictures on the host.

use xxhash_rust::xxh3::Xxh3;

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
        Self { pass, content, size, pixels, alpha: AlphaMode::Straight, window }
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

    /// Its pixels, row by row. A render's albedo and normal are premultiplied by alpha, and all else is
    /// straight. [`ImageFile`](crate::ImageFile) converts them to what each format expects.
    pub fn pixels(&self) -> &[[f32; 4]] {
        &self.pixels
    }

    /// One of its pixels, with straight alpha.
    #[cfg(feature = "png")]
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
