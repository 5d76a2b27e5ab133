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

/// Linear RGBA, top row first.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pass: &'static str,
    content: Content,
    size: [u32; 2],
    pixels: Vec<[f32; 4]>,
}

impl Picture {
    pub(crate) fn new(
        pass: &'static str,
        content: Content,
        size: [u32; 2],
        pixels: Vec<[f32; 4]>,
    ) -> Self {
        assert_eq!(pixels.len(), size[0] as usize * size[1] as usize);
        Self { pass, content, size, pixels }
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

    /// Its pixels, row by row.
    pub fn pixels(&self) -> &[[f32; 4]] {
        &self.pixels
    }

    /// A hash of the bits of some pictures' floats, in order: XXH3-128, in hexadecimal.
    pub fn digest(pictures: &[Self]) -> String {
        let mut hash = Xxh3::new();
        pictures.iter().for_each(|picture| hash.update(bytemuck::cast_slice(&picture.pixels)));
        format!("{:032x}", hash.digest128())
    }
}
