//! The watertight triangle test, after Woop, Benthin and Wald, "Watertight Ray/Triangle
//! Intersection", 2013.
//!
//! Each corner is projected along the ray by arithmetic that depends on that corner alone, so
//! triangles that share it agree on where it lands. The edge functions then have exact signs, so a
//! ray through an edge or a corner hits at least one of the triangles there.

use kernel_std::math::{Vec2, Vec3, difference_of_products, max, vec2, vec3};

use super::Leaf;
use crate::surface::ROUNDING;

/// The corners' weights at the point where a ray's line meets their plane, all times one factor.
#[inline(always)]
pub(super) fn weights(leaf: &Leaf, origin: Vec3, direction: Vec3) -> Vec3 {
    let a = project(leaf.a - origin, direction);
    let b = project(leaf.b - origin, direction);
    let c = project(leaf.c - origin, direction);
    vec3(edge(b, c), edge(c, a), edge(a, b))
}

/// Whether those weights are of a point of the triangle.
#[inline(always)]
pub(super) fn is_inside(Vec3 { x, y, z }: Vec3) -> bool {
    ((x < 0.0) | (y < 0.0) | (z < 0.0)) != ((x > 0.0) | (y > 0.0) | (z > 0.0))
}

#[inline(always)]
pub(super) fn barycentric(Vec3 { x, y, z }: Vec3) -> Vec2 {
    vec2(y, z) * (1.0 / (x + y + z))
}

/// The distance to the triangle's plane in lengths of the direction, which may be negative or not finite, and whether
/// the corners run clockwise as the ray sees them. That distance has its error along the normal alone, so a ray may
/// start very close to a large floor. Interpolating the corners' depths would not.
#[inline(always)]
pub(super) fn distance(leaf: &Leaf, origin: Vec3, direction: Vec3) -> (f32, bool) {
    let normal = exact_cross(leaf.b - leaf.a, leaf.c - leaf.a);
    let approach = normal.dot(direction);
    (normal.dot(leaf.a - origin) / approach, approach > 0.0)
}

/// A bound on the rounding error of [`distance`] for this triangle and for another in its plane.
/// `mapping_length` is the instance's [`rounding_length`](super::Instance::rounding_length).
#[inline(always)]
pub(super) fn t_error(leaf: &Leaf, origin: Vec3, direction: Vec3, mapping_length: f32) -> f32 {
    let normal = exact_cross(leaf.b - leaf.a, leaf.c - leaf.a);
    let mapping = Vec3::splat(mapping_length * direction.abs().max_component());
    let magnitudes = leaf.a.abs().zip(leaf.b.abs(), max).zip(leaf.c.abs(), max) + origin.abs();
    ROUNDING * normal.abs().dot(magnitudes + mapping) / normal.dot(direction).abs()
}

/// Two coordinates across the ray: the cross product, less the component that the other two imply.
#[inline(always)]
fn project(corner: Vec3, direction: Vec3) -> Vec2 {
    let across = corner.cross(direction);
    let size = direction.abs();
    let mostly_z = (size.z >= size.x) & (size.z >= size.y);
    vec2(
        if mostly_z | (size.y > size.x) { across.x } else { across.y },
        if mostly_z { across.y } else { across.z },
    )
}

#[inline(always)]
fn edge(from: Vec2, to: Vec2) -> f32 {
    difference_of_products(from.x, to.y, from.y, to.x)
}

/// A cross product that stays accurate for the edges of a sliver.
#[inline(always)]
pub fn exact_cross(u: Vec3, v: Vec3) -> Vec3 {
    vec3(
        difference_of_products(u.y, v.z, u.z, v.y),
        difference_of_products(u.z, v.x, u.x, v.z),
        difference_of_products(u.x, v.y, u.y, v.x),
    )
}
