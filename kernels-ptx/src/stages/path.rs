//! A path between two surfaces.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::Vec3;
use tracer::geometry::{Ray, Visibility};
use tracer::light::Receiver;
use tracer::medium::Media;
use tracer::sampler::Sampler;

use super::Job;

/// What `intersect` needs of every path.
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
    /// The last vertex that a path can have.
    pub const LAST_VERTEX: u32 = 0xff;

    /// The number of surfaces that the path has left, those that it passed straight through included.
    #[inline(always)]
    pub fn vertex(&self) -> u32 {
        self.sample_and_vertex & Self::LAST_VERTEX
    }
}

/// What shading needs of a path besides.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct History {
    /// What light that arrives along the ray is multiplied by.
    pub throughput: Vec3,
    /// The density with which the ray was picked, which is infinite if no light sample could have taken
    /// its way. For a [folded](Path::folded) ray its sign bit is set.
    pub pdf_solid_angle: f32,
    /// The normal with which the last scattering picked a light. A folded ray keeps the direction
    /// that was sampled here instead.
    pub normal: Vec3,
    /// The sampler's [`key`](Sampler::key).
    pub key: u32,
}

/// What a path keeps besides in a scene with glass.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Passage {
    /// Where it last scattered.
    pub scatter_origin: Vec3,
    /// The lowest byte counts the surfaces that it has passed straight through. The others are the
    /// upper bytes of its ray's [`skips_entries_before`](Ray::skips_entries_before).
    passes_and_skip: u32,
    /// The volumes that it is in.
    pub media: Media,
}

impl Passage {
    /// That of a path which starts or scatters here, and has passed nothing.
    #[inline(always)]
    pub fn new(scatter_origin: Vec3, media: Media) -> Self {
        Self { scatter_origin, passes_and_skip: 0, media }
    }

    #[inline(always)]
    fn passes(&self) -> u32 {
        self.passes_and_skip & 0xff
    }
}

/// A path between two surfaces.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Path {
    /// The ray that it traces next.
    pub segment: Segment,
    /// What it keeps of the surfaces behind it.
    pub history: History,
    /// What it keeps of glass.
    pub passage: Passage,
}

/// A ray whose sampled direction led into its triangle, and was [mirrored](tracer::surface::fold) out.
#[derive(Clone, Copy, Debug)]
pub struct Folded {
    /// The direction that was sampled.
    pub direction: Vec3,
    /// Its density, which is infinite if no shadow ray could have gone that way. Against the second ray to a sky of one
    /// colour it is 1.
    pub pdf_solid_angle: f32,
}

impl Path {
    /// The sampler of the path's pixel and sample.
    #[inline(always)]
    pub fn sampler(&self) -> Sampler {
        Sampler { key: self.history.key, sample: self.segment.sample_and_vertex >> 8 }
    }

    /// The number of times that it has scattered. Passing straight through glass is free.
    #[inline(always)]
    pub fn bounce(&self) -> u32 {
        self.segment.vertex() - self.passage.passes()
    }

    /// The last scattering, as light sampling saw it.
    #[inline(always)]
    pub fn receiver(&self) -> Receiver {
        Receiver { position: self.passage.scatter_origin, normal: self.history.normal }
    }

    /// What is known of its ray, if that was folded.
    #[inline(always)]
    pub fn folded(&self) -> Option<Folded> {
        let History { normal: direction, pdf_solid_angle, .. } = self.history;
        pdf_solid_angle
            .is_sign_negative()
            .then_some(Folded { direction, pdf_solid_angle: -pdf_solid_angle })
    }

    /// The ray to trace. Until it scatters, a camera's ray ends at the far plane.
    #[inline(always)]
    pub fn ray(&self, job: &Job) -> Ray {
        let Segment { origin, direction, .. } = self.segment;
        let mut ray = Ray::new(origin, direction);
        ray.culls_backs = self.segment.vertex() == 0;
        ray.skips_entries_before = f32::from_bits(self.passage.passes_and_skip & !0xff);
        let is_cameras = (self.bounce() == 0) & !job.is_bake();
        ray.mask = if is_cameras { Visibility::CAMERA } else { Visibility::INDIRECT };
        if is_cameras & (job.camera.far < f32::INFINITY) {
            ray.max_t = job.camera.far_distance(origin, direction);
        }
        ray
    }

    /// Moves it to its next vertex, with this ray.
    #[inline(always)]
    pub(super) fn leave(&mut self, ray: &Ray, has_passed: bool) {
        let passes = self.passage.passes() + u32::from(has_passed);
        self.passage.passes_and_skip = ray.skips_entries_before.to_bits() & !0xff | passes;
        self.segment.origin = ray.origin;
        self.segment.direction = ray.direction;
        self.segment.sample_and_vertex += 1;
    }
}
