//! BVH traversal, in steps that a warp can take together.
//!
//! A lane that has leaves to test visits no node until it has tested them all. So the other lanes
//! decide only when it takes a step. A CPU has no warp to wait for, and takes all its steps at once.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod candidate;
mod stack;

use bytemuck::{Pod, Zeroable};
use kernel_std::Warp;
use kernel_std::internal::At;
use kernel_std::math::{Vec3, max};

#[cfg(target_arch = "x86_64")]
pub use self::avx2::Stream;
use self::stack::Outer;
pub use self::stack::{SharedStack, Stack, Store};
use super::{Geometry, Hit, Instance, Leaf, Node, Visibility};
use crate::NONE;
use crate::inverse::near_inverse;

/// A ray in world space.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    /// The point at distance 0.
    pub origin: Vec3,
    /// Of about unit length.
    pub direction: Vec3,
    /// Where it starts, in lengths of the direction. A hit there does not count.
    pub min_t: f32,
    /// Where it ends, likewise.
    pub max_t: f32,
    /// It meets the instances that are visible to one of these kinds.
    pub mask: Visibility,
    /// Whether it ignores the holes of materials.
    pub is_opaque: bool,
    /// The root of the top-level BVH to traverse: 0 for the whole scene.
    pub root: u32,
    /// Whether it passes through the backs of single-sided triangles, as the camera's rays do.
    pub culls_backs: bool,
    /// Before this distance it passes through the fronts of volumes.
    pub skips_entries_before: f32,
}

impl Ray {
    /// A ray with no end that the whole scene stops.
    #[inline(always)]
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self {
            origin,
            direction,
            min_t: 0.0,
            max_t: f32::MAX,
            mask: Visibility::ALL,
            is_opaque: false,
            root: 0,
            culls_backs: false,
            skips_entries_before: 0.0,
        }
    }
}

/// All that a traversal knows of materials.
pub trait AlphaHook {
    /// The share of rays that stop at a point of a triangle that [has holes](Leaf::HAS_ALPHA).
    fn opacity(&self, leaf: &Leaf, point: Hit) -> f32;
}

/// What a traversal looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// The nearest hit. A front wins over the back of a single side or of a volume in the same place.
    /// Of other equally near hits, that of the first instance wins, then that of the first triangle.
    Closest,
    /// Whether there is a hit. The one given is any, and has no barycentric coordinates.
    Any,
    /// Like `Any` for what is sure to stop a shadow ray. If it meets nothing of that kind, it gives the nearest
    /// [clear](Leaf::CLEAR) triangle, or a nearer one whose alpha stops it by chance.
    Shadow,
    /// The nearest boundary of a [volume](Leaf::VOLUME), whatever its alpha.
    Boundary,
}

/// A ray in the space of the BVH that it is in.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
struct LocalRay {
    origin: Vec3,
    direction: Vec3,
    inverse_direction: Vec3,
}

impl LocalRay {
    #[inline(always)]
    fn new(origin: Vec3, direction: Vec3, inverse: impl Fn(f32) -> f32) -> Self {
        // An infinite inverse would make NaN of a plane through the origin.
        let least = direction.abs().max_component() * (1.0 / (1u64 << 50) as f32);
        let inverse_direction = direction.map(
            #[inline(always)]
            |d| inverse(max(d.abs(), least)).copysign(d),
        );
        Self { origin, direction, inverse_direction }
    }

    #[inline(always)]
    fn within(&self, instance: &Instance) -> Self {
        let to_object = instance.to_object;
        Self::new(to_object.point(self.origin), to_object.vector(self.direction), inverse_for_boxes)
    }

    /// What to `xor` a slot's number with, so that nearer slots get larger numbers.
    #[inline(always)]
    fn order(&self) -> u32 {
        let rises = |inverse: f32| u32::from(inverse.is_sign_positive());
        let Vec3 { x, y, z } = self.inverse_direction;
        rises(x) | rises(y) << 1 | rises(z) << 2
    }
}

/// Boxes have room for the error of this, and a hit does not depend on which boxes are met.
#[inline(always)]
fn inverse_for_boxes(x: f32) -> f32 {
    if cfg!(target_arch = "nvptx64") { near_inverse(x) } else { 1.0 / x }
}

/// The children of one node that are still to be visited.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Children {
    first: u32,
    /// The top byte has a bit for each, the next to visit highest. The lowest byte has a bit for
    /// each slot that is a node.
    bits: u32,
}

impl Children {
    #[inline(always)]
    fn only(node: u32) -> Self {
        // No slot is marked as a node, so whatever the order, nothing is added to `first`.
        Self { first: node, bits: 1 << 31 }
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.bits >= 1 << Node::CHILD_SHIFT
    }
}

/// The leaves of one node that are still to be tested.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
struct Leaves {
    first: u32,
    pending: u32,
    contents: u32,
}

/// A warp draws new rays once fewer lanes than this are still traversing.
pub const REFILL_BELOW: u32 = 24;
/// While this many lanes have leaves to test, the others wait for them.
const LEAF_QUORUM: u32 = 7;
/// Lanes with leaves wait for company while they are fewer than one in this many of the busy ones.
const VISITORS_PER_TESTER: u32 = 2;

/// A ray on its way through the BVH.
#[derive(Clone, Copy, Debug)]
pub struct Traversal {
    ray: LocalRay,
    children: Children,
    leaves: Leaves,
    depth: u32,
    /// The instance that the traversal is in, or [`NONE`].
    instance: u32,
    /// The depth at which it entered that instance, or [`NONE`].
    instance_depth: u32,
    /// The flags of a leaf that can keep the ray from hitting it, and above those the ray's mask.
    exceptions: u32,
    skips_entries_before: f32,
    min_t: f32,
    /// No hit beyond this can win.
    max_t: f32,
    /// The distance to the best hit so far, or else the ray's length.
    pub t: f32,
    /// The best hit so far.
    pub hit: Hit,
}

impl Traversal {
    /// A traversal that has ended with a miss.
    #[inline(always)]
    pub fn idle() -> Self {
        Self {
            ray: LocalRay::default(),
            children: Children::default(),
            leaves: Leaves::default(),
            depth: 0,
            instance: NONE,
            instance_depth: NONE,
            exceptions: 0,
            skips_entries_before: 0.0,
            min_t: 0.0,
            max_t: 0.0,
            t: 0.0,
            hit: Hit::MISS,
        }
    }

    /// Starts a traversal. A ray that is not finite misses.
    #[inline(always)]
    pub fn new(ray: &Ray) -> Self {
        let local = LocalRay::new(ray.origin, ray.direction, f32::recip);
        let is_finite = (ray.origin + ray.direction + local.inverse_direction).is_finite();
        let holes = if ray.is_opaque { 0 } else { Leaf::HAS_ALPHA };
        let backs = if ray.culls_backs { Leaf::SINGLE_SIDED } else { 0 };
        Self {
            ray: local,
            children: if is_finite { Children::only(ray.root) } else { Children::default() },
            exceptions: holes | backs | ray.mask.bits(),
            skips_entries_before: ray.skips_entries_before,
            min_t: ray.min_t,
            max_t: ray.max_t,
            t: ray.max_t,
            ..Self::idle()
        }
    }

    /// Starts a traversal, or gives an idle one to a lane that has no ray.
    #[inline(always)]
    pub fn start(ray: Option<Ray>) -> Self {
        match &ray {
            Some(ray) => Self::new(ray),
            None => Self::idle(),
        }
    }

    /// Whether it has steps left.
    #[inline(always)]
    pub fn is_busy(&self) -> bool {
        self.children.any() | (self.leaves.pending != 0)
    }

    /// Visits a node, and tests leaves while enough lanes have some. The whole warp must call this.
    #[inline(always)]
    pub fn step(
        &mut self,
        geometry: &Geometry,
        alpha: &impl AlphaHook,
        warp: Warp,
        stack: &mut impl Store,
        query: Query,
    ) {
        if cfg!(not(target_arch = "nvptx64")) {
            return self.finish_on_host(geometry, alpha, query);
        }
        if (self.leaves.pending == 0) & self.children.any() {
            self.visit_node(geometry, stack, query);
        }
        if self.is_busy() {
            let busy = warp.active();
            if self.leaves.pending != 0 && warp.active() * VISITORS_PER_TESTER > busy {
                loop {
                    self.test_leaf(geometry, alpha, stack, query);
                    if self.leaves.pending == 0 || warp.active() < LEAF_QUORUM {
                        break;
                    }
                }
            }
        }
        if !self.is_busy() {
            self.pop(stack);
        }
    }

    /// Takes all its steps, without a vote.
    #[inline(always)]
    #[must_use]
    pub fn finish_alone(
        mut self,
        geometry: &Geometry,
        alpha: &impl AlphaHook,
        query: Query,
    ) -> Self {
        if cfg!(target_arch = "nvptx64") {
            self.finish(geometry, alpha, query);
        } else {
            self.finish_on_host(geometry, alpha, query);
        }
        self
    }

    /// One copy of it serves all kernels, and has the registers to itself.
    #[inline(always)]
    fn finish_on_host(&mut self, geometry: &Geometry, alpha: &dyn AlphaHook, query: Query) {
        #[cfg(target_arch = "x86_64")]
        if self.is_busy() && kernel_std::internal::uses_avx2() {
            // SAFETY: the processor has every feature that the function was compiled for.
            return unsafe { self.finish_in_avx2(geometry, alpha, query) };
        }
        self.finish_apart(geometry, alpha, query);
    }

    #[inline(never)]
    fn finish_apart(&mut self, geometry: &Geometry, alpha: &dyn AlphaHook, query: Query) {
        self.finish(geometry, alpha, query);
    }

    #[inline(always)]
    fn finish(&mut self, geometry: &Geometry, alpha: &(impl AlphaHook + ?Sized), query: Query) {
        let stack = &mut Stack::default();
        while self.is_busy() {
            if self.leaves.pending == 0 {
                self.visit_node(geometry, stack, query);
            } else {
                self.test_leaf(geometry, alpha, stack, query);
            }
            if !self.is_busy() {
                self.pop(stack);
            }
        }
    }

    #[inline(always)]
    fn visit_node(&mut self, geometry: &Geometry, stack: &mut impl Store, query: Query) {
        let order = if query == Query::Any { 0 } else { self.ray.order() };
        let bit = 31 - self.children.bits.leading_zeros();
        self.children.bits ^= 1 << bit;
        let slot = (bit ^ order) & 7;
        let index = self.children.first + (self.children.bits & ((1 << slot) - 1)).count_ones();
        if self.children.any() {
            self.push(stack);
        }

        let node = *geometry.nodes.at(index);
        let LocalRay { origin, inverse_direction, .. } = self.ray;
        let crossed = node.crossed(origin, inverse_direction, self.min_t, self.max_t);
        let bits = reorder(crossed & 0xff00_0000, order) | (node.contents >> Node::CHILD_SHIFT);
        self.children = Children { first: node.first_child, bits };
        self.leaves = Leaves {
            first: node.first_leaf,
            pending: crossed & 0x00ff_ffff,
            contents: node.contents,
        };
    }

    #[inline(always)]
    fn test_leaf(
        &mut self,
        geometry: &Geometry,
        alpha: &(impl AlphaHook + ?Sized),
        stack: &mut impl Store,
        query: Query,
    ) {
        let Leaves { first, pending, contents } = self.leaves;
        let index = first + (contents & !pending & (pending - 1)).count_ones();
        self.leaves.pending &= pending - 1;
        let leaf = *geometry.leaves.at(index);
        if leaf.flags & Leaf::INSTANCE != 0 {
            return self.enter(geometry, stack, &leaf);
        }
        if self.test_triangle(geometry, alpha, (index, &leaf), query) {
            self.children.bits = 0;
            self.leaves.pending = 0;
            self.depth = 0;
            self.instance_depth = NONE;
        }
    }

    #[inline(always)]
    fn enter(&mut self, geometry: &Geometry, stack: &mut impl Store, leaf: &Leaf) {
        if !self.sees(leaf.flags) {
            return;
        }
        let ray = self.ray.within(geometry.instances.at(leaf.instance));
        if self.children.any() {
            self.push(stack);
        }
        stack.set_outer(self.depth, Outer { ray: self.ray, leaves: self.leaves });
        self.ray = ray;
        self.children = Children::only(leaf.triangle);
        self.leaves.pending = 0;
        self.instance = leaf.instance;
        self.instance_depth = self.depth;
    }

    #[inline(always)]
    fn push(&mut self, stack: &mut impl Store) {
        stack.set_children(self.depth, self.children);
        self.depth += 1;
    }

    /// Takes up the work that was put aside last, if there is any.
    #[inline(always)]
    fn pop(&mut self, stack: &impl Store) {
        if self.depth == self.instance_depth {
            Outer { ray: self.ray, leaves: self.leaves } = stack.outer(self.depth);
            self.instance = NONE;
            self.instance_depth = NONE;
        }
        if self.depth > 0 {
            self.depth -= 1;
            self.children = stack.children(self.depth);
        }
    }
}

/// Moves bit `s` of each byte to bit `s ^ order`.
#[inline(always)]
fn reorder(bits: u32, order: u32) -> u32 {
    let swap =
        |bits: u32, shift: u32, lower: u32| ((bits >> shift) & lower) | ((bits << shift) & !lower);
    swap(swap(swap(bits, order & 1, 0x5555_5555), order & 2, 0x3333_3333), order & 4, 0x0f0f_0f0f)
}
