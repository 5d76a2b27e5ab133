//! Finds the parts of each texel that lie inside or behind other geometry.
//!
//! A point is buried if a ray along the surface soon meets the back of a one-sided face, or if backs
//! surround it. A back that is two-sided may be meant to be seen, so it does not count alone.

use core::f32::consts::FRAC_1_SQRT_2;

use kernel_std::math::{Vec2, Vec3};
use kernel_std::{Cells, Chunk, Grid, Input, Output, Plain, kernel};
use tracer::geometry::{AlphaHook, Hit, Leaf, Query, Ray, Traversal, Visibility};
use tracer::surface::Surface;

use super::{Bake, BakeArg, Texel};

kernel! {
    /// Copies each texel, with the [points](Texel::points) of it that can be seen.
    pub static FIND_BURIED = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, surveyed: Output<Texel>, job: BakeArg| {
        find_buried(grid, chunk, texels, surveyed, &job);
    };
}

kernel! {
    /// Gives each texel's count of samples the sign `sign` if it lies [behind](Texel::BEHIND), and else +.
    pub static SIGN_COUNTS = |grid, surveyed: Input<Texel>, sums: Output<f32>, stride: u32, sign: f32| {
        sign_counts(grid, surveyed, sums, stride, sign);
    };
}

/// The texels that are buried behind a one-sided face. The nearer half is filled from in front of it.
const REACH_TEXELS: f32 = 4.0;

/// A ray along the surface rises by this, so that it misses its neighbours in the plane.
const SLOPE: f32 = 0.05;

/// Of the eight rays along the surface, this many meet a back if a point is surrounded.
const SURROUNDING: u32 = 6;

/// A wall through the very centre of a whole texel would not be seen from there.
const BESIDE_CENTRE: Vec2 = Vec2 { x: 0.4877, y: 0.5171 };

/// What has holes buries nothing.
struct Holes;

impl AlphaHook for Holes {
    #[inline(always)]
    fn opacity(&self, _: &Leaf, _: Hit) -> f32 {
        0.0
    }
}

#[inline(always)]
fn find_buried(grid: Grid, chunk: Chunk, texels: &[Texel], surveyed: Cells<Texel>, job: &Bake) {
    grid.for_each(
        #[inline(always)]
        |index| {
            let item = chunk.first_item + index;
            let texel = texels[item as usize];
            let sides = job.patches[job.baked_triangle(texel.centre)].edges;
            let mut points = 0;
            // The centre comes first, and speaks for the whole texel unless something is near.
            let mut point = texel.centre;
            if (texel.patches == 1) && job.patches[texel.first_patch as usize].corner.is_miss() {
                point = texel.point(job.patches, BESIDE_CENTRE);
            }
            let mut tried = 0;
            loop {
                let (is_buried, is_near) = look_around(job, point, sides);
                if tried > 0 {
                    points |= u16::from(!is_buried) << (tried - 1);
                }
                if (tried == 0) & !is_near {
                    points = if is_buried { Texel::BEHIND } else { 0 };
                    break;
                } else if tried == Texel::POINTS {
                    points = if points == 0 { Texel::BEHIND } else { points };
                    break;
                }
                point = texel.point(job.patches, Texel::lattice(tried));
                tried += 1;
            }
            surveyed.set(item, Texel { points, ..texel });
        },
    );
}

/// Whether a point is buried, and whether anything stands within a texel of it. `sides` are a texel's, in the
/// weights of the point's triangle.
#[inline(always)]
fn look_around(job: &Bake, point: Hit, sides: [Vec2; 2]) -> (bool, bool) {
    let geometry = &job.scene.geometry;
    let surface = Surface::new(geometry, point);
    let up = surface.side_normal(surface.smooth_normal());
    let origin = surface.ray_origin(up);
    let [a, b, c] = surface.corners;
    let across = (b - a) * sides[0].x + (c - a) * sides[0].y;
    let down = (b - a) * sides[1].x + (c - a) * sides[1].y;
    let (mut is_covered, mut is_behind, mut is_near) = (false, false, false);
    let mut backs = 0;
    for turn in 0..9 {
        let step = compass(turn, across, down);
        let texel = step.length();
        let direction = if turn == 0 { up } else { up.mul_add(SLOPE, step * (1.0 / texel)) };
        let max_t = if (turn == 0) | is_covered { f32::MAX } else { REACH_TEXELS * texel };
        let ray = Ray { max_t, mask: Visibility::SHADOW, ..Ray::new(origin, direction) };
        let Traversal { hit, t, .. } =
            Traversal::new(&ray).finish_alone(geometry, &Holes, Query::Closest);
        if hit.is_miss() {
            continue;
        }
        let met = Surface::new(geometry, hit);
        let is_opaque = met.flags & (Leaf::CLEAR | Leaf::VOLUME) == 0;
        let is_back = is_opaque & (met.geometric_normal.dot(direction) > 0.0);
        if turn == 0 {
            is_covered = is_back;
        } else {
            backs += u32::from(is_back);
            is_near |= t <= texel;
            is_behind |=
                is_back & (met.flags & Leaf::SINGLE_SIDED != 0) & (t <= REACH_TEXELS * texel);
        }
    }
    (is_behind | is_covered & (backs >= SURROUNDING), is_near)
}

/// A step of one texel in one of eight directions.
#[inline(always)]
fn compass(turn: u32, across: Vec3, down: Vec3) -> Vec3 {
    let (first, second) = if turn & 1 == 0 { (across, down) } else { (down, -across) };
    let step = if turn & 2 == 0 { first } else { (first + second) * FRAC_1_SQRT_2 };
    if turn & 4 == 0 { step } else { -step }
}

#[inline(always)]
fn sign_counts(grid: Grid, surveyed: &[Texel], sums: Cells<f32>, stride: u32, sign: f32) {
    grid.for_each(
        #[inline(always)]
        |item| {
            let is_behind = surveyed[item as usize].points & Texel::BEHIND != 0;
            let count = stride * item + 3;
            sums.set(count, sums.get(count).copysign(if is_behind { sign } else { 1.0 }));
        },
    );
}
