//! At a hit: gathers emission, picks a light, and picks the next ray.

use kernel_std::math::Vec3;
use kernel_std::{Grid, Slots, Wave};

use super::path::add_radiance;
use super::{Job, Path, RAYS, SHADOWS, ShadowRay, State, plane};
use crate::NONE;
use crate::bsdf::{Bsdf, Layer};
use crate::geometry::{Hit, Leaf};
use crate::light::{self, Receiver};
use crate::material::{Material, Shading};
use crate::sampler::Sampler;
use crate::sampling::mis_weight;
use crate::surface::Surface;

/// The sampler's dimensions at a surface, from the first that is its own. A light's share of the
/// sample depends on neither, so it takes the same two of the sampler's twin.
const DIRECTION: u32 = 0;
/// Its second coordinate picks the layer of an extended material.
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
pub fn shade_surface<const GRAPHS: bool>(
    job: &Job,
    slots: Slots,
    path: &mut Path,
    hit: Hit,
    mut cast: impl FnMut(ShadowRay),
) -> Shaded {
    let (scene, vertex, outgoing) = (&job.scene, path.segment.vertex(), -path.segment.direction);
    let surface = Surface::new(&scene.geometry, hit);
    let wanted = if vertex > job.bounces { Material::EMISSION } else { Material::ALL };
    let mut shading = Shading::new::<GRAPHS>(scene, &surface, -outgoing, wanted);
    let mut side = surface.side_normal(outgoing);
    if shading.normal.dot(side) < 0.0 {
        shading.normal = -shading.normal;
    }
    if (vertex == 0) & (slots.planes == plane::ALL) {
        let depth = (surface.position - path.segment.origin).length();
        slots.set(plane::ALBEDO, path.segment.slot, shading.values.base_color.xyz().extend(1.0));
        slots.set(plane::NORMAL_AND_DEPTH, path.segment.slot, shading.normal.extend(depth));
    }
    if (vertex == 0) & (job.flags & Job::IRRADIANCE != 0) {
        shading.whiten();
    }
    let from_front = side == surface.geometric_normal;
    if GRAPHS && !from_front && shading.extras.halvings != Vec3::ZERO {
        let distance = (surface.position - path.segment.origin).length();
        path.history.throughput *= shading.extras.transmittance(distance);
    }

    let emitted = emitted(job, path, &surface, shading.values.emission);
    let mut shaded = Shaded { emitted, continues: false };
    if vertex > job.bounces {
        return shaded;
    }
    let bsdf = if GRAPHS {
        let u = path.sampler().point(dimension(path, ROULETTE)).y;
        let layer = Layer::pick(scene, &shading, outgoing, from_front, u);
        path.history.throughput *= layer.weight;
        side = if layer.crosses { -side } else { side };
        layer.bsdf
    } else {
        Bsdf::new(&shading, outgoing, scene.ggx_albedo)
    };
    if bsdf.is_black() {
        return shaded;
    }
    (path.segment.origin, path.history.normal) = (surface.ray_origin(side), bsdf.normal);
    if scene.lights.any() & job.counts_light_at(vertex) {
        let count = scene.lights.picks();
        for turn in 0..count {
            let sampler = path.sampler().twin().branch(turn, count);
            if let Some(shadow_ray) = connect::<GRAPHS>(job, path, &bsdf, side, sampler) {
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
    let (mut weight, rank, first) =
        (1.0, surface.attributes.triangle.emitter, surface.instance.first_emitter);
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
fn connect<const GRAPHS: bool>(
    job: &Job,
    path: &Path,
    bsdf: &Bsdf,
    side: Vec3,
    sampler: Sampler,
) -> Option<ShadowRay> {
    let receiver: Receiver = path.receiver();
    let light = light::sample::<GRAPHS>(&job.scene, &receiver, sampler, dimension(path, DIRECTION));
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
fn scatter(path: &mut Path, bsdf: &Bsdf, side: Vec3) -> bool {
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
    (path.history.throughput, path.history.pdf_solid_angle) = (throughput, scatter.pdf_solid_angle);
    path.segment.direction = direction;
    path.segment.sample_and_vertex += 1;
    true
}

/// Dimension 0 is the place within the pixel.
#[inline(always)]
fn dimension(path: &Path, at_surface: u32) -> u32 {
    1 + path.segment.vertex() * DIMENSIONS + at_surface
}

/// The stage in split mode.
#[inline(always)]
pub fn kernel<const GRAPHS: bool>(grid: Grid, wave: Wave, job: &Job) {
    let state = State::of(wave);
    grid.for_each_placed(
        wave.queues,
        #[inline(always)]
        |index| {
            let place = wave.path(index);
            let (mut path, hit, mut cast) = (state.paths.get(place), state.hits.get(place), 0);
            let Shaded { emitted, continues } = shade_surface::<GRAPHS>(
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
