//! Thickness: how far cosine-weighted rays get inside an instance.

use kernel_std::math::Vec3;
use kernel_std::{Cells, Chunk, Grid, Input, Output, Plain};
use tracer::Variant;
use tracer::geometry::{Query, Ray};
use tracer::surface::{Surface, fold};

use super::BakeArg;
use super::sample::{Sample, accumulate_rays};
use super::{Bake, Texel};

family! {
    /// Sums the length of each ray, as a share of the job's distance.
    #[uses(ALPHA_GRAPHS)]
    #[registers(96, EXTENDED: 128)]
    pub static THICKNESS = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        run::<F>(grid, chunk, texels, sums, &job);
    };
}

#[inline(always)]
fn run<F: Variant>(grid: Grid, chunk: Chunk, texels: &[Texel], sums: Cells<f32>, job: &Bake) {
    accumulate_rays::<F>(
        (grid, chunk),
        (texels, sums),
        (job, Query::Closest),
        #[inline(always)]
        |sample| ray(job, sample),
        #[inline(always)]
        |traversal| Vec3::splat(traversal.t / job.distance),
    );
}

#[inline(always)]
fn ray(job: &Bake, sample: Sample) -> Ray {
    let surface = Surface::new(&job.scene.geometry, sample.point);
    let inwards = -surface.smooth_normal();
    let direction = sample.cosine_direction(inwards);
    let side = surface.side_normal(inwards);
    let direction = fold(direction, side);
    Ray {
        max_t: job.distance,
        root: job.parts[sample.point.instance as usize].own_root,
        ..Ray::new(surface.ray_origin(side), direction)
    }
}
