//! glTF's metallic-roughness material: from factors and textures to the values at a point.
//!
//! An *extended* material has more: shader graphs, transmission, a clearcoat, or no lighting. Code
//! for those is compiled only where the constant `GRAPHS` is set, so other scenes do not pay for it.

mod extended;

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4, saturate};

pub use self::extended::{Extras, reflectance};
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
    /// Roughness in green and metalness in blue. A graph here gives roughness alone.
    pub const METALLIC_ROUGHNESS: u32 = 2;
    /// Emission.
    pub const EMISSION: u32 = 4;
    /// The normal map.
    pub const NORMAL: u32 = 8;
    /// Specular strength in alpha.
    pub const SPECULAR: u32 = 16;
    /// Specular tint.
    pub const SPECULAR_COLOR: u32 = 32;
    /// Transmission in red.
    pub const TRANSMISSION: u32 = 64;
    /// The clearcoat's strength in red.
    pub const CLEARCOAT: u32 = 128;
    /// The clearcoat's roughness in green.
    pub const CLEARCOAT_ROUGHNESS: u32 = 256;
    /// The clearcoat's normal map.
    pub const CLEARCOAT_NORMAL: u32 = 512;
    /// Alpha, which has a graph of its own and no texture.
    pub const ALPHA: u32 = 1024;
    /// Metalness, likewise.
    pub const METALLIC: u32 = 2048;
    /// The index of refraction, likewise.
    pub const IOR: u32 = 4096;
    /// The inputs of a material that is not extended.
    const PLAIN: u32 = Self::TRANSMISSION - 1;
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
    /// What an extended material has besides.
    pub extras: Extras,
    /// The world-space unit normal of its clearcoat, if it has one.
    pub clearcoat_normal: Vec3,
}

impl Shading {
    /// Evaluates a surface's material, seen along `direction`. Inputs that are not among the bits of
    /// `wanted` keep their factors.
    #[inline(always)]
    pub fn new<const GRAPHS: bool>(
        scene: &Scene,
        surface: &Surface,
        direction: Vec3,
        mut wanted: u32,
    ) -> Self {
        let material = &scene.materials[surface.material() as usize];
        let (mut values, mut roughness) = (material.factors, material.roughness);
        let (mut object_normal, mut coat_normal) =
            (surface.attributes.normal, surface.attributes.normal);
        let (is_extended, mut extras) = (GRAPHS && !scene.extras.is_empty(), Extras::NONE);
        if is_extended {
            extras = scene.extras[surface.material() as usize];
            wanted = extras.inputs_behind(wanted);
        } else {
            wanted &= Material::PLAIN;
        }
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
                object_normal = mapped_normal(scene, surface, texel, material.normal_scale);
            } else if input == Material::SPECULAR {
                values.specular *= texel.w;
            } else if !GRAPHS || input == Material::SPECULAR_COLOR {
                values.dielectric_f0 *= texel.xyz();
            } else if input == Material::TRANSMISSION {
                extras.transmission *= texel.x;
            } else if input == Material::CLEARCOAT {
                extras.clearcoat *= texel.x;
            } else if input == Material::CLEARCOAT_ROUGHNESS {
                extras.clearcoat_roughness *= texel.y;
            } else {
                coat_normal = mapped_normal(scene, surface, texel, extras.clearcoat_normal_scale);
            }
        }
        let normal = surface.normal_to_world(object_normal);
        let mut shading = Self { values, roughness, normal, extras, clearcoat_normal: normal };
        if is_extended {
            shading.clearcoat_normal = surface.normal_to_world(coat_normal);
            shading.extend(scene, surface, direction, wanted);
        }
        shading
    }

    /// Makes it white and Lambertian, and keeps its normal.
    #[inline(always)]
    pub fn whiten(&mut self) {
        let values = &mut self.values;
        (values.base_color, values.emission) = (Vec4::ONE, Vec3::ZERO);
        (values.metallic, values.specular, self.extras) = (0.0, 0.0, Extras::NONE);
    }
}

/// The object-space normal that a texel of a normal map stands for.
#[inline(always)]
fn mapped_normal(scene: &Scene, surface: &Surface, texel: Vec4, scale: f32) -> Vec3 {
    let space = surface.tangent_space(&scene.geometry);
    let Vec3 { x, y, z } = texel.xyz().mul_add(2.0, -Vec3::ONE);
    space.tangent.mul_add(x, space.bitangent * y).mul_add(scale, space.normal * z)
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
    if GRAPHS && material.driven & Material::ALPHA != 0 {
        return unit(lot) < material.opacity(extended::driven_alpha(scene, material, point));
    }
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
