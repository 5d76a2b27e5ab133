//! Many picks at once, for a CPU. Each level of the light tree and each table of the sky waits for the one before, so
//! all picks take one step before any takes the next.

use arrayvec::ArrayVec;
use kernel_std::internal::fetch;
use kernel_std::math::{Vec2, Vec3};

use super::choice::{Choice, with_sky_graph};
use super::descents::Descents;
use super::sky::cell;
use super::{Cluster, LightSample, Picks, Receiver, Sky};
use crate::sampler::{self, Sampler};
use crate::texture::Wrap;
use crate::{Scene, Variant};

/// The arguments of [`sample`](super::sample), and its result.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The point that gathers light.
    pub receiver: Receiver,
    /// Its picks, of which none is [even](Picks::even), and the turn.
    pub pick: (Picks, u32),
    /// The sampler and the dimension.
    pub numbers: (Sampler, u32),
    /// Dark, until [`sample_all`] has run.
    pub light: LightSample,
}

impl Request {
    /// The most that [`sample_all`] takes.
    pub const MOST: usize = 128;

    #[inline(always)]
    fn numbers_of_turn(&self) -> (Sampler, u32) {
        (self.numbers.0.turn(self.pick.1), self.numbers.1)
    }
}

type List<T> = ArrayVec<T, { Request::MOST }>;

/// Gives each request the light that [`sample`](super::sample) would. Panics without AVX2.
#[inline(always)]
pub fn sample_all<F: Variant>(scene: &Scene, requests: &mut [Request]) {
    let lights = &scene.lights;
    let mut choices = List::new();
    sampler::points(
        requests,
        #[inline(always)]
        |request| {
            debug_assert!(request.pick.0.even == 0.0);
            let (sampler, dimension) = request.numbers_of_turn();
            (sampler, [dimension, 0, 1])
        },
        #[inline(always)]
        |request, point| choices.push(Choice::new(request.pick, point)),
    );

    let (mut skies, mut locals) = (List::new(), List::new());
    let mut descents = Descents::default();
    for (index, choice) in choices.iter_mut().enumerate() {
        if !choice.is_distant {
            descents.push(lights.clusters, &requests[index].receiver, choice.random.x);
            locals.push(index);
        } else if choice.takes_sky(lights) {
            skies.push((index, (0, 0.0)));
        } else {
            let lamp = choice.directional_lamp(lights);
            requests[index].light = choice.on_lamp(lights, &requests[index].receiver, lamp);
        }
    }

    let sky = &lights.sky;
    for (index, row) in &mut skies {
        let Vec2 { x, y } = choices[*index].random;
        *row = sky.row(y);
        fetch(sky.bins, sky.columns(row.0) + cell(sky.width, x));
    }
    for &(index, (row, _)) in &skies {
        let first = sky.columns(row);
        let guide = sky.bins[(first + cell(sky.width, choices[index].random.x)) as usize].guide;
        fetch(sky.bins, first + guide);
    }
    for &(index, row) in &skies {
        let point = &mut choices[index].random;
        *point = sky.point_in(row, point.x);
        sky.fetch_at(*point);
    }
    for &(index, _) in &skies {
        let Choice { random: point, probability, .. } = choices[index];
        requests[index].light = with_sky_graph::<F>(scene, sky.sample_at(point, 0.0, probability));
    }

    descents.finish(lights.clusters);
    for (place, &index) in locals.iter().enumerate() {
        let (request, choice) = (&mut requests[index], &mut choices[index]);
        let (descent, light) = descents.reached(place);
        if !descent.end(&mut choice.random.x, &mut choice.probability) {
            continue;
        }
        let receiver = &request.receiver;
        request.light = match light & Cluster::LAMP {
            0 => choice.on_emitter::<F>(scene, (receiver, light), request.numbers_of_turn()),
            _ => choice.on_lamp(lights, receiver, light ^ Cluster::LAMP),
        };
    }
}

impl Sky<'_> {
    /// Starts to bring what the map has in a unit direction into the cache.
    #[inline(always)]
    pub fn fetch_towards(&self, direction: Vec3) {
        self.fetch_at(self.point(direction).0);
    }

    #[inline(always)]
    fn fetch_at(&self, point: Vec2) {
        let (left, right, _) = Wrap::REPEAT.taps(point.x, self.width);
        let (top, bottom, _) = Wrap::CLAMP.taps(point.y, self.height);
        for first in [top * self.width, bottom * self.width] {
            fetch(self.texels, first + left);
            fetch(self.texels, first + right);
        }
    }
}
