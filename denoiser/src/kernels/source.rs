//! The sums that a denoiser reads, and the pixels that it writes.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4, clamp, vec3, vec4};
use kernel_std::{Input, Output, Plain, arguments};

/// Colours are held to this, so that sums of their squares stay finite.
pub const BRIGHTEST: f32 = 1e15;

/// What a pixel has, in *planes* of four floats. The first holds the sum of its samples' colours, and their
/// number. A pixel with no sample is never read, and comes out as zeros. Any other plane is absent if its
/// index is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Planes {
    /// The planes from one pixel to the next.
    pub count: u32,
    /// The sum of the albedos.
    pub albedo: u32,
    /// The sum of the normals, and that of the depths.
    pub normal: u32,
    /// The variance of one sample, and the number of samples that gave it. Under 2, the filter estimates it
    /// from the picture.
    pub variance: u32,
    /// A position, and the distance at which two differ. Without it, the filter compares depths.
    pub position: u32,
}

/// A rectangle of a buffer's pixels.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Rectangle {
    /// The index of its top left pixel.
    pub first: u32,
    /// The pixels from one row to the next.
    pub stride: u32,
    pub width: u32,
    pub height: u32,
}

arguments! {
    /// The sums of a window.
    pub struct SourceArg => Source {
        pub sums: Input<f32>,
        pub window: Plain<Rectangle>,
        pub planes: Plain<Planes>,
        /// What a network's colours are multiplied by.
        pub exposure: f32,
    }
}

impl Source<'_> {
    /// One of a pixel's planes, or zeros if it is absent.
    #[inline(always)]
    pub fn plane(&self, pixel: [u32; 2], plane: u32) -> Vec4 {
        if plane == 0 { Vec4::ZERO } else { self.read(pixel, plane) }
    }

    #[inline(always)]
    fn read(&self, [x, y]: [u32; 2], plane: u32) -> Vec4 {
        let pixel = self.window.first + y * self.window.stride + x;
        let values = &self.sums[4 * (pixel * self.planes.count + plane) as usize..][..4];
        vec4(values[0], values[1], values[2], values[3])
    }

    /// A pixel's mean colour and its number of samples, unless it has none or is outside the window.
    #[inline(always)]
    pub fn color(&self, pixel: [u32; 2]) -> Option<(Vec3, f32)> {
        if (pixel[0] >= self.window.width) | (pixel[1] >= self.window.height) {
            return None;
        }
        mean_color(self.read(pixel, 0))
    }

    /// The mean albedo and normal of a pixel with this many samples.
    #[inline(always)]
    pub fn guides(&self, pixel: [u32; 2], samples: f32) -> [Vec3; 2] {
        let albedo = self.plane(pixel, self.planes.albedo).xyz() / samples;
        let normal = self.plane(pixel, self.planes.normal).xyz() / samples;
        [within(albedo, 0.0, 1.0), within(normal, -1.0, 1.0)]
    }
}

/// The mean and the count of a first plane, unless the count is 0.
#[inline(always)]
pub fn mean_color(sums: Vec4) -> Option<(Vec3, f32)> {
    if sums.w > 0.0 { Some((within(sums.xyz() / sums.w, 0.0, BRIGHTEST), sums.w)) } else { None }
}

/// Each value clamped, and 0 for NaN.
#[inline(always)]
pub fn within(values: Vec3, low: f32, high: f32) -> Vec3 {
    #[inline(always)]
    fn one(value: f32, low: f32, high: f32) -> f32 {
        if value.is_nan() { 0.0 } else { clamp(value, low, high) }
    }
    vec3(one(values.x, low, high), one(values.y, low, high), one(values.z, low, high))
}

arguments! {
    /// Where the pixels of a tile go, as a colour and 1.
    pub struct TargetArg => Target {
        pub pixels: Output<f32>,
        pub tile: Plain<Rectangle>,
        /// The tile's top left in its window.
        pub left: u32,
        pub top: u32,
    }
}

impl Target<'_> {
    /// The place in the window of the tile's `index`th pixel.
    #[inline(always)]
    pub fn pixel(&self, index: u32) -> [u32; 2] {
        [self.left + index % self.tile.width, self.top + index / self.tile.width]
    }

    /// Writes the tile's `index`th pixel.
    #[inline(always)]
    pub fn store(&self, index: u32, color: Option<Vec3>) {
        let Rectangle { first, stride, width, .. } = self.tile;
        let at = 4 * (first + index / width * stride + index % width);
        let rgba = if let Some(color) = color { color.extend(1.0) } else { Vec4::ZERO };
        for (channel, value) in (0..).zip(rgba.to_array()) {
            self.pixels.set(at + channel, value);
        }
    }
}
