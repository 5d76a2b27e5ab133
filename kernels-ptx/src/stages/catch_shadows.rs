//! Records the light that a shadow catcher would get if nothing stood on it.
//!
//! The path then goes on as any other, and finds the light that the catcher does get. Both take the same
//! samples, so the two are equal to the last bit wherever nothing is in the way, and an open floor has no noise.

use core::marker::PhantomData;

use kernel_std::math::{Vec2, Vec3, min, saturate, vec2};
use kernel_std::{Batch, Grid, Slots, Wave, WaveArg};
use tracer::geometry::{Hit, Leaf};
use tracer::{Features, Variant, light};

use super::shade_background::sky_light;
use super::shade_surface::shade_surface;
use super::{Job, JobArg, Path, State};
use crate::film::matte::grey;

family! {
    /// Fills the matte of each sample whose camera ray has met the catcher. It leaves the paths in their queue.
    #[uses(GLASS, SKY_GRAPH)]
    #[registers(0, LAYERED: 0, EXTENDED: 0)]
    pub static CATCH_SHADOWS = |grid, wave: WaveArg, job: JobArg| {
        run::<F>(grid, wave, &job);
    };
}

/// The share of the picture's shorter side over which a shadow fades.
const FADE: f32 = 0.1;

/// A catcher's material needs no feature, so only the sky's are left of a variant.
#[derive(Clone, Copy)]
struct SkyOf<F>(PhantomData<F>);

impl<F: Variant> Variant for SkyOf<F> {
    const COMPILED: Features = F::COMPILED.among(Features::SKY_GRAPH);
}

/// Does nothing unless the camera sees the catcher at this hit.
#[inline(always)]
pub fn catch_shadows<F: Variant>(job: &Job, slots: Slots, path: &Path, hit: Hit) {
    let scene = &job.scene;
    let material = scene.geometry.leaves[hit.leaf as usize].flags >> Leaf::MATERIAL_SHIFT;
    if (material != job.catcher) | (path.bounce() > 0) {
        return;
    }
    let (slot, direction) = (path.segment.slot, path.segment.direction);
    let mut behind = path.history.throughput;
    if job.matte.is_transparent == 0 {
        let mapped = scene.lights.sky.radiance(direction);
        behind *= light::sky_radiance::<SkyOf<F>>(scene, direction, mapped);
    }
    let strength = if job.flags & Job::FADES != 0 { fade(job, slots, slot) } else { 1.0 };
    slots.set(job.matte.behind, slot, behind.extend(grey(behind) * strength));

    let mut open = Vec3::ZERO;
    let mut next = *path;
    let goes_on = shade_surface::<SkyOf<F>>(
        job,
        slots,
        &mut next,
        hit,
        #[inline(always)]
        |_| {},
        #[inline(always)]
        |shadow_ray| open += shadow_ray.radiance,
    );
    if goes_on {
        open += sky_light::<SkyOf<F>>(job, &next);
    }
    // Above 0, it tells the film that the sample is the catcher's.
    slots.set(job.matte.shadow, slot, open.extend(grey(open) + f32::MIN_POSITIVE));
}

/// From 0 on the picture's outermost pixels to 1 some way in.
#[inline(always)]
fn fade(job: &Job, slots: Slots, slot: u32) -> f32 {
    let Batch { tile, chunk, .. } = slots.batch;
    let [x, y] = tile.pixel(job.listed.item(chunk.first_item + slot / chunk.samples));
    let half = job.camera.centre;
    let room = half - (vec2(x as f32 + 0.5, y as f32 + 0.5) - half).abs() - Vec2::splat(0.5);
    let along = room * (1.0 / (FADE * 2.0 * min(half.x, half.y)));
    let [across, down] = [saturate(along.x), saturate(along.y)];
    across * (2.0 - across) * down * (2.0 - down)
}

#[inline(always)]
fn run<F: Variant>(grid: Grid, wave: Wave, job: &Job) {
    let state = State::of::<F>(wave, &job.scene);
    grid.for_each(
        #[inline(always)]
        |index| {
            let place = wave.path(index);
            catch_shadows::<F>(job, wave.slots, &state.path(place), state.hits.get(place));
        },
    );
}
