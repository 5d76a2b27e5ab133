//! `KHR_materials_variants`: named sets of materials for the same primitives.

use super::schema::{Document, Primitive};
use crate::error::{Result, Within, find_named, label};

/// A variant with no name goes by its index.
pub(crate) fn names(document: &Document) -> Result<Vec<String>> {
    let variants = &document.extensions.variants.get().within(|| "variants")?.variants;
    let names = variants.iter().enumerate();
    Ok(names.map(|(index, it)| it.name.clone().unwrap_or_else(|| index.to_string())).collect())
}

/// The index of a variant. It also checks that every primitive's mappings can be read.
pub(super) fn find(document: &Document, name_or_index: &str) -> Result<usize> {
    let variant = find_named("variant", name_or_index, names(document)?)?;
    for (index, mesh) in document.meshes.iter().enumerate() {
        for primitive in mesh.primitives.iter() {
            let mappings = primitive.extensions.variants.get().within(|| "variant mappings");
            mappings.within(|| label("mesh", index, &mesh.name))?;
        }
    }
    Ok(variant)
}

/// The material that a primitive has in a variant, unless it keeps its default one there.
pub(super) fn material(primitive: &Primitive, variant: usize) -> Option<usize> {
    let mut mappings = primitive.extensions.variants.get().ok()?.mappings.iter();
    Some(mappings.find(|it| it.variants.iter().any(|index| index.0 == variant))?.material.0)
}
