//! The extensions that Kiln reads.

use super::schema::Document;
use super::warnings::Warnings;
use crate::error::{Error, Result, quoted};

pub(crate) const SUPPORTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

/// Refuses a file that requires any other, and warns of one that only uses it.
pub(super) fn check(document: &Document, warnings: &Warnings) -> Result<()> {
    let unknown = |name: &&String| !SUPPORTED.contains(&name.as_str());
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
