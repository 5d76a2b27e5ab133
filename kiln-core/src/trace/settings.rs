//! The settings of the path tracer, which renders and bakes have in common.

use device_api::Mode;

use crate::error::require;
use crate::{Result, limits};

/// The name of [`Tracing::noise`] in stored files.
pub(crate) const NOISE: &str = "noise";

/// How paths are traced.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tracing {
    /// The samples of each pixel, or the most if there is a `noise`. Powers of two have the least noise for their cost.
    pub samples: u32,
    /// Indirect bounces: 0 gives emission and direct light.
    pub bounces: u32,
    /// Keys the random numbers.
    pub seed: u32,
    /// Samples adaptively: a block of 16 pixels stops once the root mean square of their standard errors, after
    /// `x / (1 + x)`, is under this. 0.01 is barely seen, and 0 stops none.
    pub noise: Option<f32>,
    /// The most that one indirect path of light adds to a sample. It trades fireflies for a darker picture.
    pub clamp: Option<f32>,
    /// Split or mega, or `None` for the faster. It does not change the result.
    pub mode: Option<Mode>,
}

/// No job takes settings with a NaN.
impl Eq for Tracing {}

impl Default for Tracing {
    fn default() -> Self {
        Self { samples: 128, bounces: 8, seed: 0, noise: None, clamp: None, mode: None }
    }
}

impl Tracing {
    pub(crate) fn check(&self) -> Result<()> {
        let Self { samples, bounces, noise, clamp, .. } = *self;
        require!(
            (1..=limits::SAMPLES).contains(&samples),
            "samples must be from 1 to {}, not {samples}",
            limits::SAMPLES
        );
        require!(
            bounces <= limits::BOUNCES,
            "bounces must be at most {}, not {bounces}",
            limits::BOUNCES
        );
        let noise = noise.unwrap_or(0.0);
        require!((0.0..=1.0).contains(&noise), "the noise must be from 0 to 1, not {noise}");
        let clamp = clamp.unwrap_or(1.0);
        require!(
            clamp.is_normal() && clamp > 0.0,
            "the clamp must be a positive number, not {clamp}"
        );
        Ok(())
    }

    /// The words for the settings that are off by default, if they are on.
    pub(crate) fn optional_settings(&self) -> impl Iterator<Item = (&'static str, String)> + use<> {
        let named = [(NOISE, self.noise), ("clamp", self.clamp)];
        named.into_iter().filter_map(|(name, value)| Some((name, value?.to_string())))
    }
}
