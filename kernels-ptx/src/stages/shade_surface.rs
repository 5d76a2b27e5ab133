//! At a hit: gathers emission, picks a light, and picks the next ray.

use kernel_std::math::Vec3;
use kernel_std::{Grid, Slots, Wave, WaveArg};
use tracer::Variant;
use tracer::bsdf::{Arrival, Bsdf, Event, Layer};
use tracer::geometry::{Hit, Leaf, Ray};
use tracer::material::{Input, Material, Shading, Wanted};
use tracer::medium::{Media, Medium};
use tracer::sampler::dimension;
use tracer::shadow::ShadowRay;
use tracer::surface::Surface;

use super::path::Segment;
use super::state::add_radiance;
use super::vertex::{Vertex, emitted, passes_glass, rays_to_sky};
use super::{Job, JobArg, Path, RAYS, SHADOWS, State, first_hit};

family! {
    /// Shades each hit, queues its shadow rays, and queues or frees its path.
    #[uses(LAYERS, GLASS, LOBES, MATERIAL_GRAPHS, SKY_GRAPH)]
    #[registers(128, LAYERED: 128, ALL_LOBES: 168, GRAPHS: 168, EXTENDED: 168)]
    pub static SHADE_SURFACE = |grid, wave: WaveArg, job: JobArg| {
        run::<F>(grid, wave, &job);
    };
}

/// Shades a hit, and moves the path on. It hands the surface's emission to `emit`, and then up to two
/// shadow rays to `cast`. Returns whether the path now holds a new ray.
#[inline(always)]
pub fn shade_surface<F: Variant>(
    job: &Job,
    slots: Slots,
    path: &mut Path,
    hit: Hit,
    emit: impl FnOnce(Vec3),
    mut cast: impl FnMut(ShadowRay),
) -> bool {
    meet_surface::<F>(
        (job, slots),
        (path, hit),
        emit,
        #[inline(always)]
        |vertex, path, _| {
            let picks = job.scene.lights.picks(&path.receiver());
            let mut rays = 1;
            if job.counts_light_at(path.bounce()) {
                rays = rays_to_sky(picks, path.bounce());
                vertex.connect(path, picks, &mut cast);
            }
            vertex.scatter(path, (picks, rays), &mut cast)
        },
    )
}

/// The same, but where the path scatters it leaves the rest to `scatter`. That gives the next ray's direction, if
/// there is one, and learns whether the ray [enters a nested volume](Media::ray_into). A vertex given by value would
/// take the path to a GPU's stack with it.
#[inline(always)]
pub(super) fn meet_surface<'a, 'j, F: Variant>(
    (job, slots): (&'a Job<'j>, Slots),
    (path, hit): (&mut Path, Hit),
    emit: impl FnOnce(Vec3),
    scatter: impl FnOnce(&Vertex<'a, 'j, F>, &mut Path, bool) -> Option<Vec3>,
) -> bool {
    let scene = &job.scene;
    let index = path.segment.vertex();
    let direction = path.segment.direction;
    let surface = Surface::new(&scene.geometry, hit);
    let may_scatter = path.bounce() <= job.bounces;
    let may_pass = F::GLASS && surface.flags & (Leaf::CLEAR | Leaf::VOLUME) != 0;
    let goes_on = (may_scatter | may_pass) & (index < Segment::LAST_VERTEX);
    let is_white = (index == 0) & (job.flags & Job::IRRADIANCE != 0);
    let wanted = match (is_white, goes_on) {
        (true, _) => const { Wanted::only(Input::Normal) },
        (false, true) => Wanted::ALL,
        (false, false) => Wanted::EMISSION,
    };
    let mut shading = Shading::new::<F>(scene, &surface, direction, wanted);
    let mut arrival = Arrival::new(&surface, -direction);
    let normal = arrival.turned(shading.values.normal);

    if (slots.planes > 1) & goes_on {
        first_hit::record::<F>(job, slots, path, &shading, surface.position, normal);
    }
    if is_white {
        shading.values.emission = Vec3::ZERO;
    }
    let mut beyond = path.passage.media;
    if F::GLASS {
        beyond = arrive::<F>(job, path, &surface, &shading, &mut arrival);
    }
    emit(emitted(job, path, &surface, shading.values.emission));
    if !goes_on {
        return false;
    }

    let mut bsdf = Bsdf::lambert(normal, Vec3::ONE);
    let mut event = Event::Reflects;
    if !is_white {
        let has_layers = F::LAYERS || F::GLASS || F::LOBES;
        let u = if has_layers { path.sampler().value(dimension::layer(index)) } else { 0.0 };
        let layer = Layer::<F>::pick(scene.albedos, &shading, &arrival, u);
        path.history.throughput *= layer.weight;
        bsdf = layer.bsdf;
        event = layer.event;
    }
    let side = if event == Event::Reflects { arrival.side } else { -arrival.side };
    let is_nested = path.passage.media != Media::NONE;
    let enters_nested = F::GLASS && is_nested & (event != Event::Reflects) & arrival.from_front;
    let enters_volume = enters_nested & (shading.flags & Material::VOLUME != 0);
    if event != Event::Reflects {
        path.passage.media = beyond;
    }

    let mut continues = false;
    let has_passed = matches!(event, Event::Passes | Event::PassesUnseen);
    let mut next = Ray::new(surface.ray_origin(side), direction);
    if has_passed {
        if event == Event::PassesUnseen {
            path.history.pdf_solid_angle = f32::INFINITY;
        }
        continues = path.history.throughput != Vec3::ZERO;
    } else if may_scatter & !bsdf.is_black() {
        path.passage.scatter_origin = next.origin;
        path.history.normal = bsdf.normal;
        let vertex = Vertex { job, hit, bsdf, side, convex_normal: surface.convex_normal(side) };
        if let Some(direction) = scatter(&vertex, path, enters_volume) {
            next.direction = direction;
            continues = true;
        }
    }
    if enters_volume {
        next = Media::ray_into(&surface, next.direction);
    }
    path.leave(&next, has_passed);
    continues
}

/// Takes what its medium has absorbed off the path, and tells the arrival what glass needs to know.
/// Returns the media beyond the surface.
#[inline(always)]
fn arrive<F: Variant>(
    job: &Job,
    path: &mut Path,
    surface: &Surface,
    shading: &Shading,
    arrival: &mut Arrival,
) -> Media {
    let scene = &job.scene;
    let media = path.passage.media;
    let mut behind = media.current();
    let mut beyond = media;
    if shading.flags & Material::VOLUME != 0 {
        let own = Medium::of(surface);
        let mut outside = Some(behind);
        if arrival.from_front {
            beyond = media.entering(own);
        } else {
            let (rest, was_current) = media.leaving(own);
            beyond = rest;
            outside = was_current.then_some(rest.current());
            // A volume that is open has no inside to be found in, until its back is met.
            behind = if media == Media::NONE { own } else { behind };
        }
        arrival.outside = outside.map(
            #[inline(always)]
            |medium| medium.dielectric::<F>(scene),
        );
    }
    let distance = (surface.position - path.segment.origin).length();
    path.history.throughput *= behind.transmittance(scene, distance);

    arrival.passes_smooth_glass = passes_glass(scene, path.history.pdf_solid_angle);
    arrival.passes_rough_glass = arrival.passes_smooth_glass;
    arrival.throughput = path.history.throughput;
    arrival.sampler = path.sampler();
    beyond
}

#[inline(always)]
fn run<F: Variant>(grid: Grid, wave: Wave, job: &Job) {
    let state = State::of::<F>(wave, &job.scene);
    grid.for_each_placed(
        wave.queues,
        #[inline(always)]
        |index| {
            let place = wave.path(index);
            let mut path = state.path(place);
            let mut cast = 0;
            let slot = path.segment.slot;
            let continues = shade_surface::<F>(
                job,
                wave.slots,
                &mut path,
                state.hits.get(place),
                #[inline(always)]
                |emitted| add_radiance(wave.slots, slot, emitted),
                #[inline(always)]
                |shadow_ray| {
                    state.set_shadow_ray(cast, place, shadow_ray);
                    cast += 1;
                },
            );
            let next = if continues { RAYS } else { Wave::FREE };
            let shadow = |i: usize| (cast > i as u32).then_some(SHADOWS[i].entry(place));
            ([Some(next.entry(slot)), shadow(0), shadow(1)], (path, continues))
        },
        #[inline(always)]
        |(path, continues), [place, ..]| {
            if let (true, Some(place)) = (continues, place) {
                state.set_next_path(place, path);
            }
        },
    );
}
