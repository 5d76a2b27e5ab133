//! Gives meshes the UVs of an atlas, and nodes their places in it.
//!
//! `MOZ_lightmap` belongs to a material. So each node gets materials and a mesh of its own, which shares its
//! accessors with the others'.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::geometry::{self, Target};
use super::materials::{CLAMP_TO_EDGE, material_indices};
use super::output::Output;
use super::values::{entries, object, whole};
use crate::Scene;
use crate::digests::CHANGED;
use crate::error::{Error, Result, Within, element, ensure, label};
use crate::gltf::objects::{Object, Objects};
use crate::gltf::source::Source;
use crate::gltf::used_materials::UsedMaterials;
use crate::gltf::vertices;
use crate::read::copy_transforms;

pub(super) const MOZ_LIGHTMAP: &str = "MOZ_lightmap";
pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(super) const TRANSFORM: &str = "KHR_texture_transform";
const LINEAR: u32 = 9729;

/// The UVs at the corners of each triangle of a primitive. One that is left out of the atlas has none.
pub type CornerUvs = Vec<[[f32; 2]; 3]>;

/// An atlas, as the file gets it.
#[derive(Debug, Default)]
pub struct AtlasEdit {
    /// For each primitive of each of the scene's meshes.
    pub meshes: Vec<Vec<CornerUvs>>,
    /// For each instance.
    pub placements: Vec<Option<Placement>>,
    /// A PNG for each page. Without any, no material changes.
    pub pages: Vec<Vec<u8>>,
    /// Whether each instance gets UVs of its own, which are those of the page.
    pub is_separate: bool,
}

/// Where an instance lies in an atlas.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The index of its page.
    pub page: u32,
    /// Multiplies its mesh's UVs.
    pub scale: [f64; 2],
    /// Is added to them next.
    pub offset: [f64; 2],
    /// The irradiance that white stands for in its part of the page.
    pub intensity: f32,
}

/// A mesh with the UVs of the atlas.
struct Template {
    json: Value,
    /// The index of each primitive that has them, their set, and their values.
    mapped: Vec<(usize, usize, Vec<[f32; 2]>)>,
}

/// Hands out the place of an element that is no longer used to its first copy.
struct Copies {
    list: &'static str,
    originals: Vec<Value>,
    in_use: BTreeSet<usize>,
}

impl Copies {
    fn new(output: &mut Output, list: &'static str, in_use: BTreeSet<usize>) -> Self {
        let originals = entries(&mut output.json, list).map(|entry| entry.clone()).collect();
        Self { list, originals, in_use }
    }

    fn add(&mut self, output: &mut Output, original: Option<usize>, copy: Value) -> usize {
        match original.filter(|&index| self.in_use.insert(index)) {
            Some(index) => {
                output.json[self.list][index] = copy;
                index
            }
            None => output.push(self.list, copy),
        }
    }
}

pub(super) struct Writer<'a> {
    pub scene: &'a Scene,
    pub edit: &'a AtlasEdit,
    pub source: &'a Source<'a>,
    pub objects: &'a Objects<'a>,
    pub used: &'a UsedMaterials,
}

impl Writer<'_> {
    pub(super) fn write(&self, output: &mut Output) -> Result<()> {
        let Self { edit, objects, .. } = *self;
        ensure!(objects.instance_count == edit.placements.len() as u64, "{CHANGED}");
        let mut placements = &edit.placements[..];
        let mut by_mesh = BTreeMap::<usize, Vec<(&Object, &[Option<Placement>])>>::new();
        for object in &objects.list {
            let own = placements.split_off(..object.copies).expect("they have been counted");
            if own.iter().any(Option::is_some) {
                by_mesh.entry(object.mesh).or_default().push((object, own));
            }
        }
        let templates = by_mesh.keys().map(|&mesh| self.template(output, mesh));
        let mut templates = templates.collect::<Result<Vec<_>>>()?;
        let nodes = BTreeSet::from_iter(by_mesh.values().flatten().map(|(object, _)| object.node));
        let (mut meshes, mut materials) = self.copies(output, &nodes, &mut templates);
        let textures = self.textures(output)?;

        for ((&mesh, users), template) in by_mesh.iter().zip(templates) {
            let original = Some(objects.meshes[mesh].mesh);
            let mut shared = None;
            for &(object, placements) in users {
                for (node, placement) in self.nodes(output, object)?.into_iter().zip(placements) {
                    let own = placement.filter(|_| edit.is_separate || !textures.is_empty());
                    let mesh = match own {
                        None => *shared.get_or_insert_with(|| {
                            meshes.add(output, original, template.json.clone())
                        }),
                        Some(placement) => {
                            let json = match edit.is_separate {
                                true => template.moved(output, placement)?,
                                false => {
                                    template.lit(output, &mut materials, placement, &textures)?
                                }
                            };
                            meshes.add(output, original, json)
                        }
                    };
                    let node = &mut output.json["nodes"][node];
                    node["mesh"] = mesh.into();
                    // Extras of another kind are the author's, and stay.
                    if let Some(Placement { page, scale, offset, .. }) = placement
                        && !edit.is_separate
                        && (node["extras"].is_null() || node["extras"].is_object())
                    {
                        node["extras"]["lightmap"] =
                            json!({"page": page, "scale": scale, "offset": offset});
                    }
                }
            }
        }
        let has_instancing = |node: &Value| !node["extensions"][INSTANCING].is_null();
        if !entries(&mut output.json, "nodes").any(|node| has_instancing(node)) {
            output.undeclare(INSTANCING);
        }
        Ok(())
    }

    fn template(&self, output: &mut Output, mesh: usize) -> Result<Template> {
        let Self { scene, edit, source, objects, used } = *self;
        let (model, uvs) =
            (element(&scene.meshes, mesh, "mesh")?, element(&edit.meshes, mesh, "mesh")?);
        let posed = &objects.meshes[mesh];
        let stored = &source.document.meshes[posed.mesh];
        let indices = vertices::with_triangles(source, stored)?;
        ensure!(indices.len() == model.primitives.len() && indices.len() == uvs.len(), "{CHANGED}");
        let original = output.json["meshes"][posed.mesh].clone();
        let mut mapped = Vec::new();
        for ((&index, model), corners) in indices.iter().zip(&model.primitives).zip(uvs) {
            if corners.is_empty() {
                continue;
            }
            let primitive = &stored.primitives[index];
            let target = Target {
                mesh: posed.mesh,
                index,
                stored: primitive,
                model,
                is_deformed: posed.is_deformed(),
                tangent_set: None,
            };
            let sets = used.get(source.material_of(primitive)).uv_sets;
            let is_kept = !edit.is_separate
                && sets.stored[1] == 1
                && sets.unpackings[1].is_none()
                && !model.uvs[1].is_empty()
                && corners.iter().copied().eq(model.corner_uvs(1));
            if is_kept {
                mapped.push((index, 1, Vec::new()));
                continue;
            }
            let set = free_set(output, &mut original["primitives"][index].clone());
            let values = match edit.is_separate && set != 1 {
                true => Err(Error::invalid(
                    "a texture reads its TEXCOORD_1, which so cannot be replaced",
                )),
                false => geometry::write_uvs(source, output, &target, set, corners),
            };
            let values = values
                .within(|| label("primitive", index, ""))
                .within(|| label("mesh", posed.mesh, &stored.name))?;
            mapped.push((index, set, values));
        }
        let json = std::mem::replace(&mut output.json["meshes"][posed.mesh], original);
        Ok(Template { json, mapped })
    }

    /// The file's meshes and materials, of which those stay that something outside the atlas uses.
    fn copies(
        &self,
        output: &mut Output,
        nodes: &BTreeSet<usize>,
        templates: &mut [Template],
    ) -> (Copies, Copies) {
        let meshes_of = |is_placed: bool| {
            let all = self.source.document.nodes.iter().enumerate();
            let some = all.filter(|(index, _)| nodes.contains(index) == is_placed);
            BTreeSet::from_iter(some.filter_map(|(_, node)| Some(node.mesh?.0)))
        };
        let (replaced, staying) = (meshes_of(true), meshes_of(false));
        let mut materials = BTreeSet::new();
        let mut keep = |primitive: &mut Value| {
            materials.extend(material_indices(primitive).filter_map(|index| whole(index)));
        };
        for (index, mesh) in entries(&mut output.json, "meshes").enumerate() {
            if staying.contains(&index) || !replaced.contains(&index) {
                entries(mesh, "primitives").for_each(&mut keep);
            }
        }
        for Template { json, mapped } in templates {
            let is_unmapped =
                |index: &usize| mapped.binary_search_by_key(index, |it| it.0).is_err();
            let all = entries(json, "primitives").enumerate();
            all.filter(|(index, _)| is_unmapped(index)).for_each(|(_, it)| keep(it));
        }
        (Copies::new(output, "meshes", staying), Copies::new(output, "materials", materials))
    }

    /// Mipmaps would blend neighbouring charts, so the sampler has none.
    fn textures(&self, output: &mut Output) -> Result<Vec<usize>> {
        if self.edit.pages.is_empty() {
            return Ok(Vec::new());
        }
        output.declare(MOZ_LIGHTMAP);
        output.declare(TRANSFORM);
        let sampler = json!({
            "magFilter": LINEAR, "minFilter": LINEAR, "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE,
        });
        let sampler = output.push("samplers", sampler);
        let texture = |(page, png): (usize, &Vec<u8>)| {
            let view = output.view(png, json!({}))?;
            let name = format!("lightmap {page}");
            let image = json!({"name": name, "bufferView": view, "mimeType": "image/png"});
            let image = output.push("images", image);
            Ok(output.push("textures", json!({"source": image, "sampler": sampler})))
        };
        self.edit.pages.iter().enumerate().map(texture).collect()
    }

    /// A node for each of an object's instances. GPU instances become children, since each has its own place.
    fn nodes(&self, output: &mut Output, instanced: &Object) -> Result<Vec<usize>> {
        let stored = &self.source.document.nodes[instanced.node];
        let Some(instancing) = &stored.extensions.instancing else {
            return Ok(vec![instanced.node]);
        };
        let parent = object(&mut output.json["nodes"][instanced.node], "a node")?;
        parent.remove("mesh");
        let inherited = ["weights", "skin"].map(|name| Some((name, parent.remove(name)?)));
        let extras = parent.get("extras").map(|extras| ("extras", extras.clone()));
        if let Some(Value::Object(extensions)) = parent.get_mut("extensions") {
            extensions.remove(INSTANCING);
            if extensions.is_empty() {
                parent.remove("extensions");
            }
        }
        let mut children = Vec::new();
        for transform in copy_transforms(self.source, instancing, instanced.copies)? {
            let matrix = glam::DMat4::from(transform).to_cols_array();
            let mut child = json!({"name": instanced.name, "matrix": matrix});
            for (name, value) in inherited.iter().chain([&extras]).flatten() {
                child[name] = value.clone();
            }
            children.push(output.push("nodes", child));
        }
        let all = stored.children.iter().map(|child| child.0).chain(children.iter().copied());
        output.json["nodes"][instanced.node]["children"] = all.collect();
        Ok(children)
    }
}

impl Template {
    /// A copy whose UVs are those of the page. Further pages lie in UDIM tiles.
    fn moved(
        &self,
        output: &mut Output,
        Placement { page, scale, offset, .. }: Placement,
    ) -> Result<Value> {
        let tile = [f64::from(page % 10), -f64::from(page / 10)];
        let moved = |uv: &[f32; 2]| {
            [0, 1]
                .map(|axis| (f64::from(uv[axis]) * scale[axis] + offset[axis] + tile[axis]) as f32)
        };
        let mut json = self.json.clone();
        for (index, set, uvs) in &self.mapped {
            let name = format!("TEXCOORD_{set}");
            let values = (uvs.iter().flat_map(moved).collect(), 2);
            json["primitives"][index]["attributes"][&name] = output.floats(&name, &values)?.into();
        }
        Ok(json)
    }

    /// A copy whose materials, those of its variants included, have the lightmap.
    fn lit(
        &self,
        output: &mut Output,
        materials: &mut Copies,
        Placement { page, scale, offset, intensity }: Placement,
        textures: &[usize],
    ) -> Result<Value> {
        let texture = element(textures, page as usize, "page")?;
        let mut json = self.json.clone();
        let mut copies = BTreeMap::new();
        for &(index, set, _) in &self.mapped {
            let primitive = &mut json["primitives"][index];
            object(primitive, "a primitive")?.entry("material").or_insert(Value::Null);
            for reference in material_indices(primitive) {
                let original = whole(reference);
                if let Entry::Vacant(entry) = copies.entry((original, set)) {
                    let mut material = match original {
                        Some(index) => element(&materials.originals, index, "material")?.clone(),
                        None => json!({}),
                    };
                    let extensions = object(&mut material, "a material")?.entry("extensions");
                    let lightmap = json!({
                        "index": texture, "texCoord": set, "intensity": intensity,
                        "extensions": {TRANSFORM: {"offset": offset, "scale": scale}},
                    });
                    object(extensions.or_insert(json!({})), "a material's extensions")?
                        .insert(MOZ_LIGHTMAP.into(), lightmap);
                    entry.insert(materials.add(output, original, material));
                }
                *reference = copies[&(original, set)].into();
            }
        }
        Ok(json)
    }
}

/// The first UV set from 1 that no texture of a primitive reads.
fn free_set(output: &Output, primitive: &mut Value) -> usize {
    fn collect(value: &Value, sets: &mut BTreeSet<usize>) {
        let members = value.as_object().into_iter().flatten();
        for (name, value) in
            members.filter(|(name, _)| !["extras", MOZ_LIGHTMAP].contains(&&name[..]))
        {
            sets.extend(whole(value).filter(|_| name == "texCoord"));
            collect(value, sets);
        }
    }
    let mut sets = BTreeSet::new();
    for material in material_indices(primitive).filter_map(|index| whole(index)) {
        collect(&output.json["materials"][material], &mut sets);
    }
    (1..).find(|set| !sets.contains(set)).expect("the sets are finite")
}
