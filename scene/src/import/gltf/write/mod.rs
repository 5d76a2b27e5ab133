//! Writes a glTF file back as one GLB, with edits.
//!
//! The JSON is edited as a tree, so what Kiln does not know is kept. Elements are only changed in
//! place or appended: an unknown extension may hold any index.

mod container;
mod geometry;
mod materials;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use self::container::Output;
use self::geometry::Reshaped;
use self::materials::Maps;
use super::materials::Materials;
use super::nodes::Tree;
use super::placement::{Placements, Shape};
use super::{Source, primitive};
use crate::error::{Error, Result, Within, element, ensure, label};
use crate::{ImportOptions, Primitive, Scene};

/// Changes to the file that a [`Scene`] was loaded from, which [`GlbEdits::apply`] writes as a GLB.
///
/// Indices are the scene's. An edit reaches only the given instances: a mesh or a material that
/// others share is split. The copies of one `EXT_mesh_gpu_instancing` node cannot be, so they all
/// take the edit of any, and edits that differ are refused.
///
/// ```no_run
/// use scene::{GlbEdits, ImportOptions, Scene};
///
/// let scene = Scene::load("crate.gltf")?;
/// let mut edits = GlbEdits::new(&scene);
/// edits.attach_occlusion(&scene.find_instances("Lid")?, std::fs::read("ao.png")?, 0);
/// std::fs::write("crate.glb", edits.apply("crate.gltf", &ImportOptions::default())?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct GlbEdits<'a> {
    scene: &'a Scene,
    pngs: Vec<Vec<u8>>,
    by_instance: BTreeMap<usize, Edit>,
}

/// What is done to one instance. The keys are its primitives.
#[derive(Debug, Default, PartialEq)]
struct Edit {
    maps: Maps,
    colors: BTreeMap<usize, Vec<[f32; 4]>>,
    geometry: BTreeMap<usize, Reshaped>,
}

impl<'a> GlbEdits<'a> {
    /// No changes yet. The scene may have gained tangents since it was loaded.
    pub fn new(scene: &'a Scene) -> Self {
        Self { scene, pngs: Vec::new(), by_instance: BTreeMap::new() }
    }

    /// Makes a PNG the occlusion texture of these instances, on UV set 0 or 1.
    pub fn attach_occlusion(&mut self, instances: &[usize], png: Vec<u8>, uv_set: usize) {
        let map = Some((self.pngs.len(), uv_set));
        self.pngs.push(png);
        instances.iter().for_each(|&instance| self.edit(instance).maps.occlusion = map);
    }

    /// Makes a PNG the normal map of these instances, and stores the tangents that they have in the
    /// scene. A skinned or morphed mesh keeps its own, since the scene's are those of one pose, or loses
    /// them if they were for a normal map on the other set.
    pub fn attach_normal_map(&mut self, instances: &[usize], png: Vec<u8>, uv_set: usize) {
        let map = Some((self.pngs.len(), uv_set));
        self.pngs.push(png);
        instances.iter().for_each(|&instance| self.edit(instance).maps.normal = map);
    }

    /// Sets `COLOR_0`: linear RGBA for each of the primitive's vertices, clamped to glTF's 0 to 1.
    pub fn set_colors(&mut self, instance: usize, primitive: usize, colors: Vec<[f32; 4]>) {
        self.edit(instance).colors.insert(primitive, colors);
    }

    /// Replaces a primitive's positions, normals, tangents and triangles with those of `geometry`.
    ///
    /// `origins` has the place of each new vertex on the old surface: a triangle, and the weights of
    /// its second and third corner. The file's other attributes are interpolated there.
    pub fn replace_geometry(
        &mut self,
        instance: usize,
        primitive: usize,
        geometry: Primitive,
        origins: Vec<(u32, [f32; 2])>,
    ) {
        self.edit(instance).geometry.insert(primitive, Reshaped { geometry, origins });
    }

    fn edit(&mut self, instance: usize) -> &mut Edit {
        self.by_instance.entry(instance).or_default()
    }

    /// Reads the scene's file again, with the options it was loaded with, and returns a GLB that
    /// holds every buffer and image. Data that an edit replaces stays in it, unused.
    pub fn apply(&self, path: impl AsRef<Path>, options: &ImportOptions) -> Result<Vec<u8>> {
        let path = path.as_ref();
        self.write(path, options).within(|| path.display())
    }

    fn write(&self, path: &Path, options: &ImportOptions) -> Result<Vec<u8>> {
        let (text, binary_chunk) = super::container::read(path)?;
        let document = super::container::parse(&text)?;
        let source = Source::new(&document, binary_chunk, path, options)?;
        let tree = Tree::new(&document)?;
        let placements =
            Placements::new(&source, &tree, &tree.scene_nodes(&source, options.scene)?)?;
        let materials = Materials::new(&source, &placements.shapes)?;
        let mut output = Output::new(&source, &text)?;

        let (mut mapped, mut repeats) = (Vec::new(), false);
        for Variant { shape, edit, nodes, is_last_user } in self.variants(&source, &placements)? {
            let (model, shape) =
                (element(&self.scene.meshes, shape, "mesh")?, &placements.shapes[shape]);
            let json = &document.meshes[shape.mesh];
            let mut mesh = shape.mesh;
            if !is_last_user {
                mesh = output.push("meshes", output.json["meshes"][mesh].clone());
                nodes.iter().for_each(|&node| output.json["nodes"][node]["mesh"] = mesh.into());
            }
            let parts = primitive::with_triangles(&source, json)?;
            ensure!(parts.len() == model.primitives.len(), "{CHANGED}");
            for &part in edit.colors.keys().chain(edit.geometry.keys()) {
                element(&parts, part, "primitive")?;
            }
            for (part, (&index, model)) in parts.iter().zip(&model.primitives).enumerate() {
                let stored = &json.primitives[index];
                let binding = materials.binding(stored.material);
                let tangent_set = materials.get(binding).normal_texture.map(|map| map.uv_set);
                let posed = is_posed(shape);
                let target = geometry::Target { mesh, index, stored, model, posed, tangent_set };
                let maps = geometry::write(&source, &mut output, &target, edit, part)
                    .and_then(|()| edit.maps.on(stored, binding.uv_sets))
                    .within(|| label("primitive", index, ""))
                    .within(|| label("mesh", shape.mesh, &json.name))?;
                mapped.push((mesh, index, maps));
                repeats |= edit.maps.repeat_on(model);
            }
        }
        materials::attach(&mut output, &materials, &self.pngs, &mapped, repeats)?;
        output.into_glb()
    }

    /// The edited nodes, in groups that can go on sharing a mesh.
    fn variants(&self, source: &Source, placements: &Placements) -> Result<Vec<Variant<'_>>> {
        let origins = placements.nodes_and_shapes();
        ensure!(origins.len() == self.scene.instances.len(), "{CHANGED}");
        let mut by_node = BTreeMap::new();
        for (&instance, edit) in &self.by_instance {
            let &(node, shape) = element(&origins, instance, "instance")?;
            if by_node.insert(node, (shape, edit)).is_some_and(|(_, other)| other != edit) {
                let feature =
                    "changing the copies of one EXT_mesh_gpu_instancing node in different ways";
                return Err(Error::unsupported(feature, "export the scene without GPU instances"))
                    .within(|| label("node", node, &source.document.nodes[node].name));
            }
        }
        let mut by_shape = BTreeMap::<usize, Vec<Variant>>::new();
        for (node, (shape, edit)) in by_node {
            let variants = by_shape.entry(shape).or_default();
            match variants.iter_mut().find(|variant| variant.edit == edit) {
                Some(variant) => variant.nodes.push(node),
                None => {
                    variants.push(Variant { shape, edit, nodes: vec![node], is_last_user: false })
                }
            }
        }
        let mut users = BTreeMap::<usize, usize>::new();
        for mesh in source.document.nodes.iter().filter_map(|node| node.mesh) {
            *users.entry(mesh.0).or_default() += 1;
        }
        let mut variants: Vec<_> = by_shape.into_values().flatten().collect();
        for variant in &mut variants {
            let users = users.entry(placements.shapes[variant.shape].mesh).or_default();
            *users -= variant.nodes.len();
            variant.is_last_user = *users == 0;
        }
        Ok(variants)
    }
}

const CHANGED: &str = "it is not the file that the scene was loaded from, or it has changed since";

/// Nodes with one shape and one edit.
struct Variant<'a> {
    shape: usize,
    edit: &'a Edit,
    nodes: Vec<usize>,
    /// No other node is left with the stored mesh, so that can be edited in place.
    is_last_user: bool,
}

fn is_posed(shape: &Shape) -> bool {
    shape.skin.is_some() || shape.weights.iter().any(|&weight| weight != 0.0)
}

/// An index or a size, which glTF may write as `3.0`.
fn whole(value: &Value) -> Option<usize> {
    value.as_f64().map(|number| number as usize)
}

/// Serde reads a struct from an array too, but only an object can be edited by name.
fn object<'a>(value: &'a mut Value, what: &str) -> Result<&'a mut serde_json::Map<String, Value>> {
    value.as_object_mut().ok_or_else(|| Error::invalid(format_args!("{what} is not an object")))
}
