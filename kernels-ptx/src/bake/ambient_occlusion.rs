//! Ambient occlusion, the cosine-weighted share of rays that meet nothing within a distance, and the
//! bent normal, their mean direction.

use core::ops::Range;

use kernel_std::internal::Scratch;
use kernel_std::math::{Vec3, Vec4};
use kernel_std::{Cells, Chunk, Grid, Input, Output, Plain, Warp};
use tracer::Variant;
use tracer::geometry::{Query, Ray, SharedStack, Traversal, Visibility};
use tracer::surface::{Surface, fold};

use super::BakeArg;
use super::sample::{Sample, for_each_texel, shading_normal};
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

/// A lane sets up this many rays at a time, while the whole warp does the same. As it then traces one after another,
/// their lengths even out.
const BATCH: usize = 8;

/// The point of a surface that rays leave from.
#[derive(Clone, Copy, Default)]
struct Start {
    origin: Vec3,
    normal: Vec3,
    side: Vec3,
}

impl Start {
    #[inline(always)]
    fn new<F: Variant>(job: &Bake, sample: Sample) -> Self {
        let surface = Surface::new(&job.scene.geometry, sample.point);
        let normal = shading_normal::<F>(job, &surface);
        let side = surface.side_normal(normal);
        Self { origin: surface.ray_origin(side), normal, side }
    }

    /// What a sample adds if its ray is open, and if it is blocked.
    #[inline(always)]
    fn values<const BENT: bool>(&self, job: &Bake, sample: Sample, direction: Vec3) -> [Vec3; 2] {
        if !BENT {
            return [Vec3::ONE, Vec3::ZERO];
        }
        let space = Space::new(job, sample.baked_point(job), self.normal);
        [space.of(direction), space.of(self.normal) * BLOCKED_WEIGHT]
    }
}

#[inline(always)]
fn ray(job: &Bake, origin: Vec3, direction: Vec3) -> Ray {
    Ray { max_t: job.distance, mask: Visibility::SHADOW, ..Ray::new(origin, direction) }
}

#[inline(always)]
fn run<F: Variant, const BENT: bool>(
    grid: Grid,
    chunk: Chunk,
    texels: &[Texel],
    sums: Cells<f32>,
    job: &Bake,
) {
    #[cfg(target_arch = "x86_64")]
    if let Some(indices) = kernel_std::internal::avx2_indices(&grid) {
        let mut start = Start::default();
        return super::sample::accumulate_in_stream::<F, _>(
            (indices, chunk),
            (texels, sums),
            (job, Query::Any),
            #[inline(always)]
            |sample, has_same_point| {
                if !has_same_point {
                    start = Start::new::<F>(job, sample);
                }
                let direction = sample.cosine_direction(start.normal);
                let ray = ray(job, start.origin, fold(direction, start.side));
                (ray, start.values::<BENT>(job, sample, direction))
            },
            #[inline(always)]
            |values, traversal| values[usize::from(!traversal.hit.is_miss())],
        );
    }
    let mut stack = SharedStack::default();
    let mut rays = Rays::default();
    // A bent normal's values would have to be kept for each ray.
    let batch = if BENT { 1 } else { BATCH as u32 };
    for_each_texel(
        grid,
        chunk,
        texels,
        sums,
        job,
        #[inline(always)]
        |warp, tally| {
            let Range { start: mut first, end } = chunk.sample_range();
            while first < end {
                let count = batch.min(end - first);
                let mut start = Start::default();
                let (mut if_open, mut if_blocked) = (Vec3::ZERO, Vec3::ZERO);
                let mut ready = 0;
                while ready < count
                    && let Some(sample) = tally.sample(first + ready)
                {
                    if (ready == 0) | !tally.is_one_point() {
                        start = Start::new::<F>(job, sample);
                    }
                    let direction = sample.cosine_direction(start.normal);
                    rays.set(
                        ready,
                        [start.origin.extend(0.0), fold(direction, start.side).extend(0.0)],
                    );
                    ready += 1;
                    [if_open, if_blocked] = start.values::<BENT>(job, sample, direction);
                }
                let open = open_rays::<F>(job, warp, &mut stack, (&rays, ready));
                for turn in 0..count {
                    tally.add(
                        first + turn,
                        if open >> turn & 1 != 0 { if_open } else { if_blocked },
                    );
                }
                first += count;
            }
        },
    );
}

/// Origins and directions.
type Rays = Scratch<[Vec4; 2], BATCH>;

/// A bit for each of the first rays that meets nothing. The whole warp must call this.
#[inline(always)]
fn open_rays<F: Variant>(
    job: &Bake,
    warp: Warp,
    stack: &mut SharedStack,
    (rays, count): (&Rays, u32),
) -> u32 {
    let mut traversal = Traversal::idle();
    let (mut started, mut open) = (0, 0);
    loop {
        if !traversal.is_busy() {
            open |= u32::from(traversal.hit.is_miss()) << started;
            if started < count {
                let [origin, direction] = rays.get(started);
                traversal = Traversal::new(&ray(job, origin.xyz(), direction.xyz()));
                started += 1;
            }
        }
        let unfinished = warp.count(traversal.is_busy() | (started < count));
        if unfinished == 0 {
            return (open | u32::from(traversal.hit.is_miss()) << started) >> 1;
        }
        loop {
            job.scene.step::<F>(&mut traversal, warp, stack, Query::Any);
            if 4 * warp.count(traversal.is_busy()) < 3 * unfinished {
                break;
            }
        }
    }
}
