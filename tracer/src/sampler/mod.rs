//! Random numbers, keyed by pixel, sample and dimension.
//!
//! A dimension is a point of the two-dimensional Sobol sequence, with an Owen scramble and an order
//! of its own (Burley, "Practical Hash-based Owen Scrambling", 2020), so any aligned power of two of
//! a pixel's samples is stratified. The first dimensions have orders that stratify them against each
//! other too, and later ones are shuffled at random.

pub mod dimension;
mod orders;

use kernel_std::math::{Vec2, vec2};

/// The largest float below 1.
pub const ALMOST_ONE: f32 = 1.0 - f32::EPSILON / 2.0;

/// The numbers of one sample of one pixel.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// A hash of the seed and the pixel.
    pub key: u32,
    /// The index of the sample.
    pub sample: u32,
}

impl Sampler {
    /// The sampler for a pixel with coordinates below 2¹⁶. No two pixels share a key.
    #[inline(always)]
    pub fn new(seed: u32, [x, y]: [u32; 2], sample: u32) -> Self {
        Self { key: hash(hash(x ^ (y << 16)) ^ hash(seed ^ 0x5bd1_e995)), sample }
    }

    /// Other numbers, for a term that is added to those of this sampler and never multiplied by one of
    /// the same dimension.
    #[inline(always)]
    #[must_use]
    pub fn twin(self) -> Self {
        Self { key: self.key ^ 0x68e3_1da4, ..self }
    }

    /// The numbers for one of several turns that a sample takes, on the terms of [`twin`](Sampler::twin).
    #[inline(always)]
    #[must_use]
    pub fn turn(self, turn: u32) -> Self {
        Self { key: self.key ^ turn.wrapping_mul(0x2c1b_3c6d), ..self }
    }

    /// A point of the unit square, which leaves out its upper edges.
    #[inline(always)]
    pub fn point(self, dimension: u32) -> Vec2 {
        self.point_among(dimension, 0, 1)
    }

    /// One of `count` points, which is 1 or 2. All of a pixel's are stratified together, and those of one turn
    /// nearly as well by themselves.
    #[inline(always)]
    pub fn point_among(self, dimension: u32, turn: u32, count: u32) -> Vec2 {
        point_at(self.shuffled(dimension), turn, count)
    }

    /// The first coordinate of [`point`](Sampler::point).
    #[inline(always)]
    pub fn value(self, dimension: u32) -> f32 {
        let (index, key) = self.shuffled(dimension);
        fraction(index, key)
    }

    /// The sample's place in the order of this dimension, and a key for scrambling its digits. Each
    /// run of 2¹⁶ samples has keys of its own.
    #[inline(always)]
    fn shuffled(self, dimension: u32) -> (u32, u32) {
        let key = self.key_of(dimension);
        self.shuffled_by(key, orders::place(dimension, self.sample & 0xffff))
    }

    #[inline(always)]
    fn key_of(self, dimension: u32) -> u32 {
        let run = self.sample >> 16;
        hash(self.key.wrapping_add((run << 16 | dimension).wrapping_mul(0x9e37_79b9)))
    }

    /// The same, given the dimension's key and the sample's place in its order, if it has one.
    #[inline(always)]
    fn shuffled_by(self, key: u32, place: Option<u32>) -> (u32, u32) {
        match place {
            Some(place) => (place, key),
            None => {
                (scramble((self.sample & 0xffff).reverse_bits(), key).reverse_bits(), hash(key))
            }
        }
    }
}

#[inline(always)]
fn point_at((mut index, key): (u32, u32), turn: u32, count: u32) -> Vec2 {
    /// The digits whose parity picks a turn's point from each pair of the sequence. Of all masks it leaves the
    /// least variance for an edge.
    const MASK: u32 = 0x6db6;
    if count == 2 {
        index = index << 1 | ((index & MASK).count_ones() ^ turn) & 1;
    }
    vec2(fraction(index, key), fraction(pascal(index), hash(key)))
}

/// Hands `end` each item's [point](Sampler::point_among). `start` gives its sampler, and its dimension, turn and count.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn points<T>(
    items: &mut [T],
    mut start: impl FnMut(&T) -> (Sampler, [u32; 3]),
    end: impl FnMut(&mut T, Vec2),
) {
    crate::lanes::in_lanes(
        items,
        #[inline(always)]
        |item| {
            let (Sampler { key, sample }, [dimension, turn, count]) = start(item);
            let place = orders::place(dimension, sample & 0xffff).unwrap_or(crate::NONE);
            [key, sample, dimension, place, turn, count]
        },
        #[inline(always)]
        |[key, sample, dimension, place, turn, count]| {
            let (sampler, place) =
                (Sampler { key, sample }, (place != crate::NONE).then_some(place));
            point_at(sampler.shuffled_by(sampler.key_of(dimension), place), turn, count)
        },
        end,
    );
}

/// The digits of the second Sobol coordinate. Its matrix is Pascal's triangle modulo 2, which factors
/// into five shifts.
#[inline(always)]
pub fn pascal(mut index: u32) -> u32 {
    index ^= (index >> 1) & 0x5555_5555;
    index ^= (index >> 2) & 0x3333_3333;
    index ^= (index >> 4) & 0x0f0f_0f0f;
    index ^= (index >> 8) & 0x00ff_00ff;
    index ^ (index >> 16)
}

/// Scrambles digits that start at the lowest bit, and reads them as a fraction.
#[inline(always)]
fn fraction(digits: u32, key: u32) -> f32 {
    unit(scramble(digits, key).reverse_bits())
}

/// The upper 24 bits as a fraction.
#[inline(always)]
pub fn unit(bits: u32) -> f32 {
    (bits >> 8) as f32 * (1.0 / (1 << 24) as f32)
}

/// Flips each bit by a hash of the bits below it (Laine and Karras's permutation, with Vegdahl's
/// constants).
#[inline(always)]
fn scramble(mut x: u32, key: u32) -> u32 {
    x ^= x.wrapping_mul(0x3d20_adea);
    x = x.wrapping_add(key).wrapping_mul((key >> 16) | 1);
    x ^= x.wrapping_mul(0x0552_6c56);
    x ^ x.wrapping_mul(0x53a2_2864)
}

/// A permutation of the words in which every bit affects every other (Wellons's `lowbias32`).
#[inline(always)]
pub fn hash(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_power_of_two_of_samples_fills_every_grid_of_as_many_cells() {
        for (dimension, first) in [(0, 0), (7, 256), (40, 1 << 20)] {
            for column_bits in 0..=8 {
                let columns = 1 << column_bits;
                let rows = 256 >> column_bits;
                let mut cells = [0; 256];
                for sample in first..first + 256 {
                    let point = Sampler::new(3, [5, 9], sample).point(dimension);
                    cells[(point.y * rows as f32) as usize * columns
                        + (point.x * columns as f32) as usize] += 1;
                }
                assert_eq!(cells, [1; 256], "{columns} by {rows}");
            }
        }
    }

    #[test]
    fn two_turns_are_stratified_together_and_each_has_half_of_every_few_cells() {
        for column_bits in 0..=8 {
            let mut cells = [[0; 256]; 2];
            for (sample, turn) in (128..256).flat_map(|sample| [(sample, 0), (sample, 1)]) {
                let point = Sampler::new(3, [5, 9], sample).point_among(1, turn, 2);
                let row = (point.y * (256 >> column_bits) as f32) as usize;
                let column = (point.x * (1 << column_bits) as f32) as usize;
                cells[turn as usize][row << column_bits | column] += 1;
            }
            assert!((0..256).all(|cell| cells[0][cell] + cells[1][cell] == 1), "{column_bits}");
            // Eight cells that follow each other are a box, whatever the grid.
            let counts = cells[0].chunks(8).map(|some| some.iter().sum::<u32>());
            assert!(counts.eq([4; 32]), "{column_bits}");
        }
    }

    fn correlation(pairs: impl Iterator<Item = [f64; 2]>) -> f64 {
        let [ab, aa, bb] =
            pairs.fold([0.0; 3], |[ab, aa, bb], [a, b]| [ab + a * b, aa + a * a, bb + b * b]);
        ab / (aa * bb).sqrt()
    }

    #[test]
    fn the_dimensions_of_a_pixel_are_uncorrelated() {
        let value =
            |sample, dimension| f64::from(Sampler::new(0, [0, 0], sample).value(dimension)) - 0.5;
        for (a, b) in (0..16).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let found = correlation((0..65536).map(|sample| [value(sample, a), value(sample, b)]));
            assert!(found.abs() < 0.03, "{a} and {b}: {found}");
        }
    }

    /// All pixels visit a dimension's strata in one order, so only their scrambles keep them apart.
    #[test]
    fn the_errors_of_pixels_and_seeds_are_uncorrelated() {
        // Of the area of a triangle with legs of 0.9.
        let error = |seed, pixel, samples: u32| {
            let points = (0..samples).map(|sample| Sampler::new(seed, pixel, sample).point(1));
            points.filter(|point| point.x + point.y < 0.9).count() as f64 / f64::from(samples)
                - 0.405
        };
        for samples in [1, 5, 16] {
            for (seed, right, down) in [(0, 1, 0), (0, 0, 1), (1, 0, 0)] {
                let pairs = (0..65536).map(|i| (i % 256, i / 256)).map(|(x, y)| {
                    [error(0, [x, y], samples), error(seed, [x + right, y + down], samples)]
                });
                let found = correlation(pairs);
                assert!(found.abs() < 0.03, "{samples} {seed} {right} {down}: {found}");
            }
        }
    }
}
