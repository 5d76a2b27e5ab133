//! Adds the light of each shadow ray that is free.

use kernel_std::{Grid, Warp, Wave, Worker};

use super::intersect::REFILL_BELOW;
use super::path::{Records, add_radiance};
use super::{SHADOWS, ShadowRay, State};
use crate::Scene;
use crate::geometry::{Query, Stack, Walk};

/// The stage in split mode.
#[inline(always)]
pub fn kernel<const GRAPHS: bool>(grid: Grid, wave: Wave, scene: &Scene) {
    let rays = State::of(wave).shadow_rays(wave.refill.input - SHADOWS[0].0);
    let stack = &mut Stack::default();
    grid.drive(
        REFILL_BELOW,
        &mut Lane::<GRAPHS> { wave, rays, scene, stack, place: 0, walk: Walk::idle() },
    );
}

struct Lane<'a, 'w, 's, const GRAPHS: bool> {
    wave: Wave<'w>,
    rays: Records<'w, ShadowRay, 3>,
    scene: &'a Scene<'s>,
    stack: &'a mut Stack,
    place: u32,
    walk: Walk<GRAPHS>,
}

impl<const GRAPHS: bool> Worker for Lane<'_, '_, '_, GRAPHS> {
    #[inline(always)]
    fn begin(&mut self, index: u32) {
        self.place = self.wave.path(index);
        self.walk = Walk::new(&self.rays.get(self.place).ray());
    }

    #[inline(always)]
    fn is_busy(&self) -> bool {
        self.walk.is_busy()
    }

    #[inline(always)]
    fn step(&mut self, warp: Warp) {
        self.walk.step(self.scene, warp, self.stack, Query::Any);
    }

    #[inline(always)]
    fn end(&mut self) {
        if self.walk.hit.is_miss() {
            let shadow_ray = self.rays.get(self.place);
            add_radiance(self.wave.slots, shadow_ray.slot, shadow_ray.radiance);
        }
    }
}
