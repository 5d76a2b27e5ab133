//! Meshes and their placements.

use glam::DAffine3;

/// Triangles that share one object space.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mesh {
    /// For messages.
    pub name: String,
    /// The parts, one material each.
    pub primitives: Vec<Primitive>,
}

/// Indexed triangles with one material. An attribute is empty, or as long as `positions`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Primitive {
    /// Vertex positions in object space.
    pub positions: Vec<[f32; 3]>,
    /// Unit normals. Without them the triangles are flat.
    pub normals: Vec<[f32; 3]>,
    /// Unit tangents, with the bitangent's sign in the fourth place.
    pub tangents: Vec<[f32; 4]>,
    /// `TEXCOORD_0` and `TEXCOORD_1`, with v pointing down the image.
    pub uvs: [Vec<[f32; 2]>; 2],
    /// Linear RGBA, which multiplies the base colour.
    pub colors: Vec<[f32; 4]>,
    /// Vertex indices, counter-clockwise seen from the front.
    pub triangles: Vec<[u32; 3]>,
    /// Index into [`Scene::materials`](crate::Scene::materials).
    pub material: usize,
}

/// A mesh placed in the world: what a baker calls an object.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Instance {
    /// The name of the glTF node.
    pub name: String,
    /// Index into [`Scene::meshes`](crate::Scene::meshes).
    pub mesh: usize,
    /// From object space to world space.
    pub transform: DAffine3,
}
