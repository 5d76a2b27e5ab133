//! What [`Vertex::connect`] and [`Vertex::scatter`] do, for all of a round's paths at once.

use arrayvec::ArrayVec;
use kernel_std::math::Vec2;
use tracer::geometry::{Hit, Ray};
use tracer::light::{self, LightSample, Picks, Request};
use tracer::medium::Media;
use tracer::sampler::{self, dimension};
use tracer::surface::Surface;
use tracer::{Variant, bsdf};

use super::{PATHS, Paths, ShadowRays};
use crate::stages::vertex::{Vertex, light_numbers, rays_to_sky};
use crate::stages::{Job, Path};

/// A path at a point where it scatters.
pub(super) struct Scattering<'a, 'j, F> {
    vertex: &'a Vertex<'a, 'j, F>,
    path: &'a Path,
    enters_volume: bool,
    picks: Picks,
    /// The lights that it samples: none where they do not count.
    turns: u32,
    /// Its samples of the BSDF.
    rays: u32,
}

impl<'a, 'j, F: Variant> Scattering<'a, 'j, F> {
    #[inline(always)]
    pub(super) fn new(vertex: &'a Vertex<'a, 'j, F>, path: &'a Path, enters_volume: bool) -> Self {
        let picks = vertex.job.scene.lights.picks(&path.receiver());
        let (turns, rays) = match vertex.job.counts_light_at(path.bounce()) {
            true => (picks.count, rays_to_sky(picks, path.bounce())),
            false => (0, 1),
        };
        Self { vertex, path, enters_volume, picks, turns, rays }
    }
}

#[inline(always)]
pub(super) fn connect<F: Variant>(
    job: &Job,
    scatterings: &[Scattering<F>],
    shadow_rays: &mut ShadowRays,
) {
    const { assert!(2 * PATHS <= Request::MOST) };
    let mut requests = ArrayVec::<_, { Request::MOST }>::new();
    let mut askers = ArrayVec::<_, { Request::MOST }>::new();
    for asker @ Scattering { path, picks, turns, .. } in scatterings {
        let (receiver, numbers) = (path.receiver(), light_numbers(path));
        for turn in 0..*turns {
            let light = LightSample::default();
            requests.push(Request { receiver, pick: (*picks, turn), numbers, light });
            askers.push(asker);
        }
    }
    light::sample_all::<F>(&job.scene, &mut requests);
    for (request, Scattering { vertex, path, picks, .. }) in requests.iter().zip(&askers) {
        vertex.connect_to(path, *picks, request.light, &mut |ray| shadow_rays.push(ray));
    }
}

#[inline(always)]
pub(super) fn scatter<F: Variant>(
    job: &Job,
    scatterings: &[Scattering<F>],
    next: &mut Paths,
    shadow_rays: &mut ShadowRays,
) {
    // A scattering, one of its turns, and the numbers for that.
    let mut draws = ArrayVec::<_, { 2 * PATHS }>::new();
    draws.extend(scatterings.iter().map(|it| (it, 0, Vec2::ZERO)));
    draws.extend(scatterings.iter().filter(|it| it.rays == 2).map(|it| (it, 1, Vec2::ZERO)));
    sampler::points(
        &mut draws,
        #[inline(always)]
        |&(it, turn, _)| {
            (it.path.sampler(), [dimension::direction(it.path.segment.vertex()), turn, it.rays])
        },
        #[inline(always)]
        |draw, point| draw.2 = point,
    );
    bsdf::sample_all(
        &mut draws,
        #[inline(always)]
        |&(it, _, point)| (&it.vertex.bsdf, point),
        #[inline(always)]
        |&mut (it, turn, _), direction, value| {
            let Scattering { vertex, path, picks, enters_volume, .. } = *it;
            let Some(drawn) = vertex.drawn(path, direction, value) else { return };
            if turn == 1 {
                if let Some(ray) = vertex.sky_ray(path, picks, drawn) {
                    shadow_rays.push(ray);
                }
                return;
            }
            let mut path = *path;
            if let Some(direction) = vertex.follow(drawn, &mut path, (picks, it.rays)) {
                let ray = match F::GLASS && enters_volume {
                    true => {
                        Media::ray_into(&Surface::new(&job.scene.geometry, vertex.hit), direction)
                    }
                    false => Ray::new(path.passage.scatter_origin, direction),
                };
                path.leave(&ray, false);
                next.push((path, Hit::MISS));
            }
        },
    );
}
