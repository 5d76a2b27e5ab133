//! Counting a scene's elements, and finding them by name.

use std::collections::HashSet;

use super::{Camera, Mesh, Scene};
use crate::error::{Error, Result, find_named};

impl Mesh {
    /// The number of triangles in all its primitives.
    pub fn triangle_count(&self) -> u64 {
        self.primitives.iter().map(|primitive| primitive.triangles.len() as u64).sum()
    }
}

impl Scene {
    /// The triangles in the world: a mesh counts once for each of its instances.
    pub fn triangle_count(&self) -> u64 {
        let counts: Vec<_> = self.meshes.iter().map(Mesh::triangle_count).collect();
        self.instances.iter().filter_map(|instance| counts.get(instance.mesh)).sum()
    }

    /// The first camera of this name or, failing that, the one at this index from 0.
    pub fn find_camera(&self, name_or_index: &str) -> Result<&Camera> {
        let names = self.cameras.iter().map(|camera| camera.name.clone()).collect();
        Ok(&self.cameras[find_named("camera", name_or_index, names)?])
    }

    /// The indices of all instances of this name or, failing that, of the meshes of this name.
    pub fn find_instances(&self, name: &str) -> Result<Vec<usize>> {
        let all = || 0..self.instances.len();
        let mut found: Vec<_> = all().filter(|&i| self.instances[i].name == name).collect();
        if found.is_empty() {
            let mesh = |i: usize| self.meshes.get(self.instances[i].mesh);
            found.extend(all().filter(|&i| mesh(i).is_some_and(|mesh| mesh.name == name)));
        }
        if found.is_empty() {
            let mut seen = HashSet::new();
            let names = self.instances.iter().map(|instance| &instance.name);
            let distinct = names.filter(|name| seen.insert(*name)).cloned().collect();
            return Err(Error::not_found("object", name, distinct));
        }
        Ok(found)
    }
}
