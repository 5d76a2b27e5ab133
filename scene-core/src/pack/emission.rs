//! Finds the triangles that emit light, and estimates the mean radiance of each.
//!
//! A triangle whose lookups all come out black is no emitter. If it shines between them, the BSDF's
//! samples find that light at full weight, so the picture stays right.

use glam::DVec3;
use kernel_std::math::Vec3;
use rayon::prelude::*;
use tracer::material;
use tracer::sampler::Sampler;
use tracer::sampling::{self, brightness};
use tracer::surface::Surface;
use xxhash_rust::xxh3::xxh3_128;

use super::{Packed, narrow, to_glam};
use crate::MaterialInput::Emission;
use crate::error::Result;
use crate::{Material, Primitive, Scene, memory};

/// The most points at which a triangle's varying emission is looked up.
const MAX_LOOKUPS: u32 = 4096;
/// From this many lookups on, it pays to search for a triangle with the same result. The budget
/// never leaves a triangle fewer.
const COSTLY_LOOKUPS: u32 = 16;
/// The lookups that any scene may spend on its costly triangles. It also gets one for every two
/// texels of its images, so only triangles that cover the same texels many times over run short.
const LEAST_BUDGET: u64 = 1 << 20;

/// The most lookups for a triangle of a dynamic scene, where no mesh may depend on what the others spend.
const DYNAMIC_LOOKUPS: u32 = 64;

/// An emissive triangle of a mesh.
#[derive(Debug)]
pub(super) struct EmissiveTriangle {
    pub primitive: usize,
    pub triangle: usize,
    pub mean_radiance: Vec3,
    pub varies: bool,
}

/// The emissive triangles of each mesh. They are looked up on the given instance of the mesh, and a
/// mesh with none has none.
pub(super) fn find(
    scene: &Scene,
    packed: &Packed,
    instances: &[Option<usize>],
) -> Result<Vec<Vec<EmissiveTriangle>>> {
    let candidates = |&instance: &Option<usize>| {
        instance.into_iter().flat_map(|instance| Candidate::all_of(scene, instance))
    };

    // Panels and signs often show the same part of one texture, which is then looked up once.
    let mut costly = Vec::new();
    for candidate in instances.iter().flat_map(candidates) {
        for triangle in 0..candidate.data.triangles.len() {
            let entry = candidate.sharing_key(triangle).map(|key| (key, candidate, triangle));
            memory::extend(&mut costly, entry.into_iter())?;
        }
    }
    costly.par_sort_unstable_by_key(|&(key, ..)| key);
    costly.dedup_by_key(|&mut (key, ..)| key);
    let texels = scene.images.iter().map(|it| u64::from(it.width) * u64::from(it.height));
    let wanted = memory::collect(costly.iter().map(|&(_, it, triangle)| it.lookups(triangle)))?;
    let budget = LEAST_BUDGET + texels.sum::<u64>() / 2;
    let cap = if scene.dynamic { DYNAMIC_LOOKUPS } else { cap_within(&wanted, budget) };
    let shared = memory::par_collect(
        costly
            .par_iter()
            .map(|&(key, it, triangle)| (key, it.mean_radiance(packed, triangle, cap))),
    )?;
    let shared = |key| Some(shared[shared.binary_search_by_key(&key, |it| it.0).ok()?].1);

    memory::try_map(instances, |instance| {
        let mut found = Vec::new();
        for candidate in candidates(instance) {
            let mean = |triangle| {
                let known = candidate.sharing_key(triangle).and_then(shared);
                known.unwrap_or_else(|| candidate.mean_radiance(packed, triangle, cap))
            };
            let means =
                memory::par_collect((0..candidate.data.triangles.len()).into_par_iter().map(mean))?;
            let lit = || means.iter().enumerate().filter(|&(_, &mean)| brightness(mean) > 0.0);
            let primitive = candidate.primitive;
            let varies = candidate.material().emission_varies();
            memory::reserve(&mut found, lit().count())?;
            found.extend(lit().map(|(triangle, &mean_radiance)| EmissiveTriangle {
                primitive,
                triangle,
                mean_radiance,
                varies,
            }));
        }
        Ok(found)
    })
}

/// The most lookups for one triangle, as a power of two, that keep their total within a budget.
fn cap_within(wanted: &[u32], budget: u64) -> u32 {
    let total = |cap: u32| wanted.iter().map(|&it| u64::from(it.min(cap))).sum::<u64>();
    let mut cap = MAX_LOOKUPS;
    while cap > COSTLY_LOOKUPS && total(cap) > budget {
        cap /= 2;
    }
    cap
}

/// A primitive whose material emits.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    scene: &'a Scene,
    instance: usize,
    primitive: usize,
    data: &'a Primitive,
}

impl<'a> Candidate<'a> {
    fn all_of(scene: &'a Scene, instance: usize) -> impl Iterator<Item = Self> {
        let primitives = scene.meshes[scene.instances[instance].mesh].primitives.iter().enumerate();
        let all =
            primitives.map(move |(primitive, data)| Self { scene, instance, primitive, data });
        all.filter(|it| it.material().is_light())
    }

    fn material(self) -> &'a Material {
        &self.scene.materials[self.data.material]
    }

    fn mean_radiance(self, packed: &Packed, triangle: usize, cap: u32) -> Vec3 {
        let view = packed.view();
        let point = |sample| {
            let barycentric = sampling::triangle(Sampler { key: 0, sample }.point(0));
            packed.point(self.instance, self.primitive, triangle, barycentric)
        };
        let head_on = -Surface::new(&view.geometry, point(0)).geometric_normal;
        let lookup = |sample| material::emitted::<tracer::Full>(&view, point(sample), head_on);
        let lookups = self.lookups(triangle).min(cap);
        let sum: DVec3 = (0..lookups).map(|sample| to_glam(lookup(sample)).as_dvec3()).sum();
        narrow(sum / f64::from(lookups))
    }

    /// One lookup for every four texels that the triangle shows, since a bilinear one reads four.
    fn lookups(self, triangle: usize) -> u32 {
        let material = self.material();
        if !material.emission_varies() {
            return 1;
        }
        if material.is_driven(Emission) {
            // A graph has no texels, so the primitive's triangles share a fixed number of lookups.
            return (16 * MAX_LOOKUPS / self.data.triangles.len() as u32).clamp(4, MAX_LOOKUPS);
        }
        let texels =
            material.emission_texture.or(material.base_color_texture).map_or(0.0, |texture| {
                let [a, b, c] = self.uvs(triangle, texture.uv_set).map(glam::Vec2::from);
                let [across, down] = texture.transform;
                let image = &self.scene.images[texture.image];
                let stretch = (across[0] * down[1] - across[1] * down[0])
                    * image.width as f32
                    * image.height as f32;
                ((b - a).perp_dot(c - a) * stretch).abs() / 2.0
            });
        ((texels / 4.0) as u32).clamp(4, MAX_LOOKUPS)
    }

    fn uvs(self, triangle: usize, set: usize) -> [[f32; 2]; 3] {
        let uv = |vertex: u32| self.data.uvs[set].get(vertex as usize).copied().unwrap_or_default();
        self.data.triangles[triangle].map(uv)
    }

    /// A hash of all that a costly triangle's mean radiance depends on. Through a graph or a
    /// clearcoat that may be the geometry, and then no other triangle has the same key.
    fn sharing_key(self, triangle: usize) -> Option<u128> {
        let material = self.material();
        if self.lookups(triangle) < COSTLY_LOOKUPS {
            return None;
        }
        if material.emission_follows_geometry() {
            return Some(xxh3_128(bytemuck::bytes_of(&[self.instance, self.primitive, triangle])));
        }
        let alpha =
            |vertex: u32| self.data.colors.get(vertex as usize).map_or(1.0, |color| color[3]);
        let [first, second] =
            [0, 1].map(|set| xxh3_128(bytemuck::bytes_of(&self.uvs(triangle, set))));
        let alphas = xxh3_128(bytemuck::bytes_of(&self.data.triangles[triangle].map(alpha)));
        Some(xxh3_128(bytemuck::bytes_of(&[first, second, alphas, self.data.material as u128])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cap_falls_only_as_far_as_the_budget_needs() {
        assert_eq!(cap_within(&[MAX_LOOKUPS; 256], 1 << 20), MAX_LOOKUPS);
        assert_eq!(cap_within(&[MAX_LOOKUPS; 4000], 1 << 20), 256);
        assert_eq!(cap_within(&[20, 20, MAX_LOOKUPS], 1100), 1024);
        assert_eq!(cap_within(&[MAX_LOOKUPS; 100], 0), COSTLY_LOOKUPS);
    }
}
