//! Picks a local light by what it is likely to give (after Conty Estevez and Kulla, "Importance
//! Sampling of Many Lights with Adaptive Tree Splitting", 2018), with bounds that need no angles.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec3, max, mul_add, saturate};

use super::Receiver;
use crate::sampling::choose;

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

/// Within 0.2% of `1 / √x`, and not above it: Newton's step on the well-known guess from the bits.
#[inline(always)]
pub(super) fn rough_inverse_root(x: f32) -> f32 {
    let guess = f32::from_bits(0x5f37_59df_u32.wrapping_sub(x.to_bits() >> 1));
    guess * mul_add(-0.5 * x * guess, guess, 1.5)
}

/// The probability of the first of two children, or NaN if neither can give light.
#[inline(always)]
fn first_probability(clusters: &[Cluster], children: u32, receiver: &Receiver) -> f32 {
    let first = clusters[children as usize].importance(receiver);
    let second = clusters[(children + 1) as usize].importance(receiver);
    // One is often zero, and a GPU is slow to divide that.
    let greater = max(first, second) / (first + second);
    if first < second { 1.0 - greater } else { greater }
}

/// Descends to a light, and multiplies `probability` by that of reaching it.
#[inline(always)]
pub(super) fn pick(
    clusters: &[Cluster],
    receiver: &Receiver,
    u: &mut f32,
    probability: &mut f32,
) -> Option<u32> {
    let mut cluster = &clusters[0];
    while cluster.children != 0 {
        let first = first_probability(clusters, cluster.children, receiver);
        if first.is_nan() {
            return None;
        }
        let (is_first, share) = choose(u, first);
        *probability *= share;
        cluster = &clusters[(cluster.children + u32::from(!is_first)) as usize];
    }
    Some(cluster.light)
}

/// The probability that [`pick`] follows a trail: from its lowest bit, 1 for each second child.
#[inline(always)]
pub(super) fn probability(clusters: &[Cluster], receiver: &Receiver, mut trail: u32) -> f32 {
    let mut children = clusters[0].children;
    let mut probability = 1.0;
    while children != 0 {
        let first = first_probability(clusters, children, receiver);
        probability *= saturate(if trail & 1 == 0 { first } else { 1.0 - first });
        children = clusters[(children + (trail & 1)) as usize].children;
        trail >>= 1;
    }
    probability
}
