//! Ambient occlusion, the cosine-weighted share of rays that meet nothing within a distance, and the
//! bent normal, their mean direction.

use kernel_std::math::Vec3;
use kernel_std::{Cells, Chunk, Grid};

use super::sample::{accumulate, shading_normal};
use super::space::Space;
use super::{Bake, Texel};
use crate::geometry::{Query, Ray, Stack, Walk};
use crate::surface::Surface;

/// What a blocked ray adds along the normal, so that a buried point still has a direction.
const BLOCKED_WEIGHT: f32 = 1.0 / 65536.0;

/// Sums 1 for each open ray or, if `BENT`, its direction in the job's space.
#[inline(always)]
pub fn kernel<const GRAPHS: bool, const BENT: bool>(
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
            let (mut ray, mut if_open, mut if_blocked) = (None, Vec3::ONE, Vec3::ZERO);
            if let Some(sample) = sample {
                let surface = Surface::new(&job.scene.geometry, sample.point);
                let normal = shading_normal::<GRAPHS>(job, &surface);
                let (direction, side) =
                    (sample.cosine_direction(normal), surface.side_normal(normal));
                // A shading normal may send a ray into the surface, which blocks it.
                ray = (side.dot(direction) > 0.0).then_some(Ray {
                    max_t: job.distance,
                    ..Ray::new(surface.ray_origin(side), direction)
                });
                if BENT {
                    let space = Space::new(job, sample.baked_point(job), normal);
                    (if_open, if_blocked) =
                        (space.of(direction), space.of(normal) * BLOCKED_WEIGHT);
                }
            }
            let walk = Walk::<GRAPHS>::start(ray).finish(&job.scene, warp, &mut stack, Query::Any);
            if ray.is_some() & walk.hit.is_miss() { if_open } else { if_blocked }
        },
    );
}
