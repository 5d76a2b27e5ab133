//! The largest jobs that are accepted. [`scene::limits`] has those of a scene.

use crate::Result;
use crate::error::require;

/// The most pixels along one side of a picture.
pub const SIDE: u32 = 1 << 16;
/// The most pixels of a picture.
pub const PIXELS: u64 = 1 << 28;
/// The most samples of a pixel.
pub const SAMPLES: u32 = kernels_ptx::stages::MAX_SAMPLES;
/// The most triangles that one displacement gives.
pub const DISPLACED_TRIANGLES: u64 = 1 << 25;
/// The most parts that a job is cut into.
pub const PARTS: u32 = 1 << 16;
/// The most frames of a sequence.
pub const FRAMES: u32 = 100_000;
/// The most indirect bounces of a path.
pub const BOUNCES: u32 = kernels_ptx::stages::MAX_BOUNCES;
/// The most pages of an atlas.
pub const PAGES: u32 = 1000;
/// The most texels in all the pages or tiles of a bake's pass.
pub const TEXELS: u64 = 1 << 30;
/// The most light probes.
pub const PROBES: u32 = 1 << 17;

/// The most pages of a size.
pub(crate) fn pages([width, height]: [u32; 2]) -> u32 {
    (TEXELS / (u64::from(width) * u64::from(height)).max(1)).min(PAGES.into()) as u32
}

pub(crate) fn check_size([width, height]: [u32; 2]) -> Result<()> {
    let sides = 1..=SIDE;
    require!(
        sides.contains(&width) && sides.contains(&height),
        "a size of {width}x{height} is refused: each side must be from 1 to {}",
        SIDE
    );
    let pixels = u64::from(width) * u64::from(height);
    require!(
        pixels <= PIXELS,
        "a size of {width}x{height} has {pixels} pixels; the limit is {}",
        PIXELS
    );
    Ok(())
}
