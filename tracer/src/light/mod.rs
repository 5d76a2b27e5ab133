//! Picking a point on a light, and the density of having picked one.
//!
//! Lights are distant (the sky's map and directional lamps) or local (emissive triangles, point and
//! spot lamps). A sky of one colour is left to the BSDF's samples, which suit it best.

#[cfg(target_arch = "x86_64")]
mod batch;
mod choice;
#[cfg(target_arch = "x86_64")]
mod descents;
mod emitter;
mod lamp;
mod picks;
mod sky;
mod tree;

use kernel_std::internal::At;
use kernel_std::math::{Vec2, Vec3, floor};
use kernel_std::{Input, arguments};

#[cfg(target_arch = "x86_64")]
pub use batch::{Request, sample_all};
pub use choice::sample;
pub use emitter::Emitter;
pub use lamp::Lamp;
pub use picks::Picks;
pub use sky::{Bin, Sky, SkyArg};
pub use tree::Cluster;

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

impl Lights<'_> {
    /// Whether [`sample`] has anything to pick.
    #[inline(always)]
    pub fn any(&self) -> bool {
        !self.clusters.is_empty() | (self.distant_irradiance > 0.0)
    }

    /// The radiance of the sky's map or colour from a unit direction, and the density with which [`sample`] picks
    /// that direction in all its turns.
    #[inline(always)]
    pub fn sky_and_pdf(&self, picks: Picks, direction: Vec3) -> (Vec3, f32) {
        let (radiance, own_pdf_solid_angle) = self.sky.evaluate(direction, picks.even);
        (radiance, picks.distant * self.sky_probability * own_pdf_solid_angle)
    }

    /// That density for a point of an emitter, which lies at `offset` from the receiver and is seen at this cosine.
    #[inline(always)]
    pub fn emitter_pdf(
        &self,
        receiver: &Receiver,
        picks: Picks,
        emitter: u32,
        offset: Vec3,
        cosine: f32,
    ) -> f32 {
        let emitter = self.emitters.at(emitter);
        let probability = tree::probability(self.clusters, receiver, emitter.trail);
        emitter.pdf_solid_angle(picks.local() * probability, offset.dot(offset), cosine)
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
