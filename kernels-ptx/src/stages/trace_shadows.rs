//! Adds the light of each shadow ray that gets through.

use core::marker::PhantomData;

use kernel_std::{Grid, Warp, Wave, WaveArg, Worker};
use tracer::geometry::{SharedStack, Traversal};
use tracer::shadow::ShadowRay;
use tracer::{Scene, Variant};

use super::state::add_radiance;
use super::{JobArg, SHADOWS, State};

family! {
    /// Traces one of the queues of [`SHADOWS`].
    #[uses(ALPHA_GRAPHS, GLASS, RICH_GLASS)]
    #[registers(64, LAYERED: 128, EXTENDED: 168)]
    pub static TRACE_SHADOWS = |grid, wave: WaveArg, job: JobArg| {
        run::<F>(grid, wave, &job.scene);
    };
}

/// A lane that ends here waits for memory, and the others with it. So a warp refills later than in `INTERSECT`.
const REFILL_BELOW: u32 = 18;

#[inline(always)]
fn run<F: Variant>(grid: Grid, wave: Wave, scene: &Scene) {
    let mut lane = Lane::<F> {
        wave,
        state: State::without_passages(wave),
        set: wave.refill.input - SHADOWS[0].0,
        scene,
        stack: &mut SharedStack::default(),
        place: 0,
        traversal: Traversal::idle(),
        variant: PhantomData,
    };
    grid.drive(REFILL_BELOW, &mut lane);
}

struct Lane<'a, 'w, 's, F> {
    wave: Wave<'w>,
    state: State<'w>,
    set: u32,
    scene: &'a Scene<'s>,
    stack: &'a mut SharedStack,
    place: u32,
    traversal: Traversal,
    variant: PhantomData<F>,
}

impl<F: Variant> Worker for Lane<'_, '_, '_, F> {
    /// The ray stays in memory while a leg is traced, so that it takes no registers.
    #[inline(always)]
    fn begin(&mut self, index: u32) {
        self.place = self.wave.path(index);
        self.traversal = Traversal::new(&self.state.shadow_ray(self.set, self.place).leg());
    }

    #[inline(always)]
    fn is_busy(&self) -> bool {
        self.traversal.is_busy()
    }

    #[inline(always)]
    fn step(&mut self, warp: Warp) {
        self.scene.step::<F>(&mut self.traversal, warp, self.stack, ShadowRay::query::<F>());
    }

    #[inline(always)]
    fn end(&mut self) {
        let hit = self.traversal.hit;
        if !hit.is_miss() && !ShadowRay::may_pass::<F>(self.scene, hit) {
            return;
        }
        let mut ray = self.state.shadow_ray(self.set, self.place);
        if ray.advance::<F>(self.scene, hit) {
            self.traversal = Traversal::new(&ray.leg());
            self.state.set_shadow_ray(self.set, self.place, ray);
        } else {
            add_radiance(self.wave.slots, ray.slot, ray.radiance);
        }
    }
}
