//! A glTF primitive into indexed triangles.

use super::repair;
use super::skin::Joints;
use crate::error::Result;
use crate::gltf::schema;
use crate::gltf::source::Source;
use crate::gltf::used_materials::UsedMaterial;
use crate::gltf::vertices::{Topology, Vertices, declared_size};
use crate::{Material, Primitive};

/// Reads and validates a primitive whose size has been checked, unless it has no triangles.
pub(super) fn read(
    source: &Source,
    json: &schema::Primitive,
    weights: &[f32],
    joints: Option<&Joints>,
    used: UsedMaterial,
    material: &Material,
    warn: &(dyn Fn(&'static str) + Sync),
) -> Result<Option<Primitive>> {
    if Topology::of(json)?.is_none() {
        warn("points and lines are skipped");
        return Ok(None);
    }
    if declared_size(source, json)?.1 == 0 {
        warn("primitives with no positions or no whole triangle are skipped");
        return Ok(None);
    }
    let (vertices, triangles) = Vertices::new(source, json, weights, warn)?;

    let [first_uvs, second_uvs] = used.uv_sets.stored.map(|set| format!("TEXCOORD_{set}"));
    let mut primitive = Primitive {
        positions: vertices.read("POSITION", 3..=3)?,
        normals: vertices.read("NORMAL", 3..=3)?,
        tangents: vertices.read("TANGENT", 4..=4)?,
        uvs: [vertices.read(&first_uvs, 2..=2)?, vertices.read(&second_uvs, 2..=2)?],
        colors: vertices.read("COLOR_0", 3..=4)?,
        triangles,
        material: used.index,
    };
    for (uvs, unpacking) in primitive.uvs.iter_mut().zip(used.uv_sets.unpackings) {
        if let Some(unpacking) = unpacking {
            uvs.iter_mut().for_each(|uv| *uv = unpacking.apply(*uv));
        }
    }
    if let Some(joints) = joints {
        joints.skin(&vertices, &mut primitive)?;
    }
    repair::attributes(&mut primitive, warn);
    primitive.validate()?;

    if material.textures().any(|texture| primitive.uvs[texture.uv_set].is_empty()) {
        warn("textures are read at (0, 0) where their UV set is missing");
    }
    if let Some(map) = material.normal_texture.or(material.clearcoat_normal_texture)
        && primitive.tangents.is_empty()
        && !primitive.uvs[map.uv_set].is_empty()
    {
        primitive.generate_tangents_unchecked(map.uv_set)?;
    }
    Ok(Some(primitive))
}
