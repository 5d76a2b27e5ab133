//! All the stages in one kernel. A lane whose path has ended starts another.

use bytemuck::Zeroable;
use kernel_std::math::Vec3;
use kernel_std::{Grid, Slots, Warp, Worker};

use super::shade_background::shade_background;
use super::shade_surface::shade_surface;
use super::start_paths::{DARK_SAMPLE, start_path};
use super::{Job, Path, plane};
use crate::geometry::{Hit, Query, Stack, Walk};

/// A warp starts new paths once fewer lanes than this have one.
const REFILL_BELOW: u32 = 28;

/// Traces the path of each slot.
#[inline(always)]
pub fn kernel<const GRAPHS: bool>(grid: Grid, slots: Slots, job: &Job) {
    let (stack, path) = (&mut Stack::default(), Path::zeroed());
    let mut lane = Lane::<GRAPHS> {
        job,
        slots,
        stack,
        path,
        hit: Hit::MISS,
        radiance: Vec3::ZERO,
        alive: false,
    };
    grid.drive(REFILL_BELOW, &mut lane);
}

struct Lane<'a, 'j, 's, const GRAPHS: bool> {
    job: &'a Job<'j>,
    slots: Slots<'s>,
    stack: &'a mut Stack,
    path: Path,
    /// The path's next hit, if that is known without tracing.
    hit: Hit,
    radiance: Vec3,
    alive: bool,
}

impl<const GRAPHS: bool> Worker for Lane<'_, '_, '_, GRAPHS> {
    #[inline(always)]
    fn begin(&mut self, slot: u32) {
        (self.path, self.hit) = start_path(self.job, self.slots, slot);
        (self.radiance, self.alive) = (Vec3::ZERO, true);
    }

    #[inline(always)]
    fn is_busy(&self) -> bool {
        self.alive
    }

    /// One bounce.
    #[inline(always)]
    fn step(&mut self, warp: Warp) {
        let (job, scene) = (self.job, &self.job.scene);
        let known = core::mem::replace(&mut self.hit, Hit::MISS);
        let ray = (self.alive & known.is_miss()).then_some(self.path.segment.ray());
        let mut walk = Walk::<GRAPHS>::start(ray);
        walk.hit = known;
        let hit = walk.finish(scene, warp, self.stack, Query::Closest).hit;

        let (mut first, mut second) = (None, None);
        if self.alive & hit.is_miss() {
            self.radiance += shade_background::<GRAPHS>(job, &self.path);
            self.alive = false;
        } else if self.alive {
            let shaded = shade_surface::<GRAPHS>(
                job,
                self.slots,
                &mut self.path,
                hit,
                #[inline(always)]
                |shadow_ray| {
                    if first.is_none() {
                        first = Some(shadow_ray)
                    } else {
                        second = Some(shadow_ray)
                    }
                },
            );
            self.radiance += shaded.emitted;
            self.alive = shaded.continues;
        }

        while warp.any(first.is_some()) {
            let walk = Walk::<GRAPHS>::start(first.map(|shadow_ray| shadow_ray.ray()));
            let is_free = walk.finish(scene, warp, self.stack, Query::Any).hit.is_miss();
            if let (true, Some(shadow_ray)) = (is_free, first) {
                self.radiance += shadow_ray.radiance;
            }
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
