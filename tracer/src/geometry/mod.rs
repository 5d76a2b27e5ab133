//! Triangles, instances and the BVH over them.
//!
//! The top-level BVH holds triangles in world space and instances side by side. An instance leads
//! to a BVH of triangles in its mesh's space. What a ray hits does not depend on the nodes that it visits.
//! Nothing here knows a material: a traversal asks its [`AlphaHook`] about triangles with holes.

mod node;
mod traversal;
mod triangle;
mod visibility;

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec2, Vec3, Vec4, mul_add, vec3};
use kernel_std::{Input, arguments};

pub use node::Node;
#[cfg(target_arch = "x86_64")]
pub use traversal::Stream;
pub use traversal::{AlphaHook, Query, REFILL_BELOW, Ray, SharedStack, Stack, Store, Traversal};
pub use triangle::exact_cross;
pub use visibility::Visibility;

use crate::NONE;

arguments! {
    /// The geometry of a scene.
    pub struct GeometryArg => Geometry {
        /// The nodes of every BVH. Node 0 is the root of the scene's.
        pub nodes: Input<Node>,
        /// The triangles and instances that the nodes bound.
        pub leaves: Input<Leaf>,
        /// One for each instance, whether or not its triangles were copied to the top-level BVH.
        pub instances: Input<Instance>,
        /// One for each triangle of each mesh.
        pub triangles: Input<Triangle>,
        /// The vertices of every mesh, one after another.
        pub vertices: Input<Vertex>,
        /// Object-space tangent and sign of each vertex, or of none. All zero where there is none.
        pub tangents: Input<Vec4>,
        /// Colour of each vertex, or of none.
        pub colors: Input<Vec4>,
        /// For each primitive of each mesh, the number of the mesh's triangles that come before it.
        pub primitive_starts: Input<u32>,
    }
}

impl Geometry<'_> {
    /// A hit's primitive within its mesh, and its triangle within that primitive.
    #[inline(always)]
    pub fn primitive_and_triangle(&self, hit: Hit) -> [u32; 2] {
        let instance = &self.instances[hit.instance as usize];
        let triangle = self.leaves[hit.leaf as usize].triangle - instance.first_triangle;
        let [first, end] = instance.primitives;
        let starts = &self.primitive_starts[first as usize..end as usize];
        let primitive = starts.partition_point(|&start| start <= triangle) - 1;
        [primitive as u32, triangle - starts[primitive]]
    }
}

/// A triangle as traversal needs it, or the way into an instance.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Leaf {
    /// The first corner.
    pub a: Vec3,
    /// The constants of this type, combined with the material's index, shifted.
    pub flags: u32,
    /// The second corner.
    pub b: Vec3,
    /// The instance, or [`NONE`] for a triangle in its mesh's space, which instances share.
    pub instance: u32,
    /// The third corner.
    pub c: Vec3,
    /// Index into [`Geometry::triangles`].
    pub triangle: u32,
}

impl Leaf {
    /// It is the way into an instance: see [`of_instance`](Leaf::of_instance).
    pub const INSTANCE: u32 = 1;
    /// Its material has holes.
    pub const HAS_ALPHA: u32 = 2;
    /// Its back emits nothing, and the camera sees through it.
    pub const SINGLE_SIDED: u32 = 4;
    /// A mirroring transform has made its corners clockwise from the front.
    pub const CLOCKWISE: u32 = 8;
    /// Shadow rays may pass it, as its material decides.
    pub const CLEAR: u32 = 16;
    /// It is the boundary of a volume, which lies behind it.
    pub const VOLUME: u32 = 32;
    /// It is a triangle in world space, of an instance that some rays do not see.
    pub const MASKED: u32 = 64;
    /// Where the material's index starts in the flags.
    pub const MATERIAL_SHIFT: u32 = 7;

    /// The way into an instance. It has the corners of a box for those of a triangle, the instance's visibility
    /// for a material, and the [`root`](Instance::root) for a triangle's index.
    pub fn of_instance(
        [a, b]: [Vec3; 2],
        instance: u32,
        visibility: Visibility,
        root: u32,
    ) -> Self {
        Self { a, flags: Self::INSTANCE | visibility.bits(), b, instance, c: a, triangle: root }
    }

    /// Index into [`Scene::materials`](crate::Scene::materials).
    #[inline(always)]
    pub fn material(&self) -> u32 {
        self.flags >> Self::MATERIAL_SHIFT
    }
}

/// An affine map, as three rows.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Transform(pub [Vec4; 3]);

impl Transform {
    /// Maps a point.
    #[inline(always)]
    pub fn point(&self, p: Vec3) -> Vec3 {
        let [x, y, z] = self.0;
        vec3(row_times_point(x, p), row_times_point(y, p), row_times_point(z, p))
    }

    /// Maps a direction.
    #[inline(always)]
    pub fn vector(&self, v: Vec3) -> Vec3 {
        let [x, y, z] = self.0;
        vec3(x.xyz().dot(v), y.xyz().dot(v), z.xyz().dot(v))
    }

    /// Maps a normal the other way: from where points go, to where they come from.
    #[inline(always)]
    pub fn normal_back(&self, n: Vec3) -> Vec3 {
        let [x, y, z] = self.0;
        z.xyz().mul_add(n.z, y.xyz().mul_add(n.y, x.xyz() * n.x))
    }
}

#[inline(always)]
fn row_times_point(row: Vec4, p: Vec3) -> f32 {
    mul_add(row.z, p.z, mul_add(row.y, p.y, mul_add(row.x, p.x, row.w)))
}

/// A mesh placed in the world.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// From world space to the mesh's.
    pub to_object: Transform,
    /// The root of the mesh's BVH, or [`NONE`] if its triangles were copied to world space.
    pub root: u32,
    /// Where its emissive triangles start in [`Lights::emitters`](crate::light::Lights::emitters).
    pub first_emitter: u32,
    /// A world length whose rounding error is that of mapping a point to the mesh's space and back.
    pub rounding_length: f32,
    /// −1 if the transform mirrors, and otherwise 1.
    pub handedness: f32,
    /// From the mesh's space to world space.
    pub to_world: Transform,
    /// The rays that see it.
    pub visibility: Visibility,
    /// Where its mesh starts in [`Geometry::triangles`].
    pub first_triangle: u32,
    /// Where its mesh starts and ends in [`Geometry::primitive_starts`].
    pub primitives: [u32; 2],
}

/// A triangle as shading needs it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Triangle {
    /// Indices into [`Geometry::vertices`].
    pub vertices: [u32; 3],
    /// The constants of this type, combined with one more than its [`emitter`](Triangle::emitter),
    /// shifted.
    pub flags: u32,
}

impl Triangle {
    /// Shifted left by 0, 1 or 2: the edge opposite that corner lies within a flat face of the mesh.
    pub const INNER_EDGE: u32 = 1;
    /// Its normals say that it stands for a gently convex surface, as seen from its front.
    pub const CONVEX_FRONT: u32 = 8;
    /// The same from its back.
    pub const CONVEX_BACK: u32 = 16;
    /// Where its emitter starts in the flags.
    pub const EMITTER_SHIFT: u32 = 5;

    /// Its index among its mesh's emitters, or [`NONE`] if light sampling never picks it.
    #[inline(always)]
    pub fn emitter(&self) -> u32 {
        (self.flags >> Self::EMITTER_SHIFT).wrapping_sub(1)
    }
}

/// The attributes that every vertex has.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// The object-space normal, or zero on a flat triangle. The fourth component is unused.
    pub normal: Vec4,
    /// The two UV sets.
    pub uvs: [Vec2; 2],
}

/// A point on a triangle of an instance.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Hit {
    /// The weights of the second and third corner.
    pub barycentric: Vec2,
    /// Index into [`Geometry::leaves`], or [`NONE`].
    pub leaf: u32,
    /// Index into [`Geometry::instances`].
    pub instance: u32,
}

impl Hit {
    /// What a ray gets that meets nothing.
    pub const MISS: Self = Self { barycentric: Vec2::ZERO, leaf: NONE, instance: NONE };

    /// Whether it is [`MISS`](Hit::MISS).
    #[inline(always)]
    pub fn is_miss(&self) -> bool {
        self.leaf == NONE
    }
}
