//! High to low: moves each texel from the baked mesh to the point that its ray meets.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4};
use kernel_std::{Cells, Chunk, Grid, Input, Output, Plain, Warp, arguments, kernel};
use tracer::Variant;
use tracer::geometry::{AlphaHook, Hit, Leaf, Query, Ray, Stack, Traversal};
use tracer::material::MaterialAlpha;
use tracer::sampler::dimension;
use tracer::surface::{ROUNDING, Surface};

use super::{Bake, BakeArg, Part, Texel};
use crate::{Listed, ListedArg};

family! {
    /// Traces the ray whose index is the chunk's last sample. A texel that it misses gets no centre, and one
    /// for which it meets a back lies [behind](Texel::BEHIND).
    #[uses(ALPHA_GRAPHS)]
    #[registers(80, EXTENDED: 128)]
    pub static PROJECT = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, moved: Output<Texel>, job: ProjectionArg| {
        run::<F>(grid, chunk, texels, moved, &job);
    };
}

kernel! {
    /// An evaluation counts its samples even where the ray missed. This takes them off the count.
    pub static DISCOUNT_MISSES = |grid, moved: Input<Texel>, sums: Output<f32>, listed: ListedArg, swept: Plain<Swept>| {
        discount_misses(grid, moved, sums, listed, swept);
    };
}

arguments! {
    /// The parameters of projection.
    pub struct ProjectionArg => Projection {
        /// The bake's own parameters. Its distance counts from a ray's start.
        pub bake: BakeArg,
        /// For each baked triangle, the world-space corners of its [`guide`](Part::guide), if any has one.
        pub cage: Input<[Vec4; 3]>,
        /// How far out a ray starts, from the surface or from its cage.
        pub extrusion: f32,
        /// Fills the struct up to its alignment.
        pub padding: u32,
    }
}

/// The samples that an evaluation took. It may have begun and stopped part of the way through the
/// items of a sample.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Swept {
    /// The number of items that already had its first sample, and were skipped.
    pub start: u32,
    /// The number of samples that it completed for every item.
    pub samples: u32,
    /// The number of items that got one more sample.
    pub end: u32,
    /// The floats from one item's sums to the next's.
    pub stride: u32,
}

/// A ray starts this many clearances farther out, so that it meets a surface that lies in the baked
/// one.
pub(super) const HEAD_START: f32 = 8.0;

#[inline(always)]
fn run<F: Variant>(
    grid: Grid,
    chunk: Chunk,
    texels: &[Texel],
    moved: Cells<Texel>,
    job: &Projection,
) {
    let mut stack = Stack::default();
    #[cfg(target_arch = "x86_64")]
    if let Some(mut indices) = kernel_std::internal::avx2_indices(&grid) {
        let (bake, number) = (&job.bake, chunk.sample_range().end - 1);
        return bake.scene.trace_all::<F, _>(
            Query::Closest,
            #[inline(always)]
            || {
                let item = bake.listed.item(chunk.first_item + indices.next()?);
                let ray = ray(job, bake.point(&texels[item as usize], number));
                Some((Some(Ray { is_opaque: true, ..ray }), (item, ray)))
            },
            #[inline(always)]
            |(item, ray), &Traversal { mut hit, .. }| {
                let (texel, leaves) = (&texels[item as usize], bake.scene.geometry.leaves);
                if !hit.is_miss() && leaves[hit.leaf as usize].flags & Leaf::HAS_ALPHA != 0 {
                    let chance = chance(bake, texel, number);
                    hit = first_stop::<F>(bake, Some(ray), chance, Warp::HOST, &mut stack);
                }
                moved.set(item, moved_to(bake, texel, ray, hit));
            },
        );
    }
    move_texels(
        grid,
        chunk,
        texels,
        moved,
        &job.bake,
        #[inline(always)]
        |warp, point, chance| {
            let ray = ray(job, point);
            let own = chance.is_some().then_some(ray);
            (ray, first_stop::<F>(&job.bake, own, chance.unwrap_or(0.0), warp, &mut stack))
        },
    );
}

/// The whole warp calls `trace`, which gives the ray of a point and where that stops. It gets the ray's [`chance`],
/// or `None` in a lane that has no texel.
#[inline(always)]
pub(super) fn move_texels(
    grid: Grid,
    chunk: Chunk,
    texels: &[Texel],
    moved: Cells<Texel>,
    bake: &Bake,
    mut trace: impl FnMut(Warp, Hit, Option<f32>) -> (Ray, Hit),
) {
    grid.for_each_in_warp(
        #[inline(always)]
        |warp, index| {
            let item = bake.listed.item(chunk.first_item + index.unwrap_or(0));
            let texel = &texels[item as usize];
            let number = chunk.sample_range().end - 1;
            let chance = index.is_some().then_some(chance(bake, texel, number));
            let (ray, centre) = trace(warp, bake.point(texel, number), chance);
            if index.is_some() {
                moved.set(item, moved_to(bake, texel, ray, centre));
            }
        },
    );
}

#[inline(always)]
fn moved_to(bake: &Bake, texel: &Texel, ray: Ray, centre: Hit) -> Texel {
    let is_back = !centre.is_miss()
        && Surface::new(&bake.scene.geometry, centre).geometric_normal.dot(ray.direction) > 0.0;
    let points = if is_back { Texel::BEHIND } else { 0 };
    Texel { centre, patches: 0, points, ..*texel }
}

/// The number that decides where a ray stops among half-clear surfaces. A texel's numbers are stratified, so their
/// colours blend. A ray that serves all samples takes the middle.
#[inline(always)]
fn chance(bake: &Bake, texel: &Texel, number: u32) -> f32 {
    if bake.projection_shift == u32::BITS - 1 {
        return 0.5 - f32::EPSILON;
    }
    texel.sampler(bake.seed, number).value(dimension::layer(0))
}

/// Stops a ray wherever a material's opacity is at least `least`.
struct Threshold<A> {
    alpha: A,
    least: f32,
}

impl<A: AlphaHook> AlphaHook for Threshold<A> {
    #[inline(always)]
    fn opacity(&self, leaf: &Leaf, point: Hit) -> f32 {
        if self.alpha.opacity(leaf, point) >= self.least { 1.0 } else { 0.0 }
    }
}

/// Goes from surface to surface, until their opacities add up to more than `chance`.
#[inline(always)]
pub(super) fn first_stop<F: Variant>(
    bake: &Bake,
    mut next: Option<Ray>,
    mut chance: f32,
    warp: Warp,
    stack: &mut Stack,
) -> Hit {
    let geometry = &bake.scene.geometry;
    let alpha = MaterialAlpha::<F>::new(&bake.scene);
    let end = next.map_or(0.0, |ray| ray.max_t);
    let mut stop = Hit::MISS;
    // A ray that has passed a decal first looks for something solid in the very same place.
    let mut is_at_decal = false;
    while warp.any(next.is_some()) {
        let hook = Threshold { alpha, least: if is_at_decal { 1.0 } else { f32::MIN_POSITIVE } };
        let mut traversal = Traversal::start(next);
        while warp.any(traversal.is_busy()) {
            traversal.step(geometry, &hook, warp, stack, Query::Closest);
        }
        let Some(ray) = next.take() else { continue };
        let Traversal { hit, t, .. } = traversal;
        if hit.is_miss() {
            next = is_at_decal.then_some(Ray { min_t: ray.max_t, max_t: end, ..ray });
            is_at_decal = false;
            continue;
        }
        let leaf = &geometry.leaves[hit.leaf as usize];
        let opacity =
            if leaf.flags & Leaf::HAS_ALPHA == 0 { 1.0 } else { alpha.opacity(leaf, hit) };
        if (chance < opacity) | (opacity >= 1.0) {
            stop = hit;
        } else {
            chance = (chance - opacity) / (1.0 - opacity);
            let slack = 4.0 * ROUNDING * (t + ray.origin.abs().max_component());
            next = Some(Ray { min_t: t - slack, max_t: t + slack, ..ray });
            is_at_decal = true;
        }
    }
    stop
}

#[inline(always)]
fn discount_misses(grid: Grid, moved: &[Texel], sums: Cells<f32>, listed: Listed, swept: Swept) {
    grid.for_each(
        #[inline(always)]
        |index| {
            let samples =
                swept.samples + u32::from(index < swept.end) - u32::from(index < swept.start);
            let item = listed.item(index);
            let count = swept.stride * item + 3;
            if moved[item as usize].centre.is_miss() {
                sums.set(count, sums.get(count) - samples as f32);
            }
        },
    );
}

#[inline(always)]
pub(super) fn ray(job: &Projection, point: Hit) -> Ray {
    let bake = &job.bake;
    let surface = Surface::new(&bake.scene.geometry, point);
    let part = bake.parts[point.instance as usize];
    let mut outwards = surface.smooth_normal();
    let mut height = job.extrusion;
    if part.guide != 0 {
        let [a, b, c] = job.cage[bake.baked_triangle(point)];
        let weights = surface.attributes.weights;
        let is_cage = part.guide == Part::CAGE;
        let [own_a, own_b, own_c] = if is_cage { surface.corners } else { [Vec3::ZERO; 3] };
        let a = a.xyz() - own_a;
        let b = b.xyz() - own_b;
        let c = c.xyz() - own_c;
        let offset = c.mul_add(weights.z, b.mul_add(weights.y, a * weights.x));
        if !is_cage {
            outwards = offset.normalize_or(outwards);
        } else if offset.length() > HEAD_START * surface.clearance {
            // Where the cage lies in the surface, the offset is rounding error and has no direction.
            outwards = offset.normalize_or(outwards);
            height += offset.length();
        }
    }
    let head_start = HEAD_START * surface.clearance;
    Ray {
        max_t: bake.distance + 2.0 * head_start,
        root: part.source_root,
        ..Ray::new(outwards.mul_add(height + head_start, surface.position), -outwards)
    }
}
