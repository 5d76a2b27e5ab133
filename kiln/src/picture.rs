//! Finished pictures on the host.

use std::fmt;

use xxhash_rust::xxh3::Xxh3;

/// What a picture's RGB stands for, which decides how a PNG stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    /// What it stands for.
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

    /// Where the bits differ from those of another picture of the same size, if they do.
    pub(crate) fn difference(&self, other: &Self) -> Option<Difference> {
        assert_eq!(self.size, other.size);
        let pairs = (0..).zip(self.pixels.iter().zip(&other.pixels));
        let mut differing =
            pairs.filter(|(_, (own, other))| own.map(f32::to_bits) != other.map(f32::to_bits));
        let (index, (&expected, &found)) = differing.next()?;
        let pixel = [index % self.size[0], index / self.size[0]];
        Some(Difference {
            pass: self.pass,
            pixel,
            expected,
            found,
            pixels: 1 + differing.count() as u64,
        })
    }
}

/// How two pictures differ.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// Their pass.
    pub pass: &'static str,
    /// The column and row of the first pixel that differs.
    pub pixel: [u32; 2],
    /// That pixel in the reference.
    pub expected: [f32; 4],
    /// That pixel in the other.
    pub found: [f32; 4],
    /// The number of pixels that differ.
    pub pixels: u64,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { pass, pixel: [x, y], expected, found, pixels } = self;
        write!(
            f,
            "{pixels} pixels of {pass} differ; the first, ({x}, {y}), is {found:?} and not {expected:?}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_bit_is_a_difference_even_between_equal_floats() {
        let black = Picture::new("combined", Content::Radiance, [3, 2], vec![[0.0; 4]; 6]);
        let mut other = black.clone();
        assert_eq!(black.difference(&other), None);
        other.pixels[4][1] = -0.0;
        let difference = black.difference(&other).unwrap();
        assert_eq!((difference.pixel, difference.pixels), ([1, 1], 1));
        assert_ne!(Picture::digest(&[black]), Picture::digest(&[other]));
    }
}
