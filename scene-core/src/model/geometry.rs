//! Meshes and their placements.

use glam::{DAffine3, DVec3};
use tracer::geometry::Visibility;

/// Triangles that share one object space.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// Its name in messages. [`Scene::find_instances`](crate::Scene::find_instances) also takes it.
    pub name: String,
    /// Its triangles, in groups of one material each.
    pub primitives: Vec<Primitive>,
}

impl Mesh {
    /// A mesh of the given primitives.
    pub fn new(name: impl Into<String>, primitives: impl Into<Vec<Primitive>>) -> Self {
        Self { name: name.into(), primitives: primitives.into() }
    }
}

/// Indexed triangles with one material. An attribute is empty, or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Primitive {
    /// Vertex positions in object space.
    pub positions: Vec<[f32; 3]>,
    /// Unit normals. Without them the triangles are flat.
    pub normals: Vec<[f32; 3]>,
    /// Unit tangents, with the bitangent's sign in the fourth place.
    pub tangents: Vec<[f32; 4]>,
    /// `TEXCOORD_0` and `TEXCOORD_1`, with v pointing down the image. An empty set is all (0, 0).
    pub uvs: [Vec<[f32; 2]>; 2],
    /// Linear RGBA, which multiplies the base colour.
    pub colors: Vec<[f32; 4]>,
    /// Vertex indices, counter-clockwise seen from the front.
    pub triangles: Vec<[u32; 3]>,
    /// Index into [`Scene::materials`](crate::Scene::materials).
    pub material: usize,
}

impl Primitive {
    /// Flat-shaded triangles. Normals, UVs and the other attributes can be set afterwards.
    pub fn new(
        positions: impl Into<Vec<[f32; 3]>>,
        triangles: impl Into<Vec<[u32; 3]>>,
        material: usize,
    ) -> Self {
        Self {
            positions: positions.into(),
            triangles: triangles.into(),
            material,
            ..Self::default()
        }
    }

    /// The UVs of a set that it has, at the corners of each triangle.
    #[doc(hidden)]
    pub fn corner_uvs(&self, set: usize) -> impl Iterator<Item = [[f32; 2]; 3]> {
        self.triangles
            .iter()
            .map(move |corners| corners.map(|vertex| self.uvs[set][vertex as usize]))
    }

    /// The unit normal of a triangle whose indices are in range, unless it has no area.
    pub(crate) fn face_normal(&self, triangle: [u32; 3]) -> Option<DVec3> {
        let [a, b, c] = triangle.map(|vertex| widen(self.positions[vertex as usize]));
        (b - a).cross(c - a).try_normalize()
    }
}

pub(crate) fn widen(vector: [f32; 3]) -> DVec3 {
    DVec3::from_array(vector.map(f64::from))
}

/// A mesh placed in the world: what a baker calls an object.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// The name of the glTF node.
    pub name: String,
    /// Index into [`Scene::meshes`](crate::Scene::meshes).
    pub mesh: usize,
    /// From object space to world space. It may mirror, and it may have no inverse.
    pub transform: DAffine3,
    /// The rays that see it.
    pub visibility: Visibility,
    /// Its part in a level's lightmaps. Nothing else reads it.
    pub lightmap: LightmapHints,
}

/// What a node's `extras` say of its part in a level's lightmaps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LightmapHints {
    /// Multiplies its texels to a unit of length.
    pub scale: f32,
    /// Whether it gets a map. Without it, all but its glass and its unlit parts do.
    pub receives: Option<bool>,
    /// Whether it blocks, reflects and emits light.
    pub casts: bool,
}

impl Default for LightmapHints {
    fn default() -> Self {
        Self { scale: 1.0, receives: None, casts: true }
    }
}

impl Instance {
    /// About the factor by which its transform makes the mesh larger.
    pub(crate) fn scale(&self) -> f64 {
        self.transform.matrix3.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max)
    }

    /// A placement of the mesh with index `mesh`.
    pub fn new(name: impl Into<String>, mesh: usize, transform: DAffine3) -> Self {
        Self { name: name.into(), mesh, transform, ..Self::default() }
    }
}
