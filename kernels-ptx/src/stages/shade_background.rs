//! Ends a path that has left the scene.

use kernel_std::math::{Vec3, min};
use kernel_std::{Grid, Slots, Wave, WaveArg};
use tracer::Variant;
use tracer::light;

use super::JobArg;
use super::path::History;
use super::state::add_radiance;
use super::vertex::{rays_to_sky, shared_sky};
use super::{Job, Path, State};

family! {
    /// Adds the sky's light to each path that missed, and frees the path.
    #[uses(SKY_GRAPH, GLASS)]
    #[registers(0, LAYERED: 0, EXTENDED: 0)]
    pub static SHADE_BACKGROUND = |grid, wave: WaveArg, job: JobArg| {
        run::<F>(grid, wave, &job);
    };
}

/// The light that a path adds to its sample as it leaves. A transparent background goes to the matte instead.
#[inline(always)]
pub fn shade_background<F: Variant>(job: &Job, slots: Slots, path: &Path) -> Vec3 {
    if (job.matte.is_transparent != 0) & (path.bounce() == 0) {
        slots.set(job.matte.behind, path.segment.slot, path.history.throughput.extend(0.0));
        return Vec3::ZERO;
    }
    sky_light::<F>(job, path)
}

/// The light of the sky along a path's ray.
#[inline(always)]
pub(super) fn sky_light<F: Variant>(job: &Job, path: &Path) -> Vec3 {
    if !job.counts_light_along(path) {
        return Vec3::ZERO;
    }
    let lights = &job.scene.lights;
    let direction = path.segment.direction;
    let History { throughput, pdf_solid_angle, .. } = path.history;
    let radiance = if let Some(folded) = path.folded() {
        // The module `vertex` explains this.
        let (under, sky_pdf) = lights.sky.evaluate(folded.direction, 0.0);
        let rival = if lights.sky.texels.is_empty() { 1.0 } else { sky_pdf };
        let share = 1.0 / (1.0 + rival / folded.pdf_solid_angle);
        lights.sky.radiance(direction).zip(under, min) * share
    } else if pdf_solid_angle < f32::INFINITY {
        let picks = lights.picks(&path.receiver());
        let rays = rays_to_sky(picks, path.bounce() - 1);
        shared_sky::<F>(&job.scene, (picks, rays), direction, pdf_solid_angle)
    } else {
        light::sky_radiance::<F>(&job.scene, direction, lights.sky.radiance(direction))
    };
    job.clamped_along(path, throughput * radiance)
}

#[inline(always)]
fn run<F: Variant>(grid: Grid, wave: Wave, job: &Job) {
    let state = State::of::<F>(wave, &job.scene);
    let sky = &job.scene.lights.sky;
    let is_black =
        sky.texels.is_empty() & (sky.color == Vec3::ZERO) & (job.matte.is_transparent == 0);
    grid.for_each_gathered(
        wave.queues,
        Wave::FREE,
        #[inline(always)]
        |index| {
            let place = wave.path(index);
            if !is_black {
                let path = state.path(place);
                let radiance = shade_background::<F>(job, wave.slots, &path);
                add_radiance(wave.slots, path.segment.slot, radiance);
            }
            Some(place)
        },
    );
}
