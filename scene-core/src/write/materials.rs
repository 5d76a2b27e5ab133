//! Attaches baked maps to materials.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::edits::Maps;
use super::output::Output;
use super::values::{entries, whole};
use crate::Primitive;
use crate::error::{Result, element, ensure};
use crate::gltf::schema;
use crate::gltf::used_materials::UsedMaterial;

pub(super) const CLAMP_TO_EDGE: u32 = 33071;
const REPEAT: u32 = 10497;

impl Maps {
    /// The same maps, with the file's numbers for their UV sets in place of the model's.
    pub fn on(mut self, primitive: &schema::Primitive, uv_sets: [usize; 2]) -> Result<Self> {
        for (_, set) in self.occlusion.iter_mut().chain(&mut self.normal) {
            *set = *element(&uv_sets, *set, "UV set")?;
            let name = format!("TEXCOORD_{set}");
            ensure!(primitive.attributes.contains_key(&name), "it has no {name} for the map");
        }
        Ok(self)
    }

    /// Whether a primitive's UVs leave the unit square, as a mirrored half that was moved aside does.
    /// Only then do the maps repeat. Otherwise they are clamped, so that opposite borders do not blend.
    pub fn repeat_on(self, model: &Primitive) -> bool {
        let sets = self.occlusion.iter().chain(&self.normal);
        let mut uvs =
            sets.filter_map(|&(_, set)| model.uvs.get(set)).flat_map(|it| it.as_flattened());
        uvs.any(|value| !(-0.001..=1.001).contains(value))
    }
}

/// A primitive of the output, and the maps that it gets.
pub(super) struct Mapped {
    pub mesh: usize,
    pub index: usize,
    pub material: UsedMaterial,
    pub maps: Maps,
    pub repeats: bool,
}

/// Puts the maps into the primitives' materials. A material is copied unless all its users get the
/// same maps, and a primitive that has it only in some variant is a user too.
pub(super) fn attach(output: &mut Output, pngs: &[Vec<u8>], mapped: &[Mapped]) -> Result<()> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for primitive in mapped.iter().filter(|primitive| primitive.maps != Maps::default()) {
        groups.entry((primitive.material.stored, primitive.maps)).or_default().push(primitive);
    }
    if groups.is_empty() {
        return Ok(());
    }
    let mut users = BTreeMap::<usize, usize>::new();
    for primitive in entries(&mut output.json, "meshes").flat_map(|m| entries(m, "primitives")) {
        for material in BTreeSet::from_iter(material_indices(primitive).filter_map(|it| whole(it)))
        {
            *users.entry(material).or_default() += 1;
        }
    }

    let wrap =
        if mapped.iter().any(|primitive| primitive.repeats) { REPEAT } else { CLAMP_TO_EDGE };
    let sampler = output.push("samplers", json!({"wrapS": wrap, "wrapT": wrap}));
    let mut textures = Vec::new();
    for png in pngs {
        let view = output.view(png, json!({}))?;
        let image = output.push("images", json!({"bufferView": view, "mimeType": "image/png"}));
        textures.push(output.push("textures", json!({"source": image, "sampler": sampler})));
    }
    for ((stored, maps), primitives) in groups {
        let material = match stored {
            None => output.push("materials", json!({})),
            Some(stored) => {
                let users = users.entry(stored).or_default();
                *users = users.saturating_sub(primitives.len());
                match users {
                    0 => stored,
                    _ => output.push("materials", output.json["materials"][stored].clone()),
                }
            }
        };
        let uv_sets = primitives[0].material.uv_sets;
        for (slot, map) in [("occlusionTexture", maps.occlusion), ("normalTexture", maps.normal)] {
            let Some((png, set)) = map else { continue };
            let mut info = json!({"index": textures[png], "texCoord": set});
            if let Some(it) = uv_sets.index_of(set).and_then(|set| uv_sets.unpackings[set]) {
                info["extensions"]["KHR_texture_transform"] =
                    json!({"offset": it.offset, "scale": it.scale});
            }
            output.json["materials"][material][slot] = info;
        }
        for &Mapped { mesh, index, .. } in primitives {
            let primitive = &mut output.json["meshes"][mesh]["primitives"][index];
            match stored {
                None => primitive["material"] = material.into(),
                Some(_) => material_indices(primitive)
                    .filter(|it| whole(it) == stored)
                    .for_each(|it| *it = material.into()),
            }
        }
    }
    Ok(())
}

/// A primitive's references to materials: its default one, and those of `KHR_materials_variants`.
pub(super) fn material_indices(primitive: &mut Value) -> impl Iterator<Item = &mut Value> {
    let mut indices = Vec::new();
    for (name, value) in primitive.as_object_mut().into_iter().flatten() {
        match name.as_str() {
            "material" => indices.push(value),
            "extensions" => {
                let variants = value.get_mut("KHR_materials_variants").into_iter();
                let mappings = variants.flat_map(|variants| entries(variants, "mappings"));
                indices.extend(mappings.filter_map(|mapping| mapping.get_mut("material")));
            }
            _ => {}
        }
    }
    indices.into_iter()
}
