//! Packs materials.

use kernel_std::math::Vec3;
use tracer::Features;
use tracer::geometry::Leaf;
use tracer::material::table::Encoding;
use tracer::material::{Factors, Material, Slot, reflectance};

use super::arrays::Arrays;
use super::narrow;
use super::placement::Placement;
use super::shaders::Shaders;
use crate::error::Result;
use crate::model::widen;
use crate::{Alpha, Bounds, MaterialInput, Mesh, Primitive, Scene, Volume, limits};

pub(super) fn pack<'a>(
    scene: &'a Scene,
    shaders: &mut Shaders<'a>,
    arrays: &mut Arrays,
) -> Result<()> {
    // A medium holds one more than its material's index.
    limits::check(
        scene.materials.len() as u64,
        (1 << (32 - Leaf::MATERIAL_SHIFT)) - 1,
        "materials",
    )?;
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
        if material.is_driven(MaterialInput::IridescenceThickness) {
            packed.factors.iridescence_thickness_minimum = 0.0;
        }
        arrays.materials.push(packed);
    }
    arrays.albedos = super::albedos::pack(&arrays.materials);
    Ok(())
}

/// A material's record, before it has textures or graphs.
fn unbound(material: &crate::Material) -> Material {
    let volume = material.open_volume();
    Material {
        flags: flags([
            (volume.is_some(), Material::VOLUME),
            (material.unlit, Material::UNLIT),
            (material.features() != Features::NONE, Material::HAS_FEATURES),
        ]),
        reflectance: reflectance(material.ior),
        alpha_cutoff: match material.alpha {
            Alpha::Mask { cutoff } => cutoff.max(0.0),
            Alpha::Opaque | Alpha::Blend => -1.0,
        },
        factors: Factors::from_fn(|input| material.factor(input)),
        absorption_log2: volume.map_or([0.0; 3], absorption_log2).into(),
        ..bytemuck::Zeroable::zeroed()
    }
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
    let is_volume = material.open_volume().is_some();
    let own = flags([
        (material.alpha != Alpha::Opaque, Leaf::HAS_ALPHA),
        (!material.double_sided && !is_volume, Leaf::SINGLE_SIDED),
        (scene.is_clear(material), Leaf::CLEAR),
        (is_volume, Leaf::VOLUME),
    ]);
    (index as u32) << Leaf::MATERIAL_SHIFT | own
}

fn flags<const N: usize>(each: [(bool, u32); N]) -> u32 {
    each.into_iter().map(|(is_set, flag)| if is_set { flag } else { 0 }).sum()
}

/// What the kernels know of a scene's glass, besides its materials.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GlassConstants {
    pub(super) volume_bounds: [Vec3; 2],
    pub(super) has_glass: bool,
    pub(super) shadows_pass_glass: bool,
}

impl GlassConstants {
    pub(super) fn new(scene: &Scene, placements: &[Placement]) -> Self {
        let has_volume =
            |primitive: &&Primitive| scene.materials[primitive.material].open_volume().is_some();
        let of_mesh = |mesh: &Mesh| {
            let volumes = mesh.primitives.iter().filter(has_volume);
            Bounds::around(volumes.flat_map(|it| &it.positions).map(|&position| widen(position)))
        };
        let meshes = Vec::from_iter(scene.meshes.iter().map(of_mesh));
        let placed = scene.instances.iter().zip(placements);
        let boxes = placed.filter_map(|(it, at)| Some(meshes[it.mesh]?.transformed(&at.to_world)));
        let bounds = Bounds::around(boxes.flat_map(|bounds| [bounds.min, bounds.max]));
        Self {
            volume_bounds: bounds
                .map_or([Vec3::splat(f32::MAX), Vec3::splat(f32::MIN)], |bounds| {
                    [bounds.min, bounds.max].map(narrow)
                }),
            has_glass: scene.features().contains(Features::GLASS),
            shadows_pass_glass: scene.shadows_pass_glass,
        }
    }
}
