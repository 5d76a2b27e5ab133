//! MikkTSpace tangents (Mikkelsen 2008, "Simulation of Wrinkled Surfaces Revisited").

use std::collections::HashMap;
use std::iter::once;

use bevy_mikktspace::{Geometry, Ops, TangentSpace};
use glam::{DVec3, Vec2};

use super::{Primitive, widen};
use crate::error::{Error, Result, ensure};
use crate::memory::allocate;

/// The library recurses once for each face around a vertex, and compares them all in pairs. So the
/// faces around vertices of a higher valence are given to it in batches of this size.
const MAX_VALENCE: usize = 1024;

/// Marks a vertex or a corner that has no tangent yet.
const NONE: [f32; 4] = [0.0; 4];

impl Primitive {
    /// Replaces the tangents with MikkTSpace's, for the UV set with index `uv_set`.
    ///
    /// As in glTF, `cross(normal, tangent) * w` points up the image, towards smaller v. A vertex
    /// whose triangles disagree is copied to the end of the attributes; the triangles keep their
    /// order. Without normals, each triangle's own is used. On an error nothing has changed.
    pub fn generate_tangents(&mut self, uv_set: usize) -> Result<()> {
        self.validate()?;
        self.generate_tangents_unchecked(uv_set)
    }

    /// [`Primitive::generate_tangents`] for a primitive that has been validated.
    pub(crate) fn generate_tangents_unchecked(&mut self, uv_set: usize) -> Result<()> {
        if self.triangles.is_empty() {
            return Ok(());
        }
        let uvs = self.uvs.get(uv_set).map_or(&[][..], Vec::as_slice);
        ensure!(!uvs.is_empty(), "tangents need UV set {uv_set}, which is missing");
        let mut tangents = allocate(self.triangles.len())?;
        let (ordinary, high_valence) = self.partition_faces(uvs);
        for faces in once(&ordinary[..]).chain(high_valence.chunks(MAX_VALENCE)) {
            let mut batch = Batch { primitive: self, uvs, faces, tangents: &mut tangents };
            bevy_mikktspace::generate_tangents(&mut batch).map_err(Error::invalid)?;
        }
        self.share_tangents(tangents.as_flattened());
        Ok(())
    }

    /// The ordinary faces, and those at a vertex of high valence. Faces with two corners in one place
    /// are in neither: they add nothing to a tangent, and the library is quadratic in them.
    fn partition_faces(&self, uvs: &[[f32; 2]]) -> (Vec<u32>, Vec<u32>) {
        // The library welds vertices by value.
        let mut firsts = HashMap::with_capacity(self.positions.len());
        let welded =
            self.positions.iter().zip(uvs).enumerate().map(|(i, (&[x, y, z], &[u, v]))| {
                *firsts
                    .entry([x, y, z, u, v].map(|value| (value + 0.0).to_bits()))
                    .or_insert(i as u32)
            });
        let welded: Vec<_> = welded.collect();
        let corners =
            |face: u32| self.triangles[face as usize].map(|v| welded[v as usize] as usize);
        let faces = (0..self.triangles.len() as u32).filter(|&face| {
            let [a, b, c] = corners(face).map(|vertex| self.positions[vertex]);
            a != b && b != c && c != a
        });
        let mut valences = vec![0; welded.len()];
        faces.clone().flat_map(corners).for_each(|vertex| valences[vertex] += 1);
        faces.partition(|&face| corners(face).iter().all(|&vertex| valences[vertex] <= MAX_VALENCE))
    }

    /// Turns a tangent for each corner into one for each vertex.
    fn share_tangents(&mut self, of_corners: &[[f32; 4]]) {
        let mut tangents = vec![NONE; self.positions.len()];
        let mut copies = HashMap::new();
        let mut originals = Vec::new();
        for (vertex, &tangent) in self.triangles.as_flattened_mut().iter_mut().zip(of_corners) {
            let shared = &mut tangents[*vertex as usize];
            if *shared == NONE {
                *shared = tangent;
            } else if tangent != NONE && tangent != *shared {
                *vertex =
                    *copies.entry((*vertex, tangent.map(f32::to_bits))).or_insert_with(|| {
                        originals.push(*vertex as usize);
                        tangents.push(tangent);
                        (tangents.len() - 1) as u32
                    });
            }
        }
        for (vertex, tangent) in tangents.iter_mut().enumerate().filter(|(_, t)| **t == NONE) {
            *tangent = any_tangent(self.normals.get(vertex).copied().unwrap_or_default());
        }
        self.tangents = tangents;
        append_copies(&mut self.positions, &originals);
        append_copies(&mut self.normals, &originals);
        append_copies(&mut self.colors, &originals);
        self.uvs.iter_mut().for_each(|uvs| append_copies(uvs, &originals));
    }
}

fn append_copies<T: Copy>(attribute: &mut Vec<T>, originals: &[usize]) {
    if !attribute.is_empty() {
        attribute.reserve_exact(originals.len());
        originals.iter().for_each(|&original| attribute.push(attribute[original]));
    }
}

/// The library's maths, with the same bits on every host.
struct Portable;

impl Ops for Portable {
    fn sqrt(x: f32) -> f32 {
        x.sqrt()
    }

    fn acos(x: f32) -> f32 {
        libm::acosf(x)
    }
}

/// Some faces of a primitive, as the library sees them.
struct Batch<'a> {
    primitive: &'a Primitive,
    uvs: &'a [[f32; 2]],
    faces: &'a [u32],
    /// For every face of the primitive.
    tangents: &'a mut [[[f32; 4]; 3]],
}

impl Batch<'_> {
    fn triangle(&self, face: usize) -> [u32; 3] {
        self.primitive.triangles[self.faces[face] as usize]
    }

    /// The direction of u in one face. The library weighs faces by their angle, which leaves it
    /// nothing at the tip of a sliver.
    fn face_tangent(&self, face: usize, normal: DVec3) -> Option<[f32; 4]> {
        let [a, b, c] = [0, 1, 2].map(|corner| widen(self.position(face, corner)));
        let [p, q, r] = [0, 1, 2].map(|corner| Vec2::from(self.tex_coord(face, corner)).as_dvec2());
        let along_u = (b - a) * (r - p).y - (c - a) * (q - p).y;
        // A hand-built normal need not be of unit length, which glam's own projection may assert.
        let along_u = along_u - normal * along_u.dot(normal);
        let area = (q - p).perp_dot(r - p);
        let direction = (along_u / area).try_normalize()?;
        Some(direction.extend(area.signum()).as_vec4().to_array())
    }
}

impl Geometry<Portable> for Batch<'_> {
    fn num_faces(&self) -> usize {
        self.faces.len()
    }

    fn num_vertices_of_face(&self, _face: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.primitive.positions[self.triangle(face)[corner] as usize]
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        let triangle = self.triangle(face);
        self.primitive.normals.get(triangle[corner] as usize).copied().unwrap_or_else(|| {
            self.primitive.face_normal(triangle).unwrap_or(DVec3::Z).as_vec3().to_array()
        })
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        // MikkTSpace's v points up.
        let [u, v] = self.uvs[self.triangle(face)[corner] as usize];
        [u, 1.0 - v]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let normal = self.normal(face, corner);
        self.tangents[self.faces[face] as usize][corner] = space
            .and_then(|space| unit_tangent(space.tangent_encoded()))
            .or_else(|| self.face_tangent(face, widen(normal)))
            .unwrap_or_else(|| any_tangent(normal));
    }
}

/// The tangent at unit length and with a sign of ±1, if it has a direction.
pub(crate) fn unit_tangent([x, y, z, sign]: [f32; 4]) -> Option<[f32; 4]> {
    let direction = widen([x, y, z]).try_normalize()?.as_vec3();
    Some(direction.extend(if sign < 0.0 { -1.0 } else { 1.0 }).to_array())
}

/// Where the UVs have no area, any direction in the surface will do.
fn any_tangent(normal: [f32; 3]) -> [f32; 4] {
    widen(normal).normalize_or(DVec3::Z).any_orthonormal_vector().as_vec3().extend(1.0).to_array()
}
