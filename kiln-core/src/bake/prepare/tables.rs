//! What the kernels know of the baked objects, besides the scene and the records.

use bytemuck::Zeroable;
use kernel_std::math::{Vec2, Vec4};
use kernels_ptx::bake::Part;
use rayon::prelude::*;
use scene::{Packed, Primitive, Scene};
use tracer::geometry::Hit;

use super::auto_cage::{AutoCageTables, AutoCages};
use super::cage;
use super::face::Face;
use super::roles::{Cage, Roles, Target, primitives};
use crate::Result;
use crate::bake::settings::BakeSettings;

/// The arrays that the kernels index by face or by instance.
#[derive(Debug)]
pub(crate) struct Tables {
    /// A point of each face.
    pub(crate) points: Vec<Hit>,
    /// One for each instance.
    pub(crate) parts: Vec<Part>,
    /// For each face, if any has a cage.
    pub(crate) cage: Vec<[Vec4; 3]>,
    pub(crate) auto_cage: AutoCageTables,
}

impl Tables {
    pub(crate) fn new(
        scene: &Scene,
        packed: &Packed,
        roles: &Roles,
        faces: &[Face],
        auto_cages: &AutoCages,
    ) -> Result<Self> {
        let has_cage = roles.targets.iter().any(|target| !matches!(target.cage, Cage::None));
        // A cage is made an object at a time, and then copied.
        let cage_bytes = if has_cage { 2 * size_of::<[Vec4; 3]>() } else { 0 };
        scene::host::claim((faces.len() * (size_of::<Hit>() + cage_bytes)) as u64)?;
        let point = |face: &Face| {
            let [instance, primitive, triangle] =
                [face.instance, face.primitive, face.triangle].map(|index| index as usize);
            packed.point(instance, primitive, triangle, Vec2::ZERO)
        };
        let points: Vec<Hit> = faces.par_iter().with_min_len(4096).map(point).collect();

        let root = |group: usize| group.checked_sub(1).map_or(0, |group| packed.group_root(group));
        let mut parts = vec![Part::zeroed(); scene.instances.len()];
        for (&instance, &group) in &roles.own_groups {
            parts[instance].own_root = root(group);
        }
        let mut cage = Vec::new();
        let mut auto_cage = AutoCageTables::default();
        let mut first_face = 0;
        for target in &roles.targets {
            let count =
                scene.meshes[scene.instances[target.instance].mesh].triangle_count() as usize;
            let part = &mut parts[target.instance];
            part.source_root = target.sources.map_or(0, root);
            if count > 0 {
                let leaf = packed.view().geometry.leaves[points[first_face].leaf as usize];
                part.triangle_offset = (first_face as u32).wrapping_sub(leaf.triangle);
            }
            let guide = match target.cage {
                Cage::None => None,
                Cage::Mesh(mesh) => Some((Part::CAGE, cage::corners(scene, mesh, packed.origin()))),
                Cage::AverageNormals => {
                    Some((Part::DIRECTIONS, cage::average_normals(scene, target.instance)))
                }
                Cage::Auto { averages } => {
                    let own = auto_cages.store(
                        target.instance,
                        first_face,
                        packed.origin(),
                        &mut auto_cage,
                    );
                    let averaged = averages.then(|| cage::average_normals(scene, target.instance));
                    Some((Part::FITTED, averaged.unwrap_or(own)))
                }
            };
            if let Some((kind, corners)) = guide {
                part.guide = kind;
                cage.resize(first_face, [Vec4::ZERO; 3]);
                cage.extend(corners);
            }
            first_face += count;
        }
        Ok(Self { points, parts, cage, auto_cage })
    }
}

/// The tangents at the corners of each face, if a pass needs them: those that a renderer will use
/// for a normal map on the baked UV set.
pub(crate) fn tangents(
    scene: &Scene,
    targets: &[Target],
    job: &BakeSettings,
) -> Result<Vec<[Vec4; 3]>> {
    if !job.needs_tangents() {
        return Ok(Vec::new());
    }
    let meshes = targets.iter().map(|target| &scene.meshes[scene.instances[target.instance].mesh]);
    let faces: u64 = meshes.map(scene::Mesh::triangle_count).sum();
    scene::host::claim(2 * faces * size_of::<[Vec4; 3]>() as u64)?;
    let corners = |primitive: &Primitive| -> Vec<[Vec4; 3]> {
        let tangent = |vertex: u32| primitive.tangents[vertex as usize].into();
        primitive.triangles.iter().map(|triangle| triangle.map(tangent)).collect()
    };
    let of_primitive = |primitive: &Primitive| {
        if has_own_tangents(scene, primitive, job.uv_set) {
            return Ok(corners(primitive));
        }
        let mut copy = primitive.clone();
        copy.generate_tangents(job.uv_set).map(|()| corners(&copy))
    };
    let all = targets.par_iter().flat_map(|target| primitives(scene, target.instance));
    let all: Vec<_> = all.map(of_primitive).collect();
    Ok(all.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
}

/// Whether a primitive has tangents, and they were not made for a normal map on another UV set.
pub(crate) fn has_own_tangents(scene: &Scene, primitive: &Primitive, uv_set: usize) -> bool {
    let map = scene.materials[primitive.material].normal_texture;
    !primitive.tangents.is_empty() && map.is_none_or(|map| map.uv_set == uv_set)
}
