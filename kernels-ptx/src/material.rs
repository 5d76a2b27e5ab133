//! glTF's metallic-roughness material: from factors and textures to the values at a point.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4, saturate};

use crate::Scene;
use crate::geometry::{Hit, Leaf};
use crate::sampler::unit;
use crate::surface::{Attributes, Surface};

/// A material's factors. In [`Shading`] they are its values at a point.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Factors {
    /// Linear RGB and alpha.
    pub base_color: Vec4,
    /// Emitted radiance.
    pub emission: Vec3,
    /// 0 is a dielectric and 1 a metal.
    pub metallic: f32,
    /// A dielectric's reflectance at normal incidence: its tint, times what its IOR gives.
    pub dielectric_f0: Vec3,
    /// The strength of a dielectric's reflection.
    pub specular: f32,
}

/// A material.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Material {
    /// What the textures multiply.
    pub factors: Factors,
    /// Perceptual roughness, which a texture multiplies too.
    pub roughness: f32,
    /// Multiplies the normal map's X and Y.
    pub normal_scale: f32,
    /// The surface is absent where alpha is below this. If it is negative, alpha is the share of
    /// rays that the surface stops.
    pub alpha_cutoff: f32,
    /// A bit for each input that has a texture: the constants of this type.
    pub textured: u32,
    /// The first of its textures, which follow each other in the order of those bits.
    pub first_texture: u32,
    /// 1 if a triangle of this material has vertex colours.
    pub has_vertex_colors: u32,
    /// A bit for each input that a shader graph drives.
    pub driven: u32,
    /// The first of its graphs, which follow each other in the order of those bits.
    pub first_graph: u32,
}

impl Material {
    /// Base colour and alpha.
    pub const BASE_COLOR: u32 = 1;
    /// Roughness in green and metalness in blue.
    pub const METALLIC_ROUGHNESS: u32 = 2;
    /// Emission.
    pub const EMISSION: u32 = 4;
    /// The normal map.
    pub const NORMAL: u32 = 8;
    /// Specular strength in alpha.
    pub const SPECULAR: u32 = 16;
    /// Specular tint.
    pub const SPECULAR_COLOR: u32 = 32;
    /// Every input.
    pub const ALL: u32 = u32::MAX;

    /// The share of rays that the surface stops where it has this alpha, if it has holes at all.
    #[inline(always)]
    pub fn opacity(&self, alpha: f32) -> f32 {
        if self.alpha_cutoff < 0.0 {
            saturate(alpha)
        } else if alpha >= self.alpha_cutoff {
            1.0
        } else {
            0.0
        }
    }
}

/// A material at a point.
#[derive(Clone, Copy, Debug)]
pub struct Shading {
    /// Its colours and weights.
    pub values: Factors,
    /// Its perceptual roughness.
    pub roughness: f32,
    /// The world-space unit normal that the vertices and the normal map give.
    pub normal: Vec3,
}

impl Shading {
    /// Evaluates a surface's material, seen along `direction`. Inputs that are not among the bits of
    /// `wanted` keep their factors.
    #[inline(always)]
    pub fn new<const GRAPHS: bool>(
        scene: &Scene,
        surface: &Surface,
        _direction: Vec3,
        wanted: u32,
    ) -> Self {
        let material = &scene.materials[surface.material() as usize];
        let (mut values, mut roughness) = (material.factors, material.roughness);
        let mut object_normal = surface.attributes.normal;
        if material.has_vertex_colors != 0 {
            values.base_color *= surface.attributes.interpolate(scene.geometry.colors, Vec4::ONE);
        }

        // One loop, so that lanes which read different inputs still filter their texels together.
        let mut pending = material.textured & wanted;
        while pending != 0 {
            let input = pending & pending.wrapping_neg();
            pending ^= input;
            let index = material.first_texture + (material.textured & (input - 1)).count_ones();
            let texel = scene.textures.sample(index, surface.attributes.uvs);
            if input == Material::BASE_COLOR {
                values.base_color *= texel;
            } else if input == Material::METALLIC_ROUGHNESS {
                roughness *= texel.y;
                values.metallic *= texel.z;
            } else if input == Material::EMISSION {
                values.emission *= texel.xyz();
            } else if input == Material::NORMAL {
                let space = surface.tangent_space(&scene.geometry);
                let Vec3 { x, y, z } = texel.xyz().mul_add(2.0, -Vec3::ONE);
                let across = space.tangent.mul_add(x, space.bitangent * y);
                object_normal = across.mul_add(material.normal_scale, space.normal * z);
            } else if input == Material::SPECULAR {
                values.specular *= texel.w;
            } else {
                values.dielectric_f0 *= texel.xyz();
            }
        }
        Self { values, roughness, normal: surface.normal_to_world(object_normal) }
    }
}

/// The radiance that a point emits, less the share of its surface that is holes.
#[inline(always)]
pub fn emitted<const GRAPHS: bool>(scene: &Scene, point: Hit, direction: Vec3) -> Vec3 {
    let surface = Surface::new(&scene.geometry, point);
    let has_alpha = surface.flags & Leaf::HAS_ALPHA != 0;
    let wanted = Material::EMISSION | if has_alpha { Material::BASE_COLOR } else { 0 };
    let values = Shading::new::<GRAPHS>(scene, &surface, direction, wanted).values;
    let opacity = scene.materials[surface.material() as usize].opacity(values.base_color.w);
    if has_alpha { values.emission * opacity } else { values.emission }
}

/// Whether a triangle with holes stops a ray at a point. `lot` decides where alpha is a share.
#[inline(always)]
pub fn stops_ray<const GRAPHS: bool>(scene: &Scene, leaf: &Leaf, point: Hit, lot: u32) -> bool {
    let material = &scene.materials[leaf.material() as usize];
    let attributes = Attributes::new(&scene.geometry, leaf.triangle, point.barycentric);
    let mut alpha = material.factors.base_color.w;
    if material.has_vertex_colors != 0 {
        alpha *= attributes.interpolate(scene.geometry.colors, Vec4::ONE).w;
    }
    if material.textured & Material::BASE_COLOR != 0 {
        alpha *= scene.textures.sample(material.first_texture, attributes.uvs).w;
    }
    unit(lot) < material.opacity(alpha)
}
