//! The host's side of every bake pass.
//!
//! To add a pass, add a row to the table below. Its name, its help, and its place in
//! [`BakePass::ALL`] come from that row. If it needs a new [`Kernel`] or [`Resolve`], the compiler
//! names each match to extend, and they are all in this file.

use std::ops::Range;

use device_api::EvalArgs;
use kernels_ptx::Family;
use kernels_ptx::bake::surface_value::Value;
use kernels_ptx::bake::{self, BakeArg, Texel};
use kernels_ptx::film::noise::value;
use scene::glam::{DVec3, Vec3, vec3};

use super::options::{Green, IdSource, LightPaths, NormalSpace, PassOptions};
use super::settings::BakeSettings;
use crate::Content::{self, Color, Count, Data};
use crate::Display;
use crate::denoise::Subject;
use crate::trace::source::Gather;

/// Defines the passes from a table, so that no list of them can miss one.
macro_rules! passes {
    ($(#[doc = $summary:literal] $pass:ident: $name:literal, $content:ident, $samples:literal,
       $kernel:expr, $resolve:ident, $glb:expr;)*
     [$($inner:ident: $inner_name:literal, $inner_content:ident, $inner_kernel:expr, $inner_resolve:ident;)*]) => {
        /// A picture that a bake can give. `docs/baking.md` defines each in full.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum BakePass {
            $(#[doc = $summary] $pass,)*
            $(#[doc(hidden)] $inner,)*
        }

        impl BakePass {
            /// Every pass.
            pub const ALL: &[Self] = &[$(Self::$pass),*];

            /// Those that only a level's lightmaps have.
            pub(super) const INNER: &[Self] = &[$(Self::$inner),*];

            fn info(self) -> PassInfo {
                use Kernel::*;
                match self {
                    $(Self::$pass => PassInfo {
                        name: $name,
                        summary: $summary,
                        content: $content,
                        samples: $samples,
                        kernel: $kernel,
                        resolve: Resolve::$resolve,
                        glb: $glb,
                    },)*
                    $(Self::$inner => PassInfo {
                        name: $inner_name,
                        content: $inner_content,
                        kernel: $inner_kernel,
                        resolve: Resolve::$inner_resolve,
                        ..Self::Diffuse.info()
                    },)*
                }
            }
        }
    };
}

// The columns are the fields of `PassInfo`: name, content, samples, kernel, resolve and glb.
passes! {
    /// The cosine-weighted share of rays that meet nothing.
    AmbientOcclusion: "ao", Data, 256, AmbientOcclusion, Mean, Some((GlbMap::Occlusion, 0..1));
    /// The shading normal, as `n / 2 + ½`.
    Normal: "normal", Data, 16, SurfaceValue(Value::Normal), Direction, Some((GlbMap::Normal, 0..3));
    /// The world position at the texel's centre.
    Position: "position", Data, 1, SurfaceValue(Value::Position), Position, None;
    /// The first UV set at the texel's centre.
    Uv: "uv", Data, 1, SurfaceValue(Value::Uv), Uv, None;
    /// The base colour.
    Albedo: "albedo", Color, 16, SurfaceValue(Value::Albedo), Mean, Some((GlbMap::BaseColor, 0..3));
    /// The perceptual roughness.
    Roughness: "roughness", Data, 16, SurfaceValue(Value::Roughness), Mean, Some((GlbMap::MetallicRoughness, 1..2));
    /// The metalness.
    Metallic: "metallic", Data, 16, SurfaceValue(Value::Metallic), Mean, Some((GlbMap::MetallicRoughness, 2..3));
    /// The emitted radiance.
    Emit: "emit", Color, 16, SurfaceValue(Value::Emission), Mean, Some((GlbMap::Emission, 0..3));
    /// The irradiance over π: a lightmap.
    Diffuse: "diffuse", Color, 512, Irradiance(0), Mean, None;
    /// The radiance that leaves along the normal.
    Combined: "combined", Color, 512, Radiance, Mean, None;
    /// The share of direct light that nothing blocks.
    Shadow: "shadow", Data, 256, Shadow, Ratio, None;
    /// The mean direction of the rays that meet nothing, as `n / 2 + ½`.
    BentNormal: "bent-normal", Data, 256, BentNormal, Direction, None;
    /// How far rays get inside the object: 0 is thin and 1 thick.
    Thickness: "thickness", Data, 128, Thickness, Mean, None;
    /// The mean curvature: ½ is flat, more is convex and less is concave.
    Curvature: "curvature", Data, 64, Curvature, SignedRatio, None;
    /// A flat colour for each material, object or painted vertex colour.
    Id: "id", Data, 1, SurfaceValue(Value::Indices), IdColor, None;
    /// The share of rays that the surface stops: its alpha, as the material's mode applies it.
    Opacity: "opacity", Data, 16, SurfaceValue(Value::Opacity), Coverage, Some((GlbMap::BaseColor, 3..4));
    /// The most samples that any of the bake's passes gave the texel.
    Samples: "samples", Count, 1, SurfaceValue(Value::Position), Samples, None;
    /// How far the high mesh stands out: ½ is on the low mesh, more is above it and less is below.
    Height: "height", Data, 16, SurfaceValue(Value::Height), Mean, None;
    /// The shading normal in world space, as `n / 2 + ½`.
    WorldNormal: "world-normal", Data, 16, SurfaceValue(Value::WorldNormal), WorldDirection, None;
    /// The world position at the texel's centre, from 0 to 1 across the bounds of all that is shaded.
    ScaledPosition: "scaled-position", Data, 1, SurfaceValue(Value::Position), ScaledPosition, None;
    [
        Lamp0: "lamp-0", Data, Lamp(0), Ratio;
        Lamp1: "lamp-1", Data, Lamp(1), Ratio;
        Lamp2: "lamp-2", Data, Lamp(2), Ratio;
        Lamp3: "lamp-3", Data, Lamp(3), Ratio;
        HarmonicAll: "harmonic-all", Color, Irradiance(1), Mean;
        HarmonicX: "harmonic-x", Color, Irradiance(2), Mean;
        HarmonicY: "harmonic-y", Color, Irradiance(3), Mean;
        HarmonicZ: "harmonic-z", Color, Irradiance(4), Mean;
    ]
}

/// A row of the table.
struct PassInfo {
    name: &'static str,
    summary: &'static str,
    content: Content,
    /// The default. With 1, the pass is taken at the texel's centre and never averaged.
    samples: u32,
    kernel: Kernel,
    resolve: Resolve,
    /// The texture of a glTF material that holds it, and its channels there.
    glb: Option<(GlbMap, Range<usize>)>,
}

/// What gives the samples of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kernel {
    /// A value read off the surface, with no ray.
    SurfaceValue(Value),
    AmbientOcclusion,
    BentNormal,
    Thickness,
    Curvature,
    Shadow,
    /// The shadow of one of a level's masked lamps.
    Lamp(usize),
    /// The path tracer, for the light that arrives, with this [harmonic](kernels_ptx::stages::Job::harmonic).
    Irradiance(u32),
    /// The path tracer, for the light that leaves.
    Radiance,
}

/// How a texel's sums `[x, y, z, samples]` become its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Resolve {
    Mean,
    /// The mean, in which a ray that misses the high mesh counts as 0.
    Coverage,
    /// The mean of a value that jumps at a seam.
    Uv,
    /// Normalised, and stored as `n / 2 + ½`.
    Direction,
    /// The same, in a space that no setting changes.
    WorldDirection,
    /// Moved from the kernels' origin to the world's.
    Position,
    /// From 0 to 1 across the bounds, or ½ along an axis on which those have no extent.
    ScaledPosition,
    /// `x / y`.
    Ratio,
    /// `½ + x / y`, clamped.
    SignedRatio,
    /// The colour of the material `x` or of the object `y`, or a vertex colour as it was painted.
    IdColor,
    /// The count, which finishing raises to that of the other passes.
    Samples,
}

/// The texture of a glTF material that can hold a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GlbMap {
    Occlusion,
    Normal,
    BaseColor,
    MetallicRoughness,
    Emission,
}

/// What the rays of a pass can hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Visibility {
    /// It has no rays.
    Nothing,
    OwnInstance,
    Scene,
}

/// How a device evaluates a pass.
#[derive(Clone, Copy)]
pub(super) enum Method {
    /// With one kernel, and its [`BakeArg::value`].
    Kernel(&'static Family<EvalArgs<Texel, f32, BakeArg>>, u32),
    /// With the path tracer. It takes no bounce if only direct light is wanted.
    Paths { gather: Gather, harmonic: u32, is_direct_only: bool },
}

impl BakePass {
    /// All that a glTF material has textures for. [`BakeSettings::needs_opacity`] says whether the last is of use.
    pub const PBR: &[Self] = &[
        Self::Albedo,
        Self::Normal,
        Self::AmbientOcclusion,
        Self::Roughness,
        Self::Metallic,
        Self::Emit,
        Self::Opacity,
    ];

    pub(crate) const LAMPS: [Self; 4] = [Self::Lamp0, Self::Lamp1, Self::Lamp2, Self::Lamp3];
    pub(crate) const HARMONICS: [Self; 4] =
        [Self::HarmonicAll, Self::HarmonicX, Self::HarmonicY, Self::HarmonicZ];

    /// Its name on the command line and in files.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// One sentence that says what it holds, for help and menus.
    pub fn summary(self) -> &'static str {
        self.info().summary.trim()
    }

    /// The samples that it takes unless told otherwise. A pass with 1 here never takes more.
    pub fn default_samples(self) -> u32 {
        self.info().samples
    }

    /// A group for each pass that has rays, and one for all those that only read the surface.
    pub(crate) fn by_evaluation_type() -> impl Iterator<Item = Vec<Self>> {
        let (with_rays, values): (Vec<_>, _) = Self::ALL.iter().partition(|pass| pass.has_rays());
        with_rays.into_iter().map(|pass| vec![pass]).chain([values])
    }

    pub(super) fn content(self) -> Content {
        self.info().content
    }

    pub(super) fn glb_map(self) -> Option<(GlbMap, Range<usize>)> {
        self.info().glb
    }

    /// Whether it is taken once, at the centre, because a mean of its values would mean nothing.
    pub(super) fn is_at_centre(self) -> bool {
        self.default_samples() == 1
    }

    pub(super) fn has_rays(self) -> bool {
        self.visibility() != Visibility::Nothing
    }

    pub(super) fn visibility(self) -> Visibility {
        match self.info().kernel {
            Kernel::SurfaceValue(_) => Visibility::Nothing,
            Kernel::Thickness | Kernel::Curvature => Visibility::OwnInstance,
            Kernel::AmbientOcclusion
            | Kernel::BentNormal
            | Kernel::Shadow
            | Kernel::Lamp(_)
            | Kernel::Irradiance(_)
            | Kernel::Radiance => Visibility::Scene,
        }
    }

    /// Whether the scene's lights decide it.
    pub(super) fn gathers_light(self) -> bool {
        self.traces_paths() || self.info().kernel == Kernel::Shadow
    }

    pub(super) fn traces_paths(self) -> bool {
        matches!(self.info().kernel, Kernel::Irradiance(_) | Kernel::Radiance)
    }

    pub(super) fn method(self, settings: &BakeSettings) -> Method {
        let light = settings.light;
        match self.info().kernel {
            Kernel::SurfaceValue(Value::Indices) if settings.id == IdSource::VertexColor => {
                Method::Kernel(&bake::SURFACE_VALUE, Value::CornerColor as u32)
            }
            Kernel::SurfaceValue(value) => Method::Kernel(&bake::SURFACE_VALUE, value as u32),
            Kernel::AmbientOcclusion => Method::Kernel(&bake::AMBIENT_OCCLUSION, 0),
            Kernel::BentNormal => Method::Kernel(&bake::BENT_NORMAL, 0),
            Kernel::Thickness => Method::Kernel(&bake::THICKNESS, 0),
            Kernel::Curvature => Method::Kernel(&bake::CURVATURE, 0),
            Kernel::Shadow => Method::Kernel(&bake::SHADOW, 0),
            Kernel::Lamp(channel) => {
                let lamp = settings.level.as_ref().and_then(|level| level.lamps.get(channel));
                Method::Kernel(&bake::SHADOW, lamp.map_or(0, |lamp| lamp.packed + 1))
            }
            Kernel::Irradiance(harmonic) => Method::Paths {
                harmonic,
                gather: match light {
                    LightPaths::Direct | LightPaths::Both => Gather::Irradiance,
                    LightPaths::Indirect => Gather::IndirectIrradiance,
                    LightPaths::NoDirectLamps => Gather::IrradianceWithoutLamps,
                },
                is_direct_only: light == LightPaths::Direct,
            },
            Kernel::Radiance => {
                Method::Paths { gather: Gather::Radiance, harmonic: 0, is_direct_only: false }
            }
        }
    }

    /// How far its rays look. `diagonal` is that of the largest baked object.
    pub(super) fn ray_distance(self, options: &PassOptions, diagonal: f64) -> f32 {
        let fraction = |fraction: f64| ((fraction * diagonal) as f32).max(f32::MIN_POSITIVE);
        match self.info().kernel {
            Kernel::AmbientOcclusion | Kernel::BentNormal => {
                options.ao_distance.unwrap_or(f32::MAX)
            }
            Kernel::Thickness => options.thickness_distance.unwrap_or(fraction(0.25)),
            Kernel::Curvature => options.curvature_radius.unwrap_or(fraction(0.01)),
            Kernel::SurfaceValue(Value::Height) => {
                options.height_distance.unwrap_or(fraction(0.02))
            }
            Kernel::SurfaceValue(_)
            | Kernel::Shadow
            | Kernel::Lamp(_)
            | Kernel::Irradiance(_)
            | Kernel::Radiance => f32::MAX,
        }
    }

    /// Whether a sample whose ray misses the high mesh is left out of the mean.
    pub(super) fn discounts_misses(self) -> bool {
        self.info().resolve != Resolve::Coverage
    }

    pub(super) fn is_direction(self) -> bool {
        self.info().resolve == Resolve::Direction
    }

    /// What adaptive sampling takes its sums for: one of the constants of [`value`].
    pub(super) fn measured_value(self) -> u32 {
        match self.info().resolve {
            _ if self.traces_paths() => value::LIGHT,
            Resolve::Ratio | Resolve::SignedRatio => value::RATIO,
            Resolve::Direction | Resolve::WorldDirection => value::DIRECTION,
            _ => value::MEAN,
        }
    }

    /// What a denoiser takes it for. A pass without rays has no noise to take out.
    pub(super) fn subject(self) -> Option<Subject> {
        match self.info().kernel {
            Kernel::SurfaceValue(_) => None,
            Kernel::Radiance => Some(Subject::Guided),
            Kernel::BentNormal => Some(Subject::Directions),
            _ => Some(Subject::Lightmap),
        }
    }

    /// Brings a denoised value back to what the pass can hold: a unit direction, or a grey from 0 to 1.
    pub(super) fn mend(self, value: Vec3) -> Vec3 {
        match self.content() {
            _ if self.is_direction() => (value * 2.0 - 1.0).normalize_or(Vec3::Z) * 0.5 + 0.5,
            Data => Vec3::splat((value.element_sum() / 3.0).clamp(0.0, 1.0)),
            _ => value,
        }
    }

    /// Whether it is light that arrives, which a smooth surface has alike on both sides of any joint.
    pub(super) fn is_stitched(self) -> bool {
        use Kernel::*;
        matches!(self.info().kernel, AmbientOcclusion | Shadow | Lamp(_) | Irradiance(_))
    }

    pub(super) fn is_in_tangent_space(self, space: NormalSpace) -> bool {
        self.is_direction() && space == NormalSpace::Tangent
    }

    /// Whether its values mean the same on both sides of a seam, so that a margin may cross one.
    pub(super) fn is_continuous(self, space: NormalSpace) -> bool {
        match self.info().resolve {
            Resolve::Mean
            | Resolve::Coverage
            | Resolve::WorldDirection
            | Resolve::Position
            | Resolve::ScaledPosition
            | Resolve::Samples
            | Resolve::Ratio
            | Resolve::SignedRatio => true,
            Resolve::Direction => !self.is_in_tangent_space(space),
            Resolve::Uv | Resolve::IdColor => false,
        }
    }

    /// The function from a texel's sums to its value. Positions count from `origin`, and may be scaled to `bounds`.
    pub(super) fn resolver(
        self,
        options: PassOptions,
        origin: DVec3,
        bounds: [[f64; 3]; 2],
    ) -> impl Fn([f32; 4]) -> Vec3 {
        let [low, high] = bounds.map(DVec3::from);
        // Less than this is the rounding of a position.
        let is_flat = (high - low).cmple(DVec3::splat(1e-6 * low.distance(high)));
        let srgb = Display::default().look(Color, None);
        let resolve = self.info().resolve;
        let flips = options.green == Green::Down && self.is_in_tangent_space(options.normal_space);
        move |[x, y, z, samples]| {
            let ratio = || if y > 0.0 { x / y } else { 0.0 };
            match resolve {
                Resolve::Mean | Resolve::Coverage | Resolve::Uv => vec3(x, y, z) / samples,
                Resolve::Direction | Resolve::WorldDirection => {
                    vec3(x, if flips { -y } else { y }, z).normalize_or(Vec3::Z) * 0.5 + 0.5
                }
                Resolve::Position => (DVec3::from(vec3(x, y, z)) + origin).as_vec3(),
                Resolve::ScaledPosition => {
                    let scaled = (DVec3::from(vec3(x, y, z)) + origin - low) / (high - low);
                    DVec3::select(is_flat, DVec3::splat(0.5), scaled)
                        .as_vec3()
                        .clamp(Vec3::ZERO, Vec3::ONE)
                }
                Resolve::Samples => Vec3::splat(samples),
                Resolve::Ratio => Vec3::splat(ratio()),
                Resolve::SignedRatio => Vec3::splat((0.5 + ratio()).clamp(0.0, 1.0)),
                Resolve::IdColor => match options.id {
                    IdSource::Material => id_color(x as u32),
                    IdSource::Object => id_color(y as u32),
                    IdSource::VertexColor => {
                        (Vec3::from(srgb.apply([x, y, z].into()).to_array()) * 255.0).round()
                            / 255.0
                    }
                },
            }
        }
    }
}

/// A colour of whole 8-bit codes. Neighbouring indices are far apart, and the first 2²⁴ all differ.
/// The index's bits go to the three channels in turn, each filled from its top bit, and the result
/// is XORed with a constant so that index 0 is not black.
fn id_color(index: u32) -> Vec3 {
    let channel =
        |first: u32| (0..8).fold(0, |code, bit| code << 1 | (index >> (first + 3 * bit) & 1));
    vec3((channel(0) ^ 0xe0) as f32, (channel(1) ^ 0x40) as f32, (channel(2) ^ 0x40) as f32) / 255.0
}
