//! Packs the vertex attributes of the meshes.

use kernel_std::math::{Vec3, Vec4};
use tracer::geometry::{Triangle, Vertex};
use tracer::material::Material;

use super::arrays::Arrays;
use super::facets;
use crate::error::Result;
use crate::{Primitive, Scene, limits, memory};

/// Where a mesh lies in the packed triangles.
#[derive(Debug)]
pub(super) struct MeshRange {
    pub(super) first_triangle: u32,
    /// Each primitive's first triangle, counted from `first_triangle`, and then the mesh's total.
    pub(super) primitive_starts: Vec<u32>,
    /// Where those start and end in the packed array of that name.
    pub(super) primitives: [u32; 2],
}

impl MeshRange {
    pub(super) fn triangles(&self) -> u32 {
        *self.primitive_starts.last().expect("it holds the end")
    }
}

pub(super) fn pack(scene: &Scene, arrays: &mut Arrays) -> Result<Vec<MeshRange>> {
    let primitives = || scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let vertex_count: usize = primitives().map(|p| p.positions.len()).sum();
    limits::check(vertex_count as u64, u32::MAX.into(), "vertices")?;
    memory::reserve(&mut arrays.vertices, vertex_count)?;
    memory::reserve(&mut arrays.triangles, primitives().map(|p| p.triangles.len()).sum())?;
    arrays.tangents = optional(primitives(), |p| &p.tangents, Vec4::ZERO)?;
    arrays.colors = optional(primitives(), |p| &p.colors, Vec4::ONE)?;

    let mut ranges = Vec::with_capacity(scene.meshes.len());
    for (mesh, large_length) in scene.meshes.iter().zip(facets::large_lengths(scene)) {
        let first_triangle = arrays.triangles.len() as u32;
        let mut primitive_starts = vec![0];
        for primitive in &mesh.primitives {
            let first_vertex = arrays.vertices.len() as u32;
            let triangle = |corners: &[u32; 3]| Triangle {
                vertices: corners.map(|i| first_vertex + i),
                flags: 0,
            };
            let first = arrays.triangles.len();
            arrays.triangles.extend(primitive.triangles.iter().map(triangle));
            facets::mark(primitive, large_length, &mut arrays.triangles[first..]);
            arrays.vertices.extend((0..primitive.positions.len()).map(|i| Vertex {
                normal:
                    Vec3::from(primitive.normals.get(i).copied().unwrap_or_default()).extend(0.0),
                uvs:
                    [0, 1].map(|set| primitive.uvs[set].get(i).copied().unwrap_or_default().into()),
            }));
            arrays.materials[primitive.material].flags |=
                if !primitive.colors.is_empty() { Material::VERTEX_COLORS } else { 0 };
            primitive_starts.push(arrays.triangles.len() as u32 - first_triangle);
        }
        let first = arrays.primitive_starts.len();
        arrays.primitive_starts.extend(&primitive_starts[..mesh.primitives.len()]);
        let primitives = [first, arrays.primitive_starts.len()].map(|index| index as u32);
        ranges.push(MeshRange { first_triangle, primitive_starts, primitives });
    }
    Ok(ranges)
}

/// An attribute for every vertex of the scene, or for none if no primitive has it.
fn optional<'a>(
    primitives: impl Iterator<Item = &'a Primitive> + Clone,
    attribute: impl Fn(&Primitive) -> &[[f32; 4]] + Copy,
    absent: Vec4,
) -> Result<Vec<Vec4>> {
    if primitives.clone().all(|primitive| attribute(primitive).is_empty()) {
        return Ok(Vec::new());
    }
    let values = |primitive: &'a Primitive| {
        (0..primitive.positions.len())
            .map(move |i| attribute(primitive).get(i).map_or(absent, |&value| value.into()))
    };
    let mut all = memory::with_capacity(primitives.clone().map(|p| p.positions.len()).sum())?;
    all.extend(primitives.flat_map(values));
    Ok(all)
}
