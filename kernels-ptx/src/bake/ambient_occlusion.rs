//! Ambient occlusion, the cosine-weighted share of rays that meet nothing within a distance, and the
//! bent normal, their mean direction.

use kernel_std::math::Vec3;
use kernel_std::{Cells, Chunk, Grid, Input, Output, Plain};
use tracer::Variant;
use tracer::geometry::{Query, Ray, Stack, Visibility};
use tracer::surface::{Surface, fold};

use super::BakeArg;
use super::sample::{accumulate, shading_normal};
use super::space::Space;
use super::{Bake, Texel};

family! {
    /// Sums 1 for each open ray.
    #[uses(ALPHA_GRAPHS, NORMAL_GRAPHS)]
    #[registers(80, EXTENDED: 128)]
    pub static AMBIENT_OCCLUSION = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        run::<F, false>(grid, chunk, texels, sums, &job);
    };
}

family! {
    /// Sums the direction of each open ray, in the job's space.
    #[uses(ALPHA_GRAPHS, NORMAL_GRAPHS)]
    #[registers(96, EXTENDED: 128)]
    pub static BENT_NORMAL = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        run::<F, true>(grid, chunk, texels, sums, &job);
    };
}

/// What a blocked ray adds along the normal, so that a buried point still has a direction.
const BLOCKED_WEIGHT: f32 = 1.0 / 65536.0;

#[inline(always)]
fn run<F: Variant, const BENT: bool>(
    grid: Grid,
    chunk: Chunk,
    texels: &[Texel],
    sums: Cells<f32>,
    job: &Bake,
) {
    let mut stack = Stack::default();
    accumulate(
        grid,
        chunk,
        texels,
        sums,
        job,
        #[inline(always)]
        |warp, sample| {
            let mut ray = None;
            let mut if_open = Vec3::ONE;
            let mut if_blocked = Vec3::ZERO;
            if let Some(sample) = sample {
                let surface = Surface::new(&job.scene.geometry, sample.point);
                let normal = shading_normal::<F>(job, &surface);
                let direction = sample.cosine_direction(normal);
                let side = surface.side_normal(normal);
                let ray_direction = fold(direction, side);
                ray = Some(Ray {
                    max_t: job.distance,
                    mask: Visibility::SHADOW,
                    ..Ray::new(surface.ray_origin(side), ray_direction)
                });
                if BENT {
                    let space = Space::new(job, sample.baked_point(job), normal);
                    if_open = space.of(direction);
                    if_blocked = space.of(normal) * BLOCKED_WEIGHT;
                }
            }
            let traversal = job.scene.trace::<F>(ray, warp, &mut stack, Query::Any);
            if ray.is_some() & traversal.hit.is_miss() { if_open } else { if_blocked }
        },
    );
}
