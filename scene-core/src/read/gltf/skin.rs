//! Linear blend skinning.

use glam::{DAffine3, DMat3, DVec3};

use crate::Primitive;
use crate::error::{Error, Result, Within, element, label};
use crate::gltf::accessor::Accessor;
use crate::gltf::hierarchy::{Hierarchy, affine};
use crate::gltf::schema::Skin;
use crate::gltf::source::Source;
use crate::gltf::vertices::Vertices;
use crate::model::widen;

/// For each joint of a skin, the transform from the mesh's space to world space.
pub(super) struct Joints(Vec<DAffine3>);

impl Joints {
    pub fn new(source: &Source, hierarchy: &Hierarchy, skin: usize) -> Result<Self> {
        let json = element(&source.document.skins, skin, "skin")?;
        joint_transforms(source, hierarchy, json).map(Self).within(|| label("skin", skin, ""))
    }

    /// Moves the vertices with their joints. Normals and tangents are left to be normalised.
    pub fn skin(&self, vertices: &Vertices, primitive: &mut Primitive) -> Result<()> {
        let mut sets = Vec::new();
        while let Some(indices) = vertices.open(&format!("JOINTS_{}", sets.len()), 4..=4)? {
            let name = format!("WEIGHTS_{}", sets.len());
            let weights = vertices.open(&name, 4..=4)?;
            let weights =
                weights.ok_or_else(|| Error::invalid(format_args!("{name} is missing")))?;
            sets.push((indices.unsigned().within(|| format!("JOINTS_{}", sets.len()))?, weights));
        }

        let mut mirrored = Vec::with_capacity(vertices.kept.len());
        for (vertex, &stored) in vertices.kept.iter().enumerate() {
            let transform =
                blend(&self.0, &sets, stored as usize).within(|| format!("vertex {stored}"))?;
            let DMat3 { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
            let sign = if transform.matrix3.determinant() < 0.0 { -1.0 } else { 1.0 };
            mirrored.push(sign < 0.0);

            let position = &mut primitive.positions[vertex];
            *position = transform.transform_point3(widen(*position)).as_vec3().to_array();
            if let Some(normal) = primitive.normals.get_mut(vertex) {
                let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
                *normal = (cofactors * widen(*normal) * sign).as_vec3().to_array();
            }
            if let Some(tangent) = primitive.tangents.get_mut(vertex) {
                let [tx, ty, tz, handedness] = tangent.map(f64::from);
                let direction = transform.transform_vector3(DVec3::new(tx, ty, tz));
                *tangent = direction.extend(handedness * sign).as_vec4().to_array();
            }
        }
        for triangle in &mut primitive.triangles {
            if mirrored[triangle[0] as usize] {
                triangle.swap(1, 2);
            }
        }
        Ok(())
    }
}

fn joint_transforms(source: &Source, hierarchy: &Hierarchy, skin: &Skin) -> Result<Vec<DAffine3>> {
    let count = skin.joints.len();
    source.budget.charge(count, size_of::<DAffine3>())?;
    let inverse_binds = skin.inverse_bind_matrices.map(|index| {
        let matrices = Accessor::open(source, index)?;
        // There may be more matrices than joints.
        let count = count.max(matrices.count);
        matrices.shaped(count, 16..=16)
    });
    let inverse_binds = inverse_binds.transpose().within(|| "inverse bind matrices")?;
    let transform = |joint: usize| {
        let world = *element(&hierarchy.world, skin.joints[joint].0, "node")?;
        let bind = inverse_binds.as_ref().map(|all| affine(&all.floats(joint, 0.0).map(f64::from)));
        Ok(bind.map_or(world, |bind| world * bind))
    };
    (0..count).map(transform).collect()
}

/// The weighted mean of a vertex's joints. A vertex with no weight stays where it is.
fn blend(joints: &[DAffine3], sets: &[(Accessor, Accessor)], vertex: usize) -> Result<DAffine3> {
    let mut sum = [0.0; 12];
    let mut total = 0.0;
    for (indices, weights) in sets {
        let weights = weights.floats::<4>(vertex, 0.0).map(f64::from);
        for (slot, weight) in weights.into_iter().enumerate().filter(|&(_, weight)| weight > 0.0) {
            let joint = element(joints, indices.integer(vertex, slot) as usize, "joint")?;
            sum.iter_mut()
                .zip(joint.to_cols_array())
                .for_each(|(sum, entry)| *sum += weight * entry);
            total += weight;
        }
    }
    Ok(match total > 0.0 {
        true => DAffine3::from_cols_array(&sum.map(|entry| entry / total)),
        false => DAffine3::IDENTITY,
    })
}
