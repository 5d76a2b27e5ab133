//! Normal maps and bump.

use kernel_std::math::{Vec2, Vec3, Vec4, vec3, vec4};

use super::Inputs;

/// The normal that a texel of a tangent-space map stands for, as glTF defines it.
#[inline(always)]
pub(super) fn mapped(texel: Vec3, scale: Vec2, normal: Vec3, inputs: &Inputs) -> Vec3 {
    let normal = normal.normalize_or(Vec3::ZERO);
    let local = texel.mul_add(2.0, -Vec3::ONE);
    let tangent =
        normal.mul_add(-normal.dot(inputs.tangent), inputs.tangent).normalize_or(Vec3::ZERO);
    let bitangent = normal.cross(tangent) * inputs.bitangent_sign;
    let tilt = tangent.mul_add(local.x * scale.x, bitangent * (local.y * scale.y));
    normal.mul_add(local.z, tilt).normalize_or(normal)
}

/// Two steps at right angles in the plane of the edges, as the edges' weights in x, y and in z, w.
///
/// The steps depend on the plane alone, and for UVs they are +u and +v. So neither a sliver nor the
/// way a face is cut into triangles shows in the bump.
#[inline(always)]
pub(super) fn steps([first, second]: [Vec4; 2], length: f32) -> Vec4 {
    let first = first.xyz();
    let second = second.xyz();
    let area = first.cross(second);
    let normal = area.normalize_or(Vec3::ZERO);
    // The odd numbers keep both seams of the frame away from the planes that models favour.
    let normal = if normal.dot(vec3(0.31, 0.53, 0.79)) < 0.0 { -normal } else { normal };
    let axis = if normal.x.abs() < 0.83 { vec3(1.0, 0.0, 0.0) } else { vec3(0.0, 1.0, 0.0) };
    let along = normal.mul_add(-normal.dot(axis), axis).normalize();
    let across = normal.cross(along);
    let signed_area = area.dot(normal);
    let of_first = second.cross(normal);
    let of_second = normal.cross(first);
    vec4(of_first.dot(along), of_second.dot(along), of_first.dot(across), of_second.dot(across))
        * if signed_area == 0.0 { 0.0 } else { length / signed_area }
}

/// The normal less the height's surface gradient (Mikkelsen 2010, "Bump Mapping Unparametrized
/// Surfaces on the GPU").
#[inline(always)]
pub(super) fn bumped(
    normal: Vec3,
    steps: Vec4,
    heights: Vec3,
    distance: f32,
    inputs: &Inputs,
) -> Vec3 {
    let normal = normal.normalize_or(Vec3::ZERO);
    let first = inputs.edges[0].position;
    let second = inputs.edges[1].position;
    let along = second.mul_add(steps.y, first * steps.x);
    let across = second.mul_add(steps.w, first * steps.z);
    let of_along = across.cross(normal);
    let of_across = normal.cross(along);
    let gradient = of_along.mul_add(heights.y - heights.x, of_across * (heights.z - heights.x));
    gradient.mul_add(-distance / along.dot(of_along), normal).normalize_or(normal)
}
