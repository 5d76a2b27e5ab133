//! The numbers that the settings and the scene give a pass.

use crate::bake::pass::BakePass;
use crate::bake::settings::BakeSettings;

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
}

impl PassParams {
    /// `diagonal` is that of the largest baked object.
    pub(super) fn new(pass: BakePass, settings: &BakeSettings, diagonal: f64) -> Self {
        let spreads = settings.spreads(pass);
        let has_rays = pass.has_rays();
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
            distance: pass.ray_distance(&settings.pass_options(), diagonal),
        }
    }
}
