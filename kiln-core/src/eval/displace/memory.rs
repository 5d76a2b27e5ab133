//! What a displacement takes of the host.

use scene::{Primitive, Scene};

use super::DisplaceSettings;
use crate::Encoding;
use crate::job::host_plan::HostNeeds;

/// A triangle's three indices. A surface keeps them as vertices, as points and as fans.
const TRIANGLE_BYTES: u64 = 12;
/// A fine vertex in its surface: its origin, point, fan and place, and its index and height.
const SURFACE_VERTEX_BYTES: u64 = 12 + 8 + 24 + 8 + 8;
/// While it moves: its new place, and its fan's normal before and after.
const MOVING_VERTEX_BYTES: u64 = 24 + 2 * 32;
/// A coarse vertex while it is welded: its place and normal, and its cell of a hash table.
const WELDED_VERTEX_BYTES: u64 = 2 * 24 + 192;

/// The settings must have been checked.
pub(super) fn host_needs(
    scene: &Scene,
    instances: &[usize],
    settings: &DisplaceSettings,
) -> HostNeeds {
    let cuts = 1u64 << settings.subdivisions;
    let mut needs =
        HostNeeds { encoding: settings.encoding.source_copies(), ..HostNeeds::default() };
    let mut moving = Vec::new();
    let mut primitives = 0;
    for &instance in instances {
        let mut transient = [0, 0];
        for primitive in &scene.meshes[scene.instances[instance].mesh].primitives {
            primitives += 1;
            let triangles = TRIANGLE_BYTES * primitive.triangles.len() as u64 * cuts * cuts;
            let vertices = fine_vertices(primitive, cuts);
            let bytes_if = |is_empty: bool, bytes: u64| if is_empty { 0 } else { bytes * vertices };
            let geometry = 12 * vertices
                + bytes_if(primitive.normals.is_empty(), 12)
                + bytes_if(primitive.tangents.is_empty(), 16);
            let others = primitive.uvs.iter().map(|set| bytes_if(set.is_empty(), 8)).sum::<u64>()
                + bytes_if(primitive.colors.is_empty(), 16);
            needs.finishing += 3 * triangles + SURFACE_VERTEX_BYTES * vertices + geometry;
            transient[0] += MOVING_VERTEX_BYTES * vertices;
            transient[1] += WELDED_VERTEX_BYTES * primitive.positions.len() as u64;
            needs.result += triangles + geometry + 12 * vertices;
            if matches!(settings.encoding, Encoding::Glb { .. }) {
                // Every attribute is made, with three weights for each vertex, and then appended.
                needs.encoding += 2 * (triangles + geometry + others) + 24 * vertices;
            }
        }
        moving.push(transient[0].max(transient[1]));
    }
    needs.encoding += settings.encoding.document_bytes(scene, primitives);
    // Each thread works on one instance at a time.
    moving.sort_unstable();
    needs.finishing += moving.iter().rev().take(rayon::current_num_threads()).sum::<u64>();
    needs
}

/// Exact for a disc or for loose triangles, and close for any other surface.
fn fine_vertices(primitive: &Primitive, cuts: u64) -> u64 {
    let faces = primitive.triangles.len() as u64;
    let vertices = (primitive.positions.len() as u64).min(3 * faces);
    let edges = (vertices + faces).saturating_sub(1).clamp(3 * faces / 2, 3 * faces);
    vertices + edges * (cuts - 1) + faces * (cuts - 1) * cuts.saturating_sub(2) / 2
}
