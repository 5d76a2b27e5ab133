//! Finds the emissive triangles, and packs one emitter for each in each instance.

use glam::DVec3;
use kernel_std::math::{Vec2, Vec3};
use rayon::prelude::*;
use tracer::geometry::{Hit, Leaf};
use tracer::light::Emitter;
use tracer::sampler::Sampler;
use tracer::sampling::{self, brightness};
use tracer::surface::Surface;
use tracer::{NONE, material};

use super::bvh::Aabb;
use super::light_tree::LocalLight;
use super::placement::Placement;
use super::{Packed, narrow, to_glam};
use crate::MaterialInput::Emission;
use crate::error::Result;
use crate::{Primitive, Scene, limits, memory};

/// The most points at which a triangle's varying emission is looked up.
const MAX_LOOKUPS: u32 = 4096;

/// An emissive triangle of a mesh.
struct EmissiveTriangle {
    primitive: usize,
    triangle: usize,
    mean_radiance: Vec3,
    varies: bool,
}

/// A triangle whose lookups all come out black is no emitter. If it shines between them, the BSDF's
/// samples find that light at full weight, so the picture stays right.
pub(super) fn pack(
    scene: &Scene,
    placements: &[Placement],
    packed: &mut Packed,
) -> Result<Vec<LocalLight>> {
    let visible = || (0..placements.len()).filter(|&instance| !placements[instance].hidden);
    let mut first_instances = vec![None; scene.meshes.len()];
    visible()
        .rev()
        .for_each(|instance| first_instances[scene.instances[instance].mesh] = Some(instance));
    let emissive_triangles: Vec<Vec<EmissiveTriangle>> = first_instances
        .into_par_iter()
        .map(|instance| {
            instance.map(|instance| emissive_triangles(scene, packed, instance)).unwrap_or_default()
        })
        .collect();
    for (range, emissive_triangles) in packed.meshes.iter().zip(&emissive_triangles) {
        for (rank, emissive) in (0..).zip(emissive_triangles) {
            let index = (range.first_triangle + range.primitive_starts[emissive.primitive])
                as usize
                + emissive.triangle;
            packed.arrays.triangles[index].emitter = rank;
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

/// The emissive triangles of an instance's mesh.
fn emissive_triangles(scene: &Scene, packed: &Packed, instance: usize) -> Vec<EmissiveTriangle> {
    let view = packed.view();
    let mut emissive_triangles = Vec::new();
    for (primitive, data) in
        scene.meshes[scene.instances[instance].mesh].primitives.iter().enumerate()
    {
        let material = &scene.materials[data.material];
        // An unlit surface is no brighter than a lit one, so it is not worth a light sample.
        if material.unlit || material.emission == [0.0; 3] && !material.is_driven(Emission) {
            continue;
        }
        let varies = material.emission_varies();
        let emissive = |triangle| {
            let lookup = |sample| {
                let point = packed.point(
                    instance,
                    primitive,
                    triangle,
                    sampling::triangle(Sampler { key: 0, sample }.point(0)),
                );
                let head_on = -Surface::new(&view.geometry, point).geometric_normal;
                material::emitted::<tracer::Full>(&view, point, head_on)
            };
            let lookups = if varies { lookups(scene, data, triangle) } else { 1 };
            let sum: DVec3 = (0..lookups).map(|sample| to_glam(lookup(sample)).as_dvec3()).sum();
            let mean_radiance = narrow(sum / f64::from(lookups));
            (brightness(mean_radiance) > 0.0).then_some(EmissiveTriangle {
                primitive,
                triangle,
                mean_radiance,
                varies,
            })
        };
        emissive_triangles
            .par_extend((0..data.triangles.len()).into_par_iter().filter_map(emissive));
    }
    emissive_triangles
}

/// One lookup for every four texels that the triangle shows, which bilinear lookups about cover.
fn lookups(scene: &Scene, primitive: &Primitive, triangle: usize) -> u32 {
    let material = &scene.materials[primitive.material];
    if material.is_driven(Emission) {
        // A graph has no texels, so the primitive's triangles share a fixed number of lookups.
        return (16 * MAX_LOOKUPS / primitive.triangles.len() as u32).clamp(4, MAX_LOOKUPS);
    }
    let texels = material.emission_texture.or(material.base_color_texture).map_or(0.0, |texture| {
        let uv = |corner: u32| {
            glam::Vec2::from(
                primitive.uvs[texture.uv_set].get(corner as usize).copied().unwrap_or_default(),
            )
        };
        let [a, b, c] = primitive.triangles[triangle].map(uv);
        let [across, down] = texture.transform;
        let image = &scene.images[texture.image];
        let stretch =
            (across[0] * down[1] - across[1] * down[0]) * image.width as f32 * image.height as f32;
        ((b - a).perp_dot(c - a) * stretch).abs() / 2.0
    });
    ((texels / 4.0) as u32).clamp(4, MAX_LOOKUPS)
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
