//! The baked maps of a surface, and what they make of a material's JSON.

use serde_json::{Map, Value, json};

use super::values::object;
use crate::Primitive;
use crate::error::{Result, element, ensure};
use crate::gltf::schema::{self, EMISSIVE_STRENGTH, SPECULAR_GLOSSINESS, UNLIT};

/// The maps of a surface, each as the index of a PNG and of a UV set. A map replaces its factors too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Maps {
    /// In red.
    pub occlusion: Option<(usize, usize)>,
    /// In tangent space.
    pub normal: Option<(usize, usize)>,
    /// With alpha. It replaces the vertex colours as well.
    pub base_color: Option<(usize, usize)>,
    /// Roughness in green and metalness in blue.
    pub metallic_roughness: Option<(usize, usize)>,
    /// As a share of `brightest`.
    pub emission: Option<(usize, usize)>,
    /// The bits of the `f32` radiance that white stands for in `emission`. With zero and no map, the surface goes dark.
    pub brightest: Option<u32>,
    /// The material's new `alphaMode`.
    pub alpha_mode: Option<&'static str>,
    /// Whether the material becomes double-sided, if it is not.
    pub double_sided: bool,
    /// Whether the material becomes unlit, or lit.
    pub unlit: Option<bool>,
}

impl Maps {
    fn all_mut(&mut self) -> impl Iterator<Item = &mut (usize, usize)> {
        let Self { occlusion, normal, base_color, metallic_roughness, emission, .. } = self;
        [occlusion, normal, base_color, metallic_roughness, emission].into_iter().flatten()
    }

    /// The same maps, with the file's numbers for their UV sets in place of the model's.
    pub(super) fn on(mut self, primitive: &schema::Primitive, uv_sets: [usize; 2]) -> Result<Self> {
        for (_, set) in self.all_mut() {
            *set = *element(&uv_sets, *set, "UV set")?;
            let name = format!("TEXCOORD_{set}");
            ensure!(primitive.attributes.contains_key(&name), "it has no {name} for the map");
        }
        Ok(self)
    }

    /// Whether a primitive's UVs leave the unit square, as a mirrored half that was moved aside does.
    /// Only then do the maps repeat. Otherwise they are clamped, so that opposite borders do not blend.
    pub(super) fn repeat_on(mut self, model: &Primitive) -> bool {
        let sets = self.all_mut().filter_map(|&mut (_, set)| model.uvs.get(set));
        sets.flat_map(|it| it.as_flattened()).any(|value| !(-0.001..=1.001).contains(value))
    }

    /// Puts them into a material, and returns the extensions that it then needs for them. `texture` gives the
    /// `textureInfo` of a map.
    pub(super) fn write(
        &self,
        material: &mut Value,
        texture: impl Fn((usize, usize)) -> Result<Value>,
    ) -> Result<Vec<&'static str>> {
        let material = object(material, "a material")?;
        for (slot, map) in [
            ("occlusionTexture", self.occlusion),
            ("normalTexture", self.normal),
            ("emissiveTexture", self.emission),
        ] {
            material.extend(map.map(&texture).transpose()?.map(|info| (slot.into(), info)));
        }
        // Each extension that changes, and its new value if it stays.
        let mut extensions = Vec::new();
        for (slot, map, factors) in [
            ("baseColorTexture", self.base_color, &["baseColorFactor"][..]),
            (
                "metallicRoughnessTexture",
                self.metallic_roughness,
                &["metallicFactor", "roughnessFactor"],
            ),
        ] {
            let Some(map) = map else { continue };
            let pbr = member(material, "pbrMetallicRoughness")?;
            pbr.retain(|name, _| !factors.contains(&name.as_str()));
            pbr.insert(slot.into(), texture(map)?);
            // A viewer that knows it would not look at the maps.
            extensions.push((SPECULAR_GLOSSINESS, None));
        }
        if let Some(brightest) = self.brightest.map(f32::from_bits) {
            material.insert("emissiveFactor".into(), json!(vec![brightest.min(1.0); 3]));
            let strength = (brightest > 1.0).then(|| json!({"emissiveStrength": brightest}));
            extensions.push((EMISSIVE_STRENGTH, strength));
            if self.emission.is_none() {
                material.retain(|name, _| !name.starts_with("emissive"));
            }
        }
        if self.base_color.is_some() {
            // The baked alpha is the share that the old cutoff let stand.
            material.remove("alphaCutoff");
        }
        material.extend(self.alpha_mode.map(|mode| ("alphaMode".into(), mode.into())));
        material.extend(self.double_sided.then(|| ("doubleSided".into(), true.into())));
        extensions.extend(self.unlit.map(|unlit| (UNLIT, unlit.then(|| json!({})))));

        let needed =
            extensions.iter().filter(|(_, value)| value.is_some()).map(|it| it.0).collect();
        for (name, value) in extensions {
            let own = member(material, "extensions")?;
            if value.is_some() && name == UNLIT {
                // glTF lets no other model of shading stand beside it.
                own.retain(|other, _| !other.starts_with("KHR_materials_"));
            }
            own.remove(name);
            own.extend(value.map(|value| (name.into(), value)));
            if own.is_empty() {
                material.remove("extensions");
            }
        }
        Ok(needed)
    }
}

/// An object within another, which is made if it is not there.
fn member<'a>(owner: &'a mut Map<String, Value>, name: &str) -> Result<&'a mut Map<String, Value>> {
    object(owner.entry(name).or_insert(json!({})), &format!("a material's {name}"))
}
