//! The state of a path.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4};
use kernel_std::{Cells, Columns, Slots, Wave};
use tracer::geometry::{Hit, Ray};
use tracer::light::Receiver;
use tracer::sampler::Sampler;

use super::plane;

/// What `intersect` needs of a path.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Segment {
    /// Where the ray starts.
    pub origin: Vec3,
    /// The slot of the path's sample.
    pub slot: u32,
    /// The ray's unit direction.
    pub direction: Vec3,
    /// The sample's index times 256, plus the number of surfaces that the path has left.
    pub sample_and_vertex: u32,
}

impl Segment {
    /// The number of surfaces that the path has left.
    #[inline(always)]
    pub fn vertex(&self) -> u32 {
        self.sample_and_vertex & 0xff
    }

    /// The ray to trace.
    #[inline(always)]
    pub fn ray(&self) -> Ray {
        Ray { culls_backs: self.vertex() == 0, ..Ray::new(self.origin, self.direction) }
    }
}

/// What shading needs of a path besides.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct History {
    /// What light that arrives along the ray is multiplied by.
    pub throughput: Vec3,
    /// The density with which the last surface picked the ray.
    pub pdf_solid_angle: f32,
    /// The normal with which that surface picked a light.
    pub normal: Vec3,
    /// The sampler's [`key`](Sampler::key).
    pub key: u32,
}

/// A path between two surfaces.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Path {
    /// The ray that it traces next.
    pub segment: Segment,
    /// What it keeps of the surfaces behind it.
    pub history: History,
}

impl Path {
    /// The sampler of the path's pixel and sample.
    #[inline(always)]
    pub fn sampler(&self) -> Sampler {
        Sampler { key: self.history.key, sample: self.segment.sample_and_vertex >> 8 }
    }

    /// The last surface, as light sampling saw it.
    #[inline(always)]
    pub fn receiver(&self) -> Receiver {
        Receiver { position: self.segment.origin, normal: self.history.normal }
    }
}

/// Light that counts if a ray is free.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ShadowRay {
    /// Where the ray starts, and how far it goes.
    pub origin_and_max_t: Vec4,
    /// Its unit direction. The fourth component is unused.
    pub direction: Vec4,
    /// What it adds to its sample.
    pub radiance: Vec3,
    /// The slot of that sample.
    pub slot: u32,
}

impl ShadowRay {
    /// The ray to trace.
    #[inline(always)]
    pub fn ray(&self) -> Ray {
        Ray {
            max_t: self.origin_and_max_t.w,
            ..Ray::new(self.origin_and_max_t.xyz(), self.direction.xyz())
        }
    }
}

/// The pool of split mode.
///
/// A path has no fixed index. In each round it lies at the position that it got in the queue of rays, its
/// *place*, so neighbouring threads read and write neighbours however the paths come and go. Shading
/// moves the survivors to a second set of arrays, and the sets swap with each round.
#[derive(Clone, Copy, Debug)]
pub struct State<'a> {
    pub(super) paths: Records<'a, Path, 4>,
    pub(super) next_paths: Records<'a, Path, 4>,
    pub(super) hits: Cells<'a, Hit>,
    shadow_rays: Cells<'a, Vec4>,
}

impl<'a> State<'a> {
    /// Lays the arrays out.
    #[inline(always)]
    pub fn new(columns: &mut Columns<'a>) -> Self {
        let both = columns.columns(8);
        let hits = columns.column::<Hit>();
        Self {
            paths: Records::new(both, 0, hits.len()),
            next_paths: Records::new(both, 1, hits.len()),
            hits,
            shadow_rays: columns.columns(6),
        }
    }

    /// All that lies at place 0, for a replay to show.
    pub fn first_records(&self) -> ([Path; 2], Hit, [ShadowRay; 2]) {
        let paths = [self.paths.get(0), self.next_paths.get(0)];
        (paths, self.hits.get(0), [self.shadow_rays(0).get(0), self.shadow_rays(1).get(0)])
    }

    /// The arrays, with the two sets as they are in this round.
    #[inline(always)]
    pub(super) fn of(wave: Wave<'a>) -> Self {
        let mut state = Self::new(&mut wave.columns());
        if wave.refill.round % 2 == 1 {
            core::mem::swap(&mut state.paths.first, &mut state.next_paths.first);
        }
        state
    }

    /// The rays of the `set`th of the [`SHADOWS`](super::SHADOWS), at the index of the thread that cast
    /// each.
    #[inline(always)]
    pub(super) fn shadow_rays(&self, set: u32) -> Records<'a, ShadowRay, 3> {
        Records::new(self.shadow_rays, set, self.hits.len())
    }
}

/// Records of `N` × 16 bytes, with an array for each 16: the most that a thread moves at once.
#[derive(Clone, Copy, Debug)]
pub(super) struct Records<'a, T, const N: usize> {
    arrays: Cells<'a, Vec4>,
    first: u32,
    len: u32,
    record: PhantomData<T>,
}

impl<'a, T: Pod, const N: usize> Records<'a, T, N> {
    /// The records that have the `set`th `N` of these arrays.
    #[inline(always)]
    fn new(arrays: Cells<'a, Vec4>, set: u32, len: u32) -> Self {
        Self { arrays, first: set * N as u32 * len, len, record: PhantomData }
    }

    #[inline(always)]
    pub(super) fn get(&self, index: u32) -> T {
        let mut parts = [Vec4::ZERO; N];
        for (array, part) in (0..).zip(&mut parts) {
            *part = self.arrays.get(self.first + array * self.len + index);
        }
        bytemuck::cast(parts)
    }

    #[inline(always)]
    pub(super) fn set(&self, index: u32, record: T) {
        for (array, part) in (0..).zip(&bytemuck::cast::<T, [Vec4; N]>(record)) {
            self.arrays.set(self.first + array * self.len + index, *part);
        }
    }
}

/// Adds light to a sample's slot. Adding zero would change no bit, so it touches no memory.
#[inline(always)]
pub(super) fn add_radiance(slots: Slots, slot: u32, radiance: Vec3) {
    if radiance != Vec3::ZERO {
        slots.set(plane::COMBINED, slot, slots.get(plane::COMBINED, slot) + radiance.extend(0.0));
    }
}
