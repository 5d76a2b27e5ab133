//! Finds the emissive triangles, and packs one emitter for each in each instance.

use glam::DVec3;
use kernel_std::math::{Vec2, Vec3};
use kernels_ptx::geometry::{Hit, Leaf};
use kernels_ptx::light::Emitter;
use kernels_ptx::sampler::Sampler;
use kernels_ptx::sampling::{self, brightness};
use kernels_ptx::surface::Surface;
use kernels_ptx::{NONE, material};
use rayon::prelude::*;

use super::light_tree::LocalLight;
use super::placement::Placement;
use super::{Packed, narrow, to_glam};
use crate::MaterialInput::Emission;
use crate::bvh::Aabb;
use crate::error::Result;
use crate::{Primitive, Scene, limits};

/// The most points at which a triangle's varying emission is looked up.
const MOST_PROBES: u32 = 4096;

/// An emissive triangle of a mesh.
struct Glow {
    primitive: usize,
    triangle: usize,
    mean_radiance: Vec3,
    varies: bool,
}

/// A triangle whose probes all come out black is no emitter. If it shines between them, the BSDF's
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
    let glows: Vec<Vec<Glow>> = first_instances
        .into_par_iter()
        .map(|instance| instance.map(|instance| glows(scene, packed, instance)).unwrap_or_default())
        .collect();
    for (range, glows) in packed.meshes.iter().zip(&glows) {
        for (rank, glow) in (0..).zip(glows) {
            let index = (range.first_triangle + range.primitive_starts[glow.primitive]) as usize
                + glow.triangle;
            packed.arrays.triangles[index].emitter = rank;
        }
    }

    let glows_of = |instance: usize| &glows[scene.instances[instance].mesh];
    let count = visible().map(|instance| glows_of(instance).len() as u64).sum();
    limits::check_emitters(count)?;
    // A small file can ask for many. The vectors below, and then their tree, would abort if this fails.
    std::hint::black_box(limits::allocate::<u8>(
        2 * count as usize * size_of::<(Emitter, LocalLight)>(),
    )?);
    let mut all = Vec::new();
    for instance in visible() {
        packed.arrays.instances[instance].first_emitter = all.len() as u32;
        all.extend(glows_of(instance).iter().map(|glow| (instance, glow)));
    }
    let (emitters, lights) = all
        .par_iter()
        .enumerate()
        .map(|(id, &(instance, glow))| emitter(packed, instance, glow, id as u32))
        .unzip();
    packed.arrays.emitters = emitters;
    Ok(lights)
}

/// The emissive triangles of an instance's mesh.
fn glows(scene: &Scene, packed: &Packed, instance: usize) -> Vec<Glow> {
    let view = packed.view();
    let mut glows = Vec::new();
    for (primitive, data) in
        scene.meshes[scene.instances[instance].mesh].primitives.iter().enumerate()
    {
        let material = &scene.materials[data.material];
        // An unlit surface is no brighter than a lit one, so it is not worth a light sample.
        if material.unlit || material.emission == [0.0; 3] && !material.is_driven(Emission) {
            continue;
        }
        let varies = material.emission_varies();
        let glow = |triangle| {
            let probe = |sample| {
                let point = packed.point(
                    instance,
                    primitive,
                    triangle,
                    sampling::triangle(Sampler { key: 0, sample }.point(0)),
                );
                let head_on = -Surface::new(&view.geometry, point).geometric_normal;
                material::emitted::<true>(&view, point, head_on)
            };
            let probes = if varies { probes(scene, data, triangle) } else { 1 };
            let sum: DVec3 = (0..probes).map(|sample| to_glam(probe(sample)).as_dvec3()).sum();
            let mean_radiance = narrow(sum / f64::from(probes));
            (brightness(mean_radiance) > 0.0).then_some(Glow {
                primitive,
                triangle,
                mean_radiance,
                varies,
            })
        };
        glows.par_extend((0..data.triangles.len()).into_par_iter().filter_map(glow));
    }
    glows
}

/// One probe for every four texels that the triangle shows, which bilinear lookups about cover.
fn probes(scene: &Scene, primitive: &Primitive, triangle: usize) -> u32 {
    let material = &scene.materials[primitive.material];
    if material.is_driven(Emission) {
        // A graph has no texels, so the primitive's triangles share a fixed number of probes.
        return (16 * MOST_PROBES / primitive.triangles.len() as u32).clamp(4, MOST_PROBES);
    }
    let texels = material.emission_texture.or(material.base_color_texture).map_or(0.0, |texture| {
        let uv = |corner: u32| {
            glam::Vec2::from(
                primitive.uvs[texture.uv_set].get(corner as usize).copied().unwrap_or_default(),
            )
        };
        let ([a, b, c], [across, down]) =
            (primitive.triangles[triangle].map(uv), texture.transform);
        let image = &scene.images[texture.image];
        let stretch =
            (across[0] * down[1] - across[1] * down[0]) * image.width as f32 * image.height as f32;
        ((b - a).perp_dot(c - a) * stretch).abs() / 2.0
    });
    ((texels / 4.0) as u32).clamp(4, MOST_PROBES)
}

fn emitter(packed: &Packed, instance: usize, glow: &Glow, id: u32) -> (Emitter, LocalLight) {
    let point: Hit = packed.point(instance, glow.primitive, glow.triangle, Vec2::splat(1.0 / 3.0));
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
        radiance: glow.mean_radiance,
        varying_leaf: if glow.varies { point.leaf } else { NONE },
        two_sided: [two_sided.into(), 0, 0, 0],
    };
    let bounds = Aabb::around(surface.corners.map(to_glam));
    let intensity = brightness(glow.mean_radiance) * area;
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
