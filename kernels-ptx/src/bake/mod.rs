//! The kernels of a bake. Each reads a [`Texel`] for every item, and keeps four floats for it: the
//! sum of the samples' values, and the number of samples.
//!
//! In a bake from other meshes, [`project`] first moves the texels there. In any other, [`FIND_BURIED`] first
//! keeps the samples of passes that see the scene to what is visible of them.

mod ambient_occlusion;
pub mod auto_cage;
mod burial;
mod curvature;
pub mod project;
mod sample;
mod shadow;
pub mod space;
pub mod surface_value;
mod texel;
mod thickness;

use bytemuck::{Pod, Zeroable};
use kernel_std::math::Vec4;
use kernel_std::{Input, Output, arguments};
use tracer::SceneArg;
use tracer::geometry::Hit;
use tracer::sampler::dimension;

pub use texel::{Patch, Texel};

use crate::ListedArg;

export! {
    kernels { burial::FIND_BURIED, burial::SIGN_COUNTS, project::DISCOUNT_MISSES }
    families {
        ambient_occlusion::AMBIENT_OCCLUSION,
        ambient_occlusion::BENT_NORMAL,
        auto_cage::PROJECT_FITTED,
        curvature::CURVATURE,
        project::PROJECT,
        shadow::SHADOW,
        surface_value::SURFACE_VALUE,
        thickness::THICKNESS,
    }
}

arguments! {
    /// The parameters of every kernel of a bake.
    pub struct BakeArg => Bake {
        /// The scene that is baked.
        pub scene: SceneArg,
        /// The pieces of triangles that the texels cover.
        pub patches: Input<Patch>,
        /// The texels as they were before [`project`] moved them, if it did.
        pub unprojected: Input<Texel>,
        /// One for each instance.
        pub parts: Input<Part>,
        /// The tangents at the corners of each baked triangle, for [`space::TANGENT`].
        pub tangents: Input<[Vec4; 3]>,
        /// One counter, of the samples that were not finite, and count as zero.
        pub dropped: Output<u32>,
        /// The texels that get samples.
        pub listed: ListedArg,
        /// The floats from one texel's sums to the next's.
        pub stride: u32,
        /// How far rays look.
        pub distance: f32,
        /// Keys the random numbers.
        pub seed: u32,
        /// A sample's index, shifted right by this, is that of the ray that moved its texel.
        pub projection_shift: u32,
        /// 1 if every sample is at its texel's centre.
        pub at_centre: u32,
        /// What [`SURFACE_VALUE`] reads: the number of a [`Value`](surface_value::Value). For [`SHADOW`], one
        /// more than the index of the only lamp that counts, or 0 if all light does.
        pub value: u32,
        /// One of the constants of [`space`].
        pub space: u32,
        /// Fills the struct up to its alignment.
        pub padding: u32,
    }
}

/// What a bake knows of an instance.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Part {
    /// The root of a BVH that holds this instance alone.
    pub own_root: u32,
    /// The root of the BVH that its texels are projected onto.
    pub source_root: u32,
    /// Added to a leaf's triangle, wrapping, it gives the triangle's place among the baked ones.
    pub triangle_offset: u32,
    /// What aims its rays: [`CAGE`](Part::CAGE), [`DIRECTIONS`](Part::DIRECTIONS), [`FITTED`](Part::FITTED), or 0
    /// for its normals.
    pub guide: u32,
}

impl Part {
    /// The projection's cage holds the points that rays start from.
    pub const CAGE: u32 = 1;
    /// It holds the directions that they come from.
    pub const DIRECTIONS: u32 = 2;
    /// It holds directions too, and [`auto_cage`] has their distances and what turns them.
    pub const FITTED: u32 = 3;
}

impl Bake<'_> {
    /// The place of a point's triangle among the baked ones.
    #[inline(always)]
    fn baked_triangle(&self, point: Hit) -> usize {
        let triangle = self.scene.geometry.leaves[point.leaf as usize].triangle;
        triangle.wrapping_add(self.parts[point.instance as usize].triangle_offset) as usize
    }

    /// The point of a texel that a sample, or a projecting ray, of this index stands for.
    #[inline(always)]
    fn point(&self, texel: &Texel, index: u32) -> Hit {
        if (self.at_centre != 0) | (texel.patches == 0) {
            return texel.centre;
        }
        texel.point(self.patches, texel.sampler(self.seed, index).point(dimension::PIXEL))
    }
}
