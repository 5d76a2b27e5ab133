//! A scene's place on some pages.

use scene::{AtlasEdit, CornerUvs, GlbEdits, Placement, Scene};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The lightmap UVs of a scene's meshes, and a rectangle for each instance that gets a map.
// The first part of a job stores it with postcard, so its fields and their order are part of that format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Atlas {
    pub(crate) size: [u32; 2],
    pub(crate) pages: u32,
    pub(crate) density: f64,
    /// For each primitive of each mesh. A mesh that is left out has no primitives here.
    pub(crate) meshes: Vec<Vec<CornerUvs>>,
    pub(crate) rects: Vec<Option<AtlasRect>>,
}

/// Where an instance lies. Its mesh's UV times `scale`, plus `offset`, is that of the page, with v pointing down.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AtlasRect {
    /// The index of the page.
    pub page: u32,
    /// For u and v.
    pub scale: [f64; 2],
    /// For u and v.
    pub offset: [f64; 2],
    /// The left, top, width and height of the texels that are its own.
    pub texels: [u32; 4],
}

impl Atlas {
    /// The width and height of a page.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The number of pages.
    pub fn pages(&self) -> u32 {
        self.pages
    }

    /// The texels to a unit of length in the world.
    pub fn density(&self) -> f64 {
        self.density
    }

    /// The place of the instance of this index, if it has one.
    pub fn rect(&self, instance: usize) -> Option<AtlasRect> {
        self.rects.get(instance).copied().flatten()
    }

    /// The UVs at the corners of each triangle of a mesh's primitive. One that is left out has none.
    pub fn uvs(&self, mesh: usize, primitive: usize) -> &[[[f32; 2]; 3]] {
        self.meshes.get(mesh).and_then(|mesh| mesh.get(primitive)).map_or(&[], Vec::as_slice)
    }

    /// The edits that give the scene's file these UVs, and each node its rectangle in `extras.lightmap`.
    pub fn edits<'a>(&self, scene: &'a Scene) -> GlbEdits<'a> {
        GlbEdits::of_atlas(scene, self.edit(|_| 0.0))
    }

    /// The edits that give each instance UVs of its own, which are those of its page, so that any baker can use
    /// them. The pages after the first are UDIM tiles.
    pub fn separate_edits<'a>(&self, scene: &'a Scene) -> GlbEdits<'a> {
        GlbEdits::of_atlas(scene, AtlasEdit { is_separate: true, ..self.edit(|_| 0.0) })
    }

    pub(crate) fn edit(&self, intensity: impl Fn(usize) -> f32) -> AtlasEdit {
        let placement = |(instance, rect): (usize, &Option<AtlasRect>)| {
            let AtlasRect { page, scale, offset, .. } = (*rect)?;
            Some(Placement { page, scale, offset, intensity: intensity(instance) })
        };
        let placements = self.rects.iter().enumerate().map(placement).collect();
        AtlasEdit { meshes: self.meshes.clone(), placements, ..AtlasEdit::default() }
    }

    /// The pages, and each node's place on them, as `docs/lightmaps.md` describes.
    pub fn manifest(&self, scene: &Scene) -> Value {
        let node = |(instance, (rect, object)): (usize, (&Option<AtlasRect>, &scene::Instance))| {
            let AtlasRect { page, scale, offset, .. } = (*rect)?;
            Some(
                json!({"name": object.name, "instance": instance, "page": page, "scale": scale, "offset": offset}),
            )
        };
        let nodes =
            Vec::from_iter(self.rects.iter().zip(&scene.instances).enumerate().filter_map(node));
        json!({"version": 1, "size": self.size, "pages": self.pages, "density": self.density, "nodes": nodes})
    }

    /// Whether it was made of a scene with these meshes and instances.
    pub(crate) fn is_of(&self, scene: &Scene) -> bool {
        let has_triangles = |(uvs, mesh): (&Vec<CornerUvs>, &scene::Mesh)| {
            let mut both = uvs.iter().zip(&mesh.primitives);
            both.all(|(uvs, it)| uvs.is_empty() || uvs.len() == it.triangles.len())
        };
        self.rects.len() == scene.instances.len()
            && self.meshes.len() == scene.meshes.len()
            && self.meshes.iter().zip(&scene.meshes).all(has_triangles)
    }
}
