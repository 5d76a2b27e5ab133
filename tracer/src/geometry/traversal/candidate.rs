//! Whether a triangle that a traversal has reached becomes its hit. The outcome of a ray does not depend on the order
//! in which it reaches them.

use kernel_std::internal::At;
use kernel_std::math::{Vec3, min};

use super::{AlphaHook, Query, Traversal};
use crate::geometry::{Geometry, Hit, Leaf, triangle};
use crate::sampler::{hash, unit};

/// Among a traversal's exceptions: the rank of its best hit was cut off at the ray's end, which `max_t` thus still is.
const RANKS_LAST: u32 = Leaf::CLOCKWISE;

impl Traversal {
    /// Returns whether the triangle in leaf `index` ends the traversal.
    #[inline(always)]
    pub(super) fn test_triangle(
        &mut self,
        geometry: &Geometry,
        alpha: &(impl AlphaHook + ?Sized),
        (index, leaf): (u32, &Leaf),
        query: Query,
    ) -> bool {
        if query == Query::Boundary && leaf.flags & Leaf::VOLUME == 0 {
            return false;
        }
        let weights = triangle::weights(leaf, self.ray.origin, self.ray.direction);
        if !triangle::is_inside(weights) {
            return false;
        }
        let (t, clockwise) = triangle::distance(leaf, self.ray.origin, self.ray.direction);
        if !((t > self.min_t) & (t <= self.max_t)) {
            return false;
        }
        self.take_crossing(geometry, alpha, (index, leaf), (weights, t, clockwise), query)
    }

    /// The same for a triangle that the ray is known to cross within its bounds.
    #[inline(always)]
    pub(super) fn take_crossing(
        &mut self,
        geometry: &Geometry,
        alpha: &(impl AlphaHook + ?Sized),
        (index, leaf): (u32, &Leaf),
        (weights, t, clockwise): (Vec3, f32, bool),
        query: Query,
    ) -> bool {
        // One of the two is `NONE`, which has every bit set.
        let instance = self.instance & leaf.instance;
        let is_back = clockwise != (leaf.flags & Leaf::CLOCKWISE != 0);

        // Few of a warp's lanes come this far, so most triangles are spared the rules below.
        let sided = if query == Query::Closest { !0 } else { self.exceptions } & Leaf::SINGLE_SIDED;
        let special = Leaf::HAS_ALPHA | Leaf::CLEAR | Leaf::VOLUME | Leaf::MASKED;
        if (leaf.flags & (special | if is_back { sided } else { 0 }) == 0) & (t < self.max_t) {
            self.hit = Hit { leaf: index, instance, ..Hit::MISS };
            if query == Query::Closest {
                self.hit.barycentric = triangle::barycentric(weights);
                (self.t, self.max_t) = (t, t);
                self.exceptions &= !RANKS_LAST;
            }
            return query != Query::Closest;
        }

        let exceptions = leaf.flags & self.exceptions;
        let is_skipped =
            (leaf.flags & Leaf::VOLUME != 0) & (t - self.min_t < self.skips_entries_before);
        if is_back & (exceptions & Leaf::SINGLE_SIDED != 0) | !is_back & is_skipped {
            return false;
        }
        if leaf.flags & Leaf::MASKED != 0
            && !self.sees(geometry.instances.at(instance).visibility.bits())
        {
            return false;
        }

        let mut ends =
            query == Query::Any || query == Query::Shadow && leaf.flags & Leaf::CLEAR == 0;
        let mut rank = t;
        if !ends & is_back & (leaf.flags & (Leaf::SINGLE_SIDED | Leaf::VOLUME) != 0) {
            let mapping_length = geometry.instances.at(instance).rounding_length;
            rank += triangle::t_error(leaf, self.ray.origin, self.ray.direction, mapping_length);
        }
        // A shadow ray keeps its whole length, since something solid may lie beyond its best hit.
        let best = if query == Query::Shadow { self.t } else { self.max_t };
        let is_whole =
            self.hit.is_miss() | (query == Query::Shadow) | (self.exceptions & RANKS_LAST != 0);
        if is_whole & (query != Query::Shadow) {
            rank = min(rank, self.max_t);
        }
        let is_inside = t < self.max_t;
        let wins = (is_inside | !is_whole)
            && (self.hit.is_miss()
                || rank < best
                || rank == best && self.wins_tie(geometry, instance, leaf.triangle));
        ends &= is_inside;
        if !(wins | ends) {
            return false;
        }

        let mut hit = Hit { leaf: index, instance, ..Hit::MISS };
        if query != Query::Boundary && exceptions & Leaf::HAS_ALPHA != 0 {
            let opacity =
                alpha.opacity(leaf, Hit { barycentric: triangle::barycentric(weights), ..hit });
            let triangle = leaf.triangle - geometry.instances.at(instance).first_triangle;
            // Behind a clear triangle, it is for the shadow ray's next leg to draw.
            ends &= (query == Query::Any) | (opacity >= 1.0);
            if !(wins | ends) || self.random(instance, triangle) >= opacity {
                return false;
            }
        }
        if !ends {
            hit.barycentric = triangle::barycentric(weights);
            if query == Query::Shadow {
                self.t = rank;
            } else {
                let ranks_last = is_whole & (rank == self.max_t);
                (self.t, self.max_t) = (t, rank);
                self.exceptions =
                    self.exceptions & !RANKS_LAST | if ranks_last { RANKS_LAST } else { 0 };
            }
        }
        self.hit = hit;
        ends
    }

    /// Whether the ray meets an instance with these bits of visibility, or whose leaf has these flags.
    #[inline(always)]
    pub(super) fn sees(&self, visibility: u32) -> bool {
        const { assert!((Leaf::HAS_ALPHA | Leaf::SINGLE_SIDED | RANKS_LAST) & Leaf::INSTANCE == 0) };
        visibility & self.exceptions != 0
    }

    #[inline(always)]
    fn wins_tie(&self, geometry: &Geometry, instance: u32, triangle: u32) -> bool {
        instance < self.hit.instance
            || instance == self.hit.instance
                && triangle < geometry.leaves.at(self.hit.leaf).triangle
    }

    /// A uniform number for the ray and a triangle of an instance's mesh. It depends neither on the
    /// order of traversal nor on where the mesh is stored.
    #[inline(always)]
    fn random(&self, instance: u32, triangle: u32) -> f32 {
        let mix = |bits: u32, Vec3 { x, y, z }: Vec3| {
            hash(hash(hash(bits ^ x.to_bits()) ^ y.to_bits()) ^ z.to_bits())
        };
        unit(mix(mix(hash(hash(instance) ^ triangle), self.ray.origin), self.ray.direction))
    }
}
