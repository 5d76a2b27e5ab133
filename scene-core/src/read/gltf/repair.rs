//! Repairs the normals, tangents, UVs and colours that exporters get wrong.

use glam::DVec3;
use rayon::prelude::*;

use crate::Primitive;
use crate::limits::COORDINATE;
use crate::memory::BLOCK;
use crate::model::{unit_tangent, widen};

/// Positions are not repaired, so validation refuses a bad one.
pub(super) fn attributes(primitive: &mut Primitive, warn: &dyn Fn(&'static str)) {
    if !normalize_normals(primitive) {
        warn("normals that are zero or not finite are replaced by their triangle's");
    }
    // glTF says that tangents without normals do not count.
    if primitive.normals.is_empty() {
        primitive.tangents = Vec::new();
    }
    let tangents: Option<_> = primitive.tangents.iter().copied().map(unit_tangent).collect();
    primitive.tangents = tangents.unwrap_or_else(|| {
        warn("tangents are ignored where some are zero or not finite");
        Vec::new()
    });

    let mut replaced = false;
    let uvs = primitive.uvs.iter_mut().flat_map(|uvs| uvs.as_flattened_mut());
    for value in uvs.chain(primitive.colors.as_flattened_mut()) {
        if value.is_nan() || f64::from(value.abs()) > COORDINATE {
            *value = 0.0;
            replaced = true;
        }
    }
    if replaced {
        warn("UVs and colours that are not finite are set to 0");
    }
    let colors = primitive.colors.as_flattened_mut();
    // A morph or a quantiser may overshoot by its rounding.
    if colors.iter().any(|value| !(-1e-3..=1.001).contains(value)) {
        warn("vertex colours outside 0 to 1 are clamped");
    }
    colors.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0));
}

/// Returns whether every normal had a direction.
fn normalize_normals(primitive: &mut Primitive) -> bool {
    const NONE: [f32; 3] = [0.0; 3];
    primitive.normals.par_iter_mut().with_min_len(BLOCK).for_each(|normal| {
        *normal = widen(*normal).normalize_or(DVec3::ZERO).as_vec3().to_array();
    });
    if !primitive.normals.contains(&NONE) {
        return true;
    }
    for &triangle in &primitive.triangles {
        let Some(face) = primitive.face_normal(triangle) else { continue };
        for vertex in triangle {
            if primitive.normals[vertex as usize] == NONE {
                primitive.normals[vertex as usize] = face.as_vec3().to_array();
            }
        }
    }
    // What is left belongs to no triangle that a ray can hit.
    for normal in primitive.normals.iter_mut().filter(|normal| **normal == NONE) {
        *normal = [0.0, 0.0, 1.0];
    }
    false
}
