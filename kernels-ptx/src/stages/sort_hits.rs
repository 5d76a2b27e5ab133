//! Sends each traced path to the stage that shades what it found.

use kernel_std::{Grid, Wave, WaveArg, kernel};

use super::{HITS, MISSES, State};

kernel! {
    /// Moves each traced path to [`HITS`] or to [`MISSES`].
    pub static SORT_HITS = |grid, wave: WaveArg| {
        run(grid, wave);
    };
}

#[inline(always)]
fn run(grid: Grid, wave: Wave) {
    let state = State::without_passages(wave);
    grid.for_each_routed(
        wave.queues,
        #[inline(always)]
        |place| {
            let is_miss = state.hits.get(place).is_miss();
            [Some(if is_miss { MISSES } else { HITS }.entry(place))]
        },
    );
}
