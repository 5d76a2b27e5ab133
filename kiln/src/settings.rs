//! What renders and bakes have in common.

use device_api::Mode;

use crate::Result;
use crate::error::require;

/// The largest jobs that are accepted. [`scene::limits`] has those of a scene.
pub mod limits {
    /// Pixels along one side of a picture.
    pub const SIDE: u32 = 1 << 16;
    /// Pixels of a picture.
    pub const PIXELS: u64 = 1 << 28;
    /// Samples of a pixel.
    pub const SAMPLES: u32 = kernels_ptx::stages::MAX_SAMPLES;
    /// Triangles that one displacement gives.
    pub const DISPLACED_TRIANGLES: u64 = 1 << 25;
    /// Parts of a job.
    pub const PARTS: u32 = 1 << 16;
    /// Indirect bounces.
    pub const BOUNCES: u32 = kernels_ptx::stages::MAX_BOUNCES;
}

/// How paths are traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tracing {
    /// For each pixel. Powers of two have the least noise for their cost.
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

pub(crate) fn check_size([width, height]: [u32; 2]) -> Result<()> {
    let sides = 1..=limits::SIDE;
    require!(
        sides.contains(&width) && sides.contains(&height),
        "a size of {width}x{height} is refused: each side must be from 1 to {}",
        limits::SIDE
    );
    let pixels = u64::from(width) * u64::from(height);
    require!(
        pixels <= limits::PIXELS,
        "a size of {width}x{height} has {pixels} pixels; the limit is {}",
        limits::PIXELS
    );
    Ok(())
}
