//! Random numbers that do not depend on the device.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::Vec2;
use tracer::sampler::{self, hash};

/// The numbers of one sample of one pixel: scrambled Sobol points, a dimension after another. Each
/// dimension is stratified over any aligned power of two of the samples. A buffer can hold it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Sampler {
    key: u32,
    sample: u32,
    dimension: u32,
}

impl Sampler {
    /// The sampler for a pixel whose coordinates are below 2¹⁶, or for item `i` of a list as `[i, 0]`.
    #[inline(always)]
    pub fn new(seed: u32, pixel: [u32; 2], sample: u32) -> Self {
        Self { key: sampler::Sampler::new(seed, pixel, sample).key, sample, dimension: 0 }
    }

    /// The next dimension, as a point of the unit square without its upper edges.
    #[inline(always)]
    pub fn point(&mut self) -> Vec2 {
        let (numbers, dimension) = self.take(1);
        numbers.point(dimension)
    }

    /// The next dimension, as a number from 0 up to 1.
    #[inline(always)]
    pub fn value(&mut self) -> f32 {
        let (numbers, dimension) = self.take(1);
        numbers.value(dimension)
    }

    /// Moves past some dimensions, and gives the first of them.
    #[inline(always)]
    pub(crate) fn take(&mut self, count: u32) -> (sampler::Sampler, u32) {
        let first = self.dimension;
        self.dimension = first.wrapping_add(count);
        (sampler::Sampler { key: self.key, sample: self.sample }, first)
    }

    /// Numbers that are independent of its own, and of those that it gives at another dimension.
    #[inline(always)]
    pub(crate) fn apart(&self) -> sampler::Sampler {
        sampler::Sampler { key: hash(self.key ^ hash(!self.dimension)), sample: self.sample }
    }
}
