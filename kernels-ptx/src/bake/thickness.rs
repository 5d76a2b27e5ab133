//! Thickness: how far cosine-weighted rays get inside an instance.

use kernel_std::math::{Vec3, max};
use kernel_std::{Cells, Chunk, Grid};

use super::sample::accumulate;
use super::{Bake, Texel};
use crate::geometry::{Query, Ray, Stack, Walk};
use crate::surface::Surface;

/// Sums the length of each ray, as a share of the job's distance.
#[inline(always)]
pub fn kernel<const GRAPHS: bool>(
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
            if let Some(sample) = sample {
                let surface = Surface::new(&job.scene.geometry, sample.point);
                let inwards = -surface.smooth_normal();
                let (direction, side) =
                    (sample.cosine_direction(inwards), surface.side_normal(inwards));
                // A ray that the smooth normal sends out of the triangle is mirrored back in.
                let direction = side.mul_add(2.0 * max(-side.dot(direction), 0.0), direction);
                ray = Some(Ray {
                    max_t: job.distance,
                    root: job.parts[sample.point.instance as usize].own_root,
                    ..Ray::new(surface.ray_origin(side), direction)
                });
            }
            let walk =
                Walk::<GRAPHS>::start(ray).finish(&job.scene, warp, &mut stack, Query::Closest);
            Vec3::splat(walk.max_t / job.distance)
        },
    );
}
