//! The megakernel of a CPU with AVX2: a wavefront within one thread, small enough for its cache.
//!
//! One path is a chain of steps that wait for each other. Many paths, taken a stage at a time, are not: their rays
//! are traced as a [`Stream`], their lights and directions are picked in vector lanes, and what they will read is fetched ahead.

mod scattering;

use core::ops::Range;

use arrayvec::ArrayVec;
use kernel_std::Slots;
use kernel_std::internal::fetch;
use tracer::Variant;
use tracer::geometry::{Hit, Query, Stream};
use tracer::material::MaterialAlpha;
use tracer::shadow::ShadowRay;

use self::scattering::{Scattering, connect, scatter};
use super::catch_shadows::catch_shadows;
use super::shade_background::shade_background;
use super::shade_surface::meet_surface;
use super::start_paths::{DARK_SAMPLE, start_path};
use super::state::add_radiance;
use super::{Job, Path, plane};

/// The paths in flight. Each has a ray of its own in a round, and two shadow rays.
const PATHS: usize = Stream::CAPACITY / 3;

/// Paths, each with its next hit once that is known.
type Paths = ArrayVec<(Path, Hit), PATHS>;
type ShadowRays = ArrayVec<ShadowRay, { 2 * PATHS }>;

/// Traces the whole path of each of these slots.
#[inline(always)]
pub(super) fn run<F: Variant>(mut unstarted: Range<u32>, slots: Slots, job: &Job) {
    let (mut paths, mut next) = (&mut Paths::new(), &mut Paths::new());
    let mut shadow_rays = ShadowRays::new();
    let mut stream = Stream::default();
    loop {
        while !paths.is_full()
            && let Some(slot) = unstarted.next()
        {
            slots.set(plane::COMBINED, slot, DARK_SAMPLE);
            paths.push(start_path::<F>(job, slots, slot));
        }
        if paths.is_empty() & shadow_rays.is_empty() {
            return;
        }
        trace::<F>(job, slots, &mut stream, paths, &shadow_rays);
        shadow_rays.clear();
        shade::<F>(job, slots, paths, next, &mut shadow_rays);
        paths.clear();
        core::mem::swap(&mut paths, &mut next);
    }
}

/// Finds the paths' hits, and adds the light of the shadow rays.
#[inline(always)]
fn trace<F: Variant>(
    job: &Job,
    slots: Slots,
    stream: &mut Stream,
    paths: &mut Paths,
    shadow_rays: &ShadowRays,
) {
    let scene = &job.scene;
    for (path, hit) in &*paths {
        stream.push(hit.is_miss().then_some(path.ray(job)), Query::Closest);
    }
    for ray in shadow_rays {
        stream.push(Some(ray.leg()), ShadowRay::query::<F>());
    }
    let traversals = stream.finish(&scene.geometry, &MaterialAlpha::<F>::new(scene));
    let (of_paths, of_shadow_rays) = traversals.split_at(paths.len());
    for ((_, hit), traversal) in paths.iter_mut().zip(of_paths) {
        if hit.is_miss() {
            *hit = traversal.hit;
        }
    }
    for (ray, traversal) in shadow_rays.iter().zip(of_shadow_rays) {
        let (mut ray, mut hit) = (*ray, traversal.hit);
        while ray.advance::<F>(scene, hit) {
            hit = scene.trace_alone::<F>(&ray.leg(), ShadowRay::query::<F>()).hit;
        }
        add_radiance(slots, ray.slot, ray.radiance);
    }
}

/// Shades each path. Those that go on come to `next`.
#[inline(always)]
fn shade<F: Variant>(
    job: &Job,
    slots: Slots,
    paths: &Paths,
    next: &mut Paths,
    shadow_rays: &mut ShadowRays,
) {
    // Misses gather at the start and hits at the end, without a branch.
    let mut order = [0u8; PATHS];
    let (mut missed, mut last) = (0, paths.len());
    for (index, (_, hit)) in (0..).zip(paths) {
        (order[missed], order[last - 1]) = (index, index);
        missed += usize::from(hit.is_miss());
        last -= usize::from(!hit.is_miss());
    }
    let of = |index: &u8| &paths[usize::from(*index)];
    let misses = order[..missed].iter().map(of);
    let hits = order[missed..paths.len()].iter().map(of);

    let (geometry, sky) = (&job.scene.geometry, &job.scene.lights.sky);
    let triangle = |hit: &Hit| geometry.leaves[hit.leaf as usize].triangle;
    for (_, hit) in hits.clone() {
        fetch(geometry.triangles, triangle(hit));
    }
    for (Path { segment, .. }, _) in misses.clone() {
        // The camera's rays stay together, and find their texels in the cache.
        if !sky.texels.is_empty() & (segment.vertex() > 0) {
            sky.fetch_towards(segment.direction);
        }
    }
    for (_, hit) in hits.clone() {
        for vertex in geometry.triangles[triangle(hit) as usize].vertices {
            fetch(geometry.vertices, vertex);
        }
    }

    for (path, _) in misses {
        add_radiance(slots, path.segment.slot, shade_background::<F>(job, slots, path));
    }
    let mut vertices = ArrayVec::<_, PATHS>::new();
    for &(mut path, hit) in hits {
        if F::CATCHER {
            catch_shadows::<F>(job, slots, &path, hit);
        }
        let slot = path.segment.slot;
        let has_passed = meet_surface::<F>(
            (job, slots),
            (&mut path, hit),
            #[inline(always)]
            |emitted| add_radiance(slots, slot, emitted),
            #[inline(always)]
            |vertex, path, enters_volume| {
                vertices.push((*vertex, *path, enters_volume));
                None
            },
        );
        if has_passed {
            next.push((path, Hit::MISS));
        }
    }
    let mut scatterings = ArrayVec::<_, PATHS>::new();
    for (vertex, path, enters_volume) in &vertices {
        scatterings.push(Scattering::new(vertex, path, *enters_volume));
    }
    connect::<F>(job, &scatterings, shadow_rays);
    scatter::<F>(job, &scatterings, next, shadow_rays);
}
