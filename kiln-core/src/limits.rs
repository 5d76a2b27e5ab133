//! The largest jobs that are accepted. [`scene::limits`] has those of a scene.

use crate::Result;
use crate::error::require;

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
