//! Measures the noise of a tile's items, and lists those that need more samples.
//!
//! Means are compared at fixed sample counts, the *levels*. From `a` samples to `b`, a mean moves with a
//! variance of σ² (b − a) / (a b). So its squared moves, each times `a b`, add up to σ² (n − 1) at level
//! `n`. Unlike a sum of squared samples, that sees what the sampler's stratification has gained.
//!
//! One item's estimate is too rough to decide by, so a block of 16 stops as one. All that a decision needs
//! lies in the block's own sums, so it is the same however the job was cut, stopped or resumed.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, Vec4, max, min, sqrt, vec3, vec4};
use kernel_std::{Cells, Input, Output, Plain, kernel};

/// The items of a block.
pub const BLOCK: u32 = 16;

/// The planes that follow an item's other sums. The first has its mean at the last level, and the samples
/// that it has had. The second has σ² at that level, and the level.
pub const PLANES: u32 = 2;

/// No block stops with fewer samples.
const LEAST_SAMPLES: u32 = 16;

/// A block's error is taken to be at least that of one unseen sample of this value in each item.
const UNSEEN: f32 = 0.125;

/// An early estimate rests on few moves, and the blocks that it would stop are those where it is too low. So the
/// variance is taken to be that of `n² / (n + CAUTION)` samples.
const CAUTION: f32 = 32.0;

/// Light has no upper bound, so a block that can reflect it goes on until the square of its mean is this
/// many times the mean's variance. For light that is rarely found, that is the number of finds.
const LEAST_FINDS: f32 = 64.0;

/// The first level above a sample count: 1, 2, every fourth count up to 32, and then four in each doubling.
/// The samples between two levels are an aligned power of two, and so are stratified.
#[inline(always)]
pub const fn next_level(samples: u32) -> u32 {
    let step = match samples {
        0..2 => 1,
        2..32 => 4,
        _ => 1 << (samples.ilog2() - 2),
    };
    (samples / step + 1) * step
}

/// What an item's first four sums stand for.
pub mod value {
    /// Light, as a sum and a count.
    pub const LIGHT: u32 = 0;
    /// Any other mean.
    pub const MEAN: u32 = 1;
    /// The first sum over the second.
    pub const RATIO: u32 = 2;
    /// A sum of directions, which is shown as `n / 2 + ½`.
    pub const DIRECTION: u32 = 3;
}

/// A tile's items, and when they have had enough samples.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Sampling {
    /// The number of items.
    pub items: u32,
    /// The items in one of the tile's rows.
    pub width: u32,
    /// The rows of a block, which divide [`BLOCK`].
    pub block_rows: u32,
    /// An item's planes, of which the last are [`PLANES`].
    pub planes: u32,
    /// The plane of the albedo that guides a denoiser. With 0, every item counts as reflecting.
    pub albedo: u32,
    /// One of the constants of [`value`].
    pub value: u32,
    /// The error under which a block stops.
    pub threshold: f32,
    /// The most samples of an item.
    pub most: u32,
}

/// The counters of [`SELECT_NOISY`], by index. Only items that need more samples count.
pub mod counter {
    /// The fewest samples that an item has had.
    pub const FEWEST: u32 = 0;
    /// The same, among those that have had more than the listed ones.
    pub const FEWEST_ABOVE: u32 = 1;
    /// The length of the list.
    pub const LISTED: u32 = 2;
    /// The samples that they are all expected to need still.
    pub const EXPECTED: u32 = 3;
    /// What the counters must hold before a launch.
    pub const START: [u64; 4] = [u64::MAX, u64::MAX, 0, 0];
}

kernel! {
    /// Measures each block that has just reached a level. Of the blocks that are not done, it lists the items
    /// that have had exactly `samples`.
    pub static SELECT_NOISY = |grid, sums: Output<f32>, list: Output<u32>, counters: Output<u64>, sampling: Plain<Sampling>, samples: u32| {
        grid.for_each(
            #[inline(always)]
            |index| Block::new(sums, sampling, index).select(samples, list, counters),
        );
    };

    /// Notes that each listed item has had `samples`, and the first `ahead` of them one more.
    pub static COUNT_SAMPLES = |grid, list: Input<u32>, sums: Output<f32>, planes: u32, samples: u32, ahead: u32| {
        grid.for_each(
            #[inline(always)]
            |index| {
                let plane = (list[index as usize] + 1) * planes - PLANES;
                sums.set(4 * plane + 3, (samples + u32::from(index < ahead)) as f32);
            },
        );
    };
}

impl Sampling {
    /// The number of blocks, which are the indices of [`SELECT_NOISY`].
    #[inline(always)]
    pub const fn blocks(&self) -> u32 {
        self.blocks_across() * self.items.div_ceil(self.width).div_ceil(self.block_rows)
    }

    #[inline(always)]
    const fn blocks_across(&self) -> u32 {
        self.width.div_ceil(BLOCK / self.block_rows)
    }
}

/// Items that stop together. One at the tile's edge has fewer.
#[derive(Clone, Copy)]
struct Block<'a> {
    sums: Cells<'a, f32>,
    sampling: Sampling,
    first: u32,
    columns: u32,
    len: u32,
}

impl<'a> Block<'a> {
    #[inline(always)]
    fn new(sums: Cells<'a, f32>, sampling: Sampling, index: u32) -> Self {
        let Sampling { items, width, block_rows, .. } = sampling;
        let left = index % sampling.blocks_across() * (BLOCK / block_rows);
        let top = index / sampling.blocks_across() * block_rows;
        let columns = (BLOCK / block_rows).min(width - left);
        let rows = block_rows.min(items / width - top);
        Self { sums, sampling, first: top * width + left, columns, len: columns * rows }
    }

    #[inline(always)]
    fn item(&self, i: u32) -> u32 {
        self.first + i / self.columns * self.sampling.width + i % self.columns
    }

    #[inline(always)]
    fn get(&self, i: u32, plane: u32) -> Vec4 {
        let at = 4 * (self.item(i) * self.sampling.planes + plane);
        let sums = self.sums;
        vec4(sums.get(at), sums.get(at + 1), sums.get(at + 2), sums.get(at + 3))
    }

    #[inline(always)]
    fn set(&self, i: u32, plane: u32, values: Vec4) {
        let at = 4 * (self.item(i) * self.sampling.planes + plane);
        for (channel, value) in (0..).zip(values.to_array()) {
            self.sums.set(at + channel, value);
        }
    }

    #[inline(always)]
    fn mean_plane(&self) -> u32 {
        self.sampling.planes - PLANES
    }

    #[inline(always)]
    fn samples(&self, i: u32) -> u32 {
        self.get(i, self.mean_plane()).w as u32
    }

    #[inline(always)]
    fn select(&self, samples: u32, list: Cells<u32>, counters: Cells<u64>) {
        let [mut fewest, mut fewest_above] = [u32::MAX; 2];
        let [mut total, mut listed] = [0; 2];
        for i in 0..self.len {
            let own = self.samples(i);
            fewest = fewest.min(own);
            fewest_above = if own > samples { fewest_above.min(own) } else { fewest_above };
            total += own;
            listed += u32::from(own == samples);
        }
        let mut level = self.get(0, self.mean_plane() + 1).w as u32;
        if fewest == next_level(level) {
            self.measure(level, fewest);
            level = fewest;
        }

        let mut wanted = self.sampling.most;
        if (level >= LEAST_SAMPLES) & (self.sampling.threshold > 0.0) {
            let excess = self.excess(level);
            let has_gone_on = total > level * self.len;
            if (excess < 1.0) & !has_gone_on {
                return;
            }
            let needed = min(excess * level as f32, wanted as f32) as u32;
            wanted = wanted.min(next_level(needed.max(level)));
        }
        if fewest >= wanted {
            return;
        }
        counters.fetch_min(counter::FEWEST, fewest.into());
        if fewest_above != u32::MAX {
            counters.fetch_min(counter::FEWEST_ABOVE, fewest_above.into());
        }
        counters.fetch_add(counter::EXPECTED, (wanted * self.len).saturating_sub(total).into());
        if listed > 0 {
            let mut place = counters.fetch_add(counter::LISTED, listed.into()) as u32;
            for i in 0..self.len {
                if self.samples(i) == samples {
                    list.set(place, self.item(i));
                    place += 1;
                }
            }
        }
    }

    /// Takes in the move of each mean from the level `before` to the next.
    #[inline(always)]
    fn measure(&self, before: u32, level: u32) {
        let [a, b] = [before as f32, level as f32];
        let plane = self.mean_plane();
        for i in 0..self.len {
            let mean = shown(self.sampling.value, self.get(i, 0));
            let moved = mean - self.get(i, plane).xyz();
            let spread = self.get(i, plane + 1).xyz() * (a - 1.0) + moved * moved * (a * b);
            let variance = if before == 0 { Vec3::ZERO } else { spread / (b - 1.0) };
            self.set(i, plane, mean.extend(b));
            self.set(i, plane + 1, variance.zip(Vec3::splat(f32::MAX), min).extend(b));
        }
    }

    /// The mean squared error after `x / (1 + x)`, over the square of the threshold. It is infinite while too
    /// little light has been found to tell.
    #[inline(always)]
    fn excess(&self, level: u32) -> f32 {
        let Sampling { albedo, value, threshold, .. } = self.sampling;
        let samples = level as f32;
        let compress = |x: f32| 1.0 - 1.0 / (1.0 + max(x, 0.0));
        let [mut squares, mut light, mut variance_of_light] = [0.0; 3];
        let mut reflects = false;
        for i in 0..self.len {
            let mean = self.get(i, self.mean_plane()).xyz();
            let variance = self.get(i, self.mean_plane() + 1).xyz() / samples;
            // The slope at the mean would hide a firefly, which makes the mean as large as its error.
            let error = variance.map(sqrt);
            let span = (mean + error).map(compress) - (mean - error).map(compress);
            squares += span.dot(span) / 12.0;
            light += mean.max_component();
            variance_of_light += variance.max_component();
            // A texel whose rays all miss the high mesh has no count.
            reflects |= (self.get(i, albedo).w > 0.0)
                & ((albedo == 0) | (self.get(i, albedo).xyz() != Vec3::ZERO));
        }
        if (value == value::LIGHT) & reflects & (light * light <= LEAST_FINDS * variance_of_light) {
            return f32::INFINITY;
        }
        let unseen = UNSEEN / samples;
        let measured = squares / self.len as f32 * (1.0 + CAUTION / samples);
        (measured + unseen * unseen) / (threshold * threshold)
    }
}

/// What a picture will show of an item's first sums, but for an offset.
#[inline(always)]
fn shown(value: u32, sums: Vec4) -> Vec3 {
    match value {
        value::RATIO => Vec3::splat(if sums.y > 0.0 { (sums.x / sums.y).abs() } else { 0.0 }),
        value::DIRECTION => (sums.xyz().normalize_or(vec3(0.0, 0.0, 1.0)) + Vec3::ONE) * 0.5,
        _ => sums.xyz() / max(sums.w, 1.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_samples_between_two_levels_are_an_aligned_power_of_two() {
        let levels = core::iter::successors(Some(0), |&level| Some(next_level(level)));
        let levels = Vec::from_iter(levels.take_while(|&level| level <= 1 << 24));
        assert_eq!(levels[..13], [0, 1, 2, 4, 8, 12, 16, 20, 24, 28, 32, 40, 48]);
        assert_eq!(levels.last(), Some(&(1 << 24)));
        for pair in levels.windows(2) {
            let step = pair[1] - pair[0];
            assert!(step.is_power_of_two() && pair[0] % step == 0, "{pair:?}");
            assert_eq!(next_level(pair[1] - 1), pair[1]);
        }
    }
}
