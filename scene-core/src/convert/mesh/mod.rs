//! From a file's polygons to glTF: what the four formats share.

mod document;
mod normals;
mod polygons;
mod triangles;
mod vertices;

use std::collections::HashMap;
use std::ops::Range;

use glam::{DAffine3, DVec3};

pub(super) use self::normals::Shading;
pub(super) use self::polygons::Polygons;
use self::triangles::Triangles;
use crate::error::{Result, ensure, quoted};
use crate::gltf::warnings::Warnings;
use crate::memory::{self, try_map};
use crate::{Mesh, Primitive, limits};

/// A file as its reader leaves it.
#[derive(Default)]
pub(super) struct Model {
    pub surfaces: Vec<Surface>,
    /// The name of each mesh, which may be empty.
    pub meshes: Vec<String>,
    /// A parent comes before its children.
    pub nodes: Vec<Node>,
}

/// A placement of a mesh, or a step on the way to one.
pub(super) struct Node {
    pub name: String,
    pub parent: Option<usize>,
    /// It has no shear, since glTF allows none in one node.
    pub transform: DAffine3,
    pub mesh: Option<usize>,
}

/// Polygons that share a list of vertices, and the meshes and materials that they belong to.
#[derive(Default)]
pub(super) struct Surface {
    pub polygons: Polygons,
    runs: Vec<Run>,
    /// The mesh and the material's name of each primitive to be, with its index.
    parts: HashMap<(usize, String), usize>,
}

/// Faces or triangles in a row that are alike.
#[derive(Clone)]
struct Run {
    range: Range<usize>,
    part: usize,
    shading: Shading,
}

impl Surface {
    /// Gives some faces to a mesh. Those that are given to none are left out.
    pub fn assign(
        &mut self,
        range: Range<usize>,
        mesh: usize,
        material: &str,
        shading: Shading,
    ) -> Result<()> {
        let next = self.parts.len();
        let part = *self.parts.entry((mesh, material.into())).or_insert(next);
        check_parts(self.parts.len())?;
        memory::push(&mut self.runs, Run { range, part, shading })
    }

    /// A primitive for each part, and the point that their positions are measured from.
    fn primitives(&self) -> Result<(Vec<Primitive>, DVec3)> {
        let origin = self.polygons.check()?;
        let triangles = Triangles::new(&self.polygons, &self.runs)?;
        Ok((vertices::split(&triangles, self.parts.len(), origin)?, origin))
    }
}

fn check_parts(count: usize) -> Result<()> {
    limits::check(count as u64, limits::MESH_PARTS, "meshes, each counted for each material,")
}

impl Model {
    /// A model whose meshes stand where their vertices say.
    pub fn unplaced(surface: Surface, meshes: Vec<String>) -> Self {
        let node = |(mesh, name): (usize, &String)| Node {
            name: name.clone(),
            parent: None,
            transform: DAffine3::IDENTITY,
            mesh: Some(mesh),
        };
        Self {
            surfaces: vec![surface],
            nodes: meshes.iter().enumerate().map(node).collect(),
            meshes,
        }
    }

    /// The JSON and the buffer. A mesh with no name gets `name`.
    pub fn into_gltf(mut self, name: &str, warnings: &Warnings) -> Result<(String, Vec<u8>)> {
        let all = || self.surfaces.iter().map(|surface| &surface.polygons);
        let triangles = all().map(Polygons::triangle_count).sum();
        limits::check(triangles, limits::TRIANGLES, "triangles")?;
        check_parts(self.surfaces.iter().map(|surface| surface.parts.len()).sum())?;
        let points: usize = all().map(|polygons| polygons.positions.len()).sum();
        ensure!(
            triangles > 0 || points == 0,
            "it has {points} points and no faces; make a mesh of them first"
        );
        ensure!(triangles > 0, "it has no faces");
        if all().any(|polygons| polygons.sizes.iter().any(|&size| size < 3)) {
            warnings.add("points and lines are skipped", "faces of under 3 corners".into());
        }

        let named = |own: &String| Mesh::new(if own.is_empty() { name } else { own }, []);
        let mut meshes = Vec::from_iter(self.meshes.iter().map(named));
        let mut origins = vec![DVec3::ZERO; meshes.len()];
        let mut materials = HashMap::new();
        let has_many = self.surfaces.len() > 1;
        let built = try_map(self.surfaces, |mut surface| {
            surface.polygons.adopt_gltf_conventions();
            let built = surface.primitives().map_err(|error| match surface.parts.keys().next() {
                Some(&(mesh, _)) if has_many => error.within(quoted(&meshes[mesh].name)),
                _ => error,
            });
            let mut parts = Vec::from_iter(surface.parts);
            parts.sort_unstable_by_key(|&(_, index)| index);
            Ok((parts, built?))
        })?;
        for (parts, (primitives, origin)) in built {
            for (((mesh, material), _), primitive) in parts.into_iter().zip(primitives) {
                if !primitive.triangles.is_empty() {
                    let next = materials.len();
                    let material = *materials.entry(material).or_insert(next);
                    meshes[mesh].primitives.push(Primitive { material, ..primitive });
                    origins[mesh] = origin;
                }
            }
        }
        for node in &mut self.nodes {
            node.mesh = node.mesh.filter(|&mesh| !meshes[mesh].primitives.is_empty());
            if let Some(mesh) = node.mesh {
                node.transform *= DAffine3::from_translation(origins[mesh]);
            }
        }
        let mut names = vec![""; materials.len()];
        materials.iter().for_each(|(name, &index)| names[index] = name);
        document::write(&meshes, &names, &self.nodes)
    }
}
