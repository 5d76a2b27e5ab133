//! The nodes. These definitions are also the JSON format: a name or a default here is a promise.

use serde::{Deserialize, Serialize};

use super::fields;
use super::link::Link;

/// One step of a graph. Those with options are made from [`Noise`], [`Ramp`] and the like.
///
/// Maths works on each of x, y and z, and gives the widest of its inputs' types. Alphas multiply.
#[derive(Clone, Debug, PartialEq)]
pub struct Node(pub(super) Kind);

/// Declares the sets of inputs that the plain nodes share.
macro_rules! inputs {
    ($($name:ident { $($field:ident),+ })+) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name {
            $(pub $field: Link),+
        }

        impl $name {
            fn links(&self) -> Vec<&Link> {
                vec![$(&self.$field),+]
            }
        }
    )+};
}

inputs! {
    Single { value }
    Pair { a, b }
    Bounded { value, low, high }
    Remap { value, from_low, from_high, to_low, to_high }
    Mix { a, b, factor }
    Combine { x, y, z }
    WithAlpha { value, alpha }
}

macro_rules! kinds {
    (
        $(#[doc = $doc:literal] $plain:ident = $make:ident($($field:ident),+): $inputs:ident,)+
        ; $($rich:ident($options:ident),)+
    ) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "type", rename_all = "snake_case")]
        pub(super) enum Kind {
            $($plain($inputs),)+
            $($rich($options),)+
        }

        impl Kind {
            pub fn links(&self) -> Vec<&Link> {
                match self {
                    $(Self::$plain(node) => node.links(),)+
                    $(Self::$rich(node) => node.links(),)+
                }
            }
        }

        impl Node {$(
            #[doc = $doc]
            pub fn $make($($field: impl Into<Link>),+) -> Self {
                Self(Kind::$plain($inputs { $($field: $field.into()),+ }))
            }
        )+}

        $(impl From<$options> for Node {
            fn from(options: $options) -> Self {
                Self(Kind::$rich(options))
            }
        })+
    };
}

kinds! {
    /// The value unchanged, so that several nodes can link to it by one name.
    Constant = constant(value): Single,
    /// `a + b`.
    Add = add(a, b): Pair,
    /// `a − b`.
    Subtract = subtract(a, b): Pair,
    /// `a × b`.
    Multiply = multiply(a, b): Pair,
    /// `a / b`, or 0 if `b` is.
    Divide = divide(a, b): Pair,
    /// The remainder of `a / b` with the sign of `b`, or 0 if `b` is.
    Modulo = modulo(a, b): Pair,
    /// `a` to the power `b`, or 0 where that is not real.
    Power = power(a, b): Pair,
    /// The lesser of `a` and `b`.
    Minimum = minimum(a, b): Pair,
    /// The greater of `a` and `b`.
    Maximum = maximum(a, b): Pair,
    /// 1 if `a < b`, and otherwise 0.
    LessThan = less_than(a, b): Pair,
    /// 1 if `a > b`, and otherwise 0.
    GreaterThan = greater_than(a, b): Pair,
    /// The angle of the point `(b, a)`, in radians.
    Atan2 = atan2(a, b): Pair,
    /// The absolute value.
    Absolute = absolute(value): Single,
    /// The value rounded down.
    Floor = floor(value): Single,
    /// The fractional part, `value − floor(value)`.
    Fraction = fraction(value): Single,
    /// The square root, or 0 for a negative value.
    SquareRoot = square_root(value): Single,
    /// The sine of an angle in radians.
    Sine = sine(value): Single,
    /// The cosine of an angle in radians.
    Cosine = cosine(value): Single,
    /// e to the power of the value.
    Exponential = exponential(value): Single,
    /// The natural logarithm, or 0 unless the value is positive.
    Logarithm = logarithm(value): Single,
    /// The value, limited to the range from `low` to `high`.
    Clamp = clamp(value, low, high): Bounded,
    /// A scalar that eases from 0 at `low` to 1 at `high`.
    Smoothstep = smoothstep(value, low, high): Bounded,
    /// The linear map that takes one range to another. It does not clamp.
    Remap = remap(value, from_low, from_high, to_low, to_high): Remap,
    /// `a` up to a factor of 0, and `b` from 1 on. Alpha is mixed too.
    Mix = mix(a, b, factor): Mix,
    /// The dot product of two vectors.
    Dot = dot(a, b): Pair,
    /// The right-handed cross product of two vectors.
    Cross = cross(a, b): Pair,
    /// The distance between two points.
    Distance = distance(a, b): Pair,
    /// The length of a vector.
    Length = length(value): Single,
    /// The unit vector in a direction, or zero.
    Normalize = normalize(value): Single,
    /// The Rec. 709 luminance of a colour.
    Luminance = luminance(value): Single,
    /// A vector of three scalars.
    Combine = combine(x, y, z): Combine,
    /// A colour with the value's red, green and blue, and this alpha.
    WithAlpha = with_alpha(value, alpha): WithAlpha,
    ;
    Ramp(Ramp),
    Mapping(Mapping),
    Image(ImageTexture),
    Checker(Checker),
    Noise(Noise),
    Voronoi(Voronoi),
    Bump(Bump),
    NormalMap(NormalMap),
}

/// Declares a node with options: what it must have, its optional inputs, and its settings.
macro_rules! options {
    ($(
        $(#[$meta:meta])*
        $name:ident($($needed:ident: $needed_type:ty),+) links($($linked:ident),*) $(stops($stops:ident))? {
            $(#[doc = $input_doc:literal] $input:ident,)*
            ;
            $(#[doc = $setting_doc:literal] $setting:ident: $setting_type:ty,)*
        }
    )+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $(pub(super) $needed: $needed_type,)+
            $(
                #[serde(default, deserialize_with = "fields::input")]
                #[serde(skip_serializing_if = "Option::is_none")]
                pub(super) $input: Option<Link>,
            )*
            $(
                #[serde(default, deserialize_with = "fields::setting")]
                #[serde(skip_serializing_if = "Option::is_none")]
                pub(super) $setting: Option<$setting_type>,
            )*
        }

        impl $name {
            /// The node with every option at its default.
            pub fn new($($needed: impl Into<$needed_type>),+) -> Self {
                Self { $($needed: $needed.into(),)+ $($input: None,)* $($setting: None,)* }
            }

            $(#[doc = $input_doc]
            #[must_use]
            pub fn $input(self, $input: impl Into<Link>) -> Self {
                Self { $input: Some($input.into()), ..self }
            })*

            $(#[doc = $setting_doc]
            #[must_use]
            pub fn $setting(self, $setting: $setting_type) -> Self {
                Self { $setting: Some($setting), ..self }
            })*

            fn links(&self) -> Vec<&Link> {
                let links = [$(Some(&self.$linked),)* $(self.$input.as_ref(),)*];
                links.into_iter().flatten()$(.chain(self.$stops.iter().map(|stop| &stop.1)))?.collect()
            }
        }
    )+};
}

options! {
    /// A gradient: it interpolates between stops, each a position and a value, in rising order.
    Ramp(factor: Link, stops: Vec<(f32, Link)>) links(factor) stops(stops) {
        ;
        /// How two stops are blended. The default is linear.
        interpolation: Interpolation,
    }

    /// A vector scaled, then rotated, then moved.
    Mapping(vector: Link) links(vector) {
        /// Multiplies the vector first: one factor, or one for each axis.
        scale,
        /// Right-handed angles about x, then y, then z.
        rotation_degrees,
        /// Added after the scale and the rotation.
        translation,
        ;
    }

    /// A picture, from a file or from [`Graph::set_image`](super::Graph::set_image).
    ImageTexture(file: String) links() {
        /// Where to read, with (0, 0) at the top left. The default is the first UV set.
        vector,
        ;
        /// How the values are stored. The default is sRGB.
        space: Space,
        /// The wrap mode. By default the picture repeats.
        wrap: Extension,
        /// The filter between texel centres. The default is linear.
        filter: Sampling,
    }

    /// A checkerboard of unit cubes that are 0 and 1 in turn.
    Checker(vector: Link) links(vector) {
        /// Cells in a unit of length. The default is 1.
        scale,
        ;
    }

    /// Gradient noise from 0 to 1.
    Noise(vector: Link) links(vector) {
        /// Cells of the first octave in a unit of length. The default is 1.
        scale,
        /// Each octave's weight over that of the one before, from 0 to 1. The default is ½.
        gain,
        /// Each octave's frequency over that of the one before. The default is 2.
        lacunarity,
        ;
        /// How many layers of ever finer noise are summed. The default is 1.
        octaves: u32,
        /// 1 for a scalar, the default, or 3 for a vector of unrelated noises.
        channels: u32,
        /// Chooses among unrelated patterns. The default is 0.
        seed: u16,
    }

    /// Cellular noise: the cells around one random point in each unit cube.
    Voronoi(vector: Link) links(vector) {
        /// Cells in a unit of length. The default is 1.
        scale,
        /// From 0, a regular grid, to 1, the default.
        randomness,
        ;
        /// What the node gives. The default is the distance to the nearest point.
        feature: Feature,
        /// 3, the default, or 2 to ignore z.
        dimensions: u32,
        /// Chooses among unrelated patterns. The default is 0.
        seed: u16,
    }

    /// The world-space normal that the surface would have if it were raised by a height.
    Bump(height: Link) links(height) {
        /// The rise for a height of 1, in world units. The default is 1.
        distance,
        /// How far apart heights are compared, in the coordinates they use. The default is 0.001.
        step,
        /// The normal to tilt. The default is the shading normal.
        normal,
        ;
    }

    /// The world-space normal that a texel of a tangent-space map stands for.
    NormalMap(color: Link) links(color) {
        /// Multiplies the map's x and y. The default is 1.
        strength,
        /// The normal to tilt. The default is the shading normal.
        normal,
        ;
        /// The way that the map's green points. The default is up.
        green: Green,
    }
}

macro_rules! choices {
    ($(#[doc = $doc:literal] $name:ident { $($(#[$meta:meta])* $choice:ident,)+ })+) => {$(
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum $name {
            #[default]
            $($(#[$meta])* $choice,)+
        }
    )+};
}

choices! {
    /// How a [`Ramp`] blends two stops.
    Interpolation {
        /// A linear blend of the two stops.
        Linear,
        /// A blend that eases in and out.
        Smooth,
        /// The value of the earlier stop.
        Constant,
    }

    /// How a picture's red, green and blue are stored.
    Space {
        /// As sRGB colour.
        Srgb,
        /// As linear numbers, such as heights, normals and masks.
        Data,
    }

    /// A picture's wrap mode: how it continues past its edges.
    Extension {
        /// The picture is tiled.
        Repeat,
        /// The texels at the edge are stretched outwards.
        Clamp,
        /// The picture is tiled, and every second tile is mirrored.
        Mirror,
    }

    /// A picture's filter: how it is read between texel centres.
    Sampling {
        /// A bilinear blend of the four nearest texels.
        Linear,
        /// The nearest texel.
        Nearest,
    }

    /// What a [`Voronoi`] node gives. Distances and points are in cells, that is, after scaling.
    Feature {
        /// The distance to the nearest point.
        Distance,
        /// The distance to the second nearest.
        SecondDistance,
        /// The difference of the two, which is 0 on the borders of cells.
        Border,
        /// A vector of three random numbers from 0 to 1 for each cell.
        Color,
        /// The nearest point.
        Point,
    }

    /// The way that a [`NormalMap`]'s green points in its picture.
    Green {
        /// As in glTF and OpenGL.
        Up,
        /// As in DirectX.
        Down,
    }
}
