//! All the stages in one kernel. A lane whose path has ended starts another. A CPU with AVX2 has a loop of its own,
//! in `streamed`.

use core::marker::PhantomData;

use bytemuck::Zeroable;
use kernel_std::math::Vec3;
use kernel_std::{Grid, Slots, SlotsArg, Warp, Worker};
use tracer::Variant;
use tracer::geometry::{Hit, Query, SharedStack};
use tracer::shadow::ShadowRay;

use super::JobArg;
use super::catch_shadows::catch_shadows;
use super::shade_background::shade_background;
use super::shade_surface::shade_surface;
use super::start_paths::{DARK_SAMPLE, start_path};
use super::{Job, Path, plane};

family! {
    /// The megakernel: traces the whole path of each slot.
    #[uses(LAYERS, GLASS, LOBES, RICH_GLASS, MATERIAL_GRAPHS, ALPHA_GRAPHS, SKY_GRAPH, CATCHER)]
    #[registers(128, EXTENDED: 168)]
    pub static MEGA = |grid, slots: SlotsArg, job: JobArg| {
        run::<F>(grid, slots, &job);
    };
}

/// A warp starts new paths once fewer lanes than this have one.
const REFILL_BELOW: u32 = 28;

#[inline(always)]
fn run<F: Variant>(grid: Grid, slots: Slots, job: &Job) {
    #[cfg(target_arch = "x86_64")]
    if let Some(indices) = kernel_std::internal::avx2_indices(&grid) {
        return super::streamed::run::<F>(indices, slots, job);
    }
    let stack = &mut SharedStack::default();
    let path = Path::zeroed();
    let mut lane = Lane::<F> {
        job,
        slots,
        stack,
        path,
        hit: Hit::MISS,
        radiance: Vec3::ZERO,
        alive: false,
        variant: PhantomData,
    };
    grid.drive(REFILL_BELOW, &mut lane);
}

struct Lane<'a, 'j, 's, F> {
    job: &'a Job<'j>,
    slots: Slots<'s>,
    stack: &'a mut SharedStack,
    path: Path,
    /// The path's next hit, if that is known without tracing.
    hit: Hit,
    radiance: Vec3,
    alive: bool,
    variant: PhantomData<F>,
}

impl<F: Variant> Worker for Lane<'_, '_, '_, F> {
    #[inline(always)]
    fn begin(&mut self, slot: u32) {
        let (path, hit) = start_path::<F>(self.job, self.slots, slot);
        self.path = path;
        self.hit = hit;
        self.radiance = Vec3::ZERO;
        self.alive = true;
    }

    #[inline(always)]
    fn is_busy(&self) -> bool {
        self.alive
    }

    /// One bounce.
    #[inline(always)]
    fn step(&mut self, warp: Warp) {
        let job = self.job;
        let scene = &self.job.scene;
        let known = core::mem::replace(&mut self.hit, Hit::MISS);
        let ray = (self.alive & known.is_miss()).then_some(self.path.ray(job));
        let traced = scene.trace::<F>(ray, warp, self.stack, Query::Closest).hit;
        let hit = if known.is_miss() { traced } else { known };

        let mut first = None;
        let mut second = None;
        if self.alive & hit.is_miss() {
            self.radiance += shade_background::<F>(job, self.slots, &self.path);
            self.alive = false;
        } else if self.alive {
            if F::CATCHER {
                catch_shadows::<F>(job, self.slots, &self.path, hit);
            }
            self.alive = shade_surface::<F>(
                job,
                self.slots,
                &mut self.path,
                hit,
                #[inline(always)]
                |emitted| self.radiance += emitted,
                #[inline(always)]
                |shadow_ray| {
                    if first.is_none() {
                        first = Some(shadow_ray)
                    } else {
                        second = Some(shadow_ray)
                    }
                },
            );
        }

        while warp.any(first.is_some()) {
            self.radiance += ShadowRay::trace::<F>(first, scene, warp, self.stack);
            first = second.take();
        }
    }

    #[inline(always)]
    fn end(&mut self) {
        self.slots.set(
            plane::COMBINED,
            self.path.segment.slot,
            self.radiance.extend(DARK_SAMPLE.w),
        );
    }
}
