//! A stream's tests of leaves: eight at once, each with a ray of its own.

use core::arch::x86_64::*;

use bytemuck::{Zeroable, cast, cast_ref};
use kernel_std::internal::fetch;
use kernel_std::math::vec3;

use super::{Cursor, INSTANCE, NUMBERS, Rays, Room};
use crate::geometry::traversal::Leaves;
use crate::geometry::{Leaf, triangle};
use crate::lanes::transpose;

/// What eight rays find at the planes of eight triangles.
#[derive(Default)]
struct Crossings {
    weights: [[f32; 8]; 3],
    t: [f32; 8],
    clockwise: [u32; 8],
    /// All ones where the point is in the triangle, and within the ray's bounds.
    is_hit: [u32; 8],
}

impl Room {
    /// Tests the leaves of so many rays that have [crossed](Room::crossed) some.
    #[inline]
    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    pub(super) fn test_leaves(&mut self, rays: &mut Rays, crossed: usize) {
        let leaves = rays.geometry.leaves;
        let count = self.list_pairs(leaves, crossed);
        let Some(&last) = self.pairs[..count].last() else { return };
        self.pairs[count..count + 8].fill(last);

        let mut found = Crossings::default();
        let eights = self.pairs[..count.next_multiple_of(8)].as_chunks().0;
        for (first, pairs) in (0..).step_by(8).zip(eights) {
            let real = (count - first).min(8) as u32;
            let [hits, instances] = found.test(&self.cursors, leaves, pairs);
            for i in lanes(_bzhi_u32(hits, real)) {
                let [ray, index] = pairs[i];
                let cursor = &mut self.cursors[ray as usize % NUMBERS];
                // An earlier lane may have cut the ray short.
                if found.t[i] > cursor.max_t {
                    continue;
                }
                let [x, y, z] = &found.weights;
                let traversal = &mut rays.traversals[ray as usize];
                let ends = traversal.take_crossing(
                    rays.geometry,
                    rays.alpha,
                    (index, &leaves[index as usize]),
                    (vec3(x[i], y[i], z[i]), found.t[i], found.clockwise[i] != 0),
                    rays.queries[ray as usize],
                );
                (cursor.max_t, cursor.top) =
                    if ends { (f32::NEG_INFINITY, 0) } else { (traversal.max_t, cursor.top) };
            }
            for i in lanes(_bzhi_u32(instances, real)) {
                let [ray, index] = pairs[i];
                let cursor = &mut self.cursors[ray as usize % NUMBERS];
                let is_seen = rays.traversals[ray as usize].sees(leaves[index as usize].flags);
                self.stacks[ray as usize % NUMBERS][usize::from(cursor.top) + 1] = index | INSTANCE;
                cursor.top += u16::from(is_seen & (cursor.max_t != f32::NEG_INFINITY));
            }
        }
    }

    /// Fills [`pairs`](Room::pairs), and returns their number.
    #[inline(always)]
    fn list_pairs(&mut self, leaves: &[Leaf], crossed: usize) -> usize {
        let mut count = 0;
        for &(ray, Leaves { first, mut pending, contents }) in &self.crossed[..crossed] {
            // Most have no more than four, so this branch can be foretold.
            while pending != 0 {
                let real = pending.count_ones().min(4) as usize;
                for pair in &mut self.pairs[count..count + 4] {
                    let less = pending.wrapping_sub(1);
                    *pair = [ray, first + (contents & !pending & less).count_ones()];
                    pending &= less;
                }
                fetch(leaves, self.pairs[count][1]);
                count += real;
            }
        }
        count
    }
}

/// The places of the set bits of a byte.
#[inline(always)]
fn lanes(mut set: u32) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (set != 0).then_some(set.trailing_zeros() as usize % 8);
        set &= set.wrapping_sub(1);
        lowest
    })
}

impl Crossings {
    /// Returns a bit for each pair whose ray hits its triangle, and a bit for each whose leaf is an instance.
    #[inline(never)]
    #[target_feature(enable = "avx2,fma")]
    fn test(
        &mut self,
        cursors: &[Cursor; NUMBERS],
        leaves: &[Leaf],
        pairs: &[[u32; 2]; 8],
    ) -> [u32; 2] {
        let mut rays: [&[__m128; 4]; 8] = [cast_ref(&cursors[0]); 8];
        let mut corners: [&[__m128; 3]; 8] = [cast_ref(&leaves[pairs[0][1] as usize]); 8];
        for (i, &[ray, leaf]) in pairs.iter().enumerate() {
            rays[i] = cast_ref(&cursors[ray as usize % NUMBERS]);
            corners[i] = cast_ref(&leaves[leaf as usize]);
        }
        let [origin, direction] = [transpose(rays, 0), transpose(rays, 1)];
        let [a, b, c] = [transpose(corners, 0), transpose(corners, 1), transpose(corners, 2)];
        let (min_t, max_t, flags) = (origin[3], direction[3], a[3]);

        // The compiler runs this loop in vector lanes.
        for i in 0..8 {
            let of = |[x, y, z, _]: &[[f32; 8]; 4]| vec3(x[i], y[i], z[i]);
            let leaf = Leaf { a: of(&a), b: of(&b), c: of(&c), ..Leaf::zeroed() };
            let weights = triangle::weights(&leaf, of(&origin), of(&direction));
            let (t, clockwise) = triangle::distance(&leaf, of(&origin), of(&direction));
            let [x, y, z] = &mut self.weights;
            (x[i], y[i], z[i]) = (weights.x, weights.y, weights.z);
            (self.t[i], self.clockwise[i]) = (t, clockwise.into());
            let is_hit = triangle::is_inside(weights) & (t > min_t[i]) & (t <= max_t[i]);
            self.is_hit[i] = if is_hit { !0 } else { 0 };
        }
        const TO_SIGN: i32 = Leaf::INSTANCE.leading_zeros() as i32;
        let instances = _mm256_movemask_ps(cast(_mm256_slli_epi32::<TO_SIGN>(cast(flags)))) as u32;
        [_mm256_movemask_ps(cast(self.is_hit)) as u32 & !instances, instances]
    }
}
