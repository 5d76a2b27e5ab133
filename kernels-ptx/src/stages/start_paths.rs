//! Starts a path for a slot: at the camera, or on the surface of a texel.

use bytemuck::Zeroable;
use kernel_std::math::{Vec3, Vec4, vec3};
use kernel_std::{Grid, Slots, Wave, WaveArg, kernel};
use tracer::geometry::Hit;
use tracer::sampler::Sampler;
use tracer::surface::Surface;

use super::JobArg;
use super::path::{History, Segment};
use super::{Job, Path, RAYS, State, plane};

kernel! {
    /// Starts a path for each free slot, and appends it to [`RAYS`].
    pub static START_PATHS = |grid, wave: WaveArg, job: JobArg| {
        run(grid, wave, &job);
    };
}

/// What a sample holds before it has any light.
pub(super) const DARK_SAMPLE: Vec4 = Vec3::ZERO.extend(1.0);

/// The path of a slot, and its first hit if that is known without tracing.
#[inline(always)]
pub fn start_path(job: &Job, slots: Slots, slot: u32) -> (Path, Hit) {
    let (pixel, sample) = slots.batch.work(slot);
    let texel = job.texels.get(pixel[0] as usize);
    let sampler = Sampler::new(job.seed, texel.map_or(pixel, |texel| texel.coordinates), sample);
    let within_pixel = sampler.point(0);
    let mut throughput = Vec3::ONE;
    let (hit, (origin, direction)) = match texel {
        None => (Hit::MISS, job.camera.ray(pixel, within_pixel)),
        // A texel whose projection missed gets a ray that meets nothing, and no throughput.
        Some(texel) if texel.centre.is_miss() => {
            throughput = Vec3::ZERO;
            (Hit::MISS, (Vec3::splat(f32::INFINITY), vec3(0.0, 1.0, 0.0)))
        }
        Some(texel) => {
            let hit = texel.point(job.patches, within_pixel);
            let surface = Surface::new(&job.scene.geometry, hit);
            (hit, (surface.position, -surface.smooth_normal()))
        }
    };
    if slots.planes == plane::ALL {
        slots.set(plane::ALBEDO, slot, Vec4::ZERO);
        slots.set(plane::NORMAL_AND_DEPTH, slot, Vec4::ZERO);
    }
    let segment = Segment { origin, slot, direction, sample_and_vertex: sample << 8 };
    (Path { segment, history: History { throughput, key: sampler.key, ..History::zeroed() } }, hit)
}

#[inline(always)]
fn run(grid: Grid, wave: Wave, job: &Job) {
    let state = State::of(wave);
    grid.for_each_placed(
        wave.queues,
        #[inline(always)]
        |index| {
            let slot = wave.refill.first_slot + index;
            wave.slots.set(plane::COMBINED, slot, DARK_SAMPLE);
            ([Some(RAYS.entry(slot))], start_path(job, wave.slots, slot))
        },
        #[inline(always)]
        |(path, hit), [place]| {
            let Some(place) = place else { return };
            state.paths.set(place, path);
            if job.is_bake() {
                state.hits.set(place, hit);
            }
        },
    );
}
