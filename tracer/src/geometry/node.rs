//! A node of the compressed eight-wide BVH, after Ylitie, Karras and Laine, "Efficient Incoherent
//! Ray Traversal on GPUs Through Compressed Wide BVHs", 2017.
//!
//! The test is written over arrays of eight, which a GPU unrolls and a CPU runs in vector lanes.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{BYTE_UNIT, Vec3, mul_add, unpack_bytes, vec3};

/// Eight slots. Each is empty, a node, or up to three leaves.
///
/// Bit `a` of a slot's number says that it lies towards the upper end of axis `a`, so a ray's signs
/// give the order in which to visit the slots.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Node {
    /// The lower corner of the grid that the slots' boxes lie on.
    pub origin: Vec3,
    /// Bit `24 + s` is set if slot `s` is a node, and bits from `3s` up count its leaves.
    pub contents: u32,
    /// The grid's step along each axis, over [`BYTE_UNIT`](kernel_std::math::BYTE_UNIT), as the
    /// upper half of a float: x and y in the first word, from its top, and z in the second.
    pub steps: [u32; 2],
    /// The first of its nodes, which follow each other in slot order.
    pub first_child: u32,
    /// The first of its leaves, likewise.
    pub first_leaf: u32,
    /// For each axis and each slot, a byte for the box's lower plane and one for its upper.
    pub planes: [[u32; 4]; 3],
}

impl Node {
    /// The most leaves in a slot.
    pub const SLOT_LEAVES: u32 = 3;
    /// The bit of [`contents`](Node::contents) that says that slot 0 is a node.
    pub const CHILD_SHIFT: u32 = 24;

    /// The part of the grid's extent by which a builder must grow each box before it rounds the
    /// planes outwards. With the widening in the test, this covers all the rounding of the box test
    /// and of the triangle test: each is a few 2⁻²⁴ of a plane's distance from the ray's origin along
    /// one axis, which is at most the distance of the grid's origin plus the extent.
    pub const PADDING: f32 = 1.0 / (1 << 20) as f32;

    /// No coordinate of its boxes is larger than this, rounding apart.
    #[inline(always)]
    pub fn reach(&self) -> f32 {
        self.steps().mul_add(256.0 * BYTE_UNIT, self.origin.abs()).max_component()
    }

    #[inline(always)]
    fn steps(&self) -> Vec3 {
        let [xy, z] = self.steps;
        vec3(f32::from_bits(xy & 0xffff_0000), f32::from_bits(xy << 16), f32::from_bits(z))
    }

    /// The bits of `contents` whose boxes the ray crosses between two distances.
    #[inline(always)]
    pub(super) fn crossed(
        &self,
        origin: Vec3,
        inverse_direction: Vec3,
        min_t: f32,
        max_t: f32,
    ) -> u32 {
        // Distances count from `min_t`, with room for the rounding of that subtraction.
        let before = mul_add(min_t.abs(), -Self::PADDING, min_t);
        let after = mul_add(min_t.abs(), Self::PADDING, min_t);
        let steps = self.steps().to_array();
        let starts = ((self.origin - origin) * inverse_direction).to_array();
        let inverse = inverse_direction.to_array();
        // Floats that are not negative order as their bits do, and negative ones come before them
        // all. Integer comparisons agree on every device, and newer GPUs do two at once.
        let mut enter = [0; 8];
        let mut leave = [(max_t - before).to_bits() as i32; 8];
        for axis in 0..3 {
            let step = steps[axis] * inverse[axis];
            let early = mul_add(starts[axis].abs(), -Self::PADDING, starts[axis]) - after;
            let late = mul_add(starts[axis].abs(), Self::PADDING, starts[axis]) - before;
            let falls = inverse[axis].is_sign_negative();
            let near = unpack_bytes(&self.planes[axis], falls);
            let far = unpack_bytes(&self.planes[axis], !falls);
            for slot in 0..8 {
                enter[slot] = enter[slot].max(mul_add(near[slot], step, early).to_bits() as i32);
                leave[slot] = leave[slot].min(mul_add(far[slot], step, late).to_bits() as i32);
            }
        }
        let mut crossed = 0;
        for slot in 0..8 {
            let bits = (1 << (Self::CHILD_SHIFT + slot as u32)) | (7 << (3 * slot));
            crossed |= if enter[slot] <= leave[slot] { bits } else { 0 };
        }
        crossed & self.contents
    }
}
