//! Picks a local light by what it is likely to give (after Conty Estevez and Kulla, "Importance
//! Sampling of Many Lights with Adaptive Tree Splitting", 2018), with bounds that need no angles.

use bytemuck::{Pod, Zeroable};
use kernel_std::internal::At;
use kernel_std::math::{Vec3, max, min, mul_add, saturate};

use super::Receiver;
use crate::inverse::{rough_inverse, rough_inverse_root};
use crate::sampler::ALMOST_ONE;

/// A node of the light tree: bounds on some lights that are near each other.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Cluster {
    /// The middle of a sphere around them.
    pub centre: Vec3,
    /// That sphere's radius.
    pub radius: f32,
    /// A unit vector near their normals.
    pub axis: Vec3,
    /// The longest chord from the axis to a normal: 2 if they shine everywhere.
    pub spread: f32,
    /// Their summed intensity along their normals.
    pub intensity: f32,
    /// 1 if some shine backwards too.
    pub two_sided: u32,
    /// The first of two clusters that follow each other, or 0 if this is one light.
    pub children: u32,
    /// If it is one light: an emitter's index, or a lamp's with [`Cluster::LAMP`].
    pub light: u32,
}

impl Cluster {
    /// Marks the index of a lamp.
    pub const LAMP: u32 = 1 << 31;
    /// The most choices on the way to a light.
    pub const DEPTH: u32 = 32;

    /// About the irradiance that the lights give. It is zero only if they can give none.
    #[inline(always)]
    pub(super) fn importance(&self, receiver: &Receiver) -> f32 {
        let offset = self.centre - receiver.position;
        let inverse_distance = rough_inverse_root(max(
            offset.dot(offset),
            mul_add(self.radius, 0.25 * self.radius, 1e-24),
        ));
        let arriving = (receiver.normal.dot(offset) + self.radius) * inverse_distance;
        let facing = -self.axis.dot(offset);
        let facing = if self.two_sided != 0 { facing.abs() } else { facing };
        let leaving = mul_add(facing + self.radius, inverse_distance, self.spread);
        self.intensity
            * (saturate(arriving) * inverse_distance)
            * (saturate(leaving) * inverse_distance)
    }
}

/// The probabilities of two children. Both are zero if neither can give light.
#[inline(always)]
fn probabilities(clusters: &[Cluster], children: u32, receiver: &Receiver) -> [f32; 2] {
    let first = clusters.at(children).importance(receiver);
    let second = clusters.at(children + 1).importance(receiver);
    shares(first, second)
}

/// The same, of their importances.
#[inline(always)]
pub(super) fn shares(first: f32, second: f32) -> [f32; 2] {
    // Any two shares that add up to 1 will do, so this need not wait for a division.
    let sum = first + second;
    let guess = rough_inverse(sum);
    let lesser = min(first, second) * guess * mul_add(-sum, guess, 2.0);
    let greater = if sum > 0.0 { 1.0 - lesser } else { 0.0 };
    if first < second { [lesser, greater] } else { [greater, lesser] }
}

/// Descends to a light, and multiplies `probability` by that of reaching it. What is left of `u` is uniform again.
#[inline(always)]
pub(super) fn pick(
    clusters: &[Cluster],
    receiver: &Receiver,
    u: &mut f32,
    probability: &mut f32,
) -> Option<u32> {
    let mut cluster = &clusters[0];
    let mut descent = Descent::new(*u);
    while cluster.children != 0 {
        let is_second = descent.choose(probabilities(clusters, cluster.children, receiver));
        cluster = clusters.at(cluster.children + u32::from(is_second));
    }
    descent.end(u, probability).then_some(cluster.light)
}

/// A number that is spent on the way down to a cluster.
#[derive(Clone, Copy)]
pub(super) struct Descent {
    /// The numbers from 0 to this lead to the cluster.
    pub(super) width: f32,
    pub(super) u: f32,
}

impl Descent {
    #[inline(always)]
    pub(super) fn new(u: f32) -> Self {
        Self { width: 1.0, u }
    }

    /// Whether it goes on to the second of two children with these probabilities.
    #[inline(always)]
    pub(super) fn choose(&mut self, [first, second]: [f32; 2]) -> bool {
        let split = self.width * first;
        let is_second = self.u >= split;
        self.width = if is_second { self.width * second } else { split };
        self.u = if is_second { min(self.u - split, self.width * ALMOST_ONE) } else { self.u };
        is_second
    }

    /// Ends as [`pick`] does. Returns whether the cluster can give light.
    #[inline(always)]
    pub(super) fn end(self, u: &mut f32, probability: &mut f32) -> bool {
        *u = min(self.u / self.width, ALMOST_ONE);
        *probability *= self.width;
        self.width > 0.0
    }
}

/// The probability that [`pick`] follows a trail: from its lowest bit, 1 for each second child.
#[inline(always)]
pub(super) fn probability(clusters: &[Cluster], receiver: &Receiver, mut trail: u32) -> f32 {
    let mut children = clusters[0].children;
    let mut probability = 1.0;
    while children != 0 {
        let [first, second] = probabilities(clusters, children, receiver);
        probability *= if trail & 1 == 0 { first } else { second };
        children = clusters.at(children + (trail & 1)).children;
        trail >>= 1;
    }
    probability
}
