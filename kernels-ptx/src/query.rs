//! Rays in, hits out, for those who want only the tracing.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, min, mul_add};
use kernel_std::{Cells, Chunk, Grid, Input, Output, Plain, Warp, Worker, arguments};
use tracer::Variant;
use tracer::geometry::{self, Query, Stack, Traversal};
use tracer::{NONE, SceneArg};

use crate::stages::intersect::REFILL_BELOW;

family! {
    /// The nearest hit of each of the chunk's rays.
    #[uses(ALPHA_GRAPHS)]
    #[registers(80, EXTENDED: 128)]
    pub static CLOSEST_HITS = |grid, chunk: Plain<Chunk>, rays: Input<Ray>, hits: Output<Hit>, target: TargetArg| {
        run::<_, F>(grid, chunk, rays, hits, &target);
    };
}

family! {
    /// 1 for each of the chunk's rays that meets anything, and 0 for the others.
    #[uses(ALPHA_GRAPHS)]
    #[registers(72, EXTENDED: 128)]
    pub static ANY_HITS = |grid, chunk: Plain<Chunk>, rays: Input<Ray>, hits: Output<u32>, target: TargetArg| {
        run::<_, F>(grid, chunk, rays, hits, &target);
    };
}

/// The points `origin + t × direction` of world space, for `t` strictly between two bounds.
///
/// A ray that has no direction or no length, or a NaN, misses. Its layout is that of eight floats.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Ray {
    /// The point at `t` = 0.
    pub origin: [f32; 3],
    /// Where it starts. That point is rounded, so to leave a surface keep well clear of it.
    pub min_t: f32,
    /// The direction, of any length.
    pub direction: [f32; 3],
    /// Where it ends, which may be at infinity.
    pub max_t: f32,
}

impl Ray {
    /// A ray from its origin on, with no end.
    pub const fn new(origin: [f32; 3], direction: [f32; 3]) -> Self {
        Self { origin, min_t: 0.0, direction, max_t: f32::INFINITY }
    }

    /// The power of two that brings the direction near unit length, and so rounds nothing.
    #[inline(always)]
    fn scale(&self) -> f32 {
        let exponent = Vec3::from(self.direction).abs().max_component().to_bits() >> 23;
        f32::from_bits((254 - exponent.clamp(1, 253)) << 23)
    }
}

/// Where a ray meets a triangle. Its layout is that of three floats and three `u32`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Hit {
    /// How far along the ray, in lengths of its direction.
    pub t: f32,
    /// The weights of the triangle's second and third corner.
    pub barycentric: [f32; 2],
    /// Index into the scene's instances.
    pub instance: u32,
    /// Index into the primitives of that instance's mesh.
    pub primitive: u32,
    /// Index into that primitive's triangles.
    pub triangle: u32,
}

impl Hit {
    /// What a buffer of hits holds for a ray that meets nothing.
    pub const MISS: Self = Self {
        t: f32::INFINITY,
        barycentric: [0.0; 2],
        instance: NONE,
        primitive: NONE,
        triangle: NONE,
    };
}

arguments! {
    /// What the rays are traced through.
    pub struct TargetArg => Target {
        /// The packed scene.
        pub scene: SceneArg,
        /// Each primitive's first packed triangle, in rising order, and its index in its mesh.
        pub primitives: Input<[u32; 2]>,
        /// The world position that the kernels see as zero, as a sum of two.
        pub origin: Plain<[Vec3; 2]>,
    }
}

/// What a query gives for a ray.
trait Answer: Pod {
    /// The traversal that finds it.
    const QUERY: Query;

    /// The answer for a traversal's hit at distance `t`.
    fn new(target: &Target, hit: geometry::Hit, t: f32) -> Self;
}

impl Answer for Hit {
    const QUERY: Query = Query::Closest;

    #[inline(always)]
    fn new(target: &Target, hit: geometry::Hit, t: f32) -> Self {
        if hit.is_miss() {
            return Self::MISS;
        }
        let triangle = target.scene.geometry.leaves[hit.leaf as usize].triangle;
        let after = target.primitives.partition_point(|&[first, _]| first <= triangle);
        let [first, primitive] = target.primitives[after - 1];
        let barycentric = [hit.barycentric.x, hit.barycentric.y];
        Self { t, barycentric, instance: hit.instance, primitive, triangle: triangle - first }
    }
}

/// 1 if the ray meets anything, and otherwise 0.
impl Answer for u32 {
    const QUERY: Query = Query::Any;

    #[inline(always)]
    fn new(_: &Target, hit: geometry::Hit, _: f32) -> Self {
        u32::from(!hit.is_miss())
    }
}

#[inline(always)]
fn run<A: Answer, F: Variant>(
    grid: Grid,
    chunk: Chunk,
    rays: &[Ray],
    answers: Cells<A>,
    target: &Target,
) {
    let first = chunk.first_item;
    let stack = &mut Stack::default();
    let traversal = Traversal::idle();
    let mut lane = Lane::<A, F> {
        rays,
        answers,
        target,
        stack,
        first,
        item: 0,
        traversal,
        variant: PhantomData,
    };
    grid.drive(REFILL_BELOW, &mut lane);
}

struct Lane<'a, 'c, 's, A, F> {
    rays: &'a [Ray],
    answers: Cells<'c, A>,
    target: &'a Target<'s>,
    stack: &'a mut Stack,
    first: u32,
    item: u32,
    traversal: Traversal,
    variant: PhantomData<F>,
}

impl<A: Answer, F: Variant> Worker for Lane<'_, '_, '_, A, F> {
    #[inline(always)]
    fn begin(&mut self, index: u32) {
        self.item = self.first + index;
        let ray = &self.rays[self.item as usize];
        let direction = Vec3::from(ray.direction);
        let [coarse, fine] = self.target.origin;
        let start = direction.mul_add(ray.min_t, Vec3::from(ray.origin) - coarse - fine);
        let max_t = min((ray.max_t - ray.min_t) / ray.scale(), f32::MAX);
        let scaled = geometry::Ray { max_t, ..geometry::Ray::new(start, direction * ray.scale()) };
        self.traversal = Traversal::start((ray.min_t < ray.max_t).then_some(scaled));
    }

    #[inline(always)]
    fn is_busy(&self) -> bool {
        self.traversal.is_busy()
    }

    #[inline(always)]
    fn step(&mut self, warp: Warp) {
        self.target.scene.step::<F>(&mut self.traversal, warp, self.stack, A::QUERY);
    }

    #[inline(always)]
    fn end(&mut self) {
        let ray = &self.rays[self.item as usize];
        let t = mul_add(self.traversal.t, ray.scale(), ray.min_t);
        self.answers.set(self.item, A::new(self.target, self.traversal.hit, t));
    }
}
