//! Attaches baked maps to materials.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::maps::Maps;
use super::output::Output;
use super::values::{entries, whole};
use crate::error::{Result, element};
use crate::gltf::schema::SPECULAR_GLOSSINESS;
use crate::gltf::used_materials::UsedMaterial;

pub(super) const CLAMP_TO_EDGE: u32 = 33071;
const REPEAT: u32 = 10497;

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
        let texture = |(png, set): (usize, usize)| {
            let mut info = json!({"index": element(&textures, png, "map")?, "texCoord": set});
            if let Some(it) = uv_sets.index_of(set).and_then(|set| uv_sets.unpackings[set]) {
                info["extensions"]["KHR_texture_transform"] =
                    json!({"offset": it.offset, "scale": it.scale});
            }
            Ok(info)
        };
        for extension in maps.write(&mut output.json["materials"][material], texture)? {
            output.declare(extension);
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

/// Viewers that lack the old model of shading refuse a file that requires it, even if no material has it any more.
pub(super) fn retire_specular_glossiness(output: &mut Output) {
    let has = |material: &mut Value| {
        material.pointer(&format!("/extensions/{SPECULAR_GLOSSINESS}")).is_some()
    };
    if !entries(&mut output.json, "materials").any(has) {
        output.undeclare(SPECULAR_GLOSSINESS);
    }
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
