//! Sends each traced path to the stage that shades what it found.

use kernel_std::{Grid, Wave};

use super::{HITS, MISSES, State};

/// The stage in split mode.
#[inline(always)]
pub fn kernel(grid: Grid, wave: Wave) {
    let state = State::of(wave);
    grid.for_each_routed(
        wave.queues,
        #[inline(always)]
        |place| {
            let is_miss = state.hits.get(place).is_miss();
            [Some(if is_miss { MISSES } else { HITS }.entry(place))]
        },
    );
}
