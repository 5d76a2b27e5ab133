//! Packs materials and the tables that their lobes need.

use std::sync::{LazyLock, OnceLock};

use kernel_std::math::Vec2;
use rayon::prelude::*;
use tracer::Features;
use tracer::bsdf::{ggx, glass};
use tracer::geometry::Leaf;
use tracer::material::table::Encoding;
use tracer::material::{Factors, Material, Slot, reflectance};

use super::arrays::Arrays;
use super::shaders::Shaders;
use crate::error::Result;
use crate::{Alpha, MaterialInput, Scene, Volume, limits};

/// Computed on one thread: a thread that waits for rayon inside a `LazyLock` may take up another
/// job that asks for the same one.
static GGX_ALBEDO: LazyLock<Vec<Vec2>> =
    LazyLock::new(|| (0..ggx::TABLE_SIDE * ggx::TABLE_SIDE).map(ggx::albedo_table_entry).collect());

/// Computed outside the lock, for the same reason.
fn glass_albedo() -> Vec<f32> {
    static TABLE: OnceLock<Vec<f32>> = OnceLock::new();
    TABLE.get().cloned().unwrap_or_else(|| {
        let table = (0..glass::TABLE_LEN).into_par_iter().map(glass::albedo_table_entry).collect();
        TABLE.get_or_init(|| table).clone()
    })
}

pub(super) fn pack<'a>(
    scene: &'a Scene,
    shaders: &mut Shaders<'a>,
    arrays: &mut Arrays,
) -> Result<()> {
    limits::check(scene.materials.len() as u64, 1 << (32 - Leaf::MATERIAL_SHIFT), "materials")?;
    let has_lobes = |material: &crate::Material| {
        material.metallic != 0.0
            || material.specular != 0.0
            || material.features() != Features::NONE
    };
    if scene.materials.iter().any(has_lobes) {
        arrays.ggx_albedo = GGX_ALBEDO.clone();
    }
    if scene.materials.iter().any(|material| volume(material).is_some()) {
        arrays.glass_albedo = glass_albedo();
    }
    for material in &scene.materials {
        let mut packed = unbound(material);
        packed.first_texture = arrays.textures.len() as u32;
        for &slot in Slot::ALL {
            if let Some(texture) = material.texture(slot) {
                packed.textured |= slot.bit();
                let is_color = slot.row().encoding == Encoding::Srgb;
                shaders.images.pack(&scene.images[texture.image], texture, is_color, arrays)?;
            }
        }
        packed.first_graph = arrays.programs.len() as u32;
        let mut graphs = Vec::from_iter(&material.shaders);
        graphs.sort_by_key(|(input, _)| input.packed().bit());
        for (input, shader) in graphs {
            packed.driven |= input.packed().bit();
            shaders.pack(shader, arrays)?;
        }
        if packed.driven & Material::BEHIND_F0 == 0 {
            packed.factors.specular_color *= reflectance(material.ior);
        }
        arrays.materials.push(packed);
    }
    Ok(())
}

/// A material's record, before it has textures or graphs.
fn unbound(material: &crate::Material) -> Material {
    let volume = volume(material);
    Material {
        flags: volume.map_or(0, |_| Material::VOLUME)
            | if material.unlit { Material::UNLIT } else { 0 },
        alpha_cutoff: match material.alpha {
            Alpha::Mask { cutoff } => cutoff.max(0.0),
            Alpha::Opaque | Alpha::Blend => -1.0,
        },
        factors: Factors::from_fn(|input| material.factor(input)),
        absorption_log2: volume.map_or([0.0; 3], absorption_log2).into(),
        ..bytemuck::Zeroable::zeroed()
    }
}

/// Its volume, if any light can get in.
fn volume(material: &crate::Material) -> Option<Volume> {
    let is_clear = material.transmission > 0.0 || material.is_driven(MaterialInput::Transmission);
    material.volume.filter(|_| is_clear)
}

fn absorption_log2(volume: Volume) -> [f32; 3] {
    volume.attenuation_color.map(|left| {
        let optical_depth = -libm::log2f(left.max(f32::MIN_POSITIVE));
        (optical_depth / volume.attenuation_distance).min(f32::MAX)
    })
}

/// The flags that a material gives its triangles' leaves.
pub(super) fn leaf_flags(scene: &Scene, index: usize) -> u32 {
    let material = &scene.materials[index];
    let alpha = if material.alpha == Alpha::Opaque { 0 } else { Leaf::HAS_ALPHA };
    let sides = if material.double_sided { 0 } else { Leaf::SINGLE_SIDED };
    (index as u32) << Leaf::MATERIAL_SHIFT | alpha | sides
}
