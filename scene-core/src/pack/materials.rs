//! Packs materials and the tables that their lobes need.

use std::sync::{LazyLock, OnceLock};

use kernel_std::math::{Vec2, Vec3};
use kernels_ptx::bsdf::{ggx, glass};
use kernels_ptx::geometry::Leaf;
use kernels_ptx::material::{Extras, Factors, Material, reflectance};
use rayon::prelude::*;

use super::arrays::Arrays;
use super::shaders::Shaders;
use crate::error::Result;
use crate::{Alpha, MaterialInput, Scene, limits};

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
    let is_extended = scene.extended().materials;
    if is_extended || scene.materials.iter().any(|m| m.metallic != 0.0 || m.specular != 0.0) {
        arrays.ggx_albedo = GGX_ALBEDO.clone();
    }
    if is_extended {
        arrays.extras = scene.materials.iter().map(extras).collect();
    }
    if arrays.extras.iter().any(|extras| extras.flags & Extras::VOLUME != 0) {
        arrays.glass_albedo = glass_albedo();
    }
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
            (Material::TRANSMISSION, &material.transmission_texture, false),
            (Material::CLEARCOAT, &material.clearcoat_texture, false),
            (Material::CLEARCOAT_ROUGHNESS, &material.clearcoat_roughness_texture, false),
            (Material::CLEARCOAT_NORMAL, &material.clearcoat_normal_texture, false),
        ] {
            if let Some(texture) = texture {
                textured |= input;
                shaders.images.pack(&scene.images[texture.image], texture, is_color, arrays)?;
            }
        }
        let mut graphs: Vec<_> =
            material.shaders.iter().map(|(&input, shader)| (bit(input), shader)).collect();
        graphs.sort_by_key(|&(bit, _)| bit);
        let (driven, first_graph) =
            (graphs.iter().map(|&(bit, _)| bit).sum(), arrays.programs.len() as u32);
        graphs.into_iter().try_for_each(|(_, shader)| shaders.pack(shader, arrays).map(drop))?;
        let untinted =
            if driven & Material::BEHIND_F0 == 0 { reflectance(material.ior) } else { 1.0 };
        arrays.materials.push(Material {
            factors: Factors {
                base_color: material.base_color.into(),
                emission: material.emission.into(),
                metallic: material.metallic,
                dielectric_f0: Vec3::from(material.specular_color) * untinted,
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
            driven,
            first_graph,
        });
    }
    Ok(())
}

fn bit(input: MaterialInput) -> u32 {
    match input {
        MaterialInput::BaseColor => Material::BASE_COLOR,
        MaterialInput::Alpha => Material::ALPHA,
        MaterialInput::Metallic => Material::METALLIC,
        MaterialInput::Roughness => Material::METALLIC_ROUGHNESS,
        MaterialInput::Emission => Material::EMISSION,
        MaterialInput::Normal => Material::NORMAL,
        MaterialInput::Specular => Material::SPECULAR,
        MaterialInput::SpecularColor => Material::SPECULAR_COLOR,
        MaterialInput::Ior => Material::IOR,
        MaterialInput::Transmission => Material::TRANSMISSION,
        MaterialInput::Clearcoat => Material::CLEARCOAT,
        MaterialInput::ClearcoatRoughness => Material::CLEARCOAT_ROUGHNESS,
        MaterialInput::ClearcoatNormal => Material::CLEARCOAT_NORMAL,
    }
}

fn extras(material: &crate::Material) -> Extras {
    let is_clear = material.transmission > 0.0 || material.is_driven(MaterialInput::Transmission);
    let volume = material.volume.filter(|_| is_clear);
    let halvings = volume.map_or([0.0; 3], |volume| {
        volume.attenuation_color.map(|left| {
            let halvings = -libm::log2f(left.max(f32::MIN_POSITIVE));
            (halvings / volume.attenuation_distance).min(f32::MAX)
        })
    });
    Extras {
        halvings: halvings.into(),
        transmission: material.transmission,
        ior: material.ior,
        clearcoat: material.clearcoat,
        clearcoat_roughness: material.clearcoat_roughness,
        clearcoat_normal_scale: material.clearcoat_normal_scale,
        flags: volume.map_or(0, |_| Extras::VOLUME)
            | if material.unlit { Extras::UNLIT } else { 0 },
        ..Extras::NONE
    }
}

/// The flags that a material gives its triangles' leaves.
pub(super) fn leaf_flags(scene: &Scene, index: usize) -> u32 {
    let material = &scene.materials[index];
    let alpha = if material.alpha == Alpha::Opaque { 0 } else { Leaf::HAS_ALPHA };
    let sides = if material.double_sided { 0 } else { Leaf::SINGLE_SIDED };
    (index as u32) << Leaf::MATERIAL_SHIFT | alpha | sides
}
