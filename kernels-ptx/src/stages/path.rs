//! The state of a path.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4};
use kernel_std::{Cells, Columns, Slots};

use super::plane;
use crate::geometry::{Hit, Ray};
use crate::light::Receiver;
use crate::sampler::Sampler;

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
    /// Where it is going.
    pub segment: Segment,
    /// Where it has been.
    pub history: History,
}

impl Path {
    /// Its random numbers.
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
/// Refilling scatters a queue's paths over the pool, so a path is one record that fills the 64 bytes
/// which memory moves at a time. What lives for one round only lies at the index of the thread that
/// wrote it, its *place*, so that neighbouring threads write and read neighbours.
#[derive(Clone, Copy, Debug)]
pub struct State<'a> {
    pub(super) paths: Cells<'a, Path>,
    /// By place.
    pub(super) hits: Cells<'a, Hit>,
    /// By place.
    pub(super) shadow_rays: Cells<'a, ShadowRay>,
    /// By place: the path that made the hit.
    pub(super) owners: Cells<'a, u32>,
}

impl<'a> State<'a> {
    /// Lays the arrays out.
    #[inline(always)]
    pub fn new(columns: &mut Columns<'a>) -> Self {
        Self {
            paths: columns.column(),
            hits: columns.column(),
            shadow_rays: columns.column(),
            owners: columns.column(),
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
