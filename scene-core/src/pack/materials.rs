//! Packs materials.

use std::collections::BTreeSet;
use std::ops::Range;

use kernel_std::math::Vec3;
use tracer::Features;
use tracer::geometry::Leaf;
use tracer::material::table::Encoding;
use tracer::material::{Factors, Material, Slot, reflectance};

use super::albedos;
use super::arrays::{Arrays, Constants};
use super::shaders::Shaders;
use super::textures::{ImageId, Images};
use crate::error::Result;
use crate::graph::Shader;
use crate::model::Changes;
use crate::{Alpha, Environment, MaterialInput, Scene, Volume, limits};

/// Where the materials, their textures and all graphs lie.
#[derive(Debug, Default)]
pub(super) struct Materials {
    entries: Vec<Entry>,
    images: Images,
    shaders: Shaders,
    /// A bit for each table of albedos that has been filled.
    albedo_tables: u32,
}

/// What was packed of one material.
#[derive(Clone, Debug, Default)]
struct Entry {
    textures: Range<usize>,
    /// In the order of their inputs.
    graphs: Vec<Shader>,
    features: Features,
    leaf_flags: u32,
    emits: bool,
}

/// The materials whose change reaches further than their own records.
#[derive(Default)]
pub(super) struct Effects {
    /// Those that give their leaves other flags.
    pub(super) leaves: BTreeSet<usize>,
    /// Those that emit, or did.
    pub(super) emission: BTreeSet<usize>,
}

impl Materials {
    /// The features that they need, together.
    pub(super) fn features(&self) -> Features {
        self.entries.iter().fold(Features::NONE, |all, entry| all.with(entry.features))
    }

    /// Packs the materials that are `stale`. `has_colors` says whether a material is on a primitive with
    /// vertex colours.
    pub(super) fn refresh(
        &mut self,
        scene: &Scene,
        changes: &Changes,
        stale: &BTreeSet<usize>,
        has_colors: impl Fn(usize) -> bool,
        arrays: &mut Arrays,
        constants: &mut Constants,
    ) -> Result<Effects> {
        let count = scene.materials.len();
        // A medium holds one more than its material's index.
        limits::check(count as u64, (1 << (32 - Leaf::MATERIAL_SHIFT)) - 1, "materials")?;
        changes.images.iter().for_each(|&image| self.images.release(ImageId::Scene(image), arrays));
        let has_shrunk = count < self.entries.len();
        let known = self.entries.len();
        self.entries.resize(count, Entry::default());
        arrays.materials.set_len(count)?;

        let has_other_graphs = |&index: &usize| {
            let graphs = graphs_of(&scene.materials[index]).map(|(_, shader)| address(shader));
            !graphs.eq(self.entries[index].graphs.iter().map(address))
        };
        // Graphs share their code, so all are packed again when one changes.
        let starts_over = has_shrunk || changes.sky || stale.iter().any(has_other_graphs);
        let mut old_graphs = Shaders::default();
        if starts_over {
            std::mem::swap(&mut old_graphs, &mut self.shaders);
            arrays.textures = Default::default();
            arrays.programs.clear();
            arrays.code.clear();
            self.entries.iter_mut().for_each(|entry| entry.textures = 0..0);
        }

        let mut effects = Effects::default();
        let indices =
            if starts_over { (0..count).collect() } else { Vec::from_iter(stale.iter().copied()) };
        for index in indices {
            let Entry { leaf_flags, emits, .. } = self.entries[index];
            self.pack(scene, index, has_colors(index), starts_over, arrays)?;
            let entry = &self.entries[index];
            effects
                .leaves
                .extend((index < known && entry.leaf_flags != leaf_flags).then_some(index));
            effects
                .emission
                .extend((stale.contains(&index) && (emits || entry.emits)).then_some(index));
        }
        if starts_over {
            constants.graphs.reads = self.shaders.reads;
            constants.graphs.sky = match &scene.environment {
                Environment::Map(map) => map.shader.as_ref(),
                Environment::Color(_) => None,
            }
            .map(|shader| self.shaders.pack(shader, &mut self.images, arrays))
            .transpose()?;
            self.images.release_unused(arrays);
        }
        // Until here, the addresses of their images stood for those that were stored.
        drop(old_graphs);
        constants.glass.has_glass = self.features().contains(Features::GLASS);
        constants.glass.shadows_pass_glass = scene.shadows_pass_glass;
        Ok(effects)
    }

    fn pack(
        &mut self,
        scene: &Scene,
        index: usize,
        has_colors: bool,
        packs_graphs: bool,
        arrays: &mut Arrays,
    ) -> Result<()> {
        let material = &scene.materials[index];
        let mut packed = unbound(material);
        packed.flags |= if has_colors { Material::VERTEX_COLORS } else { 0 };

        arrays.textures.release(self.entries[index].textures.clone());
        let textures = arrays.textures.allocate(material.textures().count())?;
        packed.first_texture = textures.start as u32;
        let slots =
            Slot::ALL.iter().filter_map(|&slot| Some((slot, material.texture(slot).as_ref()?)));
        for (place, (slot, texture)) in textures.clone().zip(slots) {
            packed.textured |= slot.bit();
            let image = (ImageId::Scene(texture.image), &scene.images[texture.image]);
            let record =
                self.images.pack(image, texture, slot.row().encoding == Encoding::Srgb, arrays)?;
            *arrays.textures.edit_one(place) = record;
        }

        packed.first_graph = if packs_graphs {
            arrays.programs.len() as u32
        } else {
            arrays.materials[index].first_graph
        };
        for (input, shader) in graphs_of(material) {
            packed.driven |= input.packed().bit();
            if packs_graphs {
                self.shaders.pack(shader, &mut self.images, arrays)?;
            }
        }
        if material.is_driven(MaterialInput::IridescenceThickness) {
            packed.factors.iridescence_thickness_minimum = 0.0;
        }
        albedos::add(&packed, &mut self.albedo_tables, &mut arrays.albedos)?;
        *arrays.materials.edit_one(index) = packed;
        self.entries[index] = Entry {
            textures,
            graphs: graphs_of(material).map(|(_, shader)| shader.clone()).collect(),
            features: scene.features_for(material),
            leaf_flags: leaf_flags(scene, index),
            emits: material.is_light(),
        };
        Ok(())
    }
}

/// In the order of their inputs.
fn graphs_of(material: &crate::Material) -> impl Iterator<Item = (&MaterialInput, &Shader)> {
    let mut graphs = Vec::from_iter(&material.shaders);
    graphs.sort_by_key(|(input, _)| input.packed().bit());
    graphs.into_iter()
}

fn address(shader: &Shader) -> usize {
    std::ptr::from_ref(shader.program()).addr()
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
