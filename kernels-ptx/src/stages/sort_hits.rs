//! Sends each traced path to the stage that shades what it found.

use kernel_std::{Grid, Wave};

use super::{HITS, MISSES, State};

/// The stage in split mode.
#[inline(always)]
pub fn kernel(grid: Grid, wave: Wave) {
    let state = State::new(&mut wave.columns());
    grid.for_each_routed(
        wave.queues,
        #[inline(always)]
        |place| {
            let path = wave.path(place);
            state.owners.set(place, path);
            let is_miss = state.hits.get(place).is_miss();
            [Some(if is_miss { MISSES.entry(path) } else { HITS.entry(place) })]
        },
    );
}
