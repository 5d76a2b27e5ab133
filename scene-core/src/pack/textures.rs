//! Packs textures and their images.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::marker::PhantomData;

use tracer::texture::{Texture, Wrap};

use super::arrays::Arrays;
use crate::error::Result;
use crate::{Filter, Image, Pixels, limits, memory};

/// Images, each stored once however many textures show it.
#[derive(Default)]
pub(super) struct Images<'a> {
    /// By address, and by whether the stored values are square roots.
    first_words: HashMap<(ByAddress<'a>, bool), u32>,
    /// What is stored for each 16-bit sRGB code, filled in as the codes are met.
    square_roots: Vec<Option<u16>>,
}

#[derive(PartialEq, Eq, Hash)]
struct ByAddress<'a>(*const Image, PhantomData<&'a Image>);

impl<'a> Images<'a> {
    /// Adds a texture that shows this image.
    pub(super) fn pack(
        &mut self,
        image: &'a Image,
        texture: &crate::Texture,
        is_color: bool,
        arrays: &mut Arrays,
    ) -> Result<()> {
        if arrays.srgb_to_linear.is_empty() {
            arrays.srgb_to_linear =
                (0..=255).map(|byte| srgb_to_linear(f64::from(byte) / 255.0) as f32).collect();
        }
        let deep = matches!(image.pixels, Pixels::Rgba16(_));
        let first_word =
            match self.first_words.entry((ByAddress(image, PhantomData), deep && is_color)) {
                Entry::Occupied(stored) => *stored.get(),
                Entry::Vacant(new) => {
                    let first_word = *new.insert(arrays.texels.len() as u32);
                    self.append_texels(&image.pixels, is_color, &mut arrays.texels)?;
                    first_word
                }
            };
        limits::check(arrays.texels.len() as u64, u32::MAX.into(), "words of texture")?;
        let flags = [
            (deep, Texture::DEEP),
            (is_color, Texture::COLOR),
            (texture.filter == Filter::Nearest, Texture::NEAREST),
            (texture.uv_set == 1, Texture::SECOND_UV),
        ];
        arrays.textures.push(Texture {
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
        });
        Ok(())
    }

    fn append_texels(
        &mut self,
        pixels: &Pixels,
        is_color: bool,
        words: &mut Vec<u32>,
    ) -> Result<()> {
        let texels = match pixels {
            Pixels::Rgba8(texels) => {
                return memory::extend(
                    words,
                    texels.iter().map(|&texel| u32::from_le_bytes(texel)),
                );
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
        memory::reserve(words, 2 * texels.len())?;
        words.extend(
            texels
                .iter()
                .flat_map(|&[r, g, b, a]| [pair(stored(r), stored(g)), pair(stored(b), a)]),
        );
        Ok(())
    }
}

fn srgb_to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { libm::pow((encoded + 0.055) / 1.055, 2.4) }
}
