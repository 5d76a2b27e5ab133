//! The nodes of a scene that show a mesh, and the meshes in their poses. Only the JSON is read, so
//! the limits on geometry apply before any buffer is.

use std::collections::HashMap;

use super::hierarchy::Hierarchy;
use super::schema::{Document, Instancing, Int};
use super::source::Source;
use super::vertices;
use crate::error::{Result, Within, element, label};
use crate::{Instance, limits};

/// A glTF mesh in one pose. Each becomes a [`Mesh`](crate::Mesh).
#[derive(Clone, Copy)]
pub(crate) struct PosedMesh<'a> {
    pub mesh: usize,
    pub skin: Option<usize>,
    pub weights: &'a [f32],
}

impl PosedMesh<'_> {
    /// Whether a skin or a morph target moves its vertices.
    pub fn is_deformed(&self) -> bool {
        self.skin.is_some() || self.weights.iter().any(|&weight| weight != 0.0)
    }
}

/// The mesh, the skin and the bits of a node's own weights.
type PoseKey = (usize, Option<usize>, Option<Vec<u32>>);

/// A node that shows a mesh.
pub(crate) struct Object {
    pub node: usize,
    /// Index into [`Objects::meshes`].
    pub mesh: usize,
    pub name: String,
    /// The number of instances that it becomes: 1, unless it has `EXT_mesh_gpu_instancing`.
    pub copies: usize,
}

#[derive(Default)]
pub(crate) struct Objects<'a> {
    pub meshes: Vec<PosedMesh<'a>>,
    pub list: Vec<Object>,
    pub instance_count: u64,
    mesh_indices: HashMap<PoseKey, usize>,
    triangle_count: u64,
}

impl<'a> Objects<'a> {
    pub fn new(source: &Source<'a>, hierarchy: &'a Hierarchy, nodes: &[usize]) -> Result<Self> {
        let mut objects = Self::default();
        for &node in nodes.iter().filter(|&&node| !hierarchy.hidden[node]) {
            let name = || label("node", node, &source.document.nodes[node].name);
            objects.add(source, hierarchy, node).within(name)?;
        }
        Ok(objects)
    }

    fn add(&mut self, source: &Source<'a>, hierarchy: &'a Hierarchy, node: usize) -> Result<()> {
        let document = source.document;
        let json = &document.nodes[node];
        let Some(Int(mesh)) = json.mesh else { return Ok(()) };
        let name = hierarchy.name(document, node, &element(&document.meshes, mesh, "mesh")?.name);
        let skin = json.skin.map(|skin| skin.0);
        let mesh = self.posed_mesh(source, mesh, skin, hierarchy.weights(document, node))?;
        let copies = json.extensions.instancing.as_ref().map_or(Ok(1), |i| copies(document, i))?;
        self.instance_count = self.instance_count.saturating_add(copies as u64);
        limits::check(self.instance_count, limits::INSTANCES, "instances")?;
        source.budget.charge(copies.max(1), size_of::<Instance>() + name.len())?;
        self.list.push(Object { node, mesh, name, copies });
        Ok(())
    }

    fn posed_mesh(
        &mut self,
        source: &Source<'a>,
        mesh: usize,
        skin: Option<usize>,
        own_weights: Option<&'a [f32]>,
    ) -> Result<usize> {
        let json = &source.document.meshes[mesh];
        let key = (mesh, skin, own_weights.map(|all| all.iter().map(|w| w.to_bits()).collect()));
        if let Some(&known) = self.mesh_indices.get(&key) {
            return Ok(known);
        }
        let weights = own_weights.unwrap_or(&json.weights);
        for (index, primitive) in json.primitives.iter().enumerate() {
            let checked = vertices::check_size(source, primitive, weights).and_then(|triangles| {
                self.triangle_count += triangles as u64;
                limits::check(self.triangle_count, limits::TRIANGLES, "triangles")
            });
            let checked = checked.within(|| label("primitive", index, ""));
            checked.within(|| label("mesh", mesh, &json.name))?;
        }
        let has_joints =
            json.primitives.iter().any(|primitive| primitive.attributes.contains_key("JOINTS_0"));
        self.meshes.push(PosedMesh { mesh, skin: skin.filter(|_| has_joints), weights });
        self.mesh_indices.insert(key, self.meshes.len() - 1);
        Ok(self.meshes.len() - 1)
    }

    /// The object of each of the scene's instances.
    pub fn by_instance(&self) -> Vec<&Object> {
        self.list.iter().flat_map(|object| std::iter::repeat_n(object, object.copies)).collect()
    }
}

fn copies(document: &Document, instancing: &Instancing) -> Result<usize> {
    let Some(&Int(accessor)) = instancing.attributes.values().next() else { return Ok(1) };
    Ok(element(&document.accessors, accessor, "accessor")?.count.0)
}
