//! High to low: moves each texel from the baked mesh to the point that its ray meets.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4};
use kernel_std::{Cells, Chunk, Grid, Input, arguments};

use super::{BakeArg, Part, Texel};
use crate::geometry::{Hit, Query, Ray, Stack, Walk};
use crate::surface::Surface;

arguments! {
    /// The parameters of projection.
    pub struct ProjectionArg => Projection {
        /// The bake. Its distance counts from a ray's start.
        pub bake: BakeArg,
        /// For each baked triangle, the world-space corners of its [`guide`](Part::guide), if any has one.
        pub cage: Input<[Vec4; 3]>,
        /// How far out a ray starts, from the surface or from its cage.
        pub extrusion: f32,
        /// Zero.
        pub padding: u32,
    }
}

/// What an evaluation did, which may have begun and stopped in the middle of a sample.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Swept {
    /// The items that had had its first sample before.
    pub start: u32,
    /// The samples that all the items now have of it.
    pub samples: u32,
    /// The items that have one more.
    pub end: u32,
}

/// A ray starts this many clearances farther out, so that it meets a surface that lies in the baked
/// one.
const HEAD_START: f32 = 8.0;

/// Traces the ray whose index is the chunk's last sample. A texel that it misses gets no centre.
#[inline(always)]
pub fn kernel<const GRAPHS: bool>(
    grid: Grid,
    chunk: Chunk,
    texels: &[Texel],
    moved: Cells<Texel>,
    job: &Projection,
) {
    let (mut stack, bake) = (Stack::default(), &job.bake);
    grid.for_each_in_warp(
        #[inline(always)]
        |warp, index| {
            let item = chunk.first_item + index.unwrap_or(0);
            let texel = &texels[item as usize];
            let ray = ray(job, bake.point(texel, chunk.sample_range().end - 1));
            let walk = Walk::<GRAPHS>::start(index.is_some().then_some(ray));
            let centre = walk.finish(&bake.scene, warp, &mut stack, Query::Closest).hit;
            if index.is_some() {
                moved.set(item, Texel { centre, patches: 0, ..*texel });
            }
        },
    );
}

/// An evaluation counts its samples even where the ray missed. This takes them off the count again.
#[inline(always)]
pub fn discount_misses(grid: Grid, moved: &[Texel], sums: Cells<f32>, swept: Swept) {
    grid.for_each(
        #[inline(always)]
        |item| {
            let samples =
                swept.samples + u32::from(item < swept.end) - u32::from(item < swept.start);
            if moved[item as usize].centre.is_miss() {
                sums.set(4 * item + 3, sums.get(4 * item + 3) - samples as f32);
            }
        },
    );
}

#[inline(always)]
fn ray(job: &Projection, point: Hit) -> Ray {
    let bake = &job.bake;
    let (surface, part) =
        (Surface::new(&bake.scene.geometry, point), bake.parts[point.instance as usize]);
    let (mut outwards, mut height) = (surface.smooth_normal(), job.extrusion);
    if part.guide != 0 {
        let ([a, b, c], weights) =
            (job.cage[bake.baked_triangle(point)], surface.attributes.weights);
        let is_cage = part.guide == Part::CAGE;
        let [own_a, own_b, own_c] = if is_cage { surface.corners } else { [Vec3::ZERO; 3] };
        let (a, b, c) = (a.xyz() - own_a, b.xyz() - own_b, c.xyz() - own_c);
        let offset = c.mul_add(weights.z, b.mul_add(weights.y, a * weights.x));
        if !is_cage {
            outwards = offset.normalize_or(outwards);
        } else if offset.length() > HEAD_START * surface.clearance {
            // Where the cage lies in the surface, the offset is rounding error and has no direction.
            (outwards, height) = (offset.normalize_or(outwards), height + offset.length());
        }
    }
    let head_start = HEAD_START * surface.clearance;
    Ray {
        max_t: bake.distance + 2.0 * head_start,
        root: part.source_root,
        ..Ray::new(outwards.mul_add(height + head_start, surface.position), -outwards)
    }
}
