//! Meshes and their placements as glTF's JSON and one buffer.

use glam::{DAffine3, DMat4, Vec3};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::Node;
use crate::error::{Result, ensure, quoted};
use crate::gltf::accessor::Component;
use crate::{Mesh, Primitive, limits, memory};

/// The base colour of a material with no vertex colours.
const GREY: f64 = 0.6;
const ROUGHNESS: f64 = 0.6;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// Empty meshes are left out, and so are the nodes that lead to no mesh.
pub(super) fn write(
    meshes: &[Mesh],
    materials: &[&str],
    nodes: &[Node],
) -> Result<(String, Vec<u8>)> {
    let mut buffer = Buffer::default();
    let mut is_painted = vec![false; materials.len()];
    let mut written = Vec::new();
    let mut mesh_indices = Vec::new();
    for Mesh { name, primitives } in meshes {
        mesh_indices.push(written.len());
        primitives.iter().for_each(|it| is_painted[it.material] |= !it.colors.is_empty());
        if !primitives.is_empty() {
            let primitives = Vec::from_iter(primitives.iter().map(|it| buffer.primitive(it)));
            written.push(json!({ "name": name, "primitives": primitives }));
        }
    }
    limits::check(buffer.len as u64, limits::DECODED_BYTES, "decoded bytes")?;

    // A scan is open, and its faces are often wound either way.
    let material = |(name, is_painted): (&&str, bool)| {
        let level = if is_painted { 1.0 } else { GREY };
        let factors = json!({
            "baseColorFactor": [level, level, level, 1.0], "metallicFactor": 0.0, "roughnessFactor": ROUGHNESS,
        });
        let name = if name.is_empty() { "default" } else { name };
        json!({ "name": name, "doubleSided": true, "pbrMetallicRoughness": factors })
    };
    let (nodes, roots) = hierarchy(nodes, meshes, &mesh_indices)?;
    let mut document = json!({
        "asset": { "version": "2.0", "generator": "Kiln" },
        "scene": 0,
        "scenes": [{ "nodes": roots }],
        "buffers": [{ "byteLength": buffer.len }],
    });
    document["nodes"] = nodes.into();
    document["meshes"] = written.into();
    document["materials"] = materials.iter().zip(is_painted).map(material).collect();
    document["accessors"] = buffer.accessors.into();
    document["bufferViews"] = buffer.views.into();
    Ok((document.to_string(), memory::concat(buffer.arrays.into_iter())?))
}

/// The nodes, and the indices of the roots.
fn hierarchy(
    nodes: &[Node],
    meshes: &[Mesh],
    mesh_indices: &[usize],
) -> Result<(Vec<Value>, Vec<usize>)> {
    let mut is_needed = Vec::from_iter(nodes.iter().map(|node| node.mesh.is_some()));
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            is_needed[parent] |= is_needed[index];
        }
    }
    limits::check(is_needed.iter().filter(|&&it| it).count() as u64, limits::ELEMENTS, "nodes")?;

    let (mut written, mut roots) = (Vec::<Value>::new(), Vec::new());
    let mut new_indices = vec![0; nodes.len()];
    for (index, node) in nodes.iter().enumerate().filter(|&(index, _)| is_needed[index]) {
        ensure!(
            node.transform.is_finite(),
            "the transform of {} is not finite",
            quoted(&node.name)
        );
        let mut json = json!({ "name": node.name });
        if let Some(mesh) = node.mesh {
            json["mesh"] = mesh_indices[mesh].into();
            if node.name.is_empty() {
                json["name"] = meshes[mesh].name.as_str().into();
            }
        }
        if node.transform != DAffine3::IDENTITY {
            json["matrix"] = json!(DMat4::from(node.transform).to_cols_array());
        }
        let own = written.len();
        new_indices[index] = own;
        match node.parent.map(|parent| &mut written[new_indices[parent]]["children"]) {
            None => roots.push(own),
            Some(Value::Array(children)) => children.push(own.into()),
            Some(absent) => *absent = json!([own]),
        }
        written.push(json);
    }
    Ok((written, roots))
}

/// The arrays that the buffer will hold, each with a view and an accessor.
#[derive(Default)]
struct Buffer<'a> {
    arrays: Vec<&'a [u8]>,
    len: usize,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl<'a> Buffer<'a> {
    fn primitive(&mut self, primitive: &'a Primitive) -> Value {
        let mut attributes = json!({});
        let mut add = |name: &str, values: &'a [f32], width| {
            if !values.is_empty() {
                attributes[name] =
                    self.array(bytemuck::cast_slice(values), Component::F32, width).into();
            }
        };
        add("NORMAL", primitive.normals.as_flattened(), 3);
        // glTF numbers its sets with no gap.
        let sets = primitive.uvs.iter().filter(|uvs| !uvs.is_empty());
        sets.zip(["TEXCOORD_0", "TEXCOORD_1"])
            .for_each(|(uvs, name)| add(name, uvs.as_flattened(), 2));
        add("COLOR_0", primitive.colors.as_flattened(), 4);
        add("POSITION", primitive.positions.as_flattened(), 3);

        let points = primitive.positions.par_iter().with_min_len(memory::BLOCK);
        let bounds = points.map(|&it| [Vec3::from(it) + 0.0; 2]);
        let bounds = bounds.reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        if let Some(([min, max], positions)) = bounds.zip(self.accessors.last_mut()) {
            positions["min"] = json!(min.to_array());
            positions["max"] = json!(max.to_array());
        }
        let indices = self.array(bytemuck::cast_slice(&primitive.triangles), Component::U32, 1);
        json!({ "attributes": attributes, "indices": indices, "material": primitive.material })
    }

    /// Returns the index of its accessor.
    fn array(&mut self, bytes: &'a [u8], component: Component, width: usize) -> usize {
        let (kind, target) = match width {
            1 => ("SCALAR".into(), ELEMENT_ARRAY_BUFFER),
            _ => (format!("VEC{width}"), ARRAY_BUFFER),
        };
        let index = self.views.len();
        let count = bytes.len() / (width * component.size());
        self.views.push(json!({ "buffer": 0, "byteOffset": self.len, "byteLength": bytes.len(), "target": target }));
        self.accessors.push(json!({ "bufferView": index, "componentType": component as u32, "count": count, "type": kind }));
        self.arrays.push(bytes);
        self.len += bytes.len();
        index
    }
}
