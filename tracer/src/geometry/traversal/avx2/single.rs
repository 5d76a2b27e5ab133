//! One ray, from its root to its end. It rules out two triangles at once by their edges.

use core::arch::x86_64::*;

use bytemuck::{cast, cast_ref};
use kernel_std::math::Vec3;

use super::{OCTANTS, cross_boxes, enclose, spread};
use crate::NONE;
use crate::geometry::traversal::{AlphaHook, LocalRay, Query, Stack, Traversal};
use crate::geometry::{Geometry, Leaf, Node, triangle};

/// A ray, with x, y, z and a zero in each half of a vector.
struct Lanes {
    origin: __m256,
    inverse: __m256,
    /// The axis along which the direction is longest, and the two that follow it.
    axes: __m256i,
    /// The origin in that order.
    start: __m256,
    /// The direction along each of those, in all lanes.
    across: [__m256; 3],
}

#[inline]
#[target_feature(enable = "avx2")]
fn twice(Vec3 { x, y, z }: Vec3) -> __m256 {
    let half = _mm_setr_ps(x, y, z, 0.0);
    _mm256_set_m128(half, half)
}

impl Lanes {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn new(ray: &LocalRay) -> Self {
        const AXES: [[u32; 4]; 3] = [[0, 1, 2, 0], [1, 2, 0, 1], [2, 0, 1, 2]];
        let size = ray.direction.abs();
        let mostly_z = (size.z >= size.x) & (size.z >= size.y);
        let longest = (2 * usize::from(mostly_z)).max(usize::from(size.y > size.x));
        let axes = _mm256_broadcastsi128_si256(cast(AXES[longest]));
        let origin = twice(ray.origin);
        Self {
            origin,
            inverse: twice(ray.inverse_direction),
            axes,
            start: _mm256_permutevar_ps(origin, axes),
            across: spread(_mm256_permutevar_ps(twice(ray.direction), axes)),
        }
    }

    /// For each of two leaves, whether it is an instance, or the ray's line may pass on one side of all its edges.
    #[inline]
    #[target_feature(enable = "avx2,fma")]
    fn may_cross(&self, leaves: [&Leaf; 2]) -> [bool; 2] {
        let corner = |i: usize| {
            let of = |leaf| cast_ref::<Leaf, [__m128; 3]>(leaf)[i];
            let both = _mm256_set_m128(of(leaves[1]), of(leaves[0]));
            _mm256_sub_ps(_mm256_permutevar_ps(both, self.axes), self.start)
        };
        let (a, b, c) = (corner(0), corner(1), corner(2));
        // One coordinate each, of the corners a, b, c and c.
        let (low, high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        let along = _mm256_shuffle_ps::<0b00_00_01_00>(low, c);
        let next = _mm256_shuffle_ps::<0b01_01_11_10>(low, c);
        let last = _mm256_shuffle_ps::<0b10_10_01_00>(high, c);
        let [d_along, d_next, d_last] = self.across;
        let u = _mm256_fmsub_ps(last, d_along, _mm256_mul_ps(along, d_last));
        let v = _mm256_fmsub_ps(along, d_next, _mm256_mul_ps(next, d_along));
        // Rounding cannot turn two products round, so where they differ, their difference has the exact sign.
        let left = _mm256_mul_ps(u, _mm256_permute_ps::<0b00_00_10_01>(v));
        let right = _mm256_mul_ps(v, _mm256_permute_ps::<0b00_00_10_01>(u));
        let negative = _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LT_OQ>(left, right));
        let positive = _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_GT_OQ>(left, right));
        let passes = |leaf: &Leaf, lanes: i32| {
            ((negative & lanes) * (positive & lanes) == 0) | (leaf.flags & Leaf::INSTANCE != 0)
        };
        [passes(leaves[0], 0x0f), passes(leaves[1], 0xf0)]
    }
}

/// The children of one node that are still to be visited.
#[derive(Clone, Copy)]
struct Waiting {
    first: u32,
    /// A bit for each slot that is a node.
    slots: u8,
    /// A bit for each lane to visit.
    lanes: u8,
}

impl Traversal {
    /// Takes all the steps of a traversal that has taken none.
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    pub(in crate::geometry::traversal) fn finish_in_avx2(
        &mut self,
        geometry: &Geometry,
        alpha: &dyn AlphaHook,
        query: Query,
    ) {
        let root = self.children.first;
        match query {
            Query::Any => self.descend::<true>(geometry, alpha, root, query),
            _ => self.descend::<false>(geometry, alpha, root, query),
        };
        self.children.bits = 0;
    }

    /// Traverses one BVH, and those of its instances. Returns whether a hit has ended the traversal.
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    fn descend<const ANY: bool>(
        &mut self,
        geometry: &Geometry,
        alpha: &dyn AlphaHook,
        root: u32,
        query: Query,
    ) -> bool {
        let query = if ANY { Query::Any } else { query };
        let order = self.ray.order() & 7;
        let ray = Lanes::new(&self.ray);
        let octant = &OCTANTS[order as usize];
        let [before, after] = enclose(self.min_t);
        let [before, after] = [_mm256_set1_ps(before), _mm256_set1_ps(after)];

        let mut stack = arrayvec::ArrayVec::<Waiting, { Stack::DEPTH }>::new();
        let mut index = root;
        loop {
            let node = &geometry.nodes[index as usize];
            let end = _mm256_sub_ps(_mm256_set1_ps(self.max_t), before);
            let crossed =
                cross_boxes([ray.origin, ray.inverse], octant, node, [before, after, end]);
            let slots = (node.contents >> Node::CHILD_SHIFT) as u8;
            let lanes = crossed & octant.lanes[usize::from(slots)];
            let mut next = Waiting { first: node.first_child, slots, lanes };

            let mut pending = octant.leaves[usize::from(crossed)] & node.contents;
            while pending != 0 {
                let rest = pending & (pending - 1);
                let indices = [pending, if rest == 0 { pending } else { rest }]
                    .map(|it| node.first_leaf + (node.contents & !it & (it - 1)).count_ones());
                pending = rest & rest.wrapping_sub(1);
                let leaves = indices.map(|index| &geometry.leaves[index as usize]);
                let may_cross = ray.may_cross(leaves);
                let mut meet =
                    |i: usize| self.meet::<ANY>(geometry, alpha, (indices[i], leaves[i]), query);
                if may_cross[0] && meet(0) || may_cross[1] & (rest != 0) && meet(1) {
                    return true;
                }
            }

            if next.lanes == 0 {
                let Some(waiting) = stack.pop() else { return false };
                next = waiting;
            }
            let lane = next.lanes.ilog2();
            next.lanes ^= 1 << lane;
            index = next.first + (next.slots & ((1 << (lane ^ order)) - 1)).count_ones();
            let depth = stack.len();
            stack.push(next);
            stack.truncate(depth + usize::from(next.lanes != 0));
        }
    }

    #[inline(never)]
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    fn meet<const ANY: bool>(
        &mut self,
        geometry: &Geometry,
        alpha: &dyn AlphaHook,
        (index, leaf): (u32, &Leaf),
        query: Query,
    ) -> bool {
        let query = if ANY { Query::Any } else { query };
        if leaf.flags & Leaf::INSTANCE == 0 {
            // Most that fail are the triangle which the ray leaves.
            let t = triangle::distance(leaf, self.ray.origin, self.ray.direction).0;
            return (t > self.min_t) & (t <= self.max_t)
                && self.test_triangle(geometry, alpha, (index, leaf), query);
        }
        if !self.sees(leaf.flags) {
            return false;
        }
        let instance = &geometry.instances[leaf.instance as usize];
        let world = self.ray;
        (self.ray, self.instance) = (world.within(instance), leaf.instance);
        let has_ended = self.descend::<ANY>(geometry, alpha, leaf.triangle, query);
        (self.ray, self.instance) = (world, NONE);
        has_ended
    }
}
