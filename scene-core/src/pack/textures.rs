//! Packs textures and their images.

use std::collections::HashMap;
use std::ops::Range;

use tracer::texture::{Texture, Wrap};

use super::arrays::Arrays;
use crate::error::Result;
use crate::texture::srgb_to_linear;
use crate::{Filter, Image, Pixels, limits, memory};

/// What tells one image from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ImageId {
    /// Its index in the scene.
    Scene(usize),
    /// Its address, in a graph that is kept alive while the image is stored.
    Graph(usize),
}

/// Images, each stored once however many textures show it.
#[derive(Debug, Default)]
pub(super) struct Images {
    /// The words of each, by whether the stored values are square roots.
    stored: HashMap<(ImageId, bool), Range<usize>>,
    /// What is stored for each 16-bit sRGB code, filled in as the codes are met.
    square_roots: Vec<Option<u16>>,
}

impl Images {
    /// Frees an image. The textures that show it must be packed again.
    pub(super) fn release(&mut self, id: ImageId, arrays: &mut Arrays) {
        let ranges = [false, true].map(|are_roots| self.stored.remove(&(id, are_roots)));
        ranges.into_iter().flatten().for_each(|range| arrays.texels.release(range));
    }

    /// Frees the images that no texture shows.
    pub(super) fn release_unused(&mut self, arrays: &mut Arrays) {
        let mut used = Vec::from_iter(arrays.textures.iter().map(|it| it.first_word as usize));
        used.sort_unstable();
        let unused = self.stored.extract_if(|_, words| used.binary_search(&words.start).is_err());
        unused.for_each(|(_, words)| arrays.texels.release(words));
    }

    /// The record of a texture that shows this image.
    pub(super) fn pack(
        &mut self,
        (id, image): (ImageId, &Image),
        texture: &crate::Texture,
        is_color: bool,
        arrays: &mut Arrays,
    ) -> Result<Texture> {
        if arrays.srgb_to_linear.is_empty() {
            *arrays.srgb_to_linear =
                (0..=255).map(|byte| srgb_to_linear(f64::from(byte) / 255.0) as f32).collect();
        }
        let deep = matches!(image.pixels, Pixels::Rgba16(_));
        let key = (id, deep && is_color);
        if !self.stored.contains_key(&key) {
            // A pair of columns of a strip fills one sector of a GPU's cache.
            let [width, height] =
                [image.width.next_multiple_of(2), image.height.next_multiple_of(Texture::STRIP)];
            let len = width as usize * height as usize * if deep { 2 } else { 1 };
            let words = arrays.texels.allocate(len)?;
            limits::check(words.end as u64, u32::MAX.into(), "words of texture")?;
            self.write_texels(image, is_color, arrays.texels.edit(words.clone()))?;
            self.stored.insert(key, words);
        }
        let first_word = self.stored[&key].start as u32;
        let flags = [
            (deep, Texture::DEEP),
            (is_color, Texture::COLOR),
            (texture.filter == Filter::Nearest, Texture::NEAREST),
            (texture.uv_set == 1, Texture::SECOND_UV),
        ];
        Ok(Texture {
            u_row: texture.transform[0].into(),
            first_word,
            v_row: texture.transform[1].into(),
            flags: flags.into_iter().map(|(set, flag)| if set { flag } else { 0 }).sum(),
            size: [image.width, image.height],
            wrap: texture.wrap.map(|wrap| match wrap {
                crate::Wrap::Repeat => Wrap::REPEAT,
                crate::Wrap::Clamp => Wrap::CLAMP,
                crate::Wrap::Mirror => Wrap::MIRROR,
            }),
        })
    }

    fn write_texels(&mut self, image: &Image, is_color: bool, words: &mut [u32]) -> Result<()> {
        let texels = match &image.pixels {
            Pixels::Rgba8(texels) => {
                store_in_strips(image.width, texels, words, u32::from_le_bytes);
                return Ok(());
            }
            Pixels::Rgba16(texels) => texels,
        };
        if self.square_roots.is_empty() {
            self.square_roots = memory::filled(None, 1 << 16)?;
        }
        let square_root =
            |code: u16| (srgb_to_linear(f64::from(code) / 65535.0).sqrt() * 65535.0 + 0.5) as u16;
        let mut stored = |code: u16| match is_color {
            true => *self.square_roots[usize::from(code)].get_or_insert_with(|| square_root(code)),
            false => code,
        };
        let pair = |low: u16, high: u16| u32::from(low) | u32::from(high) << 16;
        store_in_strips(image.width, texels, words.as_chunks_mut().0, |[r, g, b, a]| {
            [pair(stored(r), stored(g)), pair(stored(b), a)]
        });
        Ok(())
    }
}

fn store_in_strips<T: Copy, S>(
    width: u32,
    texels: &[T],
    stored: &mut [S],
    mut convert: impl FnMut(T) -> S,
) {
    for (row, texels) in (0..).zip(texels.chunks(width as usize)) {
        let places = stored[Texture::place(width, 0, row) as usize..].iter_mut();
        for (place, &texel) in places.step_by(Texture::STRIP as usize).zip(texels) {
            *place = convert(texel);
        }
    }
}
