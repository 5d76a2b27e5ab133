//! What an extended material has beyond metallic-roughness.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, clamp, exp2, lerp, max, saturate};

use super::{Material, Shading};
use crate::Scene;
use crate::bsdf::ggx;
use crate::geometry::Hit;
use crate::graph::{self, Inputs};
use crate::surface::Surface;

/// An extended material's factors. In [`Shading`] they are its values at a point.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Extras {
    /// How often its volume halves light in a unit of length.
    pub halvings: Vec3,
    /// The share of a dielectric's base that lets light through.
    pub transmission: f32,
    /// The dielectric's index of refraction.
    pub ior: f32,
    /// The share of the surface that has a clearcoat.
    pub clearcoat: f32,
    /// The clearcoat's perceptual roughness.
    pub clearcoat_roughness: f32,
    /// Multiplies the X and Y of the clearcoat's normal map.
    pub clearcoat_normal_scale: f32,
    /// The constants of this type, combined.
    pub flags: u32,
    /// Unused.
    pub padding: [u32; 3],
}

impl Extras {
    /// The surface bounds a volume, and refracts. Otherwise it is a thin wall.
    pub const VOLUME: u32 = 1;
    /// It emits its base colour, and scatters nothing.
    pub const UNLIT: u32 = 2;

    /// A clearcoat's reflectance at normal incidence.
    pub const CLEARCOAT_F0: f32 = 0.04;

    /// Those of a plain material.
    pub const NONE: Self = Self {
        halvings: Vec3::ZERO,
        transmission: 0.0,
        ior: 1.5,
        clearcoat: 0.0,
        clearcoat_roughness: 0.0,
        clearcoat_normal_scale: 1.0,
        flags: 0,
        padding: [0; 3],
    };

    /// The share of light that is left after a stretch of its volume.
    #[inline(always)]
    pub fn transmittance(&self, distance: f32) -> Vec3 {
        (self.halvings * -distance).map(exp2)
    }

    /// The inputs that some of a plain material's depend on, with those themselves.
    #[inline(always)]
    pub(super) fn inputs_behind(&self, mut wanted: u32) -> u32 {
        if wanted & Material::EMISSION != 0 {
            wanted |= Material::CLEARCOAT | Material::CLEARCOAT_NORMAL;
            wanted |= if self.flags & Self::UNLIT != 0 { Material::BASE_COLOR } else { 0 };
        }
        wanted |= if wanted & Material::BASE_COLOR != 0 { Material::ALPHA } else { 0 };
        wanted | if wanted & Material::METALLIC_ROUGHNESS != 0 { Material::METALLIC } else { 0 }
    }
}

/// A dielectric's reflectance at normal incidence.
#[inline(always)]
pub fn reflectance(ior: f32) -> f32 {
    let amplitude = (ior - 1.0) / (ior + 1.0);
    amplitude * amplitude
}

impl Material {
    /// If a graph drives one of these, the packed `dielectric_f0` is the tint alone.
    pub const BEHIND_F0: u32 = Self::SPECULAR_COLOR | Self::IOR;

    #[inline(always)]
    fn graph_of(&self, input: u32) -> u32 {
        self.first_graph + (self.driven & (input - 1)).count_ones()
    }
}

impl Shading {
    /// Runs the graphs, and works out the emission.
    #[inline(always)]
    pub(super) fn extend(
        &mut self,
        scene: &Scene,
        surface: &Surface,
        direction: Vec3,
        wanted: u32,
    ) {
        let material = &scene.materials[surface.material() as usize];
        let mut pending = material.driven & wanted;
        if pending != 0 {
            let inputs = graph::surface_inputs(scene, surface, direction);
            while pending != 0 {
                let input = pending & pending.wrapping_neg();
                pending ^= input;
                self.set(input, graph::run(scene, material.graph_of(input), &inputs).xyz());
            }
        }
        if material.driven & Material::BEHIND_F0 != 0 {
            self.values.dielectric_f0 *= reflectance(self.extras.ior);
        }
        if self.extras.flags & Extras::UNLIT != 0 {
            self.values.emission = self.values.base_color.xyz();
        }
        let grazing = ggx::grazing(self.clearcoat_normal.dot(direction).abs());
        self.values.emission *=
            1.0 - self.extras.clearcoat * lerp(Extras::CLEARCOAT_F0, 1.0, grazing);
    }

    /// Gives an input a graph's value, brought into its range.
    #[inline(always)]
    fn set(&mut self, input: u32, value: Vec3) {
        let (Self { values, extras, .. }, share) = (&mut *self, saturate(value.x));
        match input {
            Material::BASE_COLOR => {
                values.base_color = value.map(saturate).extend(values.base_color.w);
            }
            Material::METALLIC_ROUGHNESS => self.roughness = share,
            Material::EMISSION => values.emission = value.zip(Vec3::ZERO, max),
            Material::NORMAL => self.normal = value.normalize_or(self.normal),
            Material::SPECULAR => values.specular = share,
            Material::SPECULAR_COLOR => values.dielectric_f0 = value.zip(Vec3::ZERO, max),
            Material::TRANSMISSION => extras.transmission = share,
            Material::CLEARCOAT => extras.clearcoat = share,
            Material::CLEARCOAT_ROUGHNESS => extras.clearcoat_roughness = share,
            Material::CLEARCOAT_NORMAL => {
                self.clearcoat_normal = value.normalize_or(self.clearcoat_normal);
            }
            Material::ALPHA => values.base_color.w = share,
            Material::METALLIC => values.metallic = share,
            _ => extras.ior = clamp(value.x, 1.0, 1e6),
        }
    }
}

/// The alpha of a material whose graph gives it. That graph does not read the ray's direction.
#[inline(always)]
pub(super) fn driven_alpha(scene: &Scene, material: &Material, point: Hit) -> f32 {
    let inputs: Inputs =
        graph::surface_inputs(scene, &Surface::new(&scene.geometry, point), Vec3::ZERO);
    saturate(graph::run(scene, material.graph_of(Material::ALPHA), &inputs).x)
}
