//! A filter that needs no training: weighted regression on the guides, at ever wider steps.
//!
//! Each pass fits a pixel's 5×5 taps by a linear function of their place, albedo and normal, and takes its value
//! at the pixel (as in Bitterli et al., "Nonlinearly Weighted First-order Regression for Denoising Monte Carlo
//! Renderings", 2016). So gradients and textures stay. The taps spread as in an à-trous wavelet (Dammertz et al.,
//! 2010), and each pass hands on the variance of its result.
//!
//! A tap loses its weight once its colour differs by more than the noise explains. That keeps shadows and
//! highlights, and makes the filter fade out as the samples converge.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4, max, min, mul_add, vec4};
use kernel_std::{Input, Output, arguments, kernel};

use super::source::{BRIGHTEST, Source, SourceArg, TargetArg, within};

/// The pixels between the taps of each pass. No tap reaches over a cell that is not covered.
pub const STEPS: [u32; 3] = [1, 2, 4];

/// How fast a tap's weight falls with the square of each difference: of its colour, in units of the noise and
/// beyond 1; its place, in taps; its albedo; its normal; and its position, in units of its reach.
const FALLOFF_COLOR: f32 = 0.5;
const FALLOFF_PLACE: f32 = 0.25;
const FALLOFF_ALBEDO: f32 = 5.0;
const FALLOFF_NORMAL: f32 = 1.5;

/// The reach of a pixel that has only a depth, as a share of that.
const DEPTH_REACH: f32 = 0.25;

/// The penalty on the square of each slope of a fit, which keeps it from following the noise.
const RIDGE: Features = [1.5, 1.5, 0.002, 0.002, 0.002, 0.04, 0.04, 0.04];

/// A pixel's own share of its smoothed variance, beside that as one of its 3×3.
const OWN_VARIANCE: f32 = 0.3;

/// The place, the albedo and the normal of a pixel.
type Features = [f32; 8];

/// A pixel's colour, and how far it can be trusted.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Estimate {
    /// The fourth value is 1, or 0 if the pixel has no sample.
    color: Vec4,
    variance: Vec4,
}

/// What a pixel shows.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Guide {
    features: [Vec4; 2],
    /// The fourth value is the distance at which two positions differ.
    position: Vec4,
}

arguments! {
    /// The estimates of a window, row by row.
    pub struct EstimatesArg => Estimates {
        pub pixels: Input<Estimate>,
        pub width: u32,
        pub height: u32,
    }
}

kernel! {
    /// Takes each pixel of the window from its sums.
    pub static READ_SUMS = |grid, source: SourceArg, estimates: Output<Estimate>, guides: Output<Guide>| {
        grid.for_each(
            #[inline(always)]
            |index| {
                let (estimate, guide) = read(&source, [index % source.window.width, index / source.window.width]);
                estimates.set(index, estimate);
                guides.set(index, guide);
            },
        );
    };

    /// Blends each variance with its neighbours', since one pixel's is itself noisy.
    pub static SMOOTH_VARIANCE = |grid, input: EstimatesArg, output: Output<Estimate>| {
        grid.for_each(
            #[inline(always)]
            |index| output.set(index, smooth(&input, index)),
        );
    };

    /// One pass, with taps this many pixels apart.
    pub static REGRESS = |grid, input: EstimatesArg, guides: Input<Guide>, step: u32, output: Output<Estimate>| {
        grid.for_each(
            #[inline(always)]
            |index| output.set(index, regress(&input, guides, step as i32, index)),
        );
    };

    /// Writes each pixel of the tile.
    pub static WRITE_PIXELS = |grid, input: EstimatesArg, target: TargetArg| {
        grid.for_each(
            #[inline(always)]
            |index| {
                let [x, y] = target.pixel(index);
                let color = input.pixels[(y * input.width + x) as usize].color;
                target.store(index, (color.w != 0.0).then_some(color.xyz()));
            },
        );
    };
}

impl Estimates<'_> {
    /// The index of the pixel so far from another, if it is in the window and has a sample.
    #[inline(always)]
    fn near(&self, [x, y]: [u32; 2], [right, down]: [i32; 2]) -> Option<usize> {
        let [x, y] = [x.wrapping_add_signed(right), y.wrapping_add_signed(down)];
        let index = y.wrapping_mul(self.width).wrapping_add(x) as usize;
        (x < self.width && y < self.height && self.pixels[index].color.w != 0.0).then_some(index)
    }
}

#[inline(always)]
fn read(source: &Source, pixel: [u32; 2]) -> (Estimate, Guide) {
    let Some((color, samples)) = source.color(pixel) else {
        return (Estimate::zeroed(), Guide::zeroed());
    };
    let measured = source.plane(pixel, source.planes.variance);
    let variance =
        if measured.w >= 2.0 { measured.xyz() / samples } else { roughness(source, pixel, color) };
    let mut position = source.plane(pixel, source.planes.position);
    if source.planes.position == 0 {
        let depth = source.plane(pixel, source.planes.normal).w / samples;
        position = vec4(depth, 0.0, 0.0, DEPTH_REACH * depth);
    }
    let [albedo, normal] = source.guides(pixel, samples);
    let features =
        [vec4(0.0, 0.0, albedo.x, albedo.y), vec4(albedo.z, normal.x, normal.y, normal.z)];
    let variance = within(variance, 0.0, BRIGHTEST * BRIGHTEST).extend(0.0);
    (Estimate { color: color.extend(1.0), variance }, Guide { features, position })
}

/// A variance for a pixel whose samples tell none: the least squared second difference of four directions,
/// which is small along an edge. At a border, the pixel on the other side stands in.
#[inline(always)]
fn roughness(source: &Source, [x, y]: [u32; 2], color: Vec3) -> Vec3 {
    // A second difference has 6 times the variance, and the least of the four about 0.4 of that.
    const SCALE: f32 = 1.0 / (6.0 * 0.4);
    let mut least = Vec3::splat(f32::MAX);
    for [right, down] in [[1, 0], [0, 1], [1, 1], [1, -1]] {
        let after = source.color([x.wrapping_add_signed(right), y.wrapping_add_signed(down)]);
        let before = source.color([x.wrapping_add_signed(-right), y.wrapping_add_signed(-down)]);
        if let (Some((after, _)), Some((before, _))) = (after.or(before), before.or(after)) {
            let bend = after + before - color * 2.0;
            least = least.zip(bend * bend * SCALE, min);
        }
    }
    if least.x == f32::MAX { Vec3::ZERO } else { least }
}

#[inline(always)]
fn smooth(input: &Estimates, index: u32) -> Estimate {
    let own = input.pixels[index as usize];
    let pixel = [index % input.width, index / input.width];
    let mut sum = Vec4::ZERO;
    for tap in 0..9 {
        if let Some(near) = input.near(pixel, [tap % 3 - 1, tap / 3 - 1]) {
            sum += input.pixels[near].variance.xyz().extend(1.0);
        }
    }
    let mean = (sum.xyz() / max(sum.w, 1.0)).extend(0.0);
    Estimate { variance: mean.lerp(own.variance, OWN_VARIANCE), ..own }
}

/// The mean squared difference of two colours, over what their noise would give.
#[inline(always)]
fn distance(a: &Estimate, b: &Estimate) -> f32 {
    let difference = a.color - b.color;
    let squares = difference * difference / (a.variance + b.variance + Vec4::splat(1e-30));
    (squares.x + squares.y + squares.z) * (1.0 / 3.0)
}

/// The same over the crosses of five pixels around them, which tells far more while they are noisy.
#[inline(always)]
fn patch_distance(input: &Estimates, own: [u32; 2], [right, down]: [i32; 2]) -> f32 {
    let [mut sum, mut count] = [0.0; 2];
    for [x, y] in [[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]] {
        if let (Some(a), Some(b)) =
            (input.near(own, [x, y]), input.near(own, [x + right, y + down]))
        {
            sum += distance(&input.pixels[a], &input.pixels[b]);
            count += 1.0;
        }
    }
    sum / count
}

/// The features of a tap, counted from those of the pixel.
#[inline(always)]
fn features(own: &Guide, other: &Guide, tap: i32) -> Features {
    let place = vec4((tap % 5 - 2) as f32, (tap / 5 - 2) as f32, 0.0, 0.0);
    bytemuck::cast([
        other.features[0] - own.features[0] + place,
        other.features[1] - own.features[1],
    ])
}

#[inline(always)]
fn weight(color_distance: f32, features: &Features, own: Vec4, other: Vec4) -> f32 {
    let [x, y, r, g, b, u, v, w] = *features;
    let apart = (other - own).xyz();
    let reach = 0.5 * (own.w + other.w);
    let exponent = FALLOFF_COLOR * max(color_distance - 1.0, 0.0)
        + FALLOFF_PLACE * (x * x + y * y)
        + FALLOFF_ALBEDO * (r * r + g * g + b * b)
        + FALLOFF_NORMAL * (u * u + v * v + w * w)
        + apart.dot(apart) / (reach * reach + 1e-30);
    // Like exp(−x), and 0 from 8 on.
    let root = max(1.0 - exponent * 0.125, 0.0);
    let square = root * root;
    (square * square) * (square * square)
}

#[inline(always)]
fn regress(input: &Estimates, guides: &[Guide], step: i32, index: u32) -> Estimate {
    let own = &input.pixels[index as usize];
    if own.color.w == 0.0 {
        return *own;
    }
    let pixel = [index % input.width, index / input.width];
    let guide = &guides[index as usize];
    let mut taps = [(0, 0.0); 25];
    let mut fit = Fit::default();
    for tap in 0..25 {
        let offset = [(tap % 5 - 2) * step, (tap / 5 - 2) * step];
        let Some(near) = input.near(pixel, offset) else { continue };
        let color_distance = match step {
            1 => patch_distance(input, pixel, offset),
            _ => distance(own, &input.pixels[near]),
        };
        let features = features(guide, &guides[near], tap);
        let weight = weight(color_distance, &features, guide.position, guides[near].position);
        if weight > 0.0 {
            fit.add(weight, &features);
            taps[tap as usize] = (near as u32, weight);
        }
    }

    // The fit's value at the pixel is a weighted sum of the taps.
    let (level, slopes) = fit.solve();
    let mut result = Estimate::zeroed();
    for (tap, &(near, weight)) in (0..).zip(&taps) {
        if weight > 0.0 {
            let features = features(guide, &guides[near as usize], tap);
            let share = weight * (level - dot(&slopes, &features));
            let other = &input.pixels[near as usize];
            result.color = (other.color - own.color).mul_add(share, result.color);
            result.variance = other.variance.mul_add(share * share, result.variance);
        }
    }
    result.color = (own.color + result.color).zip(Vec4::ZERO, max);
    if result.color.is_finite() & result.variance.is_finite() { result } else { *own }
}

#[inline(always)]
fn dot(a: &Features, b: &Features) -> f32 {
    let [[a, b], [c, d]]: [[Vec4; 2]; 2] = bytemuck::cast([*a, *b]);
    let products = a * c + b * d;
    (products.x + products.z) + (products.y + products.w)
}

/// `sum + values × scale`.
#[inline(always)]
fn add_scaled(sum: &mut Features, values: &Features, scale: f32) {
    for i in 0..8 {
        sum[i] = mul_add(values[i], scale, sum[i]);
    }
}

/// The weighted moments of the taps' features.
#[derive(Default)]
struct Fit {
    weight: f32,
    sums: Features,
    products: [Features; 8],
}

impl Fit {
    #[inline(always)]
    fn add(&mut self, weight: f32, features: &Features) {
        self.weight += weight;
        add_scaled(&mut self.sums, features, weight);
        for row in 0..8 {
            add_scaled(&mut self.products[row], features, weight * features[row]);
        }
    }

    /// A tap's share of the result is its weight, times the first of these less the second's dot product with
    /// its features. The ridge makes the covariance positive definite, so elimination needs no pivoting.
    #[inline(always)]
    fn solve(mut self) -> (f32, Features) {
        let mut mean = [0.0; 8];
        add_scaled(&mut mean, &self.sums, 1.0 / self.weight);
        let covariance = &mut self.products;
        for row in 0..8 {
            add_scaled(&mut covariance[row], &self.sums, -mean[row]);
            covariance[row][row] += RIDGE[row];
        }
        let mut slopes = mean;
        for pivot in 0..8 {
            let pivot_row = covariance[pivot];
            let inverse = 1.0 / pivot_row[pivot];
            for row in 0..8 {
                if row != pivot {
                    let factor = -covariance[row][pivot] * inverse;
                    add_scaled(&mut covariance[row], &pivot_row, factor);
                    slopes[row] = mul_add(slopes[pivot], factor, slopes[row]);
                }
            }
        }
        for row in 0..8 {
            slopes[row] /= covariance[row][row];
        }
        (1.0 / self.weight + dot(&slopes, &mean), slopes)
    }
}
