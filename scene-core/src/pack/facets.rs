//! What shading must know of a triangle's place in its mesh: the flags of a [`Triangle`].

use std::collections::HashMap;

use glam::DVec3;
use rayon::prelude::*;
use tracer::geometry::Triangle;

use crate::model::widen;
use crate::{Bounds, Primitive, Scene};

/// The cosine of 40°. Normals that lean farther from their face round off a box, and stand for no
/// curved surface: light that they took round it would come through a wall.
const GENTLE: f64 = 0.766;

/// Normals that part by less than this, in radians, are those of a flat face with their rounding.
const LEAST_SPREAD: f64 = 0.01;

/// Only a triangle this many times as long as the scene's finest is worth finding neighbours for.
const LARGE: f64 = 4096.0;

/// The most triangles of a primitive that get them.
const MOST_LARGE: usize = 1 << 12;

/// The triangles of a primitive that are looked at to find the finest.
const SAMPLES: usize = 16;

/// The cosine between the normals of two triangles that count as one flat face.
const FLAT: f64 = 1.0 - 5e-7;

/// The length from which a mesh's triangles count as large in a dynamic scene, where that may depend on
/// no other mesh.
pub(super) fn large_length(bounds: Option<Bounds>) -> f64 {
    bounds.map_or(f64::INFINITY, |bounds| bounds.min.distance(bounds.max) / 16.0)
}

/// That length for each mesh of any other scene, in the mesh's own space.
pub(super) fn large_lengths(scene: &Scene) -> Vec<f64> {
    let mut scales = vec![0.0f64; scene.meshes.len()];
    for instance in &scene.instances {
        scales[instance.mesh] = scales[instance.mesh].max(instance.scale());
    }
    let mut finest = f64::INFINITY;
    for (mesh, scale) in scene.meshes.iter().zip(&scales) {
        for primitive in &mesh.primitives {
            let step = primitive.triangles.len().div_ceil(SAMPLES).max(1);
            let sampled = primitive.triangles.iter().step_by(step);
            let lengths =
                sampled.map(|&it| squared_length(corners_of(primitive, it)).sqrt() * scale);
            finest = lengths.filter(|&length| length > 0.0).fold(finest, f64::min);
        }
    }
    scales.iter().map(|scale| LARGE * finest / scale).collect()
}

/// The square of the longest edge.
fn squared_length([a, b, c]: [DVec3; 3]) -> f64 {
    a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a))
}

/// Sets the flags of a primitive's packed triangles.
pub(super) fn mark(primitive: &Primitive, large_length: f64, packed: &mut [Triangle]) {
    if !primitive.normals.is_empty() {
        let pairs = packed.par_iter_mut().zip(&primitive.triangles).with_min_len(4096);
        pairs.for_each(|(packed, &corners)| packed.flags |= convexity(primitive, corners));
    }
    mark_inner_edges(primitive, large_length, packed);
}

fn corners_of(primitive: &Primitive, vertices: [u32; 3]) -> [DVec3; 3] {
    vertices.map(|vertex| widen(primitive.positions[vertex as usize]))
}

fn face_normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a).normalize_or_zero()
}

/// A saddle is convex from both sides.
fn convexity(primitive: &Primitive, vertices: [u32; 3]) -> u32 {
    let normals = vertices.map(|vertex| primitive.normals[vertex as usize]);
    if normals[0] == normals[1] && normals[1] == normals[2] {
        return 0;
    }
    let corners = corners_of(primitive, vertices);
    let face = face_normal(corners);
    let normals = normals.map(|normal| widen(normal).normalize_or_zero());
    let facing = if normals[0].dot(face) < 0.0 { -1.0 } else { 1.0 };
    if normals.iter().any(|normal| facing * normal.dot(face) < GENTLE) {
        return 0;
    }
    let of_edge = |(from, to): (usize, usize)| {
        let edge = corners[to] - corners[from];
        let spread = facing * (normals[to] - normals[from]).dot(edge);
        match spread * spread > LEAST_SPREAD * LEAST_SPREAD * edge.length_squared() {
            true if spread > 0.0 => Triangle::CONVEX_FRONT,
            true => Triangle::CONVEX_BACK,
            false => 0,
        }
    };
    of_edge((0, 1)) | of_edge((1, 2)) | of_edge((2, 0))
}

/// A hit is kept away from a triangle's edges by more than its rounding, lest it get behind a wall that
/// meets it there. On a huge triangle that is far, and within a flat face there is no need.
fn mark_inner_edges(primitive: &Primitive, large_length: f64, packed: &mut [Triangle]) {
    let placed = primitive.triangles.iter().map(|&it| corners_of(primitive, it)).enumerate();
    let large =
        placed.filter(|&(_, corners)| squared_length(corners) >= large_length * large_length);
    // By their ends, whose vertices may be split. Adding 0 makes one key of both zeros.
    let mut edges: HashMap<[[u64; 3]; 2], (usize, usize, DVec3)> = HashMap::new();
    for (index, corners) in large.take(MOST_LARGE) {
        let normal = face_normal(corners);
        let keys = corners.map(|corner| (corner + 0.0).to_array().map(f64::to_bits));
        for corner in 0..3 {
            let [from, to] = [1, 2].map(|step| keys[(corner + step) % 3]);
            match edges.get(&[to, from]) {
                Some(&(other, its_corner, its_normal)) if its_normal.dot(normal) > FLAT => {
                    packed[index].flags |= Triangle::INNER_EDGE << corner;
                    packed[other].flags |= Triangle::INNER_EDGE << its_corner;
                }
                _ => _ = edges.insert([from, to], (index, corner, normal)),
            }
        }
    }
}
