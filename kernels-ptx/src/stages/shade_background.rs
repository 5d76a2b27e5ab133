//! Ends a path that has left the scene.

use kernel_std::math::Vec3;
use kernel_std::{Grid, Wave};

use super::path::add_radiance;
use super::{Job, Path, State};
use crate::light;
use crate::sampling::mis_weight;

/// The light that the sky adds to the path's sample.
#[inline(always)]
pub fn shade_background<const GRAPHS: bool>(job: &Job, path: &Path) -> Vec3 {
    let (lights, vertex) = (&job.scene.lights, path.segment.vertex());
    let (radiance, sky_pdf) = lights.sky.evaluate(path.segment.direction);
    let radiance = light::sky_radiance::<GRAPHS>(&job.scene, path.segment.direction, radiance);
    let mut weight = 1.0;
    if vertex > 0 && !job.counts_light_at(vertex - 1) {
        weight = 0.0;
    } else if (vertex > 0) & (sky_pdf > 0.0) {
        weight = mis_weight(
            path.history.pdf_solid_angle,
            lights.sky_pdf(&path.receiver(), sky_pdf) * lights.picks() as f32,
        );
    }
    path.history.throughput * radiance * weight
}

/// The stage in split mode.
#[inline(always)]
pub fn kernel<const GRAPHS: bool>(grid: Grid, wave: Wave, job: &Job) {
    let state = State::of(wave);
    grid.for_each_gathered(
        wave.queues,
        Wave::FREE,
        #[inline(always)]
        |index| {
            let place = wave.path(index);
            let path = state.paths.get(place);
            add_radiance(wave.slots, path.segment.slot, shade_background::<GRAPHS>(job, &path));
            Some(place)
        },
    );
}
