//! Picking a point on a light, and the density of having picked one.
//!
//! Lights are distant (the sky's map and directional lamps) or local (emissive triangles, point and
//! spot lamps). A sky of one colour is left to the BSDF's samples, which suit it best.

mod emitter;
mod lamp;
mod sky;
mod tree;

use kernel_std::math::{Vec2, Vec3, clamp, floor};
use kernel_std::{Input, arguments};

pub use emitter::Emitter;
pub use lamp::Lamp;
pub use sky::{Bin, Sky, SkyArg};
pub use tree::Cluster;

use crate::sampler::Sampler;
use crate::sampling::choose;
use crate::{NONE, Scene, Variant, graph};

arguments! {
    /// All the lights of a scene.
    pub struct LightsArg => Lights {
        /// The light tree over the local lights, root first, or nothing.
        pub clusters: Input<Cluster>,
        /// The emissive triangles of every instance.
        pub emitters: Input<Emitter>,
        /// The directional lamps, then the others.
        pub lamps: Input<Lamp>,
        /// For each directional lamp, the probability of picking it from among it and those after it.
        pub directional_odds: Input<f32>,
        /// The light from infinitely far away, lamps apart.
        pub sky: SkyArg,
        /// The irradiance that the distant lights would give in the open, roughly.
        pub distant_irradiance: f32,
        /// The probability of picking the sky from among the distant lights.
        pub sky_probability: f32,
    }
}

/// A point that gathers light.
#[derive(Clone, Copy, Debug)]
pub struct Receiver {
    /// Where its rays start.
    pub position: Vec3,
    /// The unit normal of the half of all directions that it sees.
    pub normal: Vec3,
}

/// Light that reaches a receiver if nothing is in the way.
#[derive(Clone, Copy, Debug, Default)]
pub struct LightSample {
    /// The unit direction towards the light.
    pub direction: Vec3,
    /// How far a shadow ray must go.
    pub max_t: f32,
    /// Radiance over the density of the sample. It is zero if the sample failed.
    pub weighted_radiance: Vec3,
    /// The density, or infinity for a lamp, which no other sample can find.
    pub pdf_solid_angle: f32,
}

/// Choices that were less likely than this have left too few bits of the number that made them.
const LEAST_REUSABLE: f32 = 1.0 / 1024.0;

/// Up to this many local lights share one set of strata well enough.
const FEW_LIGHTS: usize = 8;

impl Lights<'_> {
    /// Whether [`sample`] has anything to pick.
    #[inline(always)]
    pub fn any(&self) -> bool {
        !self.clusters.is_empty() | (self.distant_irradiance > 0.0)
    }

    /// How many lights a surface picks: 1 or 2. Where lights are many, the choice among them is most
    /// of the noise, and a second shadow ray costs far less than a second path.
    #[inline(always)]
    pub fn picks(&self) -> u32 {
        1 + u32::from(self.clusters.len() > 2 * FEW_LIGHTS)
    }

    /// The density with which [`sample`] picks a direction of the sky, given the sky's own density.
    #[inline(always)]
    pub fn sky_pdf(&self, receiver: &Receiver, own_pdf_solid_angle: f32) -> f32 {
        self.distant_probability(receiver) * self.sky_probability * own_pdf_solid_angle
    }

    /// The density with which [`sample`] picks a point of an emitter, which lies at `offset` from the
    /// receiver and is seen at this cosine.
    #[inline(always)]
    pub fn emitter_pdf(&self, receiver: &Receiver, emitter: u32, offset: Vec3, cosine: f32) -> f32 {
        let emitter = &self.emitters[emitter as usize];
        let probability = tree::probability(self.clusters, receiver, emitter.trail);
        emitter.pdf_solid_angle(
            (1.0 - self.distant_probability(receiver)) * probability,
            offset.dot(offset),
            cosine,
        )
    }

    /// Neither estimate knows what is in the way, and walls often hide the sky, so the roots temper
    /// them.
    #[inline(always)]
    fn distant_probability(&self, receiver: &Receiver) -> f32 {
        if self.clusters.is_empty() {
            1.0
        } else if self.distant_irradiance == 0.0 {
            0.0
        } else {
            let local = tree::rough_inverse_root(self.clusters[0].importance(receiver));
            let distant = tree::rough_inverse_root(self.distant_irradiance);
            clamp(local / (local + distant), 1.0 / 16.0, 63.0 / 64.0)
        }
    }
}

/// The radiance from a unit direction: that of the sky's graph if it has one, or else `mapped`.
#[inline(always)]
pub fn sky_radiance<F: Variant>(scene: &Scene, direction: Vec3, mapped: Vec3) -> Vec3 {
    let sky = &scene.lights.sky;
    if !F::SKY_GRAPH || sky.graph == NONE {
        return mapped;
    }
    let Vec2 { x, y } = sky.point(direction).0;
    graph::on_sky(scene, sky.graph, Vec2 { x: x - floor(x), y }) * sky.strength
}

/// Most scenes lack some kind of light, and then save a division.
#[inline(always)]
fn choose_unless_sure(u: &mut f32, probability: f32) -> (bool, f32) {
    if (probability == 0.0) | (probability == 1.0) {
        (probability == 1.0, 1.0)
    } else {
        choose(u, probability)
    }
}

/// Picks a light and a point on it, with two of the sampler's dimensions.
#[inline(always)]
pub fn sample<F: Variant>(
    scene: &Scene,
    receiver: &Receiver,
    sampler: Sampler,
    dimension: u32,
) -> LightSample {
    let lights = &scene.lights;
    // The number that picks a light goes on to pick the point, so all lights share one set of strata.
    let Vec2 { mut x, y } = sampler.point(dimension);
    let (distant, mut probability) =
        choose_unless_sure(&mut x, lights.distant_probability(receiver));
    let lamp = if distant {
        let (sky, share) = choose_unless_sure(&mut x, lights.sky_probability);
        probability *= share;
        if sky {
            let mut sample = lights.sky.sample(Vec2 { x, y }, probability);
            if F::SKY_GRAPH && lights.sky.graph != NONE && sample.pdf_solid_angle > 0.0 {
                let radiance = sky_radiance::<F>(scene, sample.direction, Vec3::ZERO);
                sample.weighted_radiance = radiance * (1.0 / sample.pdf_solid_angle);
            }
            return sample;
        }
        let mut lamp = 0;
        loop {
            let (found, share) = choose(&mut x, lights.directional_odds[lamp as usize]);
            probability *= share;
            if found {
                break lamp;
            }
            lamp += 1;
        }
    } else {
        let Some(light) = tree::pick(lights.clusters, receiver, &mut x, &mut probability) else {
            return LightSample::default();
        };
        if light & Cluster::LAMP == 0 {
            if probability < LEAST_REUSABLE {
                x = sampler.value(dimension + 1);
            }
            return lights.emitters[light as usize].sample::<F>(
                scene,
                receiver,
                Vec2 { x, y },
                probability,
            );
        }
        light ^ Cluster::LAMP
    };
    lights.lamps[lamp as usize].sample(receiver, Vec2 { x, y }, probability)
}
