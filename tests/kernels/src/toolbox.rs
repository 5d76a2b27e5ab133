//! Kernels that use blocks, atomics, textures and votes, and one that races.

use kernel_std::math::{Vec2, Vec4};
use kernel_std::texture::TextureArg;
use kernel_std::{Atomic, Block, Cells, Fixed, Input, Output, kernel};

kernel! {
    /// Reverses each run of 256 records through shared memory, and adds what that memory held.
    pub static REVERSE = |grid, from: Input<Vec4>, to: Output<Vec4>| {
        grid.for_each_block::<{ 16 + 16 * 256 }>(|block| {
            let first = block.index() * Block::THREADS;
            // The records must be aligned after this.
            block.shared::<u32>(1);
            let records = block.shared::<Vec4>(Block::THREADS);
            let held = block.each(|thread| {
                let held = records.get(thread.index());
                records.set(thread.index(), from[(first + thread.index()) as usize]);
                held
            });
            block.each(|thread| {
                let record = records.get(Block::THREADS - 1 - thread.index());
                to.set(first + thread.index(), record + held.of(thread));
            });
        });
    };

    /// For each run of 256 values, counts the halvings until all are 0, and sums all that they went through.
    pub static HALVE = |grid, values: Input<u32>, results: Output<[u64; 2]>| {
        grid.for_each_block::<16>(|block| {
            let run = block.index();
            let sum = block.shared::<u64>(1);
            let last_busy = block.shared::<u32>(1);
            let mut own = block.each(|t| values[(run * Block::THREADS + t.index()) as usize]);
            let mut round = 0;
            while block.uniform(|| last_busy.get(0)) == round {
                round += 1;
                own = block.each(|thread| {
                    if own.of(thread) > 0 {
                        sum.fetch_add(0, own.of(thread).into());
                        last_busy.fetch_max(0, round);
                    }
                    own.of(thread) / 2
                });
            }
            block.each(|thread| {
                if thread.index() == 0 {
                    results.set(run, [u64::from(round - 1), sum.get(0)]);
                }
            });
        });
    };

    /// Applies [`update`] to each value, cast to each type.
    pub static ATOMICS = |
        grid,
        values: Input<u64>,
        unsigned: Output<u32>,
        signed: Output<i32>,
        wide: Output<u64>,
        wide_signed: Output<i64>,
    | {
        grid.for_each(|i| {
            let value = values[i as usize];
            update(unsigned, i, value as u32, |old| old.wrapping_mul(value as u32 | 1));
            update(signed, i, value as i32, |old| old.wrapping_mul(value as i32 | 1));
            update(wide, i, value, |old| old.wrapping_mul(value | 1));
            update(wide_signed, i, value as i64, |old| old.wrapping_mul(value as i64 | 1));
        });
    };

    /// Gives each index the next number of a counter.
    pub static TICKETS = |grid, counter: Output<u64>, tickets: Output<u64>| {
        grid.for_each(|i| tickets.set(i, counter.fetch_add(0, 1)));
    };

    /// Adds each amount to one of the sums, in turn.
    pub static SPLAT = |grid, amounts: Input<f32>, sums: Output<Fixed>| {
        grid.for_each(|i| sums.splat(i % sums.len(), amounts[i as usize]));
    };

    /// Samples a texture at each point.
    pub static SAMPLE = |grid, texture: TextureArg, points: Input<Vec2>, samples: Output<Vec4>| {
        grid.for_each(|i| samples.set(i, texture.sample(points[i as usize])));
    };

    /// Counts down each index's turns, with votes that only some lanes reach.
    pub static VOTE_APART = |grid, turns: Input<u32>, visits: Output<u32>| {
        grid.for_each_in_warp(|warp, index| {
            let Some(i) = index else { return };
            let mut left = turns[i as usize];
            if i % 3 == 0 {
                while warp.any(left > 0) {
                    visits.fetch_add(i, left.min(1));
                    left = left.saturating_sub(1);
                }
            } else {
                for _ in 0..left {
                    // A vote that met one of the other branch could count a lane for `false`.
                    let is_sane = warp.count(true) > 0 && !warp.any(false);
                    visits.fetch_add(i, u32::from(is_sane));
                }
            }
        });
    };

    /// All threads race to write one word, and each looks up what it reads there if that is in bounds.
    pub static RACE = |grid, word: Output<u32>, table: Input<u32>, found: Output<u32>| {
        grid.for_each(|i| {
            word.set(0, if i % 2 == 0 { i % 4 } else { u32::MAX - i });
            found.set(i, table.get(word.get(0) as usize).copied().unwrap_or(0));
        });
    };
}

/// The groups of cells that [`update`] spreads its indices over.
pub const GROUPS: u32 = 61;

/// Of the four cells of an index's group, adds to the first, lowers the second, raises the third, and
/// changes the fourth by compare and swap.
#[inline(always)]
pub fn update<T: Atomic>(cells: Cells<T>, index: u32, value: T, change: impl Fn(T) -> T) {
    let first = index % GROUPS * 4;
    cells.fetch_add(first, value);
    cells.fetch_min(first + 1, value);
    cells.fetch_max(first + 2, value);
    let mut seen = value;
    while let Err(held) = cells.compare_exchange(first + 3, seen, change(seen)) {
        seen = held;
    }
}
