//! What is new in a scene since it was last validated and packed.

use std::collections::BTreeSet;

use super::Scene;

/// The elements that have been added or changed, by their present indices.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Changes {
    pub meshes: Vec<usize>,
    pub instances: Vec<usize>,
    pub materials: Vec<usize>,
    pub images: Vec<usize>,
    /// The meshes that are gone, each by the index that it had when it went.
    pub removed_meshes: Vec<usize>,
    /// Whether elements of any kind but lights are gone, so that others may have new indices.
    pub has_removals: bool,
    pub lights: bool,
    pub cameras: bool,
    /// The sky's colour, map or graph.
    pub sky: bool,
    /// Only its strength or its rotation.
    pub sky_settings: bool,
    /// One of the scene's own flags, on which all of its packing depends.
    pub flags: bool,
}

impl Changes {
    /// Those that make a scene of nothing.
    pub fn all(scene: &Scene) -> crate::error::Result<Self> {
        let indices = |count: usize| crate::memory::collect(0..count);
        Ok(Self {
            meshes: indices(scene.meshes.len())?,
            instances: indices(scene.instances.len())?,
            materials: indices(scene.materials.len())?,
            images: indices(scene.images.len())?,
            removed_meshes: Vec::new(),
            has_removals: true,
            lights: true,
            cameras: true,
            sky: true,
            sky_settings: true,
            flags: true,
        })
    }

    /// Whether any instance is other than it was, or has another index.
    pub fn has_instances(&self) -> bool {
        self.has_removals || !self.instances.is_empty()
    }

    /// The materials that have changed, or that show an image which has.
    pub fn shown_materials(&self, scene: &Scene) -> BTreeSet<usize> {
        let mut materials = BTreeSet::from_iter(self.materials.iter().copied());
        if !self.images.is_empty() {
            let is_new = |image| self.images.binary_search(&image).is_ok();
            let all = scene.materials.iter().enumerate();
            let showing = all.filter(|(_, it)| it.textures().any(|texture| is_new(texture.image)));
            materials.extend(showing.map(|(index, _)| index));
        }
        materials
    }
}
