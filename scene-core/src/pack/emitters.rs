//! Packs an emitter for each emissive triangle of each instance.

use kernel_std::math::Vec2;
use rayon::prelude::*;
use tracer::NONE;
use tracer::geometry::{Hit, Leaf, Triangle, Visibility};
use tracer::light::Emitter;
use tracer::sampling::brightness;
use tracer::surface::Surface;

use super::arrays::Arrays;
use super::bvh::Aabb;
use super::emission::{self, EmissiveTriangle};
use super::light_tree::LocalLight;
use super::meshes::PackedMesh;
use super::{Packed, to_glam};
use crate::error::Result;
use crate::{Scene, limits, memory};

/// Packs all emitters, and returns them as lights. Meshes keep the emissive triangles that they have.
pub(super) fn pack(scene: &Scene, packed: &mut Packed) -> Result<Vec<LocalLight>> {
    let placements = &packed.top_level.placements;
    let gives_light = |&index: &usize| {
        !placements[index].hidden
            && scene.instances[index].visibility.intersects(Visibility::INDIRECT)
    };
    let mut lit = memory::collect(0..placements.len())?;
    lit.retain(gives_light);
    let mut first_instances = vec![None; scene.meshes.len()];
    for &instance in lit.iter().rev() {
        let mesh = placements[instance].mesh;
        first_instances[mesh] = packed.meshes.all[mesh].emissive.is_none().then_some(instance);
    }
    let found = emission::find(scene, packed, &first_instances)?;
    for (mesh, found) in found.into_iter().enumerate().filter(|it| first_instances[it.0].is_some())
    {
        let mesh = &mut packed.meshes.all[mesh];
        for (rank, emissive) in (1..).zip(&found) {
            let start = mesh.triangles.start + mesh.primitive_starts[emissive.primitive] as usize;
            packed.arrays.triangles.edit_one(start + emissive.triangle).flags |=
                rank << Triangle::EMITTER_SHIFT;
        }
        mesh.emissive = Some(found);
    }

    let meshes = &packed.meshes.all;
    let emissive_in = |instance: usize| {
        meshes[scene.instances[instance].mesh].emissive.as_deref().unwrap_or_default()
    };
    let count = lit.iter().map(|&instance| emissive_in(instance).len() as u64).sum();
    limits::check_emitters(count)?;
    let mut all = memory::with_capacity(count as usize)?;
    packed.arrays.instances.iter_mut().for_each(|instance| instance.first_emitter = NONE);
    for instance in lit.into_iter().filter(|&instance| !emissive_in(instance).is_empty()) {
        packed.arrays.instances[instance].first_emitter = all.len() as u32;
        all.extend(emissive_in(instance).iter().map(|emissive| (instance, emissive)));
    }
    let mut emitters = memory::with_capacity(all.len())?;
    let mut lights = memory::with_capacity(all.len())?;
    all.par_iter()
        .enumerate()
        .map(|(id, &(instance, emissive))| emitter(packed, instance, emissive, id as u32))
        .unzip_into_vecs(&mut emitters, &mut lights);
    *packed.arrays.emitters = emitters;
    Ok(lights)
}

/// Has a mesh's emissive triangles found again.
pub(super) fn forget(mesh: &mut PackedMesh, arrays: &mut Arrays) {
    for emissive in mesh.emissive.take().unwrap_or_default() {
        let start = mesh.triangles.start + mesh.primitive_starts[emissive.primitive] as usize;
        arrays.triangles.edit_one(start + emissive.triangle).flags &=
            (1 << Triangle::EMITTER_SHIFT) - 1;
    }
}

fn emitter(
    packed: &Packed,
    instance: usize,
    emissive: &EmissiveTriangle,
    id: u32,
) -> (Emitter, LocalLight) {
    let point: Hit =
        packed.point(instance, emissive.primitive, emissive.triangle, Vec2::splat(1.0 / 3.0));
    let surface = Surface::new(&packed.view().geometry, point);
    let [a, b, c] = surface.corners;
    let area = (to_glam(b - a).as_dvec3().cross(to_glam(c - a).into()).length() / 2.0) as f32;
    let two_sided = surface.flags & Leaf::SINGLE_SIDED == 0;
    let emitter = Emitter {
        a,
        area,
        ab: b - a,
        clearance: 2.0 * surface.clearance,
        ac: c - a,
        trail: 0,
        normal: surface.geometric_normal,
        instance: point.instance,
        radiance: emissive.mean_radiance,
        varying_leaf: if emissive.varies { point.leaf } else { NONE },
        two_sided: [two_sided.into(), 0, 0, 0],
    };
    let bounds = Aabb::around(surface.corners.map(to_glam));
    let intensity = brightness(emissive.mean_radiance) * area;
    (
        emitter,
        LocalLight {
            bounds,
            normal: Some(to_glam(surface.geometric_normal)),
            two_sided,
            intensity,
            id,
        },
    )
}
