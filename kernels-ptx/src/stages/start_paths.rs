//! Starts a path for a slot: at the camera, or on the surface of a texel.

use kernel_std::math::{Vec3, Vec4, vec3};
use kernel_std::{Batch, Grid, Slots, Wave, WaveArg};
use tracer::geometry::{Hit, Visibility};
use tracer::medium::Media;
use tracer::sampler::{Sampler, dimension};
use tracer::surface::Surface;
use tracer::{Variant, sampling};

use super::JobArg;
use super::path::{History, Passage, Segment};
use super::{Job, Path, RAYS, State, first_hit, plane};

family! {
    /// Starts a path for each free slot, and appends it to [`RAYS`].
    #[uses(GLASS)]
    #[registers(0, LAYERED: 0)]
    pub static START_PATHS = |grid, wave: WaveArg, job: JobArg| {
        run::<F>(grid, wave, &job);
    };
}

/// What a sample holds before it has any light.
pub(super) const DARK_SAMPLE: Vec4 = Vec3::ZERO.extend(1.0);

/// The path of a slot, and its first hit if that is known without tracing.
#[inline(always)]
pub fn start_path<F: Variant>(job: &Job, slots: Slots, slot: u32) -> (Path, Hit) {
    let Batch { tile, chunk, .. } = slots.batch;
    let item = job.listed.item(chunk.first_item + slot / chunk.samples);
    let pixel = tile.pixel(item);
    let sample = chunk.first_sample + slot % chunk.samples;
    let texel = job.texels.get(item as usize);
    let sampler = match texel {
        Some(texel) if job.flags & Job::BLUE_NOISE != 0 => texel.shared_sampler(job.seed, sample),
        _ => Sampler::new(job.seed, texel.map_or(pixel, |texel| texel.coordinates()), sample),
    };
    let within_pixel = sampler.point(dimension::PIXEL);
    let mut throughput = Vec3::ONE;
    let mut off_surface = Vec3::ZERO;
    let (hit, (origin, direction)) = match texel {
        None if job.camera.lens_radius > 0.0 => {
            let disk = sampling::disk(sampler.point(dimension::LENS));
            (Hit::MISS, job.camera.ray_through_lens(pixel, within_pixel, disk))
        }
        None => (Hit::MISS, job.camera.ray(pixel, within_pixel)),
        // A texel whose projection missed gets a ray that meets nothing, and no throughput.
        Some(texel) if texel.centre.is_miss() => {
            throughput = Vec3::ZERO;
            (Hit::MISS, (Vec3::splat(f32::INFINITY), vec3(0.0, 1.0, 0.0)))
        }
        Some(texel) => {
            let hit = texel.point(job.patches, within_pixel);
            let surface = Surface::new(&job.scene.geometry, hit);
            let normal = surface.smooth_normal();
            off_surface = surface.side_normal(normal) * surface.clearance;
            (hit, (surface.position, -normal))
        }
    };
    first_hit::clear(slots, slot);
    let segment = Segment { origin, slot, direction, sample_and_vertex: sampler.sample << 8 };
    let pdf_solid_angle = f32::INFINITY;
    let history = History { throughput, pdf_solid_angle, normal: Vec3::ZERO, key: sampler.key };
    let mask = if job.is_bake() { Visibility::INDIRECT } else { Visibility::CAMERA };
    let media =
        if F::GLASS { Media::around(&job.scene, origin + off_surface, mask) } else { Media::NONE };
    (Path { segment, history, passage: Passage::new(origin, media) }, hit)
}

#[inline(always)]
fn run<F: Variant>(grid: Grid, wave: Wave, job: &Job) {
    let state = State::of::<F>(wave, &job.scene);
    grid.for_each_placed(
        wave.queues,
        #[inline(always)]
        |index| {
            let slot = wave.refill.first_slot + index;
            wave.slots.set(plane::COMBINED, slot, DARK_SAMPLE);
            ([Some(RAYS.entry(slot))], start_path::<F>(job, wave.slots, slot))
        },
        #[inline(always)]
        |(path, hit), [place]| {
            let Some(place) = place else { return };
            state.set_path(place, path);
            if job.is_bake() {
                state.hits.set(place, hit);
            }
        },
    );
}
