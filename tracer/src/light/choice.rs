//! From a receiver's random numbers to a point on a light.

use kernel_std::internal::At;
use kernel_std::math::{Vec2, Vec3, min};

use super::{Cluster, LightSample, Lights, Picks, Receiver, sky_radiance, tree};
use crate::sampler::{ALMOST_ONE, Sampler};
use crate::sampling::choose;
use crate::{NONE, Scene, Variant};

/// Choices that were less likely than this have left too few bits of the number that made them.
const LEAST_REUSABLE: f32 = 1.0 / 1024.0;

/// Most scenes lack some kind of light, and then save a division.
#[inline(always)]
fn choose_unless_sure(u: &mut f32, probability: f32) -> (bool, f32) {
    if (probability == 0.0) | (probability == 1.0) {
        (probability == 1.0, 1.0)
    } else {
        choose(u, probability)
    }
}

/// A pick on its way to a light. The number that picks the light goes on to pick the point, so all lights share one
/// set of strata.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub(super) is_distant: bool,
    /// What is left of its numbers.
    pub(super) random: Vec2,
    /// That of the choices so far.
    pub(super) probability: f32,
}

impl Choice {
    /// Chooses between the distant lights and the local ones.
    #[inline(always)]
    pub(super) fn new((picks, turn): (Picks, u32), Vec2 { x, y }: Vec2) -> Self {
        // The turns lie end to end, and the distant lights have the first stretch.
        let start = turn as f32;
        let is_distant = x < picks.distant - start;
        let (start, probability) = match is_distant {
            true => (start, picks.distant),
            false => (start - picks.distant, picks.local()),
        };
        let mut x = x + start;
        if probability != 1.0 {
            x /= probability;
        }
        Self { is_distant, random: Vec2 { x: min(x, ALMOST_ONE), y }, probability }
    }

    /// Chooses between the sky and the directional lamps.
    #[inline(always)]
    pub(super) fn takes_sky(&mut self, lights: &Lights) -> bool {
        let (sky, share) = choose_unless_sure(&mut self.random.x, lights.sky_probability);
        self.probability *= share;
        sky
    }

    #[inline(always)]
    pub(super) fn directional_lamp(&mut self, lights: &Lights) -> u32 {
        let mut lamp = 0;
        loop {
            let (found, share) = choose(&mut self.random.x, *lights.directional_odds.at(lamp));
            self.probability *= share;
            if found {
                return lamp;
            }
            lamp += 1;
        }
    }

    #[inline(always)]
    pub(super) fn on_emitter<F: Variant>(
        mut self,
        scene: &Scene,
        (receiver, emitter): (&Receiver, u32),
        (sampler, dimension): (Sampler, u32),
    ) -> LightSample {
        if self.probability < LEAST_REUSABLE {
            self.random.x = sampler.value(dimension + 1);
        }
        scene.lights.emitters.at(emitter).sample::<F>(
            scene,
            receiver,
            self.random,
            self.probability,
        )
    }

    #[inline(always)]
    pub(super) fn on_lamp(self, lights: &Lights, receiver: &Receiver, lamp: u32) -> LightSample {
        lights.lamps.at(lamp).sample(receiver, self.random, self.probability)
    }
}

/// Gives a sample of the sky's map the radiance of the sky's graph, if it has one.
#[inline(always)]
pub(super) fn with_sky_graph<F: Variant>(scene: &Scene, mut sample: LightSample) -> LightSample {
    if F::SKY_GRAPH && scene.lights.sky.graph != NONE && sample.pdf_solid_angle > 0.0 {
        let radiance = sky_radiance::<F>(scene, sample.direction, Vec3::ZERO);
        sample.weighted_radiance = radiance * (1.0 / sample.pdf_solid_angle);
    }
    sample
}

/// Picks a light and a point on it for one turn of the picks, with two of the sampler's dimensions.
#[inline(always)]
pub fn sample<F: Variant>(
    scene: &Scene,
    receiver: &Receiver,
    (picks, turn): (Picks, u32),
    sampler: Sampler,
    dimension: u32,
) -> LightSample {
    let lights = &scene.lights;
    let sampler = sampler.turn(turn);
    let mut choice = Choice::new((picks, turn), sampler.point(dimension));
    let lamp = if choice.is_distant {
        if choice.takes_sky(lights) {
            let sample = lights.sky.sample(choice.random, picks.even, choice.probability);
            return with_sky_graph::<F>(scene, sample);
        }
        choice.directional_lamp(lights)
    } else {
        let Choice { random, probability, .. } = &mut choice;
        let Some(light) = tree::pick(lights.clusters, receiver, &mut random.x, probability) else {
            return LightSample::default();
        };
        if light & Cluster::LAMP == 0 {
            return choice.on_emitter::<F>(scene, (receiver, light), (sampler, dimension));
        }
        light ^ Cluster::LAMP
    };
    choice.on_lamp(lights, receiver, lamp)
}
