//! A scene's programs, and the inputs that its surfaces and its sky give them.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec2, Vec3, Vec4, max};
use kernel_std::{Input, Plain, arguments};

use super::{Inputs, Instruction, Reads, Varyings, evaluate};
use crate::Scene;
use crate::light::Sky;
use crate::surface::Surface;

/// Where a compiled graph lies.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Program {
    /// Its first instruction in [`Shaders::code`].
    pub entry: u32,
    /// The first of its textures.
    pub first_texture: u32,
}

arguments! {
    /// The shader graphs of a scene.
    pub struct ShadersArg => Shaders {
        /// One for each use of a graph.
        pub programs: Input<Program>,
        /// The instructions of them all.
        pub code: Input<Instruction>,
        /// The object-space position of each vertex if a graph reads that, and otherwise nothing.
        pub object_positions: Input<Vec4>,
        /// The world position that the kernels see as zero.
        pub origin: Plain<Vec3>,
        /// What the materials' graphs read, together.
        pub reads: Plain<Reads>,
    }
}

/// Runs one of [`Shaders::programs`].
#[inline(always)]
pub fn run(scene: &Scene, program: u32, inputs: &Inputs) -> Vec4 {
    let Program { entry, first_texture } = scene.shaders.programs[program as usize];
    // A copy, since lending a part of the scene would put all of it on a GPU's stack.
    let textures = scene.textures;
    evaluate(scene.shaders.code, entry, &textures, first_texture, inputs)
}

/// The radiance that a program gives a point of the sky's map.
#[inline(always)]
pub fn on_sky(scene: &Scene, program: u32, point: Vec2) -> Vec3 {
    let value = run(scene, program, &Inputs::on_sky(Sky::direction(point, 0.5).0, point));
    value.xyz().zip(Vec3::ZERO, max)
}

/// A point of a surface, for a ray that travels along `direction`.
#[inline(always)]
pub fn surface_inputs(scene: &Scene, surface: &Surface, direction: Vec3) -> Inputs {
    let Scene { geometry, shaders, .. } = scene;
    let attributes = &surface.attributes;
    let at = Varyings {
        color: attributes.interpolate(geometry.colors, Vec4::ONE),
        uvs: attributes.uvs,
        position: surface.position + shaders.origin,
        object_position: attributes.interpolate(shaders.object_positions, Vec4::ZERO).xyz(),
        padding: [0; 2],
    };
    let mut inputs = Inputs { at, normal: surface.smooth_normal(), direction, ..Inputs::zeroed() };
    if shaders.reads.intersects(Reads::TANGENT) {
        let tangent = attributes.interpolate(geometry.tangents, Vec4::ZERO);
        let instance = surface.instance;
        inputs.tangent = instance.to_world.vector(tangent.xyz()).normalize_or(Vec3::ZERO);
        inputs.bitangent_sign = if tangent.w < 0.0 { -1.0 } else { 1.0 } * instance.handedness;
    }
    if shaders.reads.intersects(Reads::EDGES) {
        let first = corner(scene, surface, 0);
        inputs.edges = [corner(scene, surface, 1) - first, corner(scene, surface, 2) - first];
    }
    inputs
}

#[inline(always)]
fn corner(scene: &Scene, surface: &Surface, corner: usize) -> Varyings {
    let vertex = surface.attributes.triangle.vertices[corner] as usize;
    let object_position = scene.shaders.object_positions.get(vertex).copied();
    Varyings {
        color: scene.geometry.colors.get(vertex).copied().unwrap_or(Vec4::ONE),
        uvs: scene.geometry.vertices[vertex].uvs,
        position: surface.corners[corner],
        object_position: object_position.unwrap_or(Vec4::ZERO).xyz(),
        padding: [0; 2],
    }
}
