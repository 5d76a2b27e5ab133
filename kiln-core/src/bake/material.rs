//! Packs baked passes into the textures of a glTF material.

use std::ops::Range;

use rayon::prelude::*;
use scene::{GlbEdits, Maps};

use super::pass::{BakePass, GlbMap};
use super::prepare::facts::Traits;
#[cfg(feature = "png")]
use crate::write::image_file::write_png;
use crate::{Content, Display, Picture};

/// Less alpha than this is a hole. It allows for the rounding of a mean.
const SOLID: f32 = 0.999;

/// The passes of one texture set.
pub(super) struct Material<'a> {
    pub(super) passes: &'a [BakePass],
    /// One for each pass. With none, the maps are placeholders.
    pub(super) pictures: Vec<&'a Picture>,
    pub(super) uv_set: usize,
    pub(super) high: Option<Traits>,
}

impl Material<'_> {
    /// Adds its PNGs to the edits, in the order of the passes.
    pub(super) fn pack(&self, edits: &mut GlbEdits, display: &Display) -> Maps {
        let has_orm = self.passes.contains(&BakePass::Roughness);
        let mut textures = Vec::<(GlbMap, Vec<(&Picture, Range<usize>)>)>::new();
        for (index, pass) in self.passes.iter().enumerate() {
            let (map, channels) = pass.glb_map().expect("the settings have been checked");
            let (map, channels) = match map {
                GlbMap::Occlusion if has_orm => (GlbMap::MetallicRoughness, channels),
                GlbMap::Occlusion => (map, 0..3),
                _ => (map, channels),
            };
            let place = textures.iter().position(|it| it.0 == map).unwrap_or_else(|| {
                textures.push((map, Vec::new()));
                textures.len() - 1
            });
            textures[place].1.extend(self.pictures.get(index).map(|&picture| (picture, channels)));
        }

        let mut maps = Maps::default();
        for (map, layers) in textures {
            let mut pixels = join(map, &layers);
            match map {
                GlbMap::BaseColor => self.follow_high_meshes(&pixels, &mut maps),
                GlbMap::Emission => {
                    // An unlit material shows its base colour, which the pass only repeats.
                    let brightest = if self.is_unlit() { 0.0 } else { normalise(&mut pixels) };
                    maps.brightest = Some(brightest.to_bits());
                    if brightest == 0.0 {
                        continue;
                    }
                }
                GlbMap::Occlusion | GlbMap::Normal | GlbMap::MetallicRoughness => {}
            }
            let is_color = matches!(map, GlbMap::BaseColor | GlbMap::Emission);
            let content = if is_color { Content::Color } else { Content::Data };
            let picture =
                layers.first().map(|(it, _)| Picture::new(it.pass(), content, it.size(), pixels));
            let bytes = picture.map_or(Vec::new(), |picture| png(&picture, display));
            let texture = Some((edits.add_png(bytes), self.uv_set));
            *match map {
                GlbMap::Occlusion => &mut maps.occlusion,
                GlbMap::Normal => &mut maps.normal,
                GlbMap::BaseColor => &mut maps.base_color,
                GlbMap::MetallicRoughness => &mut maps.metallic_roughness,
                GlbMap::Emission => &mut maps.emission,
            } = texture;
        }
        if has_orm && self.passes.contains(&BakePass::AmbientOcclusion) {
            maps.occlusion = maps.metallic_roughness;
        }
        maps
    }

    fn is_unlit(&self) -> bool {
        self.high.is_some_and(|high| high.unlit)
    }

    /// An object that is baked from itself keeps these.
    fn follow_high_meshes(&self, base_color: &[[f32; 4]], maps: &mut Maps) {
        let Some(Traits { double_sided, blends, unlit }) = self.high else { return };
        maps.double_sided = double_sided;
        maps.unlit = Some(unlit);
        maps.alpha_mode = Some(match base_color.par_iter().any(|pixel| pixel[3] < SOLID) {
            true if blends => "BLEND",
            true => "MASK",
            false => "OPAQUE",
        });
    }
}

/// Puts each picture into its channels. The others are 1.
fn join(map: GlbMap, layers: &[(&Picture, Range<usize>)]) -> Vec<[f32; 4]> {
    let mut pixels = vec![[1.0; 4]; layers.first().map_or(0, |it| it.0.pixels().len())];
    for (picture, channels) in layers {
        // A viewer's mipmaps blend in what lies between the islands, so that gets a value of little effect.
        let neutral = match map {
            GlbMap::Normal => [0.5, 0.5, 1.0],
            GlbMap::Emission => [0.0; 3],
            _ if picture.pass() == BakePass::AmbientOcclusion.name() => [1.0; 3],
            _ => mean(picture),
        };
        let both = pixels.par_iter_mut().zip(picture.pixels()).with_min_len(4096);
        both.for_each(|(pixel, &[r, g, b, covered])| {
            let value = if covered > 0.0 { [r, g, b] } else { neutral };
            pixel[channels.clone()].copy_from_slice(&value[..channels.len()]);
        });
    }
    pixels
}

/// The mean of the texels that have a value, or white.
fn mean(picture: &Picture) -> [f32; 3] {
    let add =
        |sum: [f64; 4], pixel: &[f32; 4]| std::array::from_fn(|i| sum[i] + f64::from(pixel[i]));
    let [r, g, b, count] = picture.pixels().iter().fold([0.0; 4], add);
    [r, g, b].map(|sum| if count > 0.0 { (sum / count) as f32 } else { 1.0 })
}

/// Scales colours so that the brightest channel is 1, and returns what that was.
fn normalise(pixels: &mut [[f32; 4]]) -> f32 {
    let brightest = pixels.par_iter().map(|&[r, g, b, _]| r.max(g).max(b)).reduce(|| 0.0, f32::max);
    if brightest > 0.0 {
        pixels
            .par_iter_mut()
            .for_each(|pixel| pixel[..3].iter_mut().for_each(|it| *it /= brightest));
        return brightest;
    }
    0.0
}

fn png(picture: &Picture, display: &Display) -> Vec<u8> {
    let mut bytes = Vec::new();
    #[cfg(feature = "png")]
    write_png(picture, display, png::Compression::Balanced, &mut bytes)
        .expect("a picture has pixels, and memory takes them");
    bytes
}
