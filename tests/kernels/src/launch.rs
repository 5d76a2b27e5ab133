//! Kernels that show how indices and arguments arrive.

use kernel_std::math::Vec4;
use kernel_std::{Cells, Input, Output, Plain, Warp, Worker, arguments, kernel};

arguments! {
    /// A struct of arguments that is aligned to 16 bytes.
    pub struct MixedArg => Mixed {
        /// An argument that is passed by value, and gives the struct its alignment.
        pub vector: Plain<Vec4>,
        /// A buffer inside a struct.
        pub words: Input<u32>,
        /// A scalar that is aligned to 8 bytes.
        pub wide: i64,
        /// Which of `words` to report.
        pub index: u32,
        /// A scalar that is aligned to 4 bytes.
        pub float: f32,
    }
}

kernel! {
    /// Adds 1 to the element of each index.
    pub static VISIT = |grid, visits: Output<u32>| {
        grid.for_each(|i| {
            visits.fetch_add(i, 1);
        });
    };

    /// Copies words. It panics at an index that either buffer lacks.
    pub static COPY = |grid, from: Input<u32>, to: Output<u32>| {
        grid.for_each(|i| to.set(i, from[i as usize]));
    };

    /// Multiplies records of 16 bytes by a factor.
    pub static SCALE = |grid, factor: f32, values: Input<Vec4>, scaled: Output<Vec4>| {
        grid.for_each(|i| scaled.set(i, values[i as usize] * factor));
    };

    /// Applies [`fold`] to each element, so that the order of launches shows.
    pub static FOLD = |grid, values: Output<u32>, term: u32| {
        grid.for_each(|i| values.set(i, fold(values.get(i), term)));
    };

    /// Writes out arguments of every alignment, word by word.
    pub static ECHO = |
        grid,
        word: u32,
        vector: Plain<Vec4>,
        odd: Plain<[u32; 3]>,
        wide: u64,
        short: Plain<[u8; 2]>,
        mixed: MixedArg,
        words: Output<u32>,
    | {
        grid.for_each(|_| {
            let mut next = 0;
            let mut put = |word: u32| {
                words.set(next, word);
                next += 1;
            };
            put(word);
            vector.to_array().map(f32::to_bits).into_iter().for_each(&mut put);
            odd.into_iter().for_each(&mut put);
            put(wide as u32);
            put((wide >> 32) as u32);
            short.map(u32::from).into_iter().for_each(&mut put);
            mixed.vector.to_array().map(f32::to_bits).into_iter().for_each(&mut put);
            put(mixed.words[mixed.index as usize]);
            put(mixed.wide as u32);
            put((mixed.wide >> 32) as u32);
            put(mixed.float.to_bits());
        });
    };

    /// Adds 1 to the element of each index, in as many turns as the warp's slowest lane needs.
    pub static VOTE = |grid, turns: Input<u32>, visits: Output<u32>| {
        grid.for_each_in_warp(|warp, index| {
            let mut left = index.map_or(0, |i| turns[i as usize]);
            while warp.any(left > 0) {
                if let (Some(i), 1..) = (index, left) {
                    visits.fetch_add(i, 1);
                    left -= 1;
                }
            }
        });
    };

    /// For each index, folds the numbers from its `steps` down to 1 into it, a step at a time, and
    /// adds the result to its element.
    #[registers(32)]
    pub static DRIVE = |grid, refill_below: u32, steps: Input<u32>, results: Output<u32>| {
        grid.drive(refill_below, &mut Countdown { steps, results, index: 0, left: 0, value: 0 });
    };
}

/// Adds a term to a hash of the terms so far, in which their order counts.
#[inline(always)]
pub fn fold(hash: u32, term: u32) -> u32 {
    hash.wrapping_mul(0x9e37_79b1).rotate_left(13).wrapping_add(term).wrapping_add(1)
}

struct Countdown<'a> {
    steps: &'a [u32],
    results: Cells<'a, u32>,
    index: u32,
    left: u32,
    value: u32,
}

impl Worker for Countdown<'_> {
    #[inline(always)]
    fn begin(&mut self, index: u32) {
        self.index = index;
        self.left = self.steps[index as usize];
        self.value = index + 1;
    }

    #[inline(always)]
    fn is_busy(&self) -> bool {
        self.left > 0
    }

    #[inline(always)]
    fn step(&mut self, _: Warp) {
        if self.left > 0 {
            self.value = fold(self.value, self.left);
            self.left -= 1;
        }
    }

    #[inline(always)]
    fn end(&mut self) {
        self.results.fetch_add(self.index, self.value);
    }
}
