//! What a graph knows of the point that it shades.

use core::ops::{BitOr, Sub};

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec2, Vec3, Vec4, vec2, vec3, vec4};

/// The inputs that are linear across a triangle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Varyings {
    /// The vertex colour: linear RGBA, and white if the mesh has none.
    pub color: Vec4,
    /// The two UV sets, with v pointing down the image.
    pub uvs: [Vec2; 2],
    /// The position in world space.
    pub position: Vec3,
    /// The position in the space of the mesh.
    pub object_position: Vec3,
    /// Fills the struct up to its alignment.
    pub padding: [u32; 2],
}

impl Sub for Varyings {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self {
            color: self.color - other.color,
            uvs: [self.uvs[0] - other.uvs[0], self.uvs[1] - other.uvs[1]],
            position: self.position - other.position,
            object_position: self.object_position - other.object_position,
            padding: [0; 2],
        }
    }
}

/// A point to shade. A field that is not among a program's [`Reads`] may hold anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Inputs {
    /// The values at the point.
    pub at: Varyings,
    /// For bump: how they change along any two independent directions in the surface, of any
    /// length and in either order. A triangle's second and third vertex, each less the first, will
    /// do. With zeros, bump leaves the normal alone.
    pub edges: [Varyings; 2],
    /// The unit shading normal, in world space.
    pub normal: Vec3,
    /// The unit tangent, in world space.
    pub tangent: Vec3,
    /// ±1, so that `cross(normal, tangent)` times this points up the image.
    pub bitangent_sign: f32,
    /// The unit direction in which the ray travels: into a surface, or out to the sky.
    pub direction: Vec3,
    /// Fills the struct up to its alignment.
    pub padding: [u32; 2],
}

impl Inputs {
    /// The point at `uv` of a white unit square, seen from +z. Its position is `(u, 1 − v, 0)`.
    #[inline(always)]
    pub fn on_square(uv: Vec2) -> Self {
        Self {
            at: flat(uv, vec3(uv.x, 1.0 - uv.y, 0.0), Vec4::ONE),
            edges: [
                flat(vec2(1.0, 0.0), vec3(1.0, 0.0, 0.0), Vec4::ZERO),
                flat(vec2(0.0, 1.0), vec3(0.0, -1.0, 0.0), Vec4::ZERO),
            ],
            normal: vec3(0.0, 0.0, 1.0),
            tangent: vec3(1.0, 0.0, 0.0),
            bitangent_sign: 1.0,
            direction: vec3(0.0, 0.0, -1.0),
            padding: [0; 2],
        }
    }

    /// The point of the sky in a unit direction, which is also its position; the normal faces back.
    /// Its UV is its place in an equirectangular picture.
    #[inline(always)]
    pub fn on_sky(direction: Vec3, uv: Vec2) -> Self {
        Self {
            at: flat(uv, direction, Vec4::ONE),
            edges: [flat(Vec2::ZERO, Vec3::ZERO, Vec4::ZERO); 2],
            normal: -direction,
            tangent: Vec3::ZERO,
            bitangent_sign: 1.0,
            direction,
            padding: [0; 2],
        }
    }

    #[inline(always)]
    pub(super) fn read(&self, input: Reads) -> Vec4 {
        match input {
            Reads::NORMAL => self.normal.extend(1.0),
            Reads::TANGENT => self.tangent.extend(1.0),
            Reads::DIRECTION => self.direction.extend(1.0),
            _ => self.at.read(input, 1.0),
        }
    }

    #[inline(always)]
    pub(super) fn read_edges(&self, input: Reads) -> [Vec4; 2] {
        [self.edges[0].read(input, 0.0), self.edges[1].read(input, 0.0)]
    }
}

#[inline(always)]
fn flat(uv: Vec2, position: Vec3, color: Vec4) -> Varyings {
    Varyings { color, uvs: [uv; 2], position, object_position: position, padding: [0; 2] }
}

impl Varyings {
    #[inline(always)]
    fn read(&self, input: Reads, alpha: f32) -> Vec4 {
        match input {
            Reads::POSITION => self.position.extend(alpha),
            Reads::OBJECT_POSITION => self.object_position.extend(alpha),
            Reads::UV0 => vec4(self.uvs[0].x, self.uvs[0].y, 0.0, alpha),
            Reads::UV1 => vec4(self.uvs[1].x, self.uvs[1].y, 0.0, alpha),
            _ => self.color,
        }
    }
}

/// A set of the fields of [`Inputs`], a bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Reads(pub u32);

impl Reads {
    /// [`Varyings::position`].
    pub const POSITION: Self = Self(1);
    /// [`Varyings::object_position`].
    pub const OBJECT_POSITION: Self = Self(2);
    /// The first of [`Varyings::uvs`].
    pub const UV0: Self = Self(4);
    /// The second of [`Varyings::uvs`].
    pub const UV1: Self = Self(8);
    /// [`Varyings::color`].
    pub const COLOR: Self = Self(16);
    /// [`Inputs::normal`].
    pub const NORMAL: Self = Self(32);
    /// [`Inputs::tangent`] and [`Inputs::bitangent_sign`].
    pub const TANGENT: Self = Self(64);
    /// [`Inputs::direction`].
    pub const DIRECTION: Self = Self(128);
    /// [`Inputs::edges`], for the varyings that are in the set.
    pub const EDGES: Self = Self(256);

    /// Whether the two sets have a field in common.
    #[inline(always)]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Reads {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
