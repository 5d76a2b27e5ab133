//! glTF's metallic-roughness material.
//!
//! What an input means, its default, its range and its place in glTF are in the table of
//! [`tracer::material::Input`]. Here each gets its field.

use std::collections::BTreeMap;

use tracer::material::{Input, Slot};

use crate::Texture;
use crate::graph::Shader;

/// The one or three numbers of a factor, or the four of the base colour.
trait Numbers {
    fn filled(value: f32) -> Self;
    fn numbers(&self) -> &[f32];
    fn numbers_mut(&mut self) -> &mut [f32];
}

impl Numbers for f32 {
    fn filled(value: f32) -> Self {
        value
    }

    fn numbers(&self) -> &[f32] {
        std::slice::from_ref(self)
    }

    fn numbers_mut(&mut self) -> &mut [f32] {
        std::slice::from_mut(self)
    }
}

impl<const N: usize> Numbers for [f32; N] {
    fn filled(value: f32) -> Self {
        [value; N]
    }

    fn numbers(&self) -> &[f32] {
        self
    }

    fn numbers_mut(&mut self) -> &mut [f32] {
        self
    }
}

/// Declares [`Material`] and [`MaterialInput`]. An input or a slot with no field does not compile.
macro_rules! material {
    (
        factors { $($(#[doc = $doc:literal])+ $input:ident => $field:ident: $type:ty,)+ }
        textures { $($(#[doc = $slot_doc:literal])+ $slot:ident => $texture:ident,)+ }
    ) => {
        /// glTF's metallic-roughness material with its extensions. A texture multiplies its factor.
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub struct Material {
            /// Its name in messages, and for [`Scene::find_materials`](crate::Scene::find_materials).
            pub name: String,
            /// Linear RGB and alpha.
            pub base_color: [f32; 4],
            $($(#[doc = $doc])+ pub $field: $type,)+
            $($(#[doc = $slot_doc])+ pub $texture: Option<Texture>,)+
            /// What the base colour's alpha means.
            pub alpha: Alpha,
            /// If false, the back emits nothing and the camera sees through it. A volume has no back.
            pub double_sided: bool,
            /// What lies behind the surface, which then refracts. Without it the surface is a thin wall.
            pub volume: Option<Volume>,
            /// It emits its base colour in place of its emission, and scatters nothing.
            pub unlit: bool,
            /// Graphs that replace inputs. [`Scene::set_shader`](crate::Scene::set_shader) adds one.
            pub shaders: BTreeMap<MaterialInput, Shader>,
        }

        impl Default for Material {
            /// glTF's default material: a rough white metal.
            fn default() -> Self {
                Self {
                    name: String::new(),
                    base_color: [1.0; 4],
                    $($field: Numbers::filled(Input::$input.row().default),)+
                    $($texture: None,)+
                    alpha: Alpha::Opaque,
                    double_sided: false,
                    volume: None,
                    unlit: false,
                    shaders: BTreeMap::new(),
                }
            }
        }

        impl Material {
            pub(crate) fn factor(&self, input: Input) -> &[f32] {
                match input {
                    Input::BaseColor => &self.base_color[..3],
                    Input::Alpha => &self.base_color[3..],
                    $(Input::$input => self.$field.numbers(),)+
                }
            }

            pub(crate) fn factor_mut(&mut self, input: Input) -> &mut [f32] {
                match input {
                    Input::BaseColor => &mut self.base_color[..3],
                    Input::Alpha => &mut self.base_color[3..],
                    $(Input::$input => self.$field.numbers_mut(),)+
                }
            }

            pub(crate) fn texture(&self, slot: Slot) -> &Option<Texture> {
                match slot {
                    $(Slot::$slot => &self.$texture,)+
                }
            }

            pub(crate) fn texture_mut(&mut self, slot: Slot) -> &mut Option<Texture> {
                match slot {
                    $(Slot::$slot => &mut self.$texture,)+
                }
            }

            pub(crate) fn textures_mut(&mut self) -> impl Iterator<Item = &mut Texture> {
                [$(&mut self.$texture),+].into_iter().flatten()
            }

            /// The fields that are neither factors nor textures. Code that must not forget one takes
            /// them from here.
            pub(crate) fn other_fields(&self) -> OtherFields<'_> {
                let Self {
                    name, base_color: _, alpha, double_sided, volume, unlit, shaders,
                    $($field: _,)+ $($texture: _,)+
                } = self;
                (name, *alpha, *double_sided, *volume, *unlit, shaders)
            }
        }

        /// An input of a [`Material`] that a graph can drive. Its value is clamped to the input's range.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum MaterialInput {
            /// The base colour, as linear RGB. The graph's alpha is not used.
            BaseColor,
            /// The base colour's alpha. Its graph cannot read the ray's direction.
            Alpha,
            $(
                #[doc = concat!("Replaces [`Material::", stringify!($field), "`] and its texture.")]
                $input,
            )+
        }

        impl MaterialInput {
            /// Every input.
            pub const ALL: &[Self] = &[Self::BaseColor, Self::Alpha, $(Self::$input),+];

            pub(crate) fn packed(self) -> Input {
                match self {
                    Self::BaseColor => Input::BaseColor,
                    Self::Alpha => Input::Alpha,
                    $(Self::$input => Input::$input,)+
                }
            }
        }
    };
}

material! {
    factors {
        /// 0 is a dielectric and 1 a metal.
        Metallic => metallic: f32,
        /// Perceptual roughness, from 0 to 1.
        Roughness => roughness: f32,
        /// Emitted radiance: glTF's factor times its strength.
        Emission => emission: [f32; 3],
        /// Multiplies the normal map's X and Y. A graph gives a world-space direction instead.
        Normal => normal_scale: f32,
        /// The strength of a dielectric's reflection. With 0 here and in `metallic`, it is Lambertian.
        Specular => specular: f32,
        /// Tints a dielectric's reflection at normal incidence. It may exceed 1; the product is cut to 1.
        SpecularColor => specular_color: [f32; 3],
        /// The dielectric's index of refraction, at least 1.
        Ior => ior: f32,
        /// The share of a dielectric's base that lets light through, tinted by the base colour.
        Transmission => transmission: f32,
        /// The share of the surface that has a clear coat of index 1.5.
        Clearcoat => clearcoat: f32,
        /// The clearcoat's perceptual roughness.
        ClearcoatRoughness => clearcoat_roughness: f32,
        /// Multiplies the X and Y of the clearcoat's normal map.
        ClearcoatNormal => clearcoat_normal_scale: f32,
        /// The colour of a cloth's sheen, as linear RGB. Black is none.
        SheenColor => sheen_color: [f32; 3],
        /// The sheen's perceptual roughness.
        SheenRoughness => sheen_roughness: f32,
        /// How far reflections are stretched in one direction, from 0 to 1.
        Anisotropy => anisotropy: f32,
        /// That direction, in radians anticlockwise from the tangent.
        AnisotropyRotation => anisotropy_rotation: f32,
        /// The share of the surface that has a thin film.
        Iridescence => iridescence: f32,
        /// The film's index of refraction, at least 1.
        IridescenceIor => iridescence_ior: f32,
        /// The film's thickness in nanometres, where its texture is 1 or it has none.
        IridescenceThickness => iridescence_thickness: f32,
        /// Its thickness where its texture is 0.
        IridescenceThicknessMinimum => iridescence_thickness_minimum: f32,
        /// How far a volume's index of refraction varies with colour: 20 over its Abbe number.
        Dispersion => dispersion: f32,
        /// The share of the diffuse base's light that leaves on the far side, as from a leaf.
        DiffuseTransmission => diffuse_transmission: f32,
        /// The tint of that light, as linear RGB.
        DiffuseTransmissionColor => diffuse_transmission_color: [f32; 3],
    }

    textures {
        /// The base colour in sRGB, and its alpha.
        BaseColor => base_color_texture,
        /// Roughness in green and metalness in blue.
        MetallicRoughness => metallic_roughness_texture,
        /// The strength of the reflection, in alpha.
        Specular => specular_texture,
        /// The tint of the reflection, in sRGB.
        SpecularColor => specular_color_texture,
        /// The emitted colour, in sRGB.
        Emission => emission_texture,
        /// A tangent-space normal map.
        Normal => normal_texture,
        /// Transmission in red.
        Transmission => transmission_texture,
        /// The clearcoat's share in red.
        Clearcoat => clearcoat_texture,
        /// The clearcoat's roughness in green.
        ClearcoatRoughness => clearcoat_roughness_texture,
        /// The clearcoat's normal map. Without one, the coat does not follow that of the base.
        ClearcoatNormal => clearcoat_normal_texture,
        /// The sheen's colour, in sRGB.
        SheenColor => sheen_color_texture,
        /// The sheen's roughness in alpha.
        SheenRoughness => sheen_roughness_texture,
        /// The direction of anisotropy in red and green, before its rotation, and its strength in blue.
        Anisotropy => anisotropy_texture,
        /// The film's share in red.
        Iridescence => iridescence_texture,
        /// The film's thickness in green, from its minimum to its maximum.
        IridescenceThickness => iridescence_thickness_texture,
        /// Diffuse transmission in alpha.
        DiffuseTransmission => diffuse_transmission_texture,
        /// Its tint, in sRGB.
        DiffuseTransmissionColor => diffuse_transmission_color_texture,
    }
}

/// The name, the alpha mode, whether it is double-sided, the volume, whether it is unlit, and the graphs.
type OtherFields<'a> =
    (&'a str, Alpha, bool, Option<Volume>, bool, &'a BTreeMap<MaterialInput, Shader>);

impl Material {
    /// A Lambertian surface of a linear colour.
    pub fn diffuse([r, g, b]: [f32; 3]) -> Self {
        Self { base_color: [r, g, b, 1.0], metallic: 0.0, specular: 0.0, ..Self::default() }
    }

    /// Every texture that the material has.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        Slot::ALL.iter().filter_map(|&slot| self.texture(slot).as_ref())
    }
}

/// The inside of a material that lets light through.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Volume {
    /// What is left of white light after `attenuation_distance`.
    pub attenuation_color: [f32; 3],
    /// The distance in world units, above 0. It may be infinite.
    pub attenuation_distance: f32,
}

impl Volume {
    /// A volume that absorbs nothing.
    pub const CLEAR: Self = Self::new([1.0; 3], f32::INFINITY);

    /// A volume that turns white light to this colour over this distance.
    pub const fn new(attenuation_color: [f32; 3], attenuation_distance: f32) -> Self {
        Self { attenuation_color, attenuation_distance }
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
    /// Alpha is the share of rays that the surface stops.
    Blend,
}
