//! Ends a path that has left the scene.

use kernel_std::math::Vec3;
use kernel_std::{Grid, Wave, WaveArg};
use tracer::Variant;
use tracer::light;
use tracer::sampling::mis_weight;

use super::JobArg;
use super::path::add_radiance;
use super::{Job, Path, State};

family! {
    /// Adds the sky's light to each path that missed, and frees the path.
    #[uses(SKY_GRAPH)]
    #[registers(0, EXTENDED: 0)]
    pub static SHADE_BACKGROUND = |grid, wave: WaveArg, job: JobArg| {
        run::<F>(grid, wave, &job);
    };
}

/// The light that the sky adds to the path's sample.
#[inline(always)]
pub fn shade_background<F: Variant>(job: &Job, path: &Path) -> Vec3 {
    let lights = &job.scene.lights;
    let vertex = path.segment.vertex();
    let (radiance, sky_pdf) = lights.sky.evaluate(path.segment.direction);
    let radiance = light::sky_radiance::<F>(&job.scene, path.segment.direction, radiance);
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

#[inline(always)]
fn run<F: Variant>(grid: Grid, wave: Wave, job: &Job) {
    let state = State::of(wave);
    grid.for_each_gathered(
        wave.queues,
        Wave::FREE,
        #[inline(always)]
        |index| {
            let place = wave.path(index);
            let path = state.paths.get(place);
            add_radiance(wave.slots, path.segment.slot, shade_background::<F>(job, &path));
            Some(place)
        },
    );
}
