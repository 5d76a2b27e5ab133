//! Ambient occlusion: the cosine-weighted share of rays that meet nothing within a distance.

use kernel_std::math::{Vec4, vec4};
use kernel_std::{Cells, Chunk, Grid, Input, arguments};

use super::{Patch, Texel};
use crate::geometry::{Query, Ray, Stack, Walk};
use crate::material::{Material, Shading};
use crate::sampling::{self, Frame};
use crate::surface::Surface;
use crate::{Scene, SceneArg};

arguments! {
    /// The parameters of ambient occlusion.
    pub struct OcclusionArg => Occlusion {
        /// What occludes.
        pub scene: SceneArg,
        /// What the texels refer to.
        pub patches: Input<Patch>,
        /// How far a ray looks.
        pub distance: f32,
        /// Keys the random numbers.
        pub seed: u32,
    }
}

/// Adds a chunk's samples to each texel's record: the open rays in RGB, and all rays in alpha.
#[inline(always)]
pub fn kernel<const GRAPHS: bool>(
    grid: Grid,
    chunk: Chunk,
    texels: &[Texel],
    sums: Cells<Vec4>,
    job: &Occlusion,
) {
    let mut stack = Stack::default();
    grid.for_each_in_warp(
        #[inline(always)]
        |warp, index| {
            let item = chunk.first_item + index.unwrap_or(0);
            let mut sum =
                if index.is_some() && chunk.continues != 0 { sums.get(item) } else { Vec4::ZERO };
            for sample in chunk.sample_range() {
                let ray = match index {
                    Some(_) => ray::<GRAPHS>(&job.scene, job, &texels[item as usize], sample),
                    None => None,
                };
                let walk =
                    Walk::<GRAPHS>::start(ray).finish(&job.scene, warp, &mut stack, Query::Any);
                sum.x += if ray.is_some() & walk.hit.is_miss() { 1.0 } else { 0.0 };
                sum.w += 1.0;
            }
            if index.is_some() {
                sums.set(item, vec4(sum.x, sum.x, sum.x, sum.w));
            }
        },
    );
}

/// The ray of a sample, unless the shading normal sends it into the surface.
#[inline(always)]
fn ray<const GRAPHS: bool>(
    scene: &Scene,
    job: &Occlusion,
    texel: &Texel,
    sample: u32,
) -> Option<Ray> {
    let sampler = texel.sampler(job.seed, sample);
    let surface = Surface::new(&scene.geometry, texel.point(job.patches, sampler.point(0)));
    let normal =
        Shading::new::<GRAPHS>(scene, &surface, -surface.geometric_normal, Material::NORMAL).normal;
    let direction =
        Frame::around(normal).to_world(sampling::lift(sampling::disk(sampler.point(1))));
    let side = surface.side_normal(normal);
    (side.dot(direction) > 0.0)
        .then_some(Ray { max_t: job.distance, ..Ray::new(surface.ray_origin(side), direction) })
}
