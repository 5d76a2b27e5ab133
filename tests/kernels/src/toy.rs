//! A toy renderer, whose paths are walks of uneven length through hashes, and a toy shader.

use kernel_std::math::{Vec4, vec4};
use kernel_std::{
    Cells, Chunk, Columns, ConversionArg, FilmArg, Input, Output, Plain, QueueId, SlotsArg, Wave,
    WaveArg, kernel,
};

use crate::launch::fold;

/// The queue of the paths that have not ended.
pub const WALKING: QueueId = QueueId(1);
/// The queue of the paths that have taken this round's step.
pub const STEPPED: QueueId = QueueId(2);
/// The number of queues, [`Wave::FREE`] included.
pub const QUEUES: u32 = 3;
/// The floats of a pixel that the sum writes.
pub const CHANNELS: u32 = 4;

/// The state of one toy path.
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    hash: u32,
    value: Vec4,
}

impl Walk {
    #[inline(always)]
    fn start(([x, y], sample): ([u32; 2], u32)) -> Self {
        Self { hash: fold(fold(fold(x, y), sample), 0), value: Vec4::ZERO }
    }

    /// Values span many orders of magnitude, so that the order of a sum shows in its bits.
    #[inline(always)]
    fn step(self) -> Self {
        let hash = fold(self.hash, 1);
        let term = (hash >> 8) as f32 / (1u32 << (hash % 23)) as f32;
        let rare = if hash.is_multiple_of(97) { f32::INFINITY } else { 0.0 };
        Self { hash, value: self.value + vec4(term, -1.0 / (1.0 + term), rare, 1.0) }
    }

    #[inline(always)]
    fn has_ended(self) -> bool {
        (self.hash >> 16).is_multiple_of(3)
    }

    /// The value of a sample of a pixel. A few are not finite.
    #[inline(always)]
    pub fn trace(pixel: [u32; 2], sample: u32) -> Vec4 {
        let mut walk = Self::start((pixel, sample)).step();
        while !walk.has_ended() {
            walk = walk.step();
        }
        walk.value
    }
}

/// The state of all paths.
#[derive(Clone, Copy, Debug)]
pub struct State<'a> {
    slot: Cells<'a, u32>,
    value: Cells<'a, Vec4>,
    hash: Cells<'a, u32>,
}

impl<'a> State<'a> {
    /// Lays the state out in the pool, as a structure of arrays.
    #[inline(always)]
    pub fn new(columns: &mut Columns<'a>) -> Self {
        Self { slot: columns.column(), value: columns.column(), hash: columns.column() }
    }

    #[inline(always)]
    fn get(self, path: u32) -> Walk {
        Walk { hash: self.hash.get(path), value: self.value.get(path) }
    }

    #[inline(always)]
    fn set(self, path: u32, walk: Walk) {
        self.hash.set(path, walk.hash);
        self.value.set(path, walk.value);
    }
}

kernel! {
    /// Split mode: starts paths.
    pub static START = |grid, wave: WaveArg| {
        let state = State::new(&mut wave.columns());
        grid.for_each_gathered(wave.queues, WALKING, |i| {
            let (path, slot) = wave.new_path(i);
            state.slot.set(path, slot);
            state.set(path, Walk::start(wave.slots.batch.work(slot)));
            Some(path)
        });
    };

    /// Split mode: takes a step of each path in [`WALKING`], and leaves it there.
    pub static STEP = |grid, wave: WaveArg| {
        let state = State::new(&mut wave.columns());
        grid.for_each(|i| {
            let path = wave.path(i);
            state.set(path, state.get(path).step());
        });
    };

    /// Split mode: ends each path in [`WALKING`], or sends it to [`STEPPED`].
    pub static SETTLE = |grid, wave: WaveArg| {
        let state = State::new(&mut wave.columns());
        grid.for_each_routed(wave.queues, |i| {
            let path = wave.path(i);
            let walk = state.get(path);
            if walk.has_ended() {
                wave.slots.set(0, state.slot.get(path), walk.value);
            }
            [Some(if walk.has_ended() { Wave::FREE } else { STEPPED }.entry(path))]
        });
    };

    /// Split mode: sends each path in [`STEPPED`] back to [`WALKING`].
    pub static RETURN = |grid, wave: WaveArg| {
        grid.for_each(|i| wave.queues.push(WALKING, wave.path(i)));
    };

    /// Mega mode: traces whole paths.
    pub static TRACE = |grid, slots: SlotsArg| {
        grid.for_each(|slot| {
            let (pixel, sample) = slots.batch.work(slot);
            slots.set(0, slot, Walk::trace(pixel, sample));
        });
    };

    /// Adds the finite samples of each pixel to its sums, in order.
    pub static SUM = |grid, film: FilmArg| {
        let tile = film.slots.batch.tile;
        let chunk = film.slots.batch.chunk;
        grid.for_each(|i| {
            let first = tile.film_index(tile.pixel(chunk.first_item + i));
            let old = |channel| if chunk.continues == 1 { film.sums.get(first + channel) } else { 0.0 };
            let mut sum = vec4(old(0), old(1), old(2), old(3));
            for slot in i * chunk.samples..(i + 1) * chunk.samples {
                let value = film.slots.get(0, slot);
                if value.is_finite() {
                    sum += value;
                } else {
                    film.dropped.fetch_add(0, 1);
                }
            }
            for channel in 0..CHANNELS {
                film.sums.set(first + channel, sum.to_array()[channel as usize]);
            }
        });
    };

    /// Converts four floats of each pixel. The pass is the number of the first.
    pub static CONVERT = |grid, conversion: ConversionArg| {
        grid.for_each(|i| {
            let first = conversion.tile.film_index(conversion.tile.pixel(i)) + conversion.pass;
            let sum = |channel: u32| conversion.sums[(first + channel) as usize];
            conversion.store(i, vec4(sum(0), sum(1), sum(2), sum(3)));
        });
    };

    /// A shader that folds, for each sample, the sum of its number, the input and the parameter.
    pub static SHADE = |grid, chunk: Plain<Chunk>, input: Input<u32>, output: Output<u32>, salt: u32| {
        grid.for_each(|i| {
            let item = chunk.first_item + i;
            let mut hash = if chunk.continues == 1 { output.get(item) } else { 0 };
            for sample in chunk.sample_range() {
                hash = fold(hash, input[item as usize] + sample + salt);
            }
            output.set(item, hash);
        });
    };
}
