//! The passes, and what each asks of the kernels.

use kernels_ptx::bake::surface_value;
use kernels_ptx::stages::Job;

use super::{BakeSettings, BakeTarget, LightPaths, Texels};
use crate::Content;

/// A picture that a bake can give. `docs/baking.md` defines each in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BakePass {
    /// The cosine-weighted share of rays that meet nothing.
    AmbientOcclusion,
    /// The shading normal, as `n / 2 + ½`.
    Normal,
    /// The world position at the texel's centre.
    Position,
    /// The first UV set at the texel's centre.
    Uv,
    /// The base colour.
    Albedo,
    /// The perceptual roughness.
    Roughness,
    /// The metalness.
    Metallic,
    /// The emitted radiance.
    Emit,
    /// The irradiance over π: a lightmap.
    Diffuse,
    /// The radiance that leaves along the normal.
    Combined,
    /// The share of direct light that nothing blocks.
    Shadow,
    /// The mean direction of the rays that meet nothing, as `n / 2 + ½`.
    BentNormal,
    /// How far rays get inside the object: 0 is thin and 1 thick.
    Thickness,
    /// The mean curvature: ½ is flat, more is convex and less is concave.
    Curvature,
    /// A flat colour for each material or object.
    Id,
}

/// What evaluates a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kernel {
    /// With a constant of [`surface_value`].
    SurfaceValue(u32),
    AmbientOcclusion,
    BentNormal,
    Thickness,
    Curvature,
    Shadow,
    /// The path tracer.
    Paths,
}

impl BakePass {
    /// Every pass.
    pub const ALL: &[Self] = &[
        Self::AmbientOcclusion,
        Self::Normal,
        Self::Position,
        Self::Uv,
        Self::Albedo,
        Self::Roughness,
        Self::Metallic,
        Self::Emit,
        Self::Diffuse,
        Self::Combined,
        Self::Shadow,
        Self::BentNormal,
        Self::Thickness,
        Self::Curvature,
        Self::Id,
    ];

    fn facts(self) -> (&'static str, Content, u32, Kernel) {
        use Content::{Color, Data};
        use Kernel::SurfaceValue;
        match self {
            Self::AmbientOcclusion => ("ao", Data, 256, Kernel::AmbientOcclusion),
            Self::Normal => ("normal", Data, 16, SurfaceValue(surface_value::NORMAL)),
            Self::Position => ("position", Data, 1, SurfaceValue(surface_value::POSITION)),
            Self::Uv => ("uv", Data, 1, SurfaceValue(surface_value::UV)),
            Self::Albedo => ("albedo", Color, 16, SurfaceValue(surface_value::ALBEDO)),
            Self::Roughness => ("roughness", Data, 16, SurfaceValue(surface_value::ROUGHNESS)),
            Self::Metallic => ("metallic", Data, 16, SurfaceValue(surface_value::METALLIC)),
            Self::Emit => ("emit", Color, 16, SurfaceValue(surface_value::EMISSION)),
            Self::Diffuse => ("diffuse", Color, 512, Kernel::Paths),
            Self::Combined => ("combined", Color, 512, Kernel::Paths),
            Self::Shadow => ("shadow", Data, 256, Kernel::Shadow),
            Self::BentNormal => ("bent-normal", Data, 256, Kernel::BentNormal),
            Self::Thickness => ("thickness", Data, 128, Kernel::Thickness),
            Self::Curvature => ("curvature", Data, 64, Kernel::Curvature),
            Self::Id => ("id", Data, 1, SurfaceValue(surface_value::INDICES)),
        }
    }

    /// Its name on the command line and in files.
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// The samples that it takes unless told otherwise. A pass with 1 here never takes more.
    pub fn default_samples(self) -> u32 {
        self.facts().2
    }

    /// Every pass alone, but those together that only read a value off the surface.
    pub(crate) fn by_evaluation_type() -> impl Iterator<Item = Vec<Self>> {
        let (with_rays, values): (Vec<_>, _) = Self::ALL.iter().partition(|pass| pass.has_rays());
        with_rays.into_iter().map(|pass| vec![pass]).chain([values])
    }

    fn has_rays(self) -> bool {
        !matches!(self.kernel(), Kernel::SurfaceValue(_))
    }

    pub(super) fn content(self) -> Content {
        self.facts().1
    }

    pub(super) fn kernel(self) -> Kernel {
        self.facts().3
    }

    pub(super) fn is_normal(self) -> bool {
        matches!(self, Self::Normal | Self::BentNormal)
    }

    /// Whether it is taken once, at the centre: a mean of such values would mean nothing.
    pub(super) fn is_at_centre(self) -> bool {
        self.default_samples() == 1
    }

    /// Whether its rays see an instance alone.
    pub(super) fn sees_own_instance(self) -> bool {
        matches!(self.kernel(), Kernel::Thickness | Kernel::Curvature)
    }

    /// Whether its rays see the scene.
    pub(super) fn sees_scene(self) -> bool {
        self.has_rays() && !self.sees_own_instance()
    }
}

impl BakeSettings {
    /// Whether some pass runs the path tracer, and so has a split mode.
    pub(crate) fn traces_paths(&self) -> bool {
        self.passes.iter().any(|pass| pass.kernel() == Kernel::Paths)
    }

    /// Whether a pass's samples lie at different points of a texel.
    pub(super) fn spreads(&self, pass: BakePass) -> bool {
        let one_point = self.high_to_low.is_some() || self.target == BakeTarget::Vertices;
        !(pass.is_at_centre() || self.texels == Texels::Centre && one_point)
    }
}

/// A pass, with all that the settings and the scene decide about it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PassPlan {
    pub(crate) pass: BakePass,
    /// For each record.
    pub(crate) samples: u32,
    pub(super) spreads: bool,
    /// A projecting ray serves two to the power of this many samples.
    pub(super) projection_shift: u32,
    pub(super) distance: f32,
    pub(super) bounces: u32,
    pub(super) path_flags: u32,
}

impl PassPlan {
    /// `diagonal` is that of the largest baked object.
    pub(super) fn new(pass: BakePass, settings: &BakeSettings, diagonal: f64) -> Self {
        let spreads = settings.spreads(pass);
        let has_rays = pass.has_rays();
        let share = |share: f64| ((share * diagonal) as f32).max(f32::MIN_POSITIVE);
        let (bounces, path_flags) = match (pass, settings.light) {
            (BakePass::Diffuse, LightPaths::Direct) => (0, Job::IRRADIANCE),
            (BakePass::Diffuse, LightPaths::Indirect) => {
                (settings.bounces, Job::IRRADIANCE | Job::INDIRECT_ONLY)
            }
            (BakePass::Diffuse, LightPaths::Both) => (settings.bounces, Job::IRRADIANCE),
            _ => (settings.bounces, 0),
        };
        Self {
            pass,
            // Without rays, every sample at one point would be the same.
            samples: if spreads || has_rays {
                settings.samples.unwrap_or(pass.default_samples())
            } else {
                1
            },
            spreads,
            projection_shift: match (spreads, has_rays) {
                (false, _) => u32::BITS - 1,
                (true, true) => 3,
                (true, false) => 0,
            },
            distance: match pass {
                BakePass::Thickness => settings.thickness_distance.unwrap_or(share(0.25)),
                BakePass::Curvature => settings.curvature_radius.unwrap_or(share(0.01)),
                _ => settings.ao_distance.unwrap_or(f32::MAX),
            },
            bounces,
            path_flags,
        }
    }
}
