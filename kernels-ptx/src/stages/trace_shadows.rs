//! Adds the light of each shadow ray that is free.

use core::marker::PhantomData;

use kernel_std::{Grid, Warp, Wave, WaveArg, Worker};
use tracer::Scene;
use tracer::Variant;
use tracer::geometry::{Query, Stack, Traversal};

use super::JobArg;
use super::intersect::REFILL_BELOW;
use super::path::{Records, add_radiance};
use super::{SHADOWS, ShadowRay, State};

family! {
    /// Traces one of the queues of [`SHADOWS`].
    #[uses(ALPHA_GRAPHS)]
    #[registers(80, EXTENDED: 128)]
    pub static TRACE_SHADOWS = |grid, wave: WaveArg, job: JobArg| {
        run::<F>(grid, wave, &job.scene);
    };
}

#[inline(always)]
fn run<F: Variant>(grid: Grid, wave: Wave, scene: &Scene) {
    let rays = State::of(wave).shadow_rays(wave.refill.input - SHADOWS[0].0);
    let stack = &mut Stack::default();
    grid.drive(
        REFILL_BELOW,
        &mut Lane::<F> {
            wave,
            rays,
            scene,
            stack,
            place: 0,
            traversal: Traversal::idle(),
            variant: PhantomData,
        },
    );
}

struct Lane<'a, 'w, 's, F> {
    wave: Wave<'w>,
    rays: Records<'w, ShadowRay, 3>,
    scene: &'a Scene<'s>,
    stack: &'a mut Stack,
    place: u32,
    traversal: Traversal,
    variant: PhantomData<F>,
}

impl<F: Variant> Worker for Lane<'_, '_, '_, F> {
    #[inline(always)]
    fn begin(&mut self, index: u32) {
        self.place = self.wave.path(index);
        self.traversal = Traversal::new(&self.rays.get(self.place).ray());
    }

    #[inline(always)]
    fn is_busy(&self) -> bool {
        self.traversal.is_busy()
    }

    #[inline(always)]
    fn step(&mut self, warp: Warp) {
        self.scene.step::<F>(&mut self.traversal, warp, self.stack, Query::Any);
    }

    #[inline(always)]
    fn end(&mut self) {
        if self.traversal.hit.is_miss() {
            let shadow_ray = self.rays.get(self.place);
            add_radiance(self.wave.slots, shadow_ray.slot, shadow_ray.radiance);
        }
    }
}
