//! Finds what each path's ray hits.

use kernel_std::{Grid, Warp, Wave, Worker};

use super::State;
use crate::Scene;
use crate::geometry::{Query, Stack, Walk};

/// A warp draws new rays once fewer lanes than this are still walking.
pub(super) const REFILL_BELOW: u32 = 24;

/// The stage in split mode. It leaves the paths in their queue: lanes finish one by one here, and
/// `sort_hits` appends them by whole blocks.
#[inline(always)]
pub fn kernel<const GRAPHS: bool>(grid: Grid, wave: Wave, scene: &Scene) {
    let (state, stack) = (State::new(&mut wave.columns()), &mut Stack::default());
    grid.drive(
        REFILL_BELOW,
        &mut Lane::<GRAPHS> { wave, state, scene, stack, place: 0, walk: Walk::idle() },
    );
}

struct Lane<'a, 'w, 's, const GRAPHS: bool> {
    wave: Wave<'w>,
    state: State<'w>,
    scene: &'a Scene<'s>,
    stack: &'a mut Stack,
    place: u32,
    walk: Walk<GRAPHS>,
}

impl<const GRAPHS: bool> Worker for Lane<'_, '_, '_, GRAPHS> {
    #[inline(always)]
    fn begin(&mut self, index: u32) {
        self.place = index;
        self.walk = Walk::new(&self.state.paths.get(self.wave.path(index)).segment.ray());
    }

    #[inline(always)]
    fn is_busy(&self) -> bool {
        self.walk.is_busy()
    }

    #[inline(always)]
    fn step(&mut self, warp: Warp) {
        self.walk.step(self.scene, warp, self.stack, Query::Closest);
    }

    #[inline(always)]
    fn end(&mut self) {
        self.state.hits.set(self.place, self.walk.hit);
    }
}
