//! Sorts the edited nodes into groups that can go on sharing a mesh.

use std::collections::{BTreeMap, HashMap};

use super::edits::{Edit, GlbEdits};
use crate::digests::CHANGED;
use crate::error::{Error, Result, Within, element, ensure, label};
use crate::gltf::objects::Objects;
use crate::gltf::source::Source;

/// Nodes that have the same mesh, pose and edit.
pub(super) struct Group<'a> {
    /// The scene's index of the mesh.
    pub mesh: usize,
    pub edit: &'a Edit,
    pub nodes: Vec<usize>,
    /// Whether no other node is left with the file's mesh, which can then be edited in place.
    pub is_last_user: bool,
}

/// With `are_placeholders`, colours count as different even where they are equal.
pub(super) fn find<'a>(
    edits: &'a GlbEdits,
    source: &Source,
    objects: &Objects,
    are_placeholders: bool,
) -> Result<Vec<Group<'a>>> {
    let by_instance = objects.by_instance();
    ensure!(by_instance.len() == edits.scene.instances.len(), "{CHANGED}");
    let mut by_node = BTreeMap::new();
    for (&instance, edit) in &edits.by_instance {
        let object = element(&by_instance, instance, "instance")?;
        if let Some((_, other)) = by_node.insert(object.node, (object.mesh, edit))
            && (other != edit || are_placeholders && !edit.colors.is_empty())
        {
            let feature =
                "changing the copies of one EXT_mesh_gpu_instancing node in different ways";
            return Err(Error::unsupported(feature, "export the scene without GPU instances"))
                .within(|| label("node", object.node, &source.document.nodes[object.node].name));
        }
    }

    let mut by_mesh = BTreeMap::<usize, Vec<Group>>::new();
    // The groups of a mesh that an edit may be equal to. Each of its nodes can have one of its own.
    let mut alike = HashMap::<_, Vec<usize>>::new();
    for (node, (mesh, edit)) in by_node {
        let groups = by_mesh.entry(mesh).or_default();
        let alike = alike.entry((mesh, edit.key())).or_default();
        match alike.iter().find(|&&index| groups[index].edit == edit) {
            Some(&index) => groups[index].nodes.push(node),
            None => {
                alike.push(groups.len());
                groups.push(Group { mesh, edit, nodes: vec![node], is_last_user: false });
            }
        }
    }
    let mut users = BTreeMap::<usize, usize>::new();
    for mesh in source.document.nodes.iter().filter_map(|node| node.mesh) {
        *users.entry(mesh.0).or_default() += 1;
    }
    let mut groups: Vec<_> = by_mesh.into_values().flatten().collect();
    for group in &mut groups {
        let users = users.entry(objects.meshes[group.mesh].mesh).or_default();
        *users -= group.nodes.len();
        group.is_last_user = *users == 0;
    }
    Ok(groups)
}
