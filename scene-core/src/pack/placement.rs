//! Decides which instances are copied to world space.
//!
//! That changes the rounding, so it depends on the scene alone.

use glam::{DAffine3, DMat3, DVec3};
use kernel_std::math::Vec4;
use tracer::geometry::Transform;

use super::PackOptions;
use crate::error::Result;
use crate::{Scene, memory};

/// Copying an instance's triangles to world space saves a ray about one node, and costs build time
/// and cache. A mesh with one instance is always copied. This is the budget for further copies, and
/// it goes to the cheapest meshes first.
const COPIED_TRIANGLES: u64 = 1 << 16;

/// Past this ratio of its largest to its smallest stretch, a transform's inverse loses too many digits.
const WORST_CONDITION: f64 = 1e4;

/// A ray's direction is scaled on its way into an instance. Past this factor either way, the products
/// of the triangle test could leave the range of `f32`.
const WORST_SCALE: f64 = 1e6;

/// How one instance is stored.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement {
    pub(super) mesh: usize,
    pub(super) to_world: DAffine3,
    /// Whether it shares its mesh's BVH, as opposed to having its triangles in world space.
    pub(super) shared: bool,
    pub(super) hidden: bool,
}

pub(super) fn place(scene: &Scene, options: &PackOptions, origin: DVec3) -> Result<Vec<Placement>> {
    let shared = if scene.dynamic { Vec::new() } else { shared_meshes(scene) };
    let place = |instance: &crate::Instance| {
        let to_world =
            DAffine3 { translation: instance.transform.translation - origin, ..instance.transform };
        let shared = (scene.dynamic || shared[instance.mesh])
            && condition(to_world.matrix3) < WORST_CONDITION
            && (1.0 / WORST_SCALE..WORST_SCALE).contains(&norm(to_world.matrix3));
        Placement { mesh: instance.mesh, to_world, shared, hidden: false }
    };
    let mut placements = memory::collect(scene.instances.iter().map(place))?;
    options.hidden.iter().for_each(|&instance| placements[instance].hidden = true);
    Ok(placements)
}

/// Whether each mesh of a scene that is not dynamic is too costly to copy for each instance.
fn shared_meshes(scene: &Scene) -> Vec<bool> {
    let mut uses = vec![0u64; scene.meshes.len()];
    scene.instances.iter().for_each(|instance| uses[instance.mesh] += 1);
    let extra = |mesh: usize| uses[mesh].saturating_sub(1) * scene.meshes[mesh].triangle_count();
    let mut by_cost: Vec<usize> = (0..scene.meshes.len()).collect();
    by_cost.sort_by_cached_key(|&mesh| extra(mesh));
    let mut shared = vec![false; scene.meshes.len()];
    let mut spent = 0;
    for mesh in by_cost {
        spent += extra(mesh);
        shared[mesh] = spent > COPIED_TRIANGLES;
    }
    shared
}

/// The condition number, which is infinite or NaN for a singular matrix.
fn condition(matrix: DMat3) -> f64 {
    norm(matrix) * norm(cofactors(matrix)) / matrix.determinant().abs()
}

fn norm(matrix: DMat3) -> f64 {
    matrix.to_cols_array().iter().map(|x| x * x).sum::<f64>().sqrt()
}

fn cofactors(DMat3 { x_axis, y_axis, z_axis }: DMat3) -> DMat3 {
    DMat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis))
}

impl Placement {
    pub(super) fn handedness(&self) -> f64 {
        if self.to_world.matrix3.determinant() < 0.0 { -1.0 } else { 1.0 }
    }

    /// The inverse. A copied instance needs it only to turn normals, for which any positive multiple
    /// will do, and the cofactors give one even where a scale is zero.
    pub(super) fn to_object(self) -> DAffine3 {
        if self.shared {
            return self.to_world.inverse();
        }
        let cofactors = cofactors(self.to_world.matrix3);
        DAffine3::from_mat3(
            cofactors.transpose() * (self.handedness() / norm(cofactors).max(f64::MIN_POSITIVE)),
        )
    }

    /// See [`Instance::rounding_length`](tracer::geometry::Instance::rounding_length). `reach` is
    /// the largest size of each of the mesh's coordinates.
    pub(super) fn rounding_length(&self, reach: DVec3) -> f64 {
        if !self.shared || self.to_world == DAffine3::IDENTITY {
            return 0.0;
        }
        let forth = self.to_world.matrix3.abs();
        let back = self.to_object().matrix3.abs();
        (forth * (back * (forth * reach + self.to_world.translation.abs()))).max_element() / 2.0
    }
}

pub(super) fn rows(map: DAffine3) -> Transform {
    Transform([0, 1, 2].map(|row| {
        Vec4::from(map.matrix3.row(row).extend(map.translation[row]).as_vec4().to_array())
    }))
}
