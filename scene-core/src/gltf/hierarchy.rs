//! The node hierarchy: parents, world transforms, and the nodes that one scene shows.

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};

use super::animation::{self, NodePose, Pose};
use super::schema::{Document, Int, Node};
use super::source::Source;
use crate::error::{Error, Result, Within, element, label};
use crate::{ImportOptions, limits};

/// Each list has an entry for each node of the file.
pub(crate) struct Hierarchy {
    pub parents: Vec<Option<usize>>,
    pub world: Vec<DAffine3>,
    /// Whether the node or an ancestor is invisible. That hides meshes and lights, not cameras.
    pub hidden: Vec<bool>,
    /// The time of the last keyframe, if an animation plays.
    pub end: Option<f32>,
    pose: Pose,
}

impl Hierarchy {
    /// The nodes as they stand at the time that the options choose.
    pub fn new(source: &Source, options: &ImportOptions) -> Result<Self> {
        let nodes = &source.document.nodes;
        let name = |index: usize| label("node", index, &nodes[index].name);
        let mut parents = vec![None; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            for &Int(child) in node.children.iter() {
                element(nodes, child, "child node").within(|| name(index))?;
                if let Some(other) = parents[child].replace(index) {
                    let cause = format!(
                        "it is a child of both node {other} and node {index}, \
                         but nodes must form a tree, with no cycle or shared child"
                    );
                    return Err(Error::invalid(cause)).within(|| name(child));
                }
            }
        }

        let world = vec![DAffine3::IDENTITY; nodes.len()];
        let hidden = vec![false; nodes.len()];
        let (pose, end) = animation::pose(source, options)?;
        let mut hierarchy = Self { parents, world, hidden, end, pose };
        let mut reached = vec![false; nodes.len()];
        let mut stack: Vec<_> = hierarchy.roots().map(|root| (root, 1)).collect();
        while let Some((index, depth)) = stack.pop() {
            limits::check(depth, limits::NODE_DEPTH, "levels of nodes").within(|| name(index))?;
            let local = local_transform(&nodes[index], hierarchy.pose.get(&index));
            hierarchy.world[index] =
                hierarchy.parents[index].map_or(local, |p| hierarchy.world[p] * local);
            hierarchy.hidden[index] = nodes[index].extensions.visibility.visible == Some(false)
                || hierarchy.parents[index].is_some_and(|parent| hierarchy.hidden[parent]);
            reached[index] = true;
            stack.extend(nodes[index].children.iter().map(|child| (child.0, depth + 1)));
        }
        if let Some(stray) = reached.iter().position(|reached| !reached) {
            return Err(Error::invalid("its ancestors form a cycle")).within(|| name(stray));
        }
        Ok(hierarchy)
    }

    /// The node's name, else that of what it holds, else its parent's: optimisers that quantise a
    /// mesh move it to a nameless child.
    pub fn name(&self, document: &Document, node: usize, held: &str) -> String {
        let parent = self.parents[node].map_or("", |parent| &document.nodes[parent].name);
        let name = [&document.nodes[node].name, held, parent].into_iter().find(|it| !it.is_empty());
        name.map_or_else(|| format!("node{node}"), str::to_owned)
    }

    /// A node's own morph weights, which take the place of its mesh's.
    pub fn weights<'a>(&'a self, document: &'a Document, node: usize) -> Option<&'a [f32]> {
        let animated = self.pose.get(&node).and_then(|pose| pose.weights.as_deref());
        animated.or(document.nodes[node].weights.as_deref())
    }

    fn roots(&self) -> impl Iterator<Item = usize> {
        (0..self.parents.len()).filter(|&node| self.parents[node].is_none())
    }

    /// The nodes of the chosen scene, depth first, with the roots in the order of their indices.
    pub fn scene_nodes(&self, source: &Source, chosen: Option<usize>) -> Result<Vec<usize>> {
        let Document { nodes, scenes, scene: default, .. } = source.document;
        if let Some(index) = chosen.filter(|&index| index >= scenes.len()) {
            let indices = (0..scenes.len()).map(|index| index.to_string()).collect();
            return Err(Error::not_found("scene", &index.to_string(), indices));
        }
        let mut stack = Vec::new();
        if scenes.is_empty() {
            stack.extend(self.roots());
        } else {
            let shown = chosen.unwrap_or(default.unwrap_or_default().0);
            for &Int(root) in element(scenes, shown, "scene")?.nodes.iter() {
                element(nodes, root, "node")
                    .within(|| label("scene", shown, &scenes[shown].name))?;
                stack.push(root);
            }
            for (index, other) in scenes.iter().enumerate().filter(|&(index, _)| index != shown) {
                source.warnings.add("other scenes are ignored", label("scene", index, &other.name));
            }
        }
        stack.sort_unstable_by(|a, b| b.cmp(a));

        // Some exporters list children among the roots.
        let mut seen = vec![false; nodes.len()];
        let mut order = Vec::new();
        while let Some(index) = stack.pop() {
            if !std::mem::replace(&mut seen[index], true) {
                order.push(index);
                stack.extend(nodes[index].children.iter().rev().map(|child| child.0));
            }
        }
        Ok(order)
    }
}

fn local_transform(node: &Node, pose: Option<&NodePose>) -> DAffine3 {
    let still = NodePose::default();
    let &NodePose { translation, rotation, scale, .. } = pose.unwrap_or(&still);
    let Some(matrix) = node.matrix.as_deref().map(affine) else {
        return compose(
            translation.or(node.translation.as_deref().copied()),
            rotation.or(node.rotation.as_deref().copied()),
            scale.or(node.scale.as_deref().copied()),
        );
    };
    let translation = translation.map_or(matrix.translation, DVec3::from_array);
    if rotation.is_none() && scale.is_none() {
        return DAffine3 { translation, ..matrix };
    }
    // glTF forbids a matrix on an animated node, but exporters write one. It is taken apart.
    let axes = [0, 1, 2].map(|axis| matrix.matrix3.col(axis));
    let sign = DVec3::new(matrix.matrix3.determinant().signum(), 1.0, 1.0);
    let stored_scale = DVec3::from_array(axes.map(DVec3::length)) * sign;
    let scale = scale.map_or(stored_scale, DVec3::from_array);
    if rotation.is_some() {
        return compose(Some(translation.to_array()), rotation, Some(scale.to_array()));
    }
    let [x, y, z] = [0, 1, 2].map(|axis| axes[axis].normalize_or_zero() * sign[axis] * scale[axis]);
    DAffine3::from_cols(x, y, z, translation)
}

pub(crate) fn affine(columns: &[f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(columns))
}

pub(crate) fn compose(
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
) -> DAffine3 {
    // Rounded and quantised quaternions are not quite of unit length.
    let rotation = rotation.map_or(DVec4::W, |q| DVec4::from_array(q).normalize_or(DVec4::W));
    DAffine3::from_scale_rotation_translation(
        scale.map_or(DVec3::ONE, DVec3::from_array),
        DQuat::from_vec4(rotation),
        translation.map_or(DVec3::ZERO, DVec3::from_array),
    )
}
