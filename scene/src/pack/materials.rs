//! Packs materials and their textures.

use std::collections::HashMap;
use std::sync::LazyLock;

use kernel_std::math::{Vec2, Vec3};
use kernels_ptx::bsdf::ggx;
use kernels_ptx::geometry::Leaf;
use kernels_ptx::material::{Factors, Material};
use kernels_ptx::texture::{Texture, Wrap};
use rayon::prelude::*;

use super::arrays::Arrays;
use crate::error::Result;
use crate::{Alpha, Filter, Image, Pixels, Scene, limits};

/// Computed on one thread: a thread that waits for rayon inside a `LazyLock` may take up another
/// job that asks for the same one.
static GGX_ALBEDO: LazyLock<Vec<Vec2>> =
    LazyLock::new(|| (0..ggx::TABLE_SIDE * ggx::TABLE_SIDE).map(ggx::albedo_table_entry).collect());

pub(super) fn pack(scene: &Scene, arrays: &mut Arrays) -> Result<()> {
    limits::check(scene.materials.len() as u64, 1 << (32 - Leaf::MATERIAL_SHIFT), "materials")?;
    arrays.srgb_to_linear =
        (0..=255).map(|byte| srgb_to_linear(f64::from(byte) / 255.0) as f32).collect();
    if scene.materials.iter().any(|material| material.metallic != 0.0 || material.specular != 0.0) {
        arrays.ggx_albedo = GGX_ALBEDO.clone();
    }
    let mut images = Images::new(&scene.images);
    for material in &scene.materials {
        let first_texture = arrays.textures.len() as u32;
        let mut textured = 0;
        for (input, texture, is_color) in [
            (Material::BASE_COLOR, &material.base_color_texture, true),
            (Material::METALLIC_ROUGHNESS, &material.metallic_roughness_texture, false),
            (Material::EMISSION, &material.emission_texture, true),
            (Material::NORMAL, &material.normal_texture, false),
            (Material::SPECULAR, &material.specular_texture, false),
            (Material::SPECULAR_COLOR, &material.specular_color_texture, true),
        ] {
            if let Some(texture) = texture {
                textured |= input;
                images.pack(texture, is_color, arrays)?;
            }
        }
        let reflectance = (material.ior - 1.0) / (material.ior + 1.0);
        arrays.materials.push(Material {
            factors: Factors {
                base_color: material.base_color.into(),
                emission: material.emission.into(),
                metallic: material.metallic,
                dielectric_f0: Vec3::from(material.specular_color) * (reflectance * reflectance),
                specular: material.specular,
            },
            roughness: material.roughness,
            normal_scale: material.normal_scale,
            alpha_cutoff: if let Alpha::Mask { cutoff } = material.alpha {
                cutoff.max(0.0)
            } else {
                -1.0
            },
            textured,
            first_texture,
            has_vertex_colors: 0,
            driven: 0,
            first_graph: 0,
        });
    }
    Ok(())
}

/// The flags that a material gives its triangles' leaves.
pub(super) fn leaf_flags(scene: &Scene, index: usize) -> u32 {
    let material = &scene.materials[index];
    let alpha = if material.alpha == Alpha::Opaque { 0 } else { Leaf::HAS_ALPHA };
    let sides = if material.double_sided { 0 } else { Leaf::SINGLE_SIDED };
    (index as u32) << Leaf::MATERIAL_SHIFT | alpha | sides
}

/// Images, each stored once however many textures show it.
struct Images<'a> {
    images: &'a [Image],
    /// By index, and by whether the stored values are square roots.
    first_words: HashMap<(usize, bool), u32>,
}

impl<'a> Images<'a> {
    fn new(images: &'a [Image]) -> Self {
        Self { images, first_words: HashMap::new() }
    }

    fn pack(
        &mut self,
        texture: &crate::Texture,
        is_color: bool,
        arrays: &mut Arrays,
    ) -> Result<()> {
        let image = &self.images[texture.image];
        let deep = matches!(image.pixels, Pixels::Rgba16(_));
        let first_word =
            *self.first_words.entry((texture.image, deep && is_color)).or_insert_with(|| {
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
