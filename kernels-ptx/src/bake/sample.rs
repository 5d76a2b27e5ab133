//! The loop over texels and samples that a bake's kernels share.

use kernel_std::math::{Vec3, Vec4, vec4};
use kernel_std::{Cells, Chunk, Grid, Warp};
use tracer::Variant;
use tracer::geometry::{Hit, Query, Ray, Stack, Traversal};
use tracer::material;
use tracer::sampler::{Sampler, dimension};
use tracer::sampling::{self, Frame};
use tracer::surface::Surface;

use super::{Bake, Texel};
use crate::film::add_sample;

/// One sample of one texel.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    /// Where it is shaded.
    pub(super) point: Hit,
    /// Its random numbers, of which the pixel's dimension is spent.
    pub(super) sampler: Sampler,
    item: u32,
}

impl Sample {
    /// The point of the baked mesh that it stands for.
    #[inline(always)]
    pub(super) fn baked_point(&self, job: &Bake) -> Hit {
        match job.unprojected.get(self.item as usize) {
            Some(texel) => job.point(texel, self.sampler.sample >> job.projection_shift),
            None => self.point,
        }
    }

    /// A direction whose density is its cosine to a unit normal, over π.
    #[inline(always)]
    pub(super) fn cosine_direction(&self, normal: Vec3) -> Vec3 {
        Frame::around(normal)
            .to_world(sampling::lift(sampling::disk(self.sampler.point(dimension::direction(0)))))
    }
}

/// Where a surface's attributes are. Its own position has been moved away from the edges, which on a
/// sliver can be far.
#[inline(always)]
pub(super) fn exact_position(surface: &Surface) -> Vec3 {
    let [a, b, c] = surface.corners;
    let weights = surface.attributes.weights;
    a + (c - a).mul_add(weights.z, (b - a) * weights.y)
}

/// The world-space unit normal that the vertices and the normal map give.
#[inline(always)]
pub(super) fn shading_normal<F: Variant>(job: &Bake, surface: &Surface) -> Vec3 {
    material::shading_normal::<F>(&job.scene, surface, -surface.geometric_normal)
}

/// A lane's texel, and its sums.
pub(super) struct Tally<'a, 'j> {
    job: &'a Bake<'j>,
    texel: &'a Texel,
    item: u32,
    is_real: bool,
    sum: Vec4,
}

impl<'a, 'j> Tally<'a, 'j> {
    #[inline(always)]
    fn new(job: &'a Bake<'j>, texels: &'a [Texel], item: u32, sum: Vec4) -> Self {
        Self { job, texel: &texels[item as usize], item, is_real: true, sum }
    }

    /// The sample of this number, unless the lane has no point.
    #[inline(always)]
    pub(super) fn sample(&self, number: u32) -> Option<Sample> {
        let Self { job, texel, item, .. } = *self;
        let sampler = texel.sampler(job.seed, number);
        let sample = Sample { point: job.point(texel, number), sampler, item };
        (self.is_real & !texel.centre.is_miss()).then_some(sample)
    }

    /// Whether all samples have one point.
    #[inline(always)]
    pub(super) fn is_one_point(&self) -> bool {
        (self.job.at_centre != 0) | (self.texel.patches == 0)
    }

    /// Adds the value of the sample of this number, which must be the next.
    #[inline(always)]
    pub(super) fn add(&mut self, number: u32, value: Vec3) {
        let next = add_sample(self.sum, value.extend(1.0), number);
        if next.is_finite() {
            self.sum = next;
        } else {
            self.sum.w += 1.0;
            self.job.dropped.fetch_add(0, 1);
        }
    }
}

#[inline(always)]
fn read_sum(sums: Cells<f32>, at: u32) -> Vec4 {
    vec4(sums.get(at), sums.get(at + 1), sums.get(at + 2), sums.get(at + 3))
}

#[inline(always)]
fn write_sum(sums: Cells<f32>, at: u32, sum: Vec4) {
    for (channel, value) in (0..).zip(sum.to_array()) {
        sums.set(at + channel, value);
    }
}

/// Calls `work` on whole warps, to add a chunk's samples to each texel's record.
#[inline(always)]
pub(super) fn for_each_texel(
    grid: Grid,
    chunk: Chunk,
    texels: &[Texel],
    sums: Cells<f32>,
    job: &Bake,
    mut work: impl FnMut(Warp, &mut Tally),
) {
    grid.for_each_in_warp(
        #[inline(always)]
        |warp, index| {
            let item = job.listed.item(chunk.first_item + index.unwrap_or(0));
            let at = job.stride * item;
            let mut sum = Vec4::ZERO;
            if index.is_some() & (chunk.continues != 0) {
                sum = read_sum(sums, at);
            }
            let mut tally =
                Tally { is_real: index.is_some(), ..Tally::new(job, texels, item, sum) };
            work(warp, &mut tally);
            if index.is_some() {
                write_sum(sums, at, tally.sum);
            }
        },
    );
}

/// The same a sample at a time. The whole warp calls `value`, so that it may trace rays; a lane that has no
/// point gets `None`, and must give zero.
#[inline(always)]
pub(super) fn accumulate(
    grid: Grid,
    chunk: Chunk,
    texels: &[Texel],
    sums: Cells<f32>,
    job: &Bake,
    mut value: impl FnMut(Warp, Option<Sample>) -> Vec3,
) {
    for_each_texel(
        grid,
        chunk,
        texels,
        sums,
        job,
        #[inline(always)]
        |warp, tally| {
            for number in chunk.sample_range() {
                tally.add(number, value(warp, tally.sample(number)));
            }
        },
    );
}

/// The same for samples of one ray each, whose value follows from its traversal.
#[inline(always)]
pub(super) fn accumulate_rays<F: Variant>(
    (grid, chunk): (Grid, Chunk),
    (texels, sums): (&[Texel], Cells<f32>),
    (job, query): (&Bake, Query),
    ray: impl Fn(Sample) -> Ray,
    value: impl Fn(&Traversal) -> Vec3,
) {
    #[cfg(target_arch = "x86_64")]
    if let Some(indices) = kernel_std::internal::avx2_indices(&grid) {
        return accumulate_in_stream::<F, _>(
            (indices, chunk),
            (texels, sums),
            (job, query),
            #[inline(always)]
            |sample, _| (ray(sample), ()),
            #[inline(always)]
            |(), traversal| value(traversal),
        );
    }
    let mut stack = Stack::default();
    accumulate(
        grid,
        chunk,
        texels,
        sums,
        job,
        #[inline(always)]
        |warp, sample| {
            let mut own = None;
            if let Some(sample) = sample {
                own = Some(ray(sample));
            }
            let traversal = job.scene.trace::<F>(own, warp, &mut stack, query);
            if sample.is_some() { value(&traversal) } else { Vec3::ZERO }
        },
    );
}

/// What [`accumulate_rays`] does on a CPU that traces them in a stream. `start` may keep a value for the ray's end, and learns
/// whether a sample has the point of the one before.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn accumulate_in_stream<F: Variant, T: Copy>(
    (mut indices, chunk): (core::ops::Range<u32>, Chunk),
    (texels, sums): (&[Texel], Cells<f32>),
    (job, query): (&Bake, Query),
    mut start: impl FnMut(Sample, bool) -> (Ray, T),
    mut value: impl FnMut(T, &Traversal) -> Vec3,
) {
    let (mut item, mut numbers) = (0, 0..0);
    job.scene.trace_all::<F, _>(
        query,
        #[inline(always)]
        || {
            if numbers.is_empty() {
                item = job.listed.item(chunk.first_item + indices.next()?);
                numbers = chunk.sample_range();
            }
            let number = numbers.next()?;
            let tally = Tally::new(job, texels, item, Vec4::ZERO);
            let Some(sample) = tally.sample(number) else {
                return Some((None, (item, number, None)));
            };
            let (ray, own) = start(sample, (number != chunk.first_sample) & tally.is_one_point());
            Some((Some(ray), (item, number, Some(own))))
        },
        #[inline(always)]
        |(item, number, own), traversal| {
            let at = job.stride * item;
            let continues = (chunk.continues != 0) | (number != chunk.first_sample);
            let sum = if continues { read_sum(sums, at) } else { Vec4::ZERO };
            let mut tally = Tally::new(job, texels, item, sum);
            let value = match own {
                Some(own) => value(own, traversal),
                None => Vec3::ZERO,
            };
            tally.add(number, value);
            write_sum(sums, at, tally.sum);
        },
    );
}
