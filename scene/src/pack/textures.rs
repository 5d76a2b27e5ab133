//! Packs textures and their images.

use std::collections::HashMap;
use std::marker::PhantomData;

use kernels_ptx::texture::{Texture, Wrap};
use rayon::prelude::*;

use super::arrays::Arrays;
use crate::error::Result;
use crate::{Filter, Image, Pixels, limits};

/// Images, each stored once however many textures show it.
#[derive(Default)]
pub(super) struct Images<'a> {
    /// By address, and by whether the stored values are square roots.
    first_words: HashMap<(ByAddress<'a>, bool), u32>,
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
        let first_word = *self
            .first_words
            .entry((ByAddress(image, PhantomData), deep && is_color))
            .or_insert_with(|| {
                let first_word = arrays.texels.len() as u32;
                append_texels(&image.pixels, is_color, &mut arrays.texels);
                first_word
            });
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
}

fn append_texels(pixels: &Pixels, is_color: bool, words: &mut Vec<u32>) {
    match pixels {
        Pixels::Rgba8(texels) => {
            words.extend(texels.iter().map(|&texel| u32::from_le_bytes(texel)))
        }
        Pixels::Rgba16(texels) => {
            let stored = |value: u16| {
                if is_color {
                    (srgb_to_linear(f64::from(value) / 65535.0).sqrt() * 65535.0 + 0.5) as u32
                } else {
                    value.into()
                }
            };
            let table: Vec<u32> = (0..=u16::MAX).into_par_iter().map(stored).collect();
            let stored = |value: u16| table[usize::from(value)];
            words.extend(texels.iter().flat_map(|&[r, g, b, a]| {
                [stored(r) | stored(g) << 16, stored(b) | u32::from(a) << 16]
            }));
        }
    }
}

fn srgb_to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { libm::pow((encoded + 0.055) / 1.055, 2.4) }
}
