//! The spaces in which a bake stores normals.

use kernel_std::math::{Vec3, sqrt, vec3};
use tracer::geometry::Hit;
use tracer::surface::{Surface, TangentSpace};

use super::Bake;

/// The baked instance's own space.
pub const OBJECT: u32 = 0;
/// The space of a normal map on the baked triangle.
pub const TANGENT: u32 = 1;

/// A linear map of normals, from world space to the job's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Space([Vec3; 3]);

impl Space {
    /// The map at a point of the baked mesh, scaled so that `normal` keeps its length.
    #[inline(always)]
    pub(super) fn new(job: &Bake, point: Hit, normal: Vec3) -> Self {
        let surface = Surface::new(&job.scene.geometry, point);
        let [x, y, z] = if job.space == TANGENT {
            let [a, b, c] = job.tangents[job.baked_triangle(point)];
            let weights = surface.attributes.weights;
            let tangent = c.mul_add(weights.z, b.mul_add(weights.y, a * weights.x));
            let TangentSpace { tangent, normal: up, sign } = surface.tangent_space(tangent);
            // A renderer neither normalises nor straightens the basis, so its transpose will not do:
            // these are the rows of its inverse, times the size of its determinant.
            let across = up.cross(tangent);
            [across.cross(up), across * sign, tangent.cross(across)]
        } else {
            let [x, y, z] = surface.instance.to_world.0;
            [vec3(x.x, y.x, z.x), vec3(x.y, y.y, z.y), vec3(x.z, y.z, z.z)]
        };
        let mapped = Self([x, y, z]).of(normal);
        let square = mapped.dot(mapped);
        if !(f32::MIN_POSITIVE..=f32::MAX).contains(&square) {
            return Self([Vec3::ZERO; 3]);
        }
        let scale = 1.0 / sqrt(square);
        Self([x * scale, y * scale, z * scale])
    }

    /// Maps a world-space normal.
    #[inline(always)]
    pub(super) fn of(&self, normal: Vec3) -> Vec3 {
        let [x, y, z] = self.0;
        vec3(x.dot(normal), y.dot(normal), z.dot(normal))
    }
}
