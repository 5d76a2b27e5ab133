//! What a merged bake knows of its scene, so that it is written back onto no other.

use rayon::prelude::*;
use scene::{Mesh, Scene};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::Result;
use crate::bake::prepare::roles::{primitives, refusal};
use crate::bake::settings::BakeSettings;

/// A hash of some objects' triangles in their own space, however their vertices are numbered.
pub(crate) fn shape(scene: &Scene, objects: &[usize]) -> u64 {
    let mut hash = Xxh3::new();
    for primitive in objects.iter().flat_map(|&object| primitives(scene, object)) {
        for triangle in &primitive.triangles {
            let corners = triangle.map(|vertex| primitive.positions[vertex as usize]);
            hash.update(bytemuck::bytes_of(&corners));
        }
    }
    hash.digest()
}

/// The hashes of a scene. Part 0 stores it with postcard, so its fields are part of the format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MadeFrom {
    /// [`BakeSettings::source_fingerprint`].
    fingerprint: Option<u128>,
    /// The hash of each instance's transform and mesh, but for the added objects.
    instances: Vec<u64>,
    /// Whether the last of those may be high meshes that the caller added, and will take off again.
    may_end_in_high_meshes: bool,
}

impl MadeFrom {
    pub(super) fn new(scene: &Scene, settings: &BakeSettings) -> Self {
        let added = settings.high_to_low.as_ref().map(|high| high.added_objects);
        let mut instances = instance_hashes(scene);
        let own = settings.level.as_ref().map(|level| level.objects);
        instances.truncate(own.unwrap_or(instances.len() - added.unwrap_or(0)));
        let fingerprint = settings.source_fingerprint;
        Self { fingerprint, instances, may_end_in_high_meshes: added == Some(0) }
    }

    /// Refuses any other scene, and names what differs.
    pub(crate) fn check(&self, scene: &Scene) -> Result<()> {
        let found = instance_hashes(scene);
        let wanted = self.instances.len();
        let changed = found.iter().zip(&self.instances).position(|(found, wanted)| found != wanted);
        let difference =
            if found.len() > wanted || found.len() < wanted && !self.may_end_in_high_meshes {
                format!("it has {} objects, not {wanted}", found.len())
            } else if let Some(instance) = changed {
                format!("\"{}\" has another place, shape or UVs", scene.instances[instance].name)
            } else if self.fingerprint.is_some_and(|wanted| wanted != scene.fingerprint()) {
                "a material, a light, a camera or a name has changed".into()
            } else {
                return Ok(());
            };
        Err(refusal(format_args!(
            "the parts were baked from another scene than this one: {difference}"
        )))
    }
}

fn instance_hashes(scene: &Scene) -> Vec<u64> {
    let meshes: Vec<u64> = scene.meshes.par_iter().map(mesh_hash).collect();
    let hash = |instance: &scene::Instance| {
        let transform = instance.transform.to_cols_array();
        xxhash_rust::xxh3::xxh3_64_with_seed(bytemuck::bytes_of(&transform), meshes[instance.mesh])
    };
    scene.instances.iter().map(hash).collect()
}

/// It goes corner by corner, since writing a normal map back splits vertices for their tangents.
fn mesh_hash(mesh: &Mesh) -> u64 {
    let mut hash = Xxh3::new();
    for primitive in &mesh.primitives {
        for vertex in primitive.triangles.as_flattened().iter().map(|&vertex| vertex as usize) {
            let uvs =
                primitive.uvs.each_ref().map(|set| set.get(vertex).copied().unwrap_or_default());
            hash.update(bytemuck::bytes_of(&primitive.positions[vertex]));
            hash.update(bytemuck::bytes_of(&uvs));
        }
    }
    hash.digest()
}
