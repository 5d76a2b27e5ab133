//! One pass of a radix sort, from the least digit up (Satish, Harris and Garland, "Designing Efficient
//! Sorting Algorithms for Manycore GPUs", 2009).
//!
//! Each tile counts its digits, and a scan of the counts tells where each tile's keys of each digit go.
//! Each tile is then ordered in shared memory, so that it writes those keys as runs.

use kernel_std::{Block, Cells, Input, Output, PerThread, Shared, arguments, kernel};

use super::block_scan::{BlockScan, scan_bytes};
use super::op::Op;
use super::{ITEMS, TILE, blocked, load, striped};

/// A digit is a byte, and a block has a thread for each of its values.
pub const RADIX: u32 = Block::THREADS;

arguments! {
    /// Some keys, and one of their digits.
    pub struct DigitsArg => Digits {
        /// The words of each key, the least first.
        pub words: Input<u32>,
        /// The number of keys.
        pub len: u32,
        /// The words of a key.
        pub width: u32,
        /// The digit's place among a key's bytes.
        pub byte: u32,
        /// The number of tiles.
        pub tiles: u32,
        /// The bits to flip in the digit's word so that it orders as a `u32`, if its top bit is clear.
        pub flip_positive: u32,
        /// The same, if that is set.
        pub flip_negative: u32,
    }
}

impl Digits<'_> {
    #[inline(always)]
    fn word(self, key: u32) -> u32 {
        self.words[(key * self.width + self.byte / 4) as usize]
    }

    #[inline(always)]
    fn digit(self, word: u32) -> u32 {
        let flip = if word >> 31 == 0 { self.flip_positive } else { self.flip_negative };
        ((word ^ flip) >> (self.byte % 4 * 8)) % RADIX
    }
}

kernel! {
    /// Counts each digit in each tile. All the tiles' counts of one digit lie together.
    pub static COUNT_DIGITS = |grid, digits: DigitsArg, counts: Output<u32>| {
        grid.for_each_block::<{ 4 * RADIX as usize }>(
            #[inline(always)]
            |block| count_tile(block, digits, counts),
        );
    };

    /// Moves each key, and its value if there are any, to its place. `starts` is the scan of the counts.
    #[registers(80)]
    pub static SCATTER = |
        grid,
        digits: DigitsArg,
        starts: Input<u32>,
        values: Input<u32>,
        moved_keys: Output<u32>,
        moved_values: Output<u32>,
    | {
        grid.for_each_block::<{ 4 * (2 * TILE + RADIX) as usize + scan_bytes::<u32>() }>(
            #[inline(always)]
            |block| {
                let tile = Ordered::new(block, digits, starts);
                for word in 0..digits.width {
                    tile.move_words(block, digits.words, moved_keys, digits.width, word);
                }
                if !values.is_empty() {
                    tile.move_words(block, values, moved_values, 1, 0);
                }
            },
        );
    };
}

#[inline(always)]
fn count_tile(block: &mut Block, digits: Digits, counts: Cells<u32>) {
    let tile = block.index();
    let histogram = block.shared::<u32>(RADIX);
    block.each(
        #[inline(always)]
        |thread| {
            let words = load(thread, tile * TILE, digits.len, 0, |key| digits.word(key));
            for i in 0..ITEMS {
                if tile * TILE + striped(thread, i) < digits.len {
                    histogram.fetch_add(digits.digit(words[i]), 1);
                }
            }
        },
    );
    block.each(
        #[inline(always)]
        |thread| counts.set(thread.index() * digits.tiles + tile, histogram.get(thread.index())),
    );
}

/// A tag stands for a key: its digit is in the high half, and its place in the tile in the low half.
const DIGIT_SHIFT: u32 = 16;

/// A tile whose keys are in the order of their digits.
struct Ordered<'a> {
    first: u32,
    len: u32,
    /// The tags in order.
    tags: Shared<'a, u32>,
    /// For each digit, what to add to a tag's position for its key's place in the whole buffer.
    offsets: Shared<'a, u32>,
    scratch: Shared<'a, u32>,
}

impl<'a> Ordered<'a> {
    #[inline(always)]
    fn new(block: &mut Block<'a>, digits: Digits, starts: &[u32]) -> Self {
        let tile = block.index();
        let first = tile * TILE;
        let tags = block.shared(TILE);
        let offsets = block.shared(RADIX);
        let scratch = block.shared(TILE);
        let scan = BlockScan::new(block, Op::Sum);
        block.each(
            #[inline(always)]
            |thread| {
                let start = starts[(thread.index() * digits.tiles + tile) as usize];
                let words = load(thread, first, digits.len, 0, |key| digits.word(key));
                for i in 0..ITEMS {
                    // What lies past the end stays there.
                    let place = striped(thread, i);
                    let is_key = first + place < digits.len;
                    let digit = if is_key { digits.digit(words[i]) } else { RADIX - 1 };
                    tags.set(place, (digit << DIGIT_SHIFT) | place);
                }
                offsets.set(thread.index(), start);
            },
        );
        order_by_nibble(block, tags, DIGIT_SHIFT, scratch, scan);
        order_by_nibble(block, tags, DIGIT_SHIFT + 4, scratch, scan);
        block.each(
            #[inline(always)]
            |thread| {
                let digit_at = |position| tags.get(position) >> DIGIT_SHIFT;
                for i in 0..ITEMS {
                    let position = striped(thread, i);
                    let digit = digit_at(position) % RADIX;
                    if digit != digit_at(position.saturating_sub(1)) {
                        offsets.set(digit, offsets.get(digit).wrapping_sub(position));
                    }
                }
            },
        );
        Self { first, len: digits.len, tags, offsets, scratch }
    }

    /// Moves one word of each of the tile's records, which have `width` words.
    #[inline(always)]
    fn move_words(&self, block: &mut Block, from: &[u32], to: Cells<u32>, width: u32, word: u32) {
        let Self { first, len, tags, offsets, scratch } = *self;
        block.each(
            #[inline(always)]
            |thread| {
                let words = load(thread, first, len, 0, |i| from[(i * width + word) as usize]);
                for i in 0..ITEMS {
                    scratch.set(striped(thread, i), words[i]);
                }
            },
        );
        block.each(
            #[inline(always)]
            |thread| {
                let mut moves = [(0, 0); ITEMS];
                for i in 0..ITEMS {
                    let tag = tags.get(striped(thread, i));
                    let offset = offsets.get((tag >> DIGIT_SHIFT) % RADIX);
                    let value = scratch.get((tag % (1 << DIGIT_SHIFT)).min(TILE - 1));
                    moves[i] = (offset.wrapping_add(striped(thread, i)), value);
                }
                for i in 0..ITEMS {
                    if first + striped(thread, i) < len {
                        to.set(moves[i].0 * width + word, moves[i].1);
                    }
                }
            },
        );
    }
}

/// Where a thread's count of the nibbles `pair` and `pair + 8` lies. They share a word, as its halves.
/// The gaps keep a warp in different banks whether its threads each take a pair or eight neighbours.
#[inline(always)]
fn counter(pair: u32, thread: u32) -> u32 {
    pair * (Block::THREADS + 32) + thread + thread / 32
}

/// Sorts the tags by four of their bits, stably. Each thread counts the nibbles of its run, and a scan
/// of all those counts, nibble by nibble, tells where they go.
#[inline(always)]
fn order_by_nibble(
    block: &mut Block,
    tags: Shared<u32>,
    shift: u32,
    counters: Shared<u32>,
    scan: BlockScan<u32>,
) {
    const RANK_SHIFT: u32 = 24;
    let nibble = |tag: u32| (tag >> shift) % 16;
    // Above each tag is the number of earlier ones in its run that have its nibble.
    let runs: PerThread<[u32; ITEMS]> = block.each(
        #[inline(always)]
        |thread| {
            let mut run = [0; ITEMS];
            let mut counts = 0u64;
            let count = |counts: u64, nibble: u32| (counts >> (4 * nibble)) as u32 % 16;
            for i in 0..ITEMS {
                let tag = tags.get(blocked(thread, i));
                run[i] = tag | (count(counts, nibble(tag)) << RANK_SHIFT);
                counts += 1 << (4 * nibble(tag));
            }
            for pair in 0..8 {
                let both = count(counts, pair) | (count(counts, pair + 8) << 16);
                counters.set(counter(pair, thread.index()), both);
            }
            run
        },
    );
    let eighth = |thread: u32, i: u32| counter(thread / 32, thread % 32 * 8) + i;
    block.each(
        #[inline(always)]
        |thread| {
            let mut sum = 0;
            for i in 0..8 {
                sum += counters.get(eighth(thread.index(), i));
            }
            scan.put(thread, sum);
        },
    );
    scan.run(block);
    block.each(
        #[inline(always)]
        |thread| {
            // The nibbles of the high halves come after all those of the low halves.
            let mut sum = scan.before(thread) + (scan.total() << 16);
            for i in 0..8 {
                let count = counters.get(eighth(thread.index(), i));
                counters.set(eighth(thread.index(), i), sum);
                sum += count;
            }
        },
    );
    block.each(
        #[inline(always)]
        |thread| {
            let run = runs.of(thread);
            let mut positions = [0; ITEMS];
            for i in 0..ITEMS {
                let both = counters.get(counter(nibble(run[i]) % 8, thread.index()));
                let start = (both >> (nibble(run[i]) / 8 * 16)) % (1 << 16);
                positions[i] = (start + (run[i] >> RANK_SHIFT)).min(TILE - 1);
            }
            for i in 0..ITEMS {
                tags.set(positions[i], run[i] % (1 << RANK_SHIFT));
            }
        },
    );
}
