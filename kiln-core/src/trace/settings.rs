//! The settings of the path tracer, which renders and bakes have in common.

use device_api::Mode;

use crate::error::require;
use crate::{Result, limits};

/// How paths are traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tracing {
    /// The samples of each pixel. Powers of two have the least noise for their cost.
    pub samples: u32,
    /// Indirect bounces: 0 gives emission and direct light.
    pub bounces: u32,
    /// Keys the random numbers.
    pub seed: u32,
    /// Split or mega, or `None` for the faster. It does not change the result.
    pub mode: Option<Mode>,
}

impl Default for Tracing {
    fn default() -> Self {
        Self { samples: 128, bounces: 8, seed: 0, mode: None }
    }
}

impl Tracing {
    pub(crate) fn check(&self) -> Result<()> {
        let Self { samples, bounces, .. } = *self;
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
        Ok(())
    }
}
