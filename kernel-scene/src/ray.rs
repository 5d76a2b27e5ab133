//! Rays in world space.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::Vec3;
use tracer::geometry::Visibility;

/// A world position with more digits than an `f32` has: the sum of three. So a ray can leave a surface
/// that is far from the world's origin.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Point {
    pub(crate) anchor: [Vec3; 2],
    pub(crate) offset: Vec3,
}

impl Point {
    #[inline(always)]
    pub(crate) fn new(position: Vec3) -> Self {
        Self { anchor: [position, Vec3::ZERO], offset: Vec3::ZERO }
    }

    #[inline(always)]
    pub(crate) fn rounded(self) -> Vec3 {
        self.anchor[0] + (self.anchor[1] + self.offset)
    }
}

/// The points `origin + t × direction`, for `t` strictly between two bounds. A buffer can hold it.
///
/// A ray that has no direction or no length, or a NaN, misses.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Ray {
    pub(crate) origin: Point,
    /// Its direction, of any length.
    pub direction: Vec3,
    /// Where it starts. With the `t` of a hit here, the same ray finds the next hit.
    pub min_t: f32,
    /// Where it ends, which may be at infinity.
    pub max_t: f32,
    /// It meets the instances that are visible to one of these kinds.
    pub mask: Visibility,
    pub(crate) is_opaque: u32,
}

impl Ray {
    /// A ray that meets nothing, for a path that has ended.
    pub const NONE: Self = Self {
        origin: Point { anchor: [Vec3::ZERO; 2], offset: Vec3::ZERO },
        direction: Vec3::ZERO,
        min_t: 0.0,
        max_t: 0.0,
        mask: Visibility::NONE,
        is_opaque: 0,
    };

    /// A ray from a point on, with no end, that meets all but hidden instances. To leave a surface,
    /// take [`Surface::ray`](crate::Surface::ray).
    #[inline(always)]
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self::from_point(Point::new(origin), direction, Visibility::ALL)
    }

    #[inline(always)]
    pub(crate) fn from_point(origin: Point, direction: Vec3, mask: Visibility) -> Self {
        Self { origin, direction, min_t: 0.0, max_t: f32::INFINITY, mask, is_opaque: 0 }
    }

    /// Its point at `t` = 0, rounded.
    #[inline(always)]
    pub fn origin(&self) -> Vec3 {
        self.origin.rounded()
    }

    /// The same ray, which a material stops whatever its alpha if `is_opaque`.
    #[inline(always)]
    #[must_use]
    pub fn opaque(self, is_opaque: bool) -> Self {
        Self { is_opaque: is_opaque.into(), ..self }
    }
}
