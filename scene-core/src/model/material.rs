//! glTF's metallic-roughness material.

use std::collections::BTreeMap;

use super::MaterialInput;
use crate::Texture;
use crate::graph::Shader;

/// glTF's metallic-roughness material with its common extensions. A texture multiplies its factor.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Material {
    /// The name that `--shader` and messages know it by.
    pub name: String,
    /// Linear RGB and alpha.
    pub base_color: [f32; 4],
    /// sRGB colour, and alpha.
    pub base_color_texture: Option<Texture>,
    /// 0 is a dielectric and 1 a metal.
    pub metallic: f32,
    /// Perceptual roughness.
    pub roughness: f32,
    /// Roughness in green and metalness in blue.
    pub metallic_roughness_texture: Option<Texture>,
    /// Emitted radiance: the factor times the strength.
    pub emission: [f32; 3],
    /// sRGB colour.
    pub emission_texture: Option<Texture>,
    /// A tangent-space normal map.
    pub normal_texture: Option<Texture>,
    /// Multiplies the normal map's X and Y.
    pub normal_scale: f32,
    /// The strength of a dielectric's reflection. With 0 here and in `metallic`, it is Lambertian.
    pub specular: f32,
    /// Strength in alpha.
    pub specular_texture: Option<Texture>,
    /// Tints a dielectric's reflection at normal incidence. It may exceed 1; the product is cut to 1.
    pub specular_color: [f32; 3],
    /// sRGB colour.
    pub specular_color_texture: Option<Texture>,
    /// The dielectric's index of refraction, at least 1.
    pub ior: f32,
    /// What the base colour's alpha means.
    pub alpha: Alpha,
    /// If false, the back emits nothing and the camera sees through it.
    pub double_sided: bool,
    /// The share of a dielectric's base that lets light through, tinted by the base colour.
    pub transmission: f32,
    /// Transmission in red.
    pub transmission_texture: Option<Texture>,
    /// What lies behind the surface, which then refracts. Without it the surface is a thin wall.
    pub volume: Option<Volume>,
    /// The share of the surface that has a clear coat of index 1.5.
    pub clearcoat: f32,
    /// That share in red.
    pub clearcoat_texture: Option<Texture>,
    /// The clearcoat's perceptual roughness.
    pub clearcoat_roughness: f32,
    /// That roughness in green.
    pub clearcoat_roughness_texture: Option<Texture>,
    /// The clearcoat's normal map. It does not follow that of the base.
    pub clearcoat_normal_texture: Option<Texture>,
    /// Multiplies that map's X and Y.
    pub clearcoat_normal_scale: f32,
    /// It emits its base colour in place of its emission, and scatters nothing.
    pub unlit: bool,
    /// Graphs that replace inputs. [`Scene::set_shader`](crate::Scene::set_shader) adds one.
    pub shaders: BTreeMap<MaterialInput, Shader>,
}

/// The inside of a material that lets light through.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Volume {
    /// What is left of white light after `attenuation_distance`.
    pub attenuation_color: [f32; 3],
    /// In world units, above 0. It may be infinite.
    pub attenuation_distance: f32,
}

impl Volume {
    /// One that absorbs nothing.
    pub const CLEAR: Self = Self::new([1.0; 3], f32::INFINITY);

    /// One that turns white light to this colour over this distance.
    pub const fn new(attenuation_color: [f32; 3], attenuation_distance: f32) -> Self {
        Self { attenuation_color, attenuation_distance }
    }
}

impl Material {
    /// A Lambertian surface of a linear colour.
    pub fn diffuse([r, g, b]: [f32; 3]) -> Self {
        Self { base_color: [r, g, b, 1.0], metallic: 0.0, specular: 0.0, ..Self::default() }
    }

    /// Every texture that the material has.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        [
            &self.base_color_texture,
            &self.metallic_roughness_texture,
            &self.emission_texture,
            &self.normal_texture,
            &self.specular_texture,
            &self.specular_color_texture,
            &self.transmission_texture,
            &self.clearcoat_texture,
            &self.clearcoat_roughness_texture,
            &self.clearcoat_normal_texture,
        ]
        .into_iter()
        .flatten()
    }

    pub(crate) fn textures_mut(&mut self) -> impl Iterator<Item = &mut Texture> {
        [
            &mut self.base_color_texture,
            &mut self.metallic_roughness_texture,
            &mut self.emission_texture,
            &mut self.normal_texture,
            &mut self.specular_texture,
            &mut self.specular_color_texture,
            &mut self.transmission_texture,
            &mut self.clearcoat_texture,
            &mut self.clearcoat_roughness_texture,
            &mut self.clearcoat_normal_texture,
        ]
        .into_iter()
        .flatten()
    }
}

impl Default for Material {
    /// glTF's default material: a rough white metal.
    fn default() -> Self {
        Self {
            name: String::new(),
            base_color: [1.0; 4],
            base_color_texture: None,
            metallic: 1.0,
            roughness: 1.0,
            metallic_roughness_texture: None,
            emission: [0.0; 3],
            emission_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
            specular: 1.0,
            specular_texture: None,
            specular_color: [1.0; 3],
            specular_color_texture: None,
            ior: 1.5,
            alpha: Alpha::Opaque,
            double_sided: false,
            transmission: 0.0,
            transmission_texture: None,
            volume: None,
            clearcoat: 0.0,
            clearcoat_texture: None,
            clearcoat_roughness: 0.0,
            clearcoat_roughness_texture: None,
            clearcoat_normal_texture: None,
            clearcoat_normal_scale: 1.0,
            unlit: false,
            shaders: BTreeMap::new(),
        }
    }
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Alpha {
    /// Alpha is ignored, and the surface stops every ray.
    Opaque,
    /// The surface has holes.
    Mask {
        /// The surface is absent where alpha is less than this.
        cutoff: f32,
    },
    /// The share of rays that the surface stops.
    Blend,
}
