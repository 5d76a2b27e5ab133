//! Thickness: how far cosine-weighted rays get inside an instance.

use kernel_std::math::Vec3;
use kernel_std::{Cells, Chunk, Grid, Input, Output, Plain};
use tracer::Variant;
use tracer::geometry::{Query, Ray, Stack};
use tracer::surface::{Surface, fold};

use super::BakeArg;
use super::sample::accumulate;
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
            if let Some(sample) = sample {
                let surface = Surface::new(&job.scene.geometry, sample.point);
                let inwards = -surface.smooth_normal();
                let direction = sample.cosine_direction(inwards);
                let side = surface.side_normal(inwards);
                let direction = fold(direction, side);
                ray = Some(Ray {
                    max_t: job.distance,
                    root: job.parts[sample.point.instance as usize].own_root,
                    ..Ray::new(surface.ray_origin(side), direction)
                });
            }
            let traversal = job.scene.trace::<F>(ray, warp, &mut stack, Query::Closest);
            Vec3::splat(traversal.t / job.distance)
        },
    );
}
