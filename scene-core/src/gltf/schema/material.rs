//! Materials, textures and images.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use tracer::material::Slot;

use super::types::Int;
use crate::error::{Error, Result, Within, without_position};

pub const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength";
pub const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
pub const UNLIT: &str = "KHR_materials_unlit";
pub const VOLUME: &str = "KHR_materials_volume";

/// An object's members. One that is null counts as absent.
type Members<'a> = HashMap<String, Option<&'a RawValue>>;

/// A material. It is read by the paths that the table of inputs gives, so it has no fields.
pub struct Material<'a> {
    members: Members<'a>,
    extensions: Members<'a>,
}

impl<'a> Material<'a> {
    pub fn new(json: &'a RawValue) -> Result<Self> {
        let mut material = Self { members: parse(json)?, extensions: Members::new() };
        material.extensions = material.get("extensions")?.unwrap_or_default();
        Ok(material)
    }

    /// The value at a path such as `normalTexture/scale` or `KHR_materials_ior/ior`.
    pub fn get<T: Deserialize<'a>>(&self, path: &str) -> Result<Option<T>> {
        let mut keys = path.split('/');
        let root = if path.starts_with("KHR_") { &self.extensions } else { &self.members };
        let mut found = keys.next().and_then(|key| *root.get(key)?);
        for key in keys {
            let Some(object) = found else { break };
            found = parse::<Members>(object).within(|| path)?.remove(key).flatten();
        }
        found.map(parse).transpose().within(|| path)
    }

    pub fn has(&self, path: &str) -> Result<bool> {
        Ok(self.get::<IgnoredAny>(path)?.is_some())
    }

    /// The textures that Kiln shades it with, in the order in which they claim UV sets.
    pub fn textures(&self) -> Result<Vec<TextureInfo>> {
        let mut slots = Slot::ALL.to_vec();
        // The order reaches a scene's fingerprint.
        slots.swap(Slot::Emission as usize, Slot::Normal as usize);
        let mut paths = Vec::from_iter(slots.iter().map(|slot| slot.row().gltf.to_owned()));
        if self.has(SPECULAR_GLOSSINESS)? {
            paths.retain(|path| !is_of_reflection(path));
            let own = ["diffuseTexture", "specularGlossinessTexture"];
            paths.splice(..0, own.map(|key| format!("{SPECULAR_GLOSSINESS}/{key}")));
        }
        paths.iter().filter_map(|path| self.get(path).transpose()).collect()
    }
}

/// Whether the specular-glossiness model, where a material has it, replaces what is at this path.
pub fn is_of_reflection(path: &str) -> bool {
    ["pbrMetallicRoughness/", "KHR_materials_specular/", "KHR_materials_ior/"]
        .iter()
        .any(|object| path.starts_with(object))
}

fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Result<T> {
    T::deserialize(json).map_err(|error| Error::invalid(without_position(&error)))
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TextureInfo {
    pub index: Int,
    #[serde(default)]
    pub tex_coord: Int,
    #[serde(default)]
    pub extensions: TextureInfoExtensions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TextureInfoExtensions {
    #[serde(rename = "KHR_texture_transform")]
    pub transform: TextureTransform,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TextureTransform {
    pub offset: [f64; 2],
    pub rotation: f64,
    pub scale: Option<[f64; 2]>,
    pub tex_coord: Option<Int>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Texture {
    pub sampler: Option<Int>,
    pub source: Option<Int>,
    pub extensions: TextureExtensions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TextureExtensions {
    #[serde(rename = "EXT_texture_webp")]
    pub webp: TextureSource,
    #[serde(rename = "KHR_texture_basisu")]
    pub basisu: TextureSource,
}

impl Texture {
    /// Basis Universal loses detail, so a PNG or a JPEG that stands beside it is preferred.
    pub fn image(&self) -> Option<Int> {
        self.extensions.webp.source.or(self.source).or(self.extensions.basisu.source)
    }
}

#[derive(Default, Deserialize)]
pub struct TextureSource {
    pub source: Option<Int>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sampler {
    pub mag_filter: Option<Int>,
    pub wrap_s: Option<Int>,
    pub wrap_t: Option<Int>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Image {
    pub name: String,
    pub uri: Option<String>,
    pub buffer_view: Option<Int>,
}

impl TextureInfo {
    pub fn uv_set(&self) -> usize {
        self.extensions.transform.tex_coord.unwrap_or(self.tex_coord).0
    }
}
