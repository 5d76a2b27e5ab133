//! Packs an emitter for each emissive triangle of each instance.

use kernel_std::math::Vec2;
use rayon::prelude::*;
use tracer::NONE;
use tracer::geometry::{Hit, Leaf, Triangle, Visibility};
use tracer::light::Emitter;
use tracer::sampling::brightness;
use tracer::surface::Surface;

use super::bvh::Aabb;
use super::emission::{self, EmissiveTriangle};
use super::light_tree::LocalLight;
use super::placement::Placement;
use super::{Packed, to_glam};
use crate::error::Result;
use crate::{Scene, limits, memory};

pub(super) fn pack(
    scene: &Scene,
    placements: &[Placement],
    packed: &mut Packed,
) -> Result<Vec<LocalLight>> {
    let gives_light = |&index: &usize| {
        !placements[index].hidden
            && scene.instances[index].visibility.intersects(Visibility::INDIRECT)
    };
    let visible = || (0..placements.len()).filter(gives_light);
    let mut first_instances = vec![None; scene.meshes.len()];
    visible()
        .rev()
        .for_each(|instance| first_instances[scene.instances[instance].mesh] = Some(instance));
    let emissive_triangles = emission::find(scene, packed, &first_instances)?;
    for (range, emissive_triangles) in packed.meshes.iter().zip(&emissive_triangles) {
        for (rank, emissive) in (0..).zip(emissive_triangles) {
            let index = (range.first_triangle + range.primitive_starts[emissive.primitive])
                as usize
                + emissive.triangle;
            packed.arrays.triangles[index].flags |= (rank + 1) << Triangle::EMITTER_SHIFT;
        }
    }

    let emissive_in = |instance: usize| &emissive_triangles[scene.instances[instance].mesh];
    let count = visible().map(|instance| emissive_in(instance).len() as u64).sum();
    limits::check_emitters(count)?;
    let mut all = memory::with_capacity(count as usize)?;
    for instance in visible() {
        packed.arrays.instances[instance].first_emitter = all.len() as u32;
        all.extend(emissive_in(instance).iter().map(|emissive| (instance, emissive)));
    }
    let mut emitters = memory::with_capacity(all.len())?;
    let mut lights = memory::with_capacity(all.len())?;
    all.par_iter()
        .enumerate()
        .map(|(id, &(instance, emissive))| emitter(packed, instance, emissive, id as u32))
        .unzip_into_vecs(&mut emitters, &mut lights);
    packed.arrays.emitters = emitters;
    Ok(lights)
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
