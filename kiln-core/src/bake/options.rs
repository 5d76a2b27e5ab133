//! The choices among a bake's settings, and the words that files store them as.

/// What holds a bake's values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BakeTarget {
    /// One picture of the unit square of UVs.
    #[default]
    Texture,
    /// A picture for each UDIM tile that is used. Tile 1002 has u from 1 to 2. Tile 1011 has v from
    /// −1 to 0, since glTF's v points down.
    Udim,
    /// A picture of one row, with a pixel for each vertex of each primitive of each baked object.
    Vertices,
    /// A texture set for each material of the baked objects: a picture of the unit square, with that material alone.
    Materials,
    /// A texture set for each baked object.
    Objects,
}

impl BakeTarget {
    pub(super) fn has_sets(self) -> bool {
        matches!(self, Self::Materials | Self::Objects)
    }

    /// Whether each picture shows the unit square of UVs.
    pub(super) fn has_unit_squares(self) -> bool {
        self == Self::Texture || self.has_sets()
    }
}

/// Which texels a triangle covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Texels {
    /// A triangle covers every texel that it touches. A texel weighs its triangles by their area in it.
    #[default]
    Area,
    /// A triangle covers the texels whose centre it holds.
    Centre,
}

/// The space of a baked normal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NormalSpace {
    /// That of a glTF normal map: the mesh's own tangents, or else MikkTSpace's.
    #[default]
    Tangent,
    /// The baked object's local axes.
    Object,
}

/// Where the green of a tangent-space normal points in the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Green {
    /// As in glTF, OpenGL, Blender and Unity.
    #[default]
    Up,
    /// As in DirectX and Unreal.
    Down,
}

/// A part of the light that reaches a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LightPaths {
    /// Straight from lamps, emitters and the sky.
    Direct,
    /// After one bounce or more.
    Indirect,
    /// Direct and indirect light together.
    #[default]
    Both,
    /// All but what comes straight from point, spot and directional lights, which an engine can add itself.
    NoDirectLamps,
}

/// What has a colour of its own in an ID map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum IdSource {
    /// Each material has one.
    #[default]
    Material,
    /// Each object has one.
    Object,
    /// Each point has the colour that its nearest vertex was painted with.
    VertexColor,
}

/// The settings that only some passes read.
#[derive(Clone, Copy, Debug)]
pub(super) struct PassOptions {
    pub(super) normal_space: NormalSpace,
    pub(super) green: Green,
    pub(super) id: IdSource,
    pub(super) ao_distance: Option<f32>,
    pub(super) thickness_distance: Option<f32>,
    pub(super) curvature_radius: Option<f32>,
    pub(super) height_distance: Option<f32>,
}

/// A choice that files store as a word, which must never change.
pub(super) trait Worded: Sized {
    fn word(self) -> &'static str;

    fn from_word(word: &str) -> Option<Self>;
}

macro_rules! words {
    ($($type:ty { $($variant:ident = $word:literal),* })*) => {$(
        impl Worded for $type {
            fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }

            fn from_word(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }
        }
    )*};
}

words! {
    BakeTarget { Texture = "texture", Udim = "udim", Vertices = "vertices", Materials = "materials", Objects = "objects" }
    Texels { Area = "area", Centre = "centre" }
    NormalSpace { Tangent = "tangent", Object = "object" }
    Green { Up = "up", Down = "down" }
    LightPaths { Direct = "direct", Indirect = "indirect", Both = "both", NoDirectLamps = "no-direct-lamps" }
    IdSource { Material = "material", Object = "object", VertexColor = "vertex-color" }
}
