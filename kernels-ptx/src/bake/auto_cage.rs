//! High to low through a cage that the host has fitted to the two meshes.
//!
//! Inside a face a ray follows that face's normal, so detail does not lean. Within a band along each crease it turns
//! to the crease's own direction, which both faces share, so no wedge of the high mesh lies between their rays.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, max, min, mul_add, saturate, sqrt};
use kernel_std::{Chunk, Input, Output, Plain, Warp, arguments};
use tracer::Variant;
use tracer::geometry::{Hit, Leaf, Ray, Stack};
use tracer::surface::{ROUNDING, Surface};

use super::project::{self, HEAD_START, ProjectionArg, first_stop, move_texels};
use super::sample::exact_position;
use super::{Bake, Part, Texel};

family! {
    /// [`PROJECT`](super::PROJECT) for a bake in which some parts are [`FITTED`](Part::FITTED).
    #[uses(ALPHA_GRAPHS)]
    #[registers(96, EXTENDED: 128)]
    pub static PROJECT_FITTED = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, moved: Output<Texel>, job: AutoCageArg| {
        let mut stack = Stack::default();
        let bake = &job.projection.bake;
        move_texels(
            grid,
            chunk,
            texels,
            moved,
            bake,
            #[inline(always)]
            |warp, point, chance| {
                let (ray, height) = ray(&job, point);
                (ray, first_front::<F>(bake, ray, height, chance, warp, &mut stack))
            },
        );
    };
}

arguments! {
    /// The parameters of projection through a fitted cage.
    pub struct AutoCageArg => AutoCage {
        /// Those of any projection. A distance of `f32::MAX` leaves a ray's length to its [`Reach`].
        pub projection: ProjectionArg,
        /// One for each baked triangle.
        pub reaches: Input<Reach>,
        /// For each of those in turn, the indices of the creases whose bands touch it.
        pub nearby: Input<u32>,
        /// The creases of all baked objects.
        pub creases: Input<Crease>,
    }
}

/// How far the rays of a baked triangle go, and what turns them.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Reach {
    /// How far above the triangle they start.
    pub height: f32,
    /// How far below it they end.
    pub depth: f32,
    /// Where its creases start and end in [`AutoCageArg::nearby`].
    pub creases: [u32; 2],
}

/// A straight piece of a hard edge, in world space.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Crease {
    /// Its two ends.
    pub ends: [Vec3; 2],
    /// The directions that rays come from at those.
    pub directions: [Vec3; 2],
    /// The distance from it at which it no longer turns a ray.
    pub band: f32,
}

/// The most backs that a ray passes on its way to a front.
const MOST_BACKS: u32 = 3;

/// A point's ray, and how far above the point that starts.
#[inline(always)]
fn ray(job: &AutoCage, point: Hit) -> (Ray, f32) {
    let projection = &job.projection;
    let bake = &projection.bake;
    let surface = Surface::new(&bake.scene.geometry, point);
    let part = bake.parts[point.instance as usize];
    if part.guide != Part::FITTED {
        let ray = project::ray(projection, point);
        return (ray, (ray.origin - surface.position).length());
    }
    let triangle = bake.baked_triangle(point);
    let [a, b, c] = projection.cage[triangle];
    let weights = surface.attributes.weights;
    let straight = c.mul_add(weights.z, b.mul_add(weights.y, a * weights.x)).xyz();
    let straight = straight.normalize_or(surface.geometric_normal);
    let reach = job.reaches[triangle];
    let outwards = turned(job, reach, exact_position(&surface), straight);

    let head_start = HEAD_START * surface.clearance;
    let height = reach.height + projection.extrusion + head_start;
    let length = if bake.distance < f32::MAX { bake.distance } else { height + reach.depth };
    let ray = Ray {
        max_t: length + 2.0 * head_start,
        root: part.source_root,
        ..Ray::new(outwards.mul_add(height, surface.position), -outwards)
    };
    (ray, height)
}

/// Turns a direction towards those of the creases near a point. They are weighed by the inverse square of their
/// distance (Shepard, 1968), so on a crease the result is that crease's own, from either side.
#[inline(always)]
fn turned(job: &AutoCage, reach: Reach, position: Vec3, straight: Vec3) -> Vec3 {
    let mut sum = Vec3::ZERO;
    let mut turn = 0.0;
    for place in reach.creases[0]..reach.creases[1] {
        let Crease { ends: [start, end], directions: [first, last], band } =
            job.creases[job.nearby[place as usize] as usize];
        let edge = (end - start) * (1.0 / band);
        let from_start = (position - start) * (1.0 / band);
        let along = saturate(from_start.dot(edge) / max(edge.dot(edge), f32::MIN_POSITIVE));
        let across = edge.mul_add(-along, from_start);
        let square = min(across.dot(across), 1.0);
        let nearness = 1.0 - sqrt(square);
        sum = first.lerp(last, along).mul_add(nearness * nearness / (square + 1e-10), sum);
        turn = max(turn, nearness);
    }
    straight.lerp(sum.normalize_or(straight), turn).normalize_or(straight)
}

/// A ray that starts inside a neighbouring part leaves that through a back, and goes on. But a back that can be seen
/// stands, unless a later surface is nearer to the baked one. A lane with no `chance` has no ray.
#[inline(always)]
fn first_front<F: Variant>(
    bake: &Bake,
    ray: Ray,
    height: f32,
    chance: Option<f32>,
    warp: Warp,
    stack: &mut Stack,
) -> Hit {
    let mut next = chance.is_some().then_some(ray);
    let chance = chance.unwrap_or(0.0);
    let mut best = Hit::MISS;
    let mut least_gap = f32::INFINITY;
    let mut backs = 0;
    while warp.any(next.is_some()) {
        let hit = first_stop::<F>(bake, next.take(), chance, warp, stack);
        if !hit.is_miss() {
            let surface = Surface::new(&bake.scene.geometry, hit);
            let t = (exact_position(&surface) - ray.origin).dot(ray.direction);
            let is_back = surface.geometric_normal.dot(ray.direction) > 0.0;
            let is_unseen = is_back & (surface.flags & Leaf::SINGLE_SIDED != 0);
            let gap = if is_unseen { f32::MAX } else { (t - height).abs() };
            if gap < least_gap {
                best = hit;
                least_gap = gap;
            }
            if is_back & (backs < MOST_BACKS) {
                let min_t = mul_add(8.0 * ROUNDING, t + ray.origin.abs().max_component(), t);
                next = Some(Ray { min_t, ..ray });
                backs += 1;
            }
        }
    }
    best
}
