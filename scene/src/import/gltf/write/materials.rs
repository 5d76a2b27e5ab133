//! Attaches baked maps to materials.

use std::collections::BTreeMap;

use serde_json::json;

use super::super::materials::Materials;
use super::super::schema::{self, Int};
use super::container::{Output, entries};
use super::whole;
use crate::Primitive;
use crate::error::{Result, element, ensure};

const CLAMP_TO_EDGE: u32 = 33071;
const REPEAT: u32 = 10497;

/// The maps of a surface, each the number of a PNG and of a UV set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Maps {
    pub occlusion: Option<(usize, usize)>,
    pub normal: Option<(usize, usize)>,
}

impl Maps {
    /// With the file's numbers for the UV sets, given those of the model's two.
    pub fn on(mut self, primitive: &schema::Primitive, uv_sets: [usize; 2]) -> Result<Self> {
        for (_, set) in self.occlusion.iter_mut().chain(&mut self.normal) {
            *set = *element(&uv_sets, *set, "UV set")?;
            let name = format!("TEXCOORD_{set}");
            ensure!(primitive.attributes.contains_key(&name), "it has no {name} for the map");
        }
        Ok(self)
    }

    /// Whether a primitive reaches past them, as a mirrored half that was moved aside does. Other
    /// maps are clamped, so that opposite borders do not blend.
    pub fn repeat_on(self, model: &Primitive) -> bool {
        let sets = self.occlusion.iter().chain(&self.normal);
        let mut uvs =
            sets.filter_map(|&(_, set)| model.uvs.get(set)).flat_map(|it| it.as_flattened());
        uvs.any(|value| !(-0.001..=1.001).contains(value))
    }
}

/// Gives each `(mesh, primitive)` its maps. A material is copied unless all its users get the same.
pub(super) fn attach(
    output: &mut Output,
    materials: &Materials,
    pngs: &[Vec<u8>],
    mapped: &[(usize, usize, Maps)],
    repeats: bool,
) -> Result<()> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &(mesh, index, maps) in mapped.iter().filter(|(.., maps)| *maps != Maps::default()) {
        let material = output.json["meshes"][mesh]["primitives"][index].get("material");
        groups.entry((material.and_then(whole), maps)).or_default().push((mesh, index));
    }
    if groups.is_empty() {
        return Ok(());
    }
    let mut users = BTreeMap::<_, usize>::new();
    for primitive in entries(&mut output.json, "meshes").flat_map(|m| entries(m, "primitives")) {
        *users.entry(primitive.get("material").and_then(whole)).or_default() += 1;
    }

    let wrap = if repeats { REPEAT } else { CLAMP_TO_EDGE };
    let sampler = output.push("samplers", json!({"wrapS": wrap, "wrapT": wrap}));
    let mut textures = Vec::new();
    for png in pngs {
        let view = output.view(png, json!({}))?;
        let image = output.push("images", json!({"bufferView": view, "mimeType": "image/png"}));
        textures.push(output.push("textures", json!({"source": image, "sampler": sampler})));
    }
    for ((stored, maps), primitives) in groups {
        let users = users.entry(stored).or_default();
        *users -= primitives.len();
        let material = match stored {
            Some(material) if *users == 0 => material,
            Some(material) => output.push("materials", output.json["materials"][material].clone()),
            None => output.push("materials", json!({})),
        };
        for (slot, map) in [("occlusionTexture", maps.occlusion), ("normalTexture", maps.normal)] {
            if let Some((png, set)) = map {
                let mut info = json!({"index": textures[png], "texCoord": set});
                let binding = materials.binding(stored.map(Int));
                let place = binding.uv_sets.iter().position(|&own| own == set);
                if let Some(it) = place.and_then(|place| binding.unpackings[place]) {
                    info["extensions"]["KHR_texture_transform"] =
                        json!({"offset": it.offset, "scale": it.scale});
                }
                output.json["materials"][material][slot] = info;
            }
        }
        for (mesh, index) in primitives {
            output.json["meshes"][mesh]["primitives"][index]["material"] = material.into();
        }
    }
    Ok(())
}
