//! The extensions that Kiln reads.

use tracer::material::Input;

use super::schema::{self, Document};
use super::warnings::Warnings;
use crate::error::{Error, Result, quoted};

/// Those that the table of material inputs does not name.
const OTHERS: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    schema::EMISSIVE_STRENGTH,
    schema::SPECULAR_GLOSSINESS,
    schema::UNLIT,
    schema::VOLUME,
];

pub(crate) fn is_supported(extension: &str) -> bool {
    let paths = Input::ALL.iter().filter_map(|input| input.row().gltf?.split_once('/'));
    let of_inputs = paths.map(|(object, _)| object).filter(|object| object.starts_with("KHR_"));
    of_inputs.chain(OTHERS.iter().copied()).any(|name| name == extension)
}

/// Refuses a file that requires any other, and warns of one that only uses it.
pub(super) fn check(document: &Document, warnings: &Warnings) -> Result<()> {
    let unknown = |name: &&String| !is_supported(name);
    let required = document.extensions_required.iter().filter(unknown);
    let required: Vec<_> = required.map(|name| quoted(name)).collect();
    if !required.is_empty() {
        let feature = format!("the required extension {}", required.join(" with "));
        return Err(Error::unsupported(feature, "export the scene without it"));
    }
    for name in document.extensions_used.iter().filter(unknown) {
        warnings.add("unsupported extensions are ignored", quoted(name));
    }
    Ok(())
}
