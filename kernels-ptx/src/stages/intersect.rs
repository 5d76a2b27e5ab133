//! Finds what each path's ray hits.

use core::marker::PhantomData;

use kernel_std::{Grid, Warp, Wave, WaveArg, Worker};
use tracer::Variant;
use tracer::geometry::{Query, REFILL_BELOW, SharedStack, Traversal};

use super::JobArg;
use super::{Job, State};

family! {
    /// Traces the ray of each path. It leaves the paths in their queue: lanes finish one by one here,
    /// and `SORT_HITS` appends them by whole blocks.
    #[uses(ALPHA_GRAPHS, GLASS)]
    #[registers(64, LAYERED: 80, EXTENDED: 128)]
    pub static INTERSECT = |grid, wave: WaveArg, job: JobArg| {
        run::<F>(grid, wave, &job);
    };
}

#[inline(always)]
fn run<F: Variant>(grid: Grid, wave: Wave, job: &Job) {
    let state = State::of::<F>(wave, &job.scene);
    let stack = &mut SharedStack::default();
    grid.drive(
        REFILL_BELOW,
        &mut Lane::<F> {
            state,
            job,
            stack,
            place: 0,
            traversal: Traversal::idle(),
            variant: PhantomData,
        },
    );
}

struct Lane<'a, 'w, 's, F> {
    state: State<'w>,
    job: &'a Job<'s>,
    stack: &'a mut SharedStack,
    place: u32,
    traversal: Traversal,
    variant: PhantomData<F>,
}

impl<F: Variant> Worker for Lane<'_, '_, '_, F> {
    #[inline(always)]
    fn begin(&mut self, index: u32) {
        let path = self.state.path(index);
        self.place = index;
        self.traversal = Traversal::new(&path.ray(self.job));
        if self.job.is_bake() & (path.segment.vertex() == 0) {
            self.traversal = Traversal::idle();
            self.traversal.hit = self.state.hits.get(index);
        }
    }

    #[inline(always)]
    fn is_busy(&self) -> bool {
        self.traversal.is_busy()
    }

    #[inline(always)]
    fn step(&mut self, warp: Warp) {
        self.job.scene.step::<F>(&mut self.traversal, warp, self.stack, Query::Closest);
    }

    #[inline(always)]
    fn end(&mut self) {
        self.state.hits.set(self.place, self.traversal.hit);
    }
}
