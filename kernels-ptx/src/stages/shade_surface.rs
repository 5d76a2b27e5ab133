//! At a hit: gathers emission, picks a light, and picks the next ray.

use kernel_std::math::Vec3;
use kernel_std::{Grid, Slots, Wave, WaveArg};
use tracer::NONE;
use tracer::Variant;
use tracer::bsdf::{Bsdf, Layer};
use tracer::geometry::{Hit, Leaf};
use tracer::light::{self, Receiver};
use tracer::material::{Material, Shading, Wanted};
use tracer::sampler::Sampler;
use tracer::sampling::mis_weight;
use tracer::surface::Surface;

use super::JobArg;
use super::path::add_radiance;
use super::{Job, Path, RAYS, SHADOWS, ShadowRay, State, plane};

family! {
    /// Shades each hit, queues its shadow rays, and queues or frees its path.
    #[uses(LAYERS, MATERIAL_GRAPHS, SKY_GRAPH)]
    #[registers(128, LAYERED: 128, EXTENDED: 168)]
    pub static SHADE_SURFACE = |grid, wave: WaveArg, job: JobArg| {
        run::<F>(grid, wave, &job);
    };
}

/// The sampler's dimensions at a surface, from the first that is its own. A light's share of the
/// sample depends on neither, so it takes the same two of the sampler's twin.
const DIRECTION: u32 = 0;
/// Its second coordinate picks the layer of a material that has several.
const ROULETTE: u32 = 1;
const DIMENSIONS: u32 = 2;

/// A path whose throughput falls below this is ended, or raised to it.
const LEAST_THROUGHPUT: f32 = 0.25;

/// What became of a path at a surface.
#[derive(Clone, Copy, Debug)]
pub struct Shaded {
    /// The light that the surface's emission adds to the sample.
    pub emitted: Vec3,
    /// Whether the path now holds a new ray.
    pub continues: bool,
}

/// Shades a hit, and moves the path on. It hands up to two shadow rays to `cast`, whose light follows
/// the emission in that order.
#[inline(always)]
pub fn shade_surface<F: Variant>(
    job: &Job,
    slots: Slots,
    path: &mut Path,
    hit: Hit,
    mut cast: impl FnMut(ShadowRay),
) -> Shaded {
    let scene = &job.scene;
    let vertex = path.segment.vertex();
    let outgoing = -path.segment.direction;
    let surface = Surface::new(&scene.geometry, hit);
    let wanted = if vertex > job.bounces { Wanted::EMISSION } else { Wanted::ALL };
    let mut shading = Shading::new::<F>(scene, &surface, -outgoing, wanted);
    let mut side = surface.side_normal(outgoing);
    let values = &mut shading.values;
    if values.normal.dot(side) < 0.0 {
        values.normal = -values.normal;
    }
    if (vertex == 0) & (slots.planes == plane::ALL) {
        let depth = (surface.position - path.segment.origin).length();
        slots.set(plane::ALBEDO, path.segment.slot, values.base_color.extend(1.0));
        slots.set(plane::NORMAL_AND_DEPTH, path.segment.slot, values.normal.extend(depth));
    }
    let is_white = (vertex == 0) & (job.flags & Job::IRRADIANCE != 0);
    let from_front = side == surface.geometric_normal;
    if is_white {
        values.emission = Vec3::ZERO;
    } else if F::LAYERS && !from_front && shading.flags & Material::VOLUME != 0 {
        let distance = (surface.position - path.segment.origin).length();
        path.history.throughput *= surface.material_in(scene).transmittance(distance);
    }

    let emitted = emitted(job, path, &surface, values.emission);
    let mut shaded = Shaded { emitted, continues: false };
    if vertex > job.bounces {
        return shaded;
    }
    let mut bsdf = Bsdf::lambert(values.normal, Vec3::ONE);
    if !is_white {
        let u = if F::LAYERS { path.sampler().point(dimension(path, ROULETTE)).y } else { 0.0 };
        let layer = Layer::<F>::pick(scene, &shading, outgoing, from_front, u);
        path.history.throughput *= layer.weight;
        side = if layer.crosses { -side } else { side };
        bsdf = layer.bsdf;
    }
    if bsdf.is_black() {
        return shaded;
    }
    path.segment.origin = surface.ray_origin(side);
    path.history.normal = bsdf.view.normal;
    if scene.lights.any() & job.counts_light_at(vertex) {
        let count = scene.lights.picks();
        for turn in 0..count {
            let sampler = path.sampler().twin().branch(turn, count);
            if let Some(shadow_ray) = connect::<F>(job, path, &bsdf, side, sampler) {
                cast(shadow_ray);
            }
        }
    }
    shaded.continues = scatter(path, &bsdf, side);
    shaded
}

/// The surface's emission, weighed against the last surface's chance of having picked it as a light.
#[inline(always)]
fn emitted(job: &Job, path: &Path, surface: &Surface, radiance: Vec3) -> Vec3 {
    let vertex = path.segment.vertex();
    let cosine = -surface.geometric_normal.dot(path.segment.direction);
    let dark_side = (cosine < 0.0) & (surface.flags & Leaf::SINGLE_SIDED != 0);
    if radiance == Vec3::ZERO || dark_side || (vertex > 0 && !job.counts_light_at(vertex - 1)) {
        return Vec3::ZERO;
    }
    let mut weight = 1.0;
    let rank = surface.attributes.triangle.emitter;
    let first = surface.instance.first_emitter;
    if (vertex > 0) & (rank != NONE) & (first != NONE) {
        let receiver = path.receiver();
        let light_pdf = job.scene.lights.emitter_pdf(
            &receiver,
            first + rank,
            surface.position - receiver.position,
            cosine.abs(),
        );
        if light_pdf > 0.0 {
            weight = mis_weight(
                path.history.pdf_solid_angle,
                light_pdf * job.scene.lights.picks() as f32,
            );
        }
    }
    path.history.throughput * radiance * weight
}

/// Next-event estimation. A direction into the triangle gets no light, whatever the shading normal
/// says, so none leaks through a thin wall.
#[inline(always)]
fn connect<F: Variant>(
    job: &Job,
    path: &Path,
    bsdf: &Bsdf<F>,
    side: Vec3,
    sampler: Sampler,
) -> Option<ShadowRay> {
    let receiver: Receiver = path.receiver();
    let light = light::sample::<F>(&job.scene, &receiver, sampler, dimension(path, DIRECTION));
    if light.weighted_radiance == Vec3::ZERO || side.dot(light.direction) <= 0.0 {
        return None;
    }
    let scatter = bsdf.evaluate(light.direction);
    let share = if job.scene.lights.picks() == 1 { 1.0 } else { 0.5 };
    let weight = mis_weight(light.pdf_solid_angle, scatter.pdf_solid_angle * share) * share;
    let radiance = path.history.throughput * scatter.value * light.weighted_radiance * weight;
    (radiance != Vec3::ZERO).then_some(ShadowRay {
        origin_and_max_t: receiver.position.extend(light.max_t),
        direction: light.direction.extend(0.0),
        radiance,
        slot: path.segment.slot,
    })
}

/// Picks the next direction and plays Russian roulette. Returns whether the path goes on.
#[inline(always)]
fn scatter<F: Variant>(path: &mut Path, bsdf: &Bsdf<F>, side: Vec3) -> bool {
    let direction = bsdf.sample(path.sampler().point(dimension(path, DIRECTION)));
    let scatter = bsdf.evaluate(direction);
    if !((side.dot(direction) > 0.0) & (scatter.pdf_solid_angle > 0.0)) {
        return false;
    }
    let mut throughput = path.history.throughput * scatter.value * (1.0 / scatter.pdf_solid_angle);
    // The first ray is always traced: the camera's ray has been paid for, and dark surfaces need it.
    let survival = throughput.max_component() * (1.0 / LEAST_THROUGHPUT);
    if (path.segment.vertex() > 0) & (survival < 1.0) {
        if path.sampler().value(dimension(path, ROULETTE)) >= survival {
            return false;
        }
        throughput *= 1.0 / survival;
    }
    path.history.throughput = throughput;
    path.history.pdf_solid_angle = scatter.pdf_solid_angle;
    path.segment.direction = direction;
    path.segment.sample_and_vertex += 1;
    true
}

/// Dimension 0 is the place within the pixel.
#[inline(always)]
fn dimension(path: &Path, at_surface: u32) -> u32 {
    1 + path.segment.vertex() * DIMENSIONS + at_surface
}

#[inline(always)]
fn run<F: Variant>(grid: Grid, wave: Wave, job: &Job) {
    let state = State::of(wave);
    grid.for_each_placed(
        wave.queues,
        #[inline(always)]
        |index| {
            let place = wave.path(index);
            let mut path = state.paths.get(place);
            let hit = state.hits.get(place);
            let mut cast = 0;
            let Shaded { emitted, continues } = shade_surface::<F>(
                job,
                wave.slots,
                &mut path,
                hit,
                #[inline(always)]
                |shadow_ray| {
                    state.shadow_rays(cast).set(index, shadow_ray);
                    cast += 1;
                },
            );
            add_radiance(wave.slots, path.segment.slot, emitted);
            let next = if continues { RAYS } else { Wave::FREE };
            let shadow = |i: usize| (cast > i as u32).then_some(SHADOWS[i].entry(index));
            ([Some(next.entry(path.segment.slot)), shadow(0), shadow(1)], continues.then_some(path))
        },
        #[inline(always)]
        |path, [place, ..]| {
            if let (Some(path), Some(place)) = (path, place) {
                state.next_paths.set(place, path);
            }
        },
    );
}
