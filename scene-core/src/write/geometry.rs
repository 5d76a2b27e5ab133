//! Gives a primitive new attributes, or new vertices altogether.

use std::collections::{BTreeMap, HashMap};

use glam::{DVec3, Vec3};
use kernel_std::math::{Vec4, vec4};
use serde_json::{Value, json};

use super::edits::{Edit, Reshaped};
use super::output::Output;
use super::values::object;
use crate::Primitive;
use crate::digests::CHANGED;
use crate::error::{Error, Result, Within, element, ensure};
use crate::gltf::accessor::Accessor;
use crate::gltf::schema;
use crate::gltf::source::Source;
use crate::gltf::vertices::Vertices;
use crate::memory::allocate;
use crate::model::{unit_tangent, widen};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// A primitive of the output, and what it was in the file and in the scene.
pub(super) struct Target<'a> {
    pub mesh: usize,
    pub index: usize,
    pub stored: &'a schema::Primitive,
    pub model: &'a Primitive,
    pub is_deformed: bool,
    /// The UV set of its old normal map, which any stored tangents are for.
    pub tangent_set: Option<usize>,
}

/// A new vertex as a weighted sum of the importer's vertices, the heaviest first.
type Blend = [(u32, f32); 3];

/// The values of an attribute, and how many make an element.
type Attribute = (Vec<f32>, usize);

/// What changes in a primitive's vertices.
#[derive(Default)]
struct Rewrite {
    /// The new vertices and triangles, unless the old ones will do.
    topology: Option<(Vec<Blend>, Vec<[u32; 3]>)>,
    /// Attributes that are not taken from the file. One with no values is removed.
    given: BTreeMap<&'static str, Attribute>,
}

pub(super) fn write(
    source: &Source,
    output: &mut Output,
    target: &Target,
    edit: &Edit,
    primitive: usize,
) -> Result<()> {
    let model = target.model;
    let colors = edit.colors.get(&primitive);
    let reshaped = edit.geometry.get(&primitive);
    let maps = edit.maps(primitive);
    let with_tangents = maps.normal.is_some() && !target.is_deformed && !model.tangents.is_empty();
    // Tangents for another UV set would be wrong. Without any, a viewer makes MikkTSpace's.
    let drops_tangents = target.is_deformed
        && maps.normal.zip(target.tangent_set).is_some_and(|((_, new), old)| new != old);
    // A baked base colour holds the vertex colours, which would multiply it once more.
    let drops_colors =
        maps.base_color.is_some() && target.stored.attributes.contains_key("COLOR_0");
    let drops_any = drops_tangents || drops_colors;
    if colors.is_none() && reshaped.is_none() && !with_tangents && !drops_any {
        return Ok(());
    }
    model.validate()?;
    let (vertices, triangles) = Vertices::new(source, target.stored, &[], &|_| {})?;
    let count = vertices.kept.len();
    ensure!(
        triangles.len() == model.triangles.len() && count <= model.positions.len(),
        "{CHANGED}"
    );
    let mut rewrite = match reshaped {
        Some(_) if target.is_deformed => {
            let remedy = "export it with no skin, and with morph weights of zero";
            return Err(Error::unsupported("reshaping a skinned or morphed mesh", remedy));
        }
        Some(reshaped) => reshape(reshaped, &triangles)?,
        None if with_tangents => add_tangents(model, &vertices, &triangles)?,
        None if drops_tangents => {
            Rewrite { topology: None, given: [("TANGENT", (vec![], 4))].into() }
        }
        None => Rewrite::default(),
    };
    if rewrite.topology.is_none() && (drops_any || !vertices.are_as_stored()) {
        rewrite.topology = Some(((0..count as u32).map(copy_of).collect(), triangles));
    }
    if drops_colors {
        // glTF wants no gap among the sets, so before another this one turns white.
        let is_last = !target.stored.attributes.contains_key("COLOR_1");
        let whites = rewrite.topology.as_ref().filter(|_| !is_last).map_or(0, |it| it.0.len());
        rewrite.given.insert("COLOR_0", (vec![1.0; 3 * whites], 3));
    }
    if let Some(colors) = colors {
        let found = colors.len();
        let wanted = model.positions.len();
        ensure!(found == wanted, "there are {found} colours for {wanted} vertices");
        let color = |vertex: u32| Vec4::from(colors[vertex as usize]);
        let blended: Vec<Vec4> = match &rewrite.topology {
            Some((blends, _)) => blends.iter().map(|blend| mix(blend, color)).collect(),
            None => (0..count as u32).map(color).collect(),
        };
        let values = blended.iter().flat_map(|color| color.to_array()).map(unit_interval);
        rewrite.given.insert("COLOR_0", (values.collect(), 4));
    }
    store(source, output, target, &vertices, &rewrite)
}

/// Gives a primitive a UV set, given corner by corner, and splits its vertices where that has seams. glTF wants
/// no gap among the sets, so any lower one that it lacks gets the same values. Returns those of each vertex.
pub(super) fn write_uvs(
    source: &Source,
    output: &mut Output,
    target: &Target,
    set: usize,
    corners: &[[[f32; 2]; 3]],
) -> Result<Vec<[f32; 2]>> {
    let (vertices, triangles) = Vertices::new(source, target.stored, &[], &|_| {})?;
    ensure!(triangles.len() == corners.len(), "{CHANGED}");
    let (mut blends, mut uvs) = (Vec::new(), Vec::new());
    let mut numbers = HashMap::new();
    let renumber = |(stored, corners): (&[u32; 3], &[[f32; 2]; 3])| {
        [0, 1, 2].map(|i| {
            *numbers.entry((stored[i], corners[i].map(f32::to_bits))).or_insert_with(|| {
                blends.push(copy_of(stored[i]));
                uvs.push(corners[i]);
                uvs.len() as u32 - 1
            })
        })
    };
    let triangles = triangles.iter().zip(corners).map(renumber).collect();
    let rewrite = Rewrite { topology: Some((blends, triangles)), ..Rewrite::default() };
    store(source, output, target, &vertices, &rewrite)?;
    let accessor = output.floats("TEXCOORD", &floats(&uvs))?;
    let attributes =
        &mut output.json["meshes"][target.mesh]["primitives"][target.index]["attributes"];
    for other in 0..=set {
        let attribute = &mut attributes[format!("TEXCOORD_{other}")];
        if other == set || attribute.is_null() {
            *attribute = accessor.into();
        }
    }
    Ok(uvs)
}

/// Clamps to 0 to 1, and takes NaN to 0.
fn unit_interval(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

fn copy_of(vertex: u32) -> Blend {
    [(vertex, 1.0), (vertex, 0.0), (vertex, 0.0)]
}

fn mix(blend: &Blend, value: impl Fn(u32) -> Vec4) -> Vec4 {
    let terms = blend.iter().filter(|(_, weight)| *weight != 0.0);
    terms.fold(Vec4::ZERO, |sum, &(vertex, weight)| sum + value(vertex) * weight)
}

fn floats<const N: usize>(values: &[[f32; N]]) -> Attribute {
    (values.as_flattened().to_vec(), N)
}

fn reshape(Reshaped { geometry, origins }: &Reshaped, triangles: &[[u32; 3]]) -> Result<Rewrite> {
    geometry.validate()?;
    let found = origins.len();
    let wanted = geometry.positions.len();
    ensure!(found == wanted, "there are {found} origins for {wanted} vertices");
    ensure!(!geometry.triangles.is_empty(), "the new geometry has no triangle");
    let blend = |&(triangle, [x, y]): &(u32, [f32; 2])| {
        let &[a, b, c] = element(triangles, triangle as usize, "triangle")?;
        let mut blend = [(a, 1.0 - x - y), (b, x), (c, y)];
        blend.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(blend)
    };
    let tangents = if geometry.normals.is_empty() { &[][..] } else { &geometry.tangents };
    Ok(Rewrite {
        topology: Some((
            origins.iter().map(blend).collect::<Result<_>>()?,
            geometry.triangles.clone(),
        )),
        given: BTreeMap::from([
            ("POSITION", floats(&geometry.positions)),
            ("NORMAL", floats(&geometry.normals)),
            ("TANGENT", floats(tangents)),
        ]),
    })
}

/// glTF ignores tangents that come without normals, so flat triangles get theirs too.
fn add_tangents(model: &Primitive, vertices: &Vertices, triangles: &[[u32; 3]]) -> Result<Rewrite> {
    if !model.normals.is_empty() && model.positions.len() == vertices.kept.len() {
        let stored = vertices.open("TANGENT", 4..=4)?;
        let is_stored = stored.is_some_and(|stored| {
            let tangents =
                vertices.kept.iter().map(|&i| unit_tangent(stored.floats(i as usize, 0.0)));
            tangents.eq(model.tangents.iter().copied().map(Some))
        });
        let given = (!is_stored).then(|| ("TANGENT", floats(&model.tangents)));
        return Ok(Rewrite { topology: None, given: given.into_iter().collect() });
    }
    let mut blends = Vec::new();
    let mut normals = Vec::new();
    let mut tangents = Vec::new();
    let mut numbers = HashMap::new();
    let renumber = |(&corners, stored): (&[u32; 3], &[u32; 3])| {
        let flat = model.face_normal(corners).unwrap_or(DVec3::Z).as_vec3().to_array();
        [0, 1, 2].map(|i| {
            let normal = model.normals.get(corners[i] as usize).copied().unwrap_or(flat);
            *numbers.entry((corners[i], normal.map(f32::to_bits))).or_insert_with(|| {
                blends.push(copy_of(stored[i]));
                normals.push(normal);
                tangents.push(model.tangents[corners[i] as usize]);
                blends.len() as u32 - 1
            })
        })
    };
    let triangles = model.triangles.iter().zip(triangles).map(renumber).collect();
    let given = BTreeMap::from([("NORMAL", floats(&normals)), ("TANGENT", floats(&tangents))]);
    Ok(Rewrite { topology: Some((blends, triangles)), given })
}

fn store(
    source: &Source,
    output: &mut Output,
    target: &Target,
    vertices: &Vertices,
    rewrite: &Rewrite,
) -> Result<()> {
    let mut json = output.json["meshes"][target.mesh]["primitives"][target.index].take();
    let removed = |name: &str| rewrite.given.get(name).is_some_and(|(values, _)| values.is_empty());
    for (&name, values) in rewrite.given.iter().filter(|(name, _)| !removed(name)) {
        json["attributes"][name] = output.floats(name, values)?.into();
    }
    object(&mut json["attributes"], "its attributes")?.retain(|name, _| !removed(name));

    if let Some((blends, triangles)) = &rewrite.topology {
        let resampler = Resampler { blends, kept: &vertices.kept };
        for name in
            target.stored.attributes.keys().filter(|name| !rewrite.given.contains_key(&name[..]))
        {
            if let Some(accessor) = vertices.open(name, 1..=4)? {
                json["attributes"][name] = resampler.write(output, name, &accessor, false)?.into();
            }
        }
        for (number, offsets) in target.stored.targets.iter().enumerate() {
            object(&mut json["targets"][number], "a morph target")?
                .retain(|name, _| !removed(name));
            for (name, &index) in offsets.iter().filter(|(name, _)| !removed(name)) {
                let accessor = Accessor::open(source, index)
                    .and_then(|accessor| accessor.shaped(vertices.count, 1..=4))
                    .within(|| format!("{name} of morph target {number}"))?;
                json["targets"][number][name] =
                    resampler.write(output, name, &accessor, true)?.into();
            }
        }
        let view = output
            .view(bytemuck::cast_slice(triangles), json!({"target": ELEMENT_ARRAY_BUFFER}))?;
        json["indices"] =
            output.push("accessors", accessor(view, UNSIGNED_INT, 3 * triangles.len(), 1)).into();
        let members = object(&mut json, "it")?;
        members.remove("mode");
        if let Some(Value::Object(extensions)) = members.get_mut("extensions") {
            extensions.remove("KHR_draco_mesh_compression");
        }
    }
    output.json["meshes"][target.mesh]["primitives"][target.index] = json;
    Ok(())
}

/// Carries the file's attributes over to new vertices.
struct Resampler<'a> {
    blends: &'a [Blend],
    /// For each of the importer's vertices, its index in the accessors.
    kept: &'a [u32],
}

impl Resampler<'_> {
    fn write(
        &self,
        output: &mut Output,
        name: &str,
        stored: &Accessor,
        is_offset: bool,
    ) -> Result<usize> {
        if ["JOINTS_", "WEIGHTS_", "_"].iter().any(|prefix| name.starts_with(prefix)) {
            return self.copy_nearest(output, stored);
        }
        let mut values = allocate(self.blends.len() * stored.width)?;
        for (slot, blend) in values.chunks_exact_mut(stored.width).zip(self.blends) {
            let mut value =
                mix(blend, |i| stored.floats(self.kept[i as usize] as usize, 0.0).into());
            if !is_offset && matches!(name, "NORMAL" | "TANGENT") {
                // Quantised directions are not quite of unit length.
                let direction: Vec3 =
                    widen([value.x, value.y, value.z]).normalize_or(DVec3::Z).as_vec3();
                let sign = if value.w < 0.0 { -1.0 } else { 1.0 };
                value = vec4(direction.x, direction.y, direction.z, sign);
            } else if !is_offset && name.starts_with("COLOR_") {
                value = value.to_array().map(unit_interval).into();
            }
            slot.copy_from_slice(&value.to_array()[..stored.width]);
        }
        output.floats(name, &(values, stored.width))
    }

    /// For values that have no mean, such as the numbers of joints.
    fn copy_nearest(&self, output: &mut Output, stored: &Accessor) -> Result<usize> {
        let size = stored.width * stored.component.size();
        let stride = size.next_multiple_of(4);
        let mut bytes = allocate(self.blends.len() * stride)?;
        for (slot, [(vertex, _), ..]) in bytes.chunks_exact_mut(stride).zip(self.blends) {
            slot[..size]
                .copy_from_slice(&stored.element(self.kept[*vertex as usize] as usize)[..size]);
        }
        let view = output.view(&bytes, json!({"target": ARRAY_BUFFER, "byteStride": stride}))?;
        let mut json = accessor(view, stored.component as u32, self.blends.len(), stored.width);
        json["normalized"] = stored.normalized.into();
        Ok(output.push("accessors", json))
    }
}

impl Output {
    /// Adds the accessor of an attribute, and returns its index.
    pub(super) fn floats(&mut self, name: &str, (values, width): &Attribute) -> Result<usize> {
        let view = self.view(bytemuck::cast_slice(values), json!({"target": ARRAY_BUFFER}))?;
        let mut json = accessor(view, FLOAT, values.len() / width, *width);
        if name == "POSITION" {
            let ends = |pick: fn(f32, f32) -> f32| -> Value {
                let along = |axis| values.iter().skip(axis).step_by(*width).copied().reduce(pick);
                (0..*width).map(along).collect()
            };
            json["min"] = ends(f32::min);
            json["max"] = ends(f32::max);
        }
        Ok(self.push("accessors", json))
    }
}

fn accessor(view: usize, component: u32, count: usize, width: usize) -> Value {
    let kind = if width == 1 { "SCALAR".into() } else { format!("VEC{width}") };
    json!({"bufferView": view, "componentType": component, "count": count, "type": kind})
}
