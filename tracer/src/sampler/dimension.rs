//! What each of the sampler's dimensions is for.
//!
//! Those of the pixel and of a path's first vertices come first, since only the first dimensions are
//! stratified against each other. The rest are far enough apart that no path runs into them.

/// The place within the pixel or the texel.
pub const PIXEL: u32 = 0;

/// The number of dimensions that each vertex has.
pub const PER_VERTEX: u32 = 3;

/// The direction that leaves a path's `vertex`th surface, from 0. A light's share of the sample does
/// not depend on it, so light sampling takes this and the next of the sampler's
/// [twin](super::Sampler::twin).
#[inline(always)]
pub const fn direction(vertex: u32) -> u32 {
    1 + PER_VERTEX * vertex
}

/// Russian roulette at that surface, in the first coordinate.
#[inline(always)]
pub const fn roulette(vertex: u32) -> u32 {
    direction(vertex) + 1
}

/// The layer of its material, in the first coordinate.
#[inline(always)]
pub const fn layer(vertex: u32) -> u32 {
    direction(vertex) + 2
}

/// The point on a lens.
pub const LENS: u32 = direction(256);

/// Reserved for the time within a shutter's interval, in the first coordinate.
pub const TIME: u32 = LENS + 1;

/// The channel that dispersion picks, and the wavelength within it.
pub const WAVELENGTH: u32 = LENS + 2;

/// Reserved for scattering in the medium before a vertex: the distance, and the channel that gives it.
#[inline(always)]
pub const fn medium(vertex: u32) -> u32 {
    LENS + 3 + vertex
}
