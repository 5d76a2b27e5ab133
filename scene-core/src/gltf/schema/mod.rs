//! The part of glTF's JSON that Kiln reads, under glTF's names. No index here has been checked.

mod animation;
mod data;
mod material;
mod node;
mod types;

use serde::Deserialize;

pub use self::{animation::*, data::*, material::*, node::*, types::*};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    pub asset: Asset,
    pub scene: Option<Int>,
    #[serde(default)]
    pub scenes: List<Scene>,
    #[serde(default)]
    pub nodes: List<Node>,
    #[serde(default)]
    pub cameras: List<Camera>,
    #[serde(default)]
    pub skins: List<Skin>,
    #[serde(default)]
    pub animations: List<Animation>,
    #[serde(default)]
    pub meshes: List<Mesh>,
    #[serde(default)]
    pub accessors: List<Accessor>,
    #[serde(default)]
    pub buffer_views: List<BufferView>,
    #[serde(default)]
    pub buffers: List<Buffer>,
    #[serde(default)]
    pub materials: List<Box<serde_json::value::RawValue>>,
    #[serde(default)]
    pub textures: List<Texture>,
    #[serde(default)]
    pub samplers: List<Sampler>,
    #[serde(default)]
    pub images: List<Image>,
    #[serde(default)]
    pub extensions_used: List<String>,
    #[serde(default)]
    pub extensions_required: List<String>,
    #[serde(default)]
    pub extensions: DocumentExtensions,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Asset {
    pub version: String,
    pub min_version: Option<String>,
    #[serde(default)]
    pub generator: serde_json::Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DocumentExtensions {
    #[serde(rename = "KHR_lights_punctual")]
    pub punctual: Lights,
    #[serde(rename = "KHR_materials_variants")]
    pub variants: Deferred<Variants>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Variants {
    pub variants: List<Variant>,
}

#[derive(Deserialize)]
pub struct Variant {
    pub name: Option<String>,
}
