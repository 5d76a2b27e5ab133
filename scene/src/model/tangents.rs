//! MikkTSpace tangents (Mikkelsen 2008, "Simulation of Wrinkled Surfaces Revisited").

use std::collections::HashMap;

use bevy_mikktspace::{Geometry, Ops, TangentSpace};
use glam::DVec3;

use super::{Primitive, widen};
use crate::error::{Error, Result, ensure};
use crate::limits::allocate;

impl Primitive {
    /// Replaces the tangents with MikkTSpace's, for the UV set with index `uv_set`.
    ///
    /// As in glTF, `cross(normal, tangent) * w` points up the image, towards smaller v. A vertex
    /// whose triangles disagree is copied to the end of the attributes; the triangles keep their
    /// order. Without normals, each triangle's own is used. On an error nothing has changed.
    pub fn generate_tangents(&mut self, uv_set: usize) -> Result<()> {
        self.validate()?;
        if self.triangles.is_empty() {
            return Ok(());
        }
        let uvs = self.uvs.get(uv_set).map_or(&[][..], Vec::as_slice);
        ensure!(!uvs.is_empty(), "tangents need UV set {uv_set}, which is missing");
        let mut corners =
            Corners { primitive: self, uvs, tangents: allocate(self.triangles.len())? };
        bevy_mikktspace::generate_tangents(&mut corners).map_err(Error::invalid)?;
        let Corners { tangents, .. } = corners;
        self.share_tangents(tangents.as_flattened());
        Ok(())
    }

    /// Turns a tangent for each corner into one for each vertex.
    fn share_tangents(&mut self, of_corners: &[[f32; 4]]) {
        let mut tangents = vec![None; self.positions.len()];
        let mut copies = HashMap::new();
        let mut originals = Vec::new();
        for (vertex, &tangent) in self.triangles.as_flattened_mut().iter_mut().zip(of_corners) {
            if *tangents[*vertex as usize].get_or_insert(tangent) != tangent {
                *vertex =
                    *copies.entry((*vertex, tangent.map(f32::to_bits))).or_insert_with(|| {
                        originals.push(*vertex as usize);
                        tangents.push(Some(tangent));
                        (tangents.len() - 1) as u32
                    });
            }
        }
        self.tangents = tangents.into_iter().map(|t| t.unwrap_or([1.0, 0.0, 0.0, 1.0])).collect();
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

struct Corners<'a> {
    primitive: &'a Primitive,
    uvs: &'a [[f32; 2]],
    tangents: Vec<[[f32; 4]; 3]>,
}

impl Geometry<Portable> for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.primitive.triangles.len()
    }

    fn num_vertices_of_face(&self, _face: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.primitive.positions[self.primitive.triangles[face][corner] as usize]
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        let triangle = self.primitive.triangles[face];
        self.primitive.normals.get(triangle[corner] as usize).copied().unwrap_or_else(|| {
            self.primitive.face_normal(triangle).unwrap_or(DVec3::Z).as_vec3().to_array()
        })
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        // MikkTSpace's v points up.
        let [u, v] = self.uvs[self.primitive.triangles[face][corner] as usize];
        [u, 1.0 - v]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let usable = space
            .map(|space| space.tangent_encoded())
            .and_then(|[x, y, z, sign]| Some((widen([x, y, z]).try_normalize()?, sign)));
        // Where the UVs have no area, any direction in the surface will do.
        let (tangent, sign) = usable.unwrap_or_else(|| {
            (widen(self.normal(face, corner)).normalize_or(DVec3::Z).any_orthonormal_vector(), 1.0)
        });
        self.tangents[face][corner] = tangent.as_vec3().extend(sign).to_array();
    }
}
