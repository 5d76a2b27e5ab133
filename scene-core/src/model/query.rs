//! Counting a scene's elements, and finding them by name.

use std::collections::{HashMap, HashSet};

use wildmatch::WildMatch;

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
        Ok(&self.cameras[self.find_camera_index(name_or_index)?])
    }

    /// The index of that camera.
    #[doc(hidden)]
    pub fn find_camera_index(&self, name_or_index: &str) -> Result<usize> {
        let names = self.cameras.iter().map(|camera| camera.name.clone()).collect();
        find_named("camera", name_or_index, names)
    }

    /// The indices of all instances of this name or, failing that, of the meshes of this name.
    ///
    /// A name that nothing has is taken for a pattern, in which `*` stands for any letters and `?` for one.
    pub fn find_instances(&self, name: &str) -> Result<Vec<usize>> {
        Ok(self.find_instances_of_each(&[name])?.remove(0))
    }

    /// The same for each of several names, in one pass over the scene.
    pub fn find_instances_of_each(&self, names: &[impl AsRef<str>]) -> Result<Vec<Vec<usize>>> {
        // The instances that have the name themselves, and those whose mesh has it.
        let mut named: HashMap<&str, [Vec<usize>; 2]> =
            names.iter().map(|name| (name.as_ref(), Default::default())).collect();
        for (index, instance) in self.instances.iter().enumerate() {
            let mesh = self.meshes.get(instance.mesh).map(|mesh| &mesh.name);
            for (kind, name) in [&instance.name].into_iter().chain(mesh).enumerate() {
                if let Some(lists) = named.get_mut(name.as_str()) {
                    lists[kind].push(index);
                }
            }
        }
        let find = |name: &str| {
            let exact = named[name].iter().find(|found| !found.is_empty()).cloned();
            exact.or_else(|| self.match_instances(name)).ok_or_else(|| {
                let mut seen = HashSet::new();
                let names = self.instances.iter().map(|instance| &instance.name);
                Error::not_found(
                    "object",
                    name,
                    names.filter(|name| seen.insert(*name)).cloned().collect(),
                )
            })
        };
        names.iter().map(|name| find(name.as_ref())).collect()
    }

    /// Whether an instance or its mesh has this very name, and does not only match it as a pattern.
    #[doc(hidden)]
    pub fn is_named(&self, instance: usize, name: &str) -> bool {
        let instance = &self.instances[instance];
        instance.name == name || self.meshes.get(instance.mesh).is_some_and(|it| it.name == name)
    }

    fn match_instances(&self, pattern: &str) -> Option<Vec<usize>> {
        let pattern = WildMatch::new(pattern);
        let all = || self.instances.iter().enumerate();
        let mut found = Vec::from_iter(all().filter(|(_, it)| pattern.matches(&it.name)));
        if found.is_empty() {
            let meshes = Vec::from_iter(self.meshes.iter().map(|it| pattern.matches(&it.name)));
            found.extend(all().filter(|(_, it)| meshes.get(it.mesh) == Some(&true)));
        }
        (!found.is_empty()).then(|| found.into_iter().map(|(index, _)| index).collect())
    }
}
