//! Finds what each path's ray hits.

use kernel_std::{Grid, Warp, Wave, Worker};

use super::{Job, State};
use crate::geometry::{Query, Stack, Walk};

/// A warp draws new rays once fewer lanes than this are still walking.
pub(crate) const REFILL_BELOW: u32 = 24;

/// The stage in split mode. It leaves the paths in their queue: lanes finish one by one here, and
/// `sort_hits` appends them by whole blocks.
#[inline(always)]
pub fn kernel<const GRAPHS: bool>(grid: Grid, wave: Wave, job: &Job) {
    let (state, stack) = (State::of(wave), &mut Stack::default());
    grid.drive(
        REFILL_BELOW,
        &mut Lane::<GRAPHS> { state, job, stack, place: 0, walk: Walk::idle() },
    );
}

struct Lane<'a, 'w, 's, const GRAPHS: bool> {
    state: State<'w>,
    job: &'a Job<'s>,
    stack: &'a mut Stack,
    place: u32,
    walk: Walk<GRAPHS>,
}

impl<const GRAPHS: bool> Worker for Lane<'_, '_, '_, GRAPHS> {
    #[inline(always)]
    fn begin(&mut self, index: u32) {
        let segment = self.state.paths.get(index).segment;
        (self.place, self.walk) = (index, Walk::new(&segment.ray()));
        if self.job.is_bake() & (segment.vertex() == 0) {
            self.walk = Walk::idle();
            self.walk.hit = self.state.hits.get(index);
        }
    }

    #[inline(always)]
    fn is_busy(&self) -> bool {
        self.walk.is_busy()
    }

    #[inline(always)]
    fn step(&mut self, warp: Warp) {
        self.walk.step(&self.job.scene, warp, self.stack, Query::Closest);
    }

    #[inline(always)]
    fn end(&mut self) {
        self.state.hits.set(self.place, self.walk.hit);
    }
}
