//! A material evaluated at a point.

use core::f32::consts::FRAC_1_PI;

use kernel_std::math::{Vec3, Vec4, lerp, sin_cos_turns, vec3};

use super::{Input, Material, Slot, Values, reflectance};
use crate::bsdf::{CLEARCOAT_F0, ggx};
use crate::geometry::{Hit, Leaf};
use crate::surface::Surface;
use crate::{Scene, Variant, graph};

/// The inputs that a caller will read. Textures and graphs that none of them needs are skipped.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    inputs: u32,
    slots: u32,
}

impl Wanted {
    /// No input.
    pub const NONE: Self = Self { inputs: 0, slots: 0 };
    /// Every input.
    pub const ALL: Self = Self { inputs: u32::MAX, slots: u32::MAX };
    /// The emission, and the clearcoat that dims it.
    pub const EMISSION: Self =
        Self::only(Input::Emission).and(Input::Clearcoat).and(Input::ClearcoatNormal);

    /// One input. Call it in a `const` block, so that the table stays out of the kernel.
    pub const fn only(input: Input) -> Self {
        Self::NONE.and(input)
    }

    /// These inputs and one more.
    #[must_use]
    pub const fn and(self, input: Input) -> Self {
        Self { inputs: self.inputs | input.bit(), slots: self.slots | input.slot_bit() }
    }
}

/// A material at a point.
#[derive(Clone, Copy, Debug)]
pub struct Shading {
    /// Its inputs.
    pub values: Values,
    /// Its [`flags`](Material::flags).
    pub flags: u32,
    /// The [`reflectance`] of its IOR.
    pub reflectance: f32,
    /// The direction in which it is rougher, if it is anisotropic. It need not be of unit length.
    pub anisotropy_direction: Vec3,
}

impl Shading {
    /// Evaluates a surface's material, seen along `direction`.
    #[inline(always)]
    pub fn new<F: Variant>(
        scene: &Scene,
        surface: &Surface,
        direction: Vec3,
        mut wanted: Wanted,
    ) -> Self {
        let material = surface.material_in(scene);
        let is_unlit = F::LAYERS && material.flags & Material::UNLIT != 0;
        if is_unlit && wanted.inputs & Input::Emission.bit() != 0 {
            wanted.inputs |= Input::BaseColor.bit();
            wanted.slots |= Slot::BaseColor.bit();
        }
        let mut values = Values::plain(&material.factors, surface);
        if material.flags & Material::VERTEX_COLORS != 0 {
            let color = surface.attributes.interpolate(scene.geometry.colors, Vec4::ONE);
            values.base_color *= color.xyz();
            values.alpha *= color.w;
        }

        // One loop, so that lanes which read different slots still filter their texels together.
        let mut pending = material.textured & wanted.slots & const { Slot::compiled::<F>() };
        let has_normal_map = pending & Slot::Normal.bit() != 0;
        let mut normal_texel = Vec4::ZERO;
        while pending != 0 {
            let slot = take_lowest(&mut pending);
            let texel = material.texel(scene, slot, &surface.attributes);
            if slot == Slot::Normal.bit() {
                normal_texel = texel;
            } else {
                values.apply_texel::<F>(slot, texel, &material.factors, &scene.geometry, surface);
            }
        }
        // Lanes come to that slot in different turns, and its basis costs as much as a lookup.
        if has_normal_map {
            let (slot, factors) = (Slot::Normal.bit(), &material.factors);
            values.apply_texel::<F>(slot, normal_texel, factors, &scene.geometry, surface);
        }

        let mut untinted = material.reflectance;
        if F::MATERIAL_GRAPHS {
            let mut pending = material.driven & wanted.inputs;
            if pending != 0 {
                let at = graph::surface_inputs(scene, surface, direction);
                while pending != 0 {
                    let input = take_lowest(&mut pending);
                    values.apply_graph::<F>(input, material.graph_result(scene, input, &at));
                }
            }
            if material.is_driven(Input::Ior) {
                untinted = reflectance(values.ior);
            }
        }

        if is_unlit {
            values.emission = values.base_color;
        }
        if F::LAYERS {
            let weight = ggx::schlick_weight(values.clearcoat_normal.dot(direction).abs());
            values.emission *= 1.0 - values.clearcoat * lerp(CLEARCOAT_F0, 1.0, weight);
        }
        let mut anisotropy_direction = Vec3::ZERO;
        if F::LOBES && (values.anisotropy > 0.0) & (wanted.inputs & Input::Anisotropy.bit() != 0) {
            let (sin, cos) = sin_cos_turns(values.anisotropy_rotation * (0.5 * FRAC_1_PI));
            let space = surface.some_tangent_space(&scene.geometry);
            anisotropy_direction = space.to_world(vec3(cos, sin, 0.0));
        }
        Self { values, flags: material.flags, reflectance: untinted, anisotropy_direction }
    }

    /// A dielectric that only reflects, with this reflectance at normal incidence.
    #[inline(always)]
    pub(crate) fn black_dielectric(normal: Vec3, roughness: f32, reflectance: f32) -> Self {
        let specular_color = Vec3::ONE;
        let values =
            Values { normal, roughness, specular: 1.0, specular_color, ..Values::default() };
        Self { values, flags: 0, reflectance, anisotropy_direction: Vec3::ZERO }
    }

    /// Its reflectance at normal incidence in air, were it a dielectric of full specular strength.
    #[inline(always)]
    pub fn f0(&self) -> Vec3 {
        self.values.specular_color * self.reflectance
    }
}

#[inline(always)]
fn take_lowest(bits: &mut u32) -> u32 {
    let lowest = *bits & bits.wrapping_neg();
    *bits ^= lowest;
    lowest
}

/// The normal alone of [`Shading::new`], for kernels that then need no other feature.
#[inline(always)]
pub fn shading_normal<F: Variant>(scene: &Scene, surface: &Surface, direction: Vec3) -> Vec3 {
    let material = surface.material_in(scene);
    let mut normal = surface.smooth_normal();
    if material.textured & Slot::Normal.bit() != 0 {
        let texel = material.texel(scene, Slot::Normal.bit(), &surface.attributes);
        normal = surface.mapped_normal(&scene.geometry, texel.xyz(), material.factors.normal);
    }
    if F::NORMAL_GRAPHS && material.is_driven(Input::Normal) {
        let at = graph::surface_inputs(scene, surface, direction);
        normal = material.graph_result(scene, Input::Normal.bit(), &at).normalize_or(normal);
    }
    normal
}

/// The radiance that a point emits, less the share of its surface that is holes.
#[inline(always)]
pub fn emitted<F: Variant>(scene: &Scene, point: Hit, direction: Vec3) -> Vec3 {
    let surface = Surface::new(&scene.geometry, point);
    let has_alpha = surface.flags & Leaf::HAS_ALPHA != 0;
    let wanted =
        if has_alpha { const { Wanted::EMISSION.and(Input::Alpha) } } else { Wanted::EMISSION };
    let values = Shading::new::<F>(scene, &surface, direction, wanted).values;
    let opacity = surface.material_in(scene).opacity(values.alpha);
    if has_alpha { values.emission * opacity } else { values.emission }
}
