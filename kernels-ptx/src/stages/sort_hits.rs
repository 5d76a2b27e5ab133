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
        |index| {
            let path = wave.path(index);
            [Some(if state.hits.get(path).is_miss() { MISSES } else { HITS }.entry(path))]
        },
    );
}
