//! Where an FBX's nodes stand, in metres with Y up.
//!
//! `ufbx` has these matrices too, but makes them with the platform's sines and with whatever its C
//! compiler fuses, so their bits differ between hosts. These are made from the file's own numbers.

use glam::{DAffine3, DMat3, DVec3};
use ufbx::{CoordinateAxis, InheritMode, RotationOrder};

use crate::convert::mesh::Node;
use crate::error::{Result, ensure};

/// The cosine up to which two axes count as square to each other.
const SQUARE: f64 = 1e-9;

/// A space, as a transform in that of one of the [`Placements::nodes`] or in the world.
#[derive(Clone, Copy, Default)]
struct Space {
    parent: Option<usize>,
    transform: DAffine3,
}

/// What the children of a node inherit.
#[derive(Clone, Copy, Default)]
struct Frame {
    scaled: Space,
    unscaled: Space,
    /// The scale that lies between the two.
    scale: DVec3,
}

pub(super) struct Placements {
    /// A node for each mesh that is placed, and one for each step that would shear.
    pub nodes: Vec<Node>,
    /// One for each of the file's nodes.
    frames: Vec<Frame>,
}

impl Placements {
    pub fn new(scene: &ufbx::Scene) -> Result<Self> {
        let ufbx::SceneSettings { axes, unit_meters, .. } = &scene.settings;
        let [right, up, front] = [axes.right, axes.up, axes.front].map(direction);
        let to_gltf = DMat3::from_cols(right, up, front).transpose();
        let to_gltf = if to_gltf.determinant() == 0.0 { DMat3::IDENTITY } else { to_gltf };
        ensure!(*unit_meters > 0.0, "its unit is {unit_meters} metres long");
        let world = Space { parent: None, transform: DAffine3::from_mat3(to_gltf * *unit_meters) };
        let root = Frame { scaled: world, unscaled: world, scale: DVec3::ONE };
        Ok(Self { nodes: Vec::new(), frames: vec![root; scene.nodes.len()] })
    }

    /// Works out the frame of a node whose ancestors have been added.
    pub fn add(&mut self, node: &ufbx::Node) {
        let Some(parent) = node.parent.as_deref().map(|parent| self.frame(parent)) else { return };
        let get = |name| vector(node, name).unwrap_or_default();
        let mut scale = vector(node, "Lcl Scaling").unwrap_or(DVec3::ONE);
        let rotation = match node.use_rotation_space {
            true => {
                euler(get("PreRotation"), RotationOrder::Xyz)
                    * euler(get("Lcl Rotation"), node.rotation_order)
                    * euler(get("PostRotation"), RotationOrder::Xyz).transpose()
            }
            false => euler(get("Lcl Rotation"), RotationOrder::Xyz),
        };
        let (scaling_pivot, rotation_pivot) = (get("ScalingPivot"), get("RotationPivot"));
        let scaled_origin = scaling_pivot - scale * scaling_pivot + get("ScalingOffset");
        let mut translation = rotation * (scaled_origin - rotation_pivot)
            + rotation_pivot
            + get("RotationOffset")
            + get("Lcl Translation");

        let mut outer = parent.scaled;
        if node.inherit_mode != InheritMode::Normal {
            outer = parent.unscaled;
            translation *= parent.scale;
            scale *=
                node.inherit_scale_node.as_deref().map_or(DVec3::ONE, |it| self.frame(it).scale);
        }
        let unscaled = self.enter(outer, DAffine3::from_mat3_translation(rotation, translation));
        let scaled = self.enter(unscaled, DAffine3::from_scale(scale));
        self.frames[node.element.typed_id as usize] = Frame { scaled, unscaled, scale };
    }

    /// Shows a mesh at a node that has been added.
    pub fn place(&mut self, node: &ufbx::Node, mesh: usize) {
        let get = |name| vector(node, name).unwrap_or_default();
        let scale = DMat3::from_diagonal(vector(node, "GeometricScaling").unwrap_or(DVec3::ONE));
        let rotation = euler(get("GeometricRotation"), RotationOrder::Xyz);
        let own = DAffine3::from_mat3_translation(rotation * scale, get("GeometricTranslation"));
        let Space { parent, transform } = self.enter(self.frame(node).scaled, own);
        self.nodes.push(Node {
            name: node.element.name.to_string(),
            parent,
            transform,
            mesh: Some(mesh),
        });
    }

    fn frame(&self, node: &ufbx::Node) -> Frame {
        self.frames[node.element.typed_id as usize]
    }

    /// The space that `inner` makes within `outer`.
    fn enter(&mut self, outer: Space, inner: DAffine3) -> Space {
        let transform = outer.transform * inner;
        let [x, y, z] = [0, 1, 2].map(|axis| transform.matrix3.col(axis).normalize_or_zero());
        if [x.dot(y), y.dot(z), z.dot(x)].iter().all(|cosine| cosine.abs() <= SQUARE) {
            return Space { transform, ..outer };
        }
        let Space { parent, transform } = outer;
        self.nodes.push(Node { name: String::new(), parent, transform, mesh: None });
        Space { parent: Some(self.nodes.len() - 1), transform: inner }
    }
}

fn vector(node: &ufbx::Node, name: &str) -> Option<DVec3> {
    let value = node.element.props.find_prop(name)?.value_vec4;
    Some(DVec3::new(value.x, value.y, value.z))
}

fn direction(axis: CoordinateAxis) -> DVec3 {
    match axis {
        CoordinateAxis::PositiveX => DVec3::X,
        CoordinateAxis::NegativeX => DVec3::NEG_X,
        CoordinateAxis::PositiveY => DVec3::Y,
        CoordinateAxis::NegativeY => DVec3::NEG_Y,
        CoordinateAxis::PositiveZ => DVec3::Z,
        CoordinateAxis::NegativeZ => DVec3::NEG_Z,
        CoordinateAxis::Unknown => DVec3::ZERO,
    }
}

/// The turns about fixed axes, in the order of their names.
fn euler(degrees: DVec3, order: RotationOrder) -> DMat3 {
    let axes = match order {
        RotationOrder::Xyz | RotationOrder::Spheric => [0, 1, 2],
        RotationOrder::Xzy => [0, 2, 1],
        RotationOrder::Yzx => [1, 2, 0],
        RotationOrder::Yxz => [1, 0, 2],
        RotationOrder::Zxy => [2, 0, 1],
        RotationOrder::Zyx => [2, 1, 0],
    };
    axes.into_iter().fold(DMat3::IDENTITY, |earlier, axis: usize| {
        let (sine, cosine) = libm::sincos(degrees[axis].to_radians());
        let (from, to) = ((axis + 1) % 3, (axis + 2) % 3);
        let mut turn = DMat3::IDENTITY;
        *turn.col_mut(from) = DVec3::AXES[from] * cosine + DVec3::AXES[to] * sine;
        *turn.col_mut(to) = DVec3::AXES[to] * cosine - DVec3::AXES[from] * sine;
        turn * earlier
    })
}
