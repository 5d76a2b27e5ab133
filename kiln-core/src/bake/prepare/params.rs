//! The numbers that the settings and the scene give a pass.

use kernels_ptx::film::noise::BLOCK;
use scene::{Alpha, Material, Scene};

use crate::bake::options::NormalSpace;
use crate::bake::pass::BakePass;
use crate::bake::settings::BakeSettings;
use crate::trace::film_layout::FilmLayout;

/// The most samples of a denoiser's guide.
const GUIDE_SAMPLES: u32 = 8;

/// A pass, with all that the settings and the scene decide about it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PassParams {
    pub(crate) pass: BakePass,
    /// The samples of each record.
    pub(crate) samples: u32,
    /// Whether they lie at different points of its texel.
    pub(crate) spreads: bool,
    /// A projecting ray serves two to the power of this many samples.
    pub(crate) projection_shift: u32,
    /// How far the pass's own rays look.
    pub(crate) distance: f32,
    pub(crate) normal_space: NormalSpace,
    /// The planes of a record.
    pub(crate) layout: FilmLayout,
}

impl PassParams {
    /// Those of the settings' passes, and then those of their guides. `diagonal` is that of the largest baked object.
    pub(super) fn all(scene: &Scene, settings: &BakeSettings, diagonal: f64) -> Vec<Self> {
        let is_blended = |material: &Material| material.alpha == Alpha::Blend;
        let blends = settings.high_to_low.is_some() && scene.materials.iter().any(is_blended);
        let asked = settings.passes.iter().map(|&pass| Self::new(pass, settings, diagonal, blends));
        let guides = settings.guides().iter().map(|&pass| {
            let params = Self::new(pass, settings, diagonal, blends);
            let samples = params.samples.min(GUIDE_SAMPLES);
            Self { samples, normal_space: NormalSpace::Object, layout: FilmLayout::PLAIN, ..params }
        });
        asked.chain(guides).collect()
    }

    /// The records that are never cut apart.
    pub(crate) fn grain(&self) -> u32 {
        if self.layout.is_measured() { BLOCK } else { 1 }
    }

    /// With `blends`, projecting rays through one point may stop at different surfaces.
    fn new(pass: BakePass, settings: &BakeSettings, diagonal: f64, blends: bool) -> Self {
        let spreads = settings.spreads(pass);
        let varies = spreads || blends && !pass.is_at_centre();
        let has_rays = pass.has_rays();
        Self {
            pass,
            // Without rays, every sample at one point would be the same.
            samples: if varies || has_rays {
                settings.samples.unwrap_or(pass.default_samples())
            } else {
                1
            },
            spreads,
            projection_shift: match (varies, has_rays) {
                (false, _) => u32::BITS - 1,
                (true, true) => 3,
                (true, false) => 0,
            },
            distance: pass.ray_distance(&settings.pass_options(), diagonal),
            normal_space: settings.normal_space,
            layout: settings.layout(pass),
        }
    }
}
