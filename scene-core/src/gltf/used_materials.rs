//! The materials that the chosen scene uses.

use std::collections::HashMap;

use super::objects::Objects;
use super::schema;
use super::source::Source;
use super::uv_sets::UvSets;
use crate::error::{Result, Within, element, label};

/// A material that the scene uses.
#[derive(Clone, Copy)]
pub(crate) struct UsedMaterial {
    /// Its index in the file. `None` is glTF's default material.
    pub stored: Option<usize>,
    /// Its index in the scene.
    pub index: usize,
    /// The file's index of the first mesh that has it, for messages.
    pub first_mesh: usize,
    pub uv_sets: UvSets,
}

/// The materials that the scene uses, in the order of their first use.
pub(crate) struct UsedMaterials {
    pub list: Vec<UsedMaterial>,
    indices: HashMap<Option<usize>, usize>,
}

impl UsedMaterials {
    pub fn new(source: &Source, objects: &Objects) -> Result<Self> {
        let document = source.document;
        let mut used = Self { list: Vec::new(), indices: HashMap::new() };
        for posed in &objects.meshes {
            let mesh = &document.meshes[posed.mesh];
            for primitive in mesh.primitives.iter() {
                let stored = source.material_of(primitive);
                if used.indices.contains_key(&stored) {
                    continue;
                }
                let uv_sets = match stored {
                    None => UvSets { stored: [0, 1], unpackings: [None; 2] },
                    Some(stored) => element(&document.materials, stored, "material")
                        .and_then(|json| {
                            schema::Material::new(json)
                                .and_then(|json| UvSets::new(document, &json, primitive))
                                .within(|| label("material", stored, ""))
                        })
                        .within(|| label("mesh", posed.mesh, &mesh.name))?,
                };
                let index = used.list.len();
                used.indices.insert(stored, index);
                used.list.push(UsedMaterial { stored, index, first_mesh: posed.mesh, uv_sets });
            }
        }
        Ok(used)
    }

    /// Panics unless a primitive of the scene has that material.
    pub fn get(&self, stored: Option<usize>) -> UsedMaterial {
        self.list[self.indices[&stored]]
    }
}
