//! What the table of [inputs](super::Input) expands to.
//!
//! A row of `textures` is a [`Slot`], its [`Encoding`], and where glTF has it. A row
//! of `inputs` is:
//!
//! | Part | Meaning |
//! | --- | --- |
//! | `Name "name" field` | The [`Input`](super::Input), its name for users, and its field in [`Factors`](super::Factors) and [`Values`](super::Values) |
//! | `: Kind = default, RANGE` | A [`Kind`], glTF's default factor, and a constant of [`range`] |
//! | `weighs FEATURE` | It is the weight of a lobe: a material needs the feature unless it is 0 |
//! | `shapes FEATURE` | Only code behind that feature reads it |
//! | `texture Slot.channel` | The channel that multiplies the factor |
//! | `gltf "path"` | Where glTF has the factor. A path that starts with an extension's name is in `extensions` |

use kernel_std::math::{Vec3, Vec4, atan2, clamp};

use super::Slot;
use crate::Features;
use crate::geometry::Geometry;
use crate::surface::Surface;

/// How a texture stores its red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// As a colour, with sRGB's curve.
    Srgb,
    /// As plain numbers.
    Linear,
}

/// What an input's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One number.
    Scalar,
    /// Linear RGB.
    Color,
    /// A unit vector in world space. Its texture is a normal map, and its factor that map's scale.
    Normal,
    /// One number, in radians. Its texture adds the angle of the direction in its red and green.
    Angle,
    /// One number, which 1 less its texture multiplies. With no texture it is 0.
    Complement,
}

/// A row of the table of textures.
#[derive(Clone, Copy, Debug)]
pub struct SlotRow {
    /// How its texels are decoded.
    pub encoding: Encoding,
    /// The path of its `textureInfo` in a glTF material.
    pub gltf: &'static str,
}

/// A row of the table of inputs.
#[derive(Clone, Copy, Debug)]
pub struct InputRow {
    /// Its name on the command line and in messages.
    pub name: &'static str,
    /// What its value is.
    pub kind: Kind,
    /// Each component of its factor, unless a material says otherwise.
    pub default: f32,
    /// The least and the greatest that a component may be.
    pub range: [f32; 2],
    /// What a material needs if this input is not 0.
    pub weighs: Features,
    /// The texture that multiplies it.
    pub slot: Option<Slot>,
    /// The path of its factor in a glTF material.
    pub gltf: Option<&'static str>,
}

/// The ranges that inputs have.
pub mod range {
    /// From 0 to 1.
    pub const FRACTION: [f32; 2] = [0.0, 1.0];
    /// Not negative.
    pub const FROM_ZERO: [f32; 2] = [0.0, f32::MAX];
    /// At least 1.
    pub const FROM_ONE: [f32; 2] = [1.0, f32::MAX];
    /// Any finite number.
    pub const ANY: [f32; 2] = [f32::MIN, f32::MAX];
}

/// The channels of a texel, by name.
pub(super) struct Texel {
    pub(super) r: f32,
    pub(super) g: f32,
    pub(super) b: f32,
    pub(super) a: f32,
    pub(super) rgb: Vec3,
}

impl From<Vec4> for Texel {
    #[inline(always)]
    fn from(texel: Vec4) -> Self {
        Self { r: texel.x, g: texel.y, b: texel.z, a: texel.w, rgb: texel.xyz() }
    }
}

/// How each [`Kind`] gets from its factor to its value at a point.
#[allow(non_snake_case)]
pub(super) mod kinds {
    use super::*;

    /// `pack` makes a factor of the host's numbers. `plain` is the value with no texture, `textured`
    /// applies a texel to that, and `driven` replaces it with a graph's result.
    pub mod Scalar {
        use super::*;

        pub type Factor = f32;
        pub type Value = f32;

        /// A graph's result is cut to this, so that its square is finite.
        const LARGEST: f32 = 1e6;

        pub fn pack(numbers: &[f32]) -> Factor {
            numbers[0]
        }

        #[inline(always)]
        pub fn plain(factor: Factor, _: &Surface) -> Value {
            factor
        }

        #[inline(always)]
        pub fn textured(value: Value, _: Factor, texel: f32, _: &Geometry, _: &Surface) -> Value {
            value * texel
        }

        #[inline(always)]
        pub fn driven(_: Value, result: Vec3, [low, high]: [f32; 2]) -> Value {
            clamp(clamp(result.x, low, high), -LARGEST, LARGEST)
        }
    }

    pub mod Color {
        use super::*;

        pub type Factor = Vec3;
        pub type Value = Vec3;

        pub fn pack(numbers: &[f32]) -> Factor {
            [numbers[0], numbers[1], numbers[2]].into()
        }

        #[inline(always)]
        pub fn plain(factor: Factor, _: &Surface) -> Value {
            factor
        }

        #[inline(always)]
        pub fn textured(value: Value, _: Factor, texel: Vec3, _: &Geometry, _: &Surface) -> Value {
            value * texel
        }

        #[inline(always)]
        pub fn driven(_: Value, result: Vec3, [low, high]: [f32; 2]) -> Value {
            result.map(
                #[inline(always)]
                |channel| clamp(channel, low, high),
            )
        }
    }

    pub mod Angle {
        pub use super::Scalar::{Factor, Value, driven, pack, plain};
        use super::*;

        #[inline(always)]
        pub fn textured(value: Value, _: Factor, texel: Vec3, _: &Geometry, _: &Surface) -> Value {
            value + atan2(texel.y - 0.5, texel.x - 0.5)
        }
    }

    pub mod Complement {
        pub use super::Scalar::{Factor, Value, driven, pack};
        use super::*;

        #[inline(always)]
        pub fn plain(_: Factor, _: &Surface) -> Value {
            0.0
        }

        #[inline(always)]
        pub fn textured(_: Value, factor: Factor, texel: f32, _: &Geometry, _: &Surface) -> Value {
            factor * (1.0 - texel)
        }
    }

    pub mod Normal {
        pub use super::Scalar::{Factor, pack};
        use super::*;

        pub type Value = Vec3;

        #[inline(always)]
        pub fn plain(_: Factor, surface: &Surface) -> Value {
            surface.smooth_normal()
        }

        #[inline(always)]
        pub fn textured(
            _: Value,
            scale: Factor,
            texel: Vec3,
            geometry: &Geometry,
            surface: &Surface,
        ) -> Value {
            surface.mapped_normal(geometry, texel, scale)
        }

        #[inline(always)]
        pub fn driven(value: Value, result: Vec3, _: [f32; 2]) -> Value {
            result.normalize_or(value)
        }
    }
}

macro_rules! table {
    (
        textures { $($slot:ident: $encoding:ident, $slot_path:literal;)+ }
        inputs { $(
            $(#[doc = $doc:literal])+
            $input:ident $name:literal $field:ident: $kind:ident = $default:literal, $range:ident
            $(, weighs $weighs:ident)? $(, shapes $shapes:ident)?
            $(, texture $source:ident.$channel:ident)? $(, gltf $path:literal)?;
        )+ }
    ) => {
        use kernel_std::math::{Vec3, Vec4};
        use $crate::geometry::Geometry;
        use $crate::material::table::{Encoding, InputRow, Kind, SlotRow, Texel, kinds, range};
        use $crate::surface::Surface;
        use $crate::{Features, Variant};

        /// A place for a texture in a material.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Slot {
            $(#[doc = concat!("glTF's `", $slot_path, "`.")] $slot,)+
        }

        impl Slot {
            /// Every slot, in the order in which a material's textures are packed.
            pub const ALL: &[Self] = &[$(Self::$slot),+];

            /// Its row of the table.
            pub const fn row(self) -> SlotRow {
                match self {
                    $(Self::$slot => SlotRow { encoding: Encoding::$encoding, gltf: $slot_path },)+
                }
            }

            /// Its bit in a set of slots.
            #[inline(always)]
            pub const fn bit(self) -> u32 {
                1 << self as u32
            }

            /// The set of the slots that a variant reads.
            pub(super) const fn compiled<F: Variant>() -> u32 {
                let mut slots = 0;
                $(
                    let is_read = true $(&& F::$weighs)? $(&& F::$shapes)?;
                    slots |= if is_read { Input::$input.slot_bit() } else { 0 };
                )+
                slots
            }
        }

        /// A value of a material that may change over a surface.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Input {
            $($(#[doc = $doc])+ $input,)+
        }

        impl Input {
            /// Every input, in the order in which a material's graphs are packed.
            pub const ALL: &[Self] = &[$(Self::$input),+];

            /// Its row of the table.
            pub const fn row(self) -> InputRow {
                match self {
                    $(Self::$input => InputRow {
                        name: $name,
                        kind: Kind::$kind,
                        default: $default,
                        range: range::$range,
                        weighs: Features::NONE $(.with(Features::$weighs))?,
                        slot: [$(Some(Slot::$source),)? None][0],
                        gltf: [$(Some($path),)? None][0],
                    },)+
                }
            }

            /// Its bit in a set of inputs.
            #[inline(always)]
            pub const fn bit(self) -> u32 {
                1 << self as u32
            }

            /// The bit of its slot, or 0.
            pub(super) const fn slot_bit(self) -> u32 {
                match self.row().slot {
                    Some(slot) => slot.bit(),
                    None => 0,
                }
            }
        }

        const _: () = assert!(Input::ALL.len() <= 32 && Slot::ALL.len() <= 32, "a set is one word");

        /// A material's factors.
        #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct Factors {
            $($(#[doc = $doc])+ pub $field: kinds::$kind::Factor,)+
        }

        impl Factors {
            /// Gathers them from a function that gives each input's one or three numbers.
            pub fn from_fn<'a>(numbers: impl Fn(Input) -> &'a [f32]) -> Self {
                Self { $($field: kinds::$kind::pack(numbers(Input::$input)),)+ }
            }
        }

        /// A material's inputs at a point.
        #[derive(Clone, Copy, Debug, Default)]
        pub struct Values {
            $($(#[doc = $doc])+ pub $field: kinds::$kind::Value,)+
        }

        impl Values {
            /// The values before any texture or graph.
            #[inline(always)]
            pub(super) fn plain(factors: &Factors, surface: &Surface) -> Self {
                Self { $($field: kinds::$kind::plain(factors.$field, surface),)+ }
            }

            /// Applies a texel of the slot with this bit to every input that reads it.
            #[inline(always)]
            pub(super) fn apply_texel<F: Variant>(
                &mut self,
                slot_bit: u32,
                texel: Vec4,
                factors: &Factors,
                geometry: &Geometry,
                surface: &Surface,
            ) {
                let texel = Texel::from(texel);
                $(if true $(&& F::$weighs)? $(&& F::$shapes)? {
                    $(if slot_bit == Slot::$source.bit() {
                        self.$field = kinds::$kind::textured(
                            self.$field, factors.$field, texel.$channel, geometry, surface,
                        );
                    })?
                })+
            }

            /// Gives the input with this bit a graph's result, brought into its range.
            #[inline(always)]
            pub(super) fn apply_graph<F: Variant>(&mut self, input_bit: u32, result: Vec3) {
                $(if $(F::$weighs &&)? $(F::$shapes &&)? input_bit == Input::$input.bit() {
                    self.$field = kinds::$kind::driven(self.$field, result, range::$range);
                })+
            }
        }
    };
}

pub(super) use table;
