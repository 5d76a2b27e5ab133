//! How a receiver spends its shadow rays, of which it has at most two.

use kernel_std::math::clamp;

use super::{Lights, Receiver};
use crate::inverse::rough_inverse_root;

/// Up to this many local lights share one set of strata well enough.
const FEW_LIGHTS: usize = 8;

/// A kind of light that gives less than this share of what another does is not worth a ray of its own.
const FAINT: f32 = 1.0 / 16.0;

/// The lights that a receiver picks.
#[derive(Clone, Copy, Debug)]
pub struct Picks {
    /// Their number: 0, 1 or 2.
    pub count: u32,
    /// How many of them are distant, on average.
    pub distant: f32,
    /// The share of a sky map's samples that are spread evenly over it. The others all but ignore its dim parts.
    pub even: f32,
    /// Whether a ray is left for a [soft](super::Sky::soft_irradiance) sky, which the BSDF's samples suit best.
    pub has_sky_ray: bool,
}

impl Picks {
    /// How many of them are local, on average.
    #[inline(always)]
    pub fn local(self) -> f32 {
        self.count as f32 - self.distant
    }
}

impl Lights<'_> {
    /// A single pick, which finds all light by itself.
    #[inline(always)]
    pub fn one_pick(&self, receiver: &Receiver) -> Picks {
        let distant = self.distant_probability(self.local_irradiance(receiver));
        Picks { count: 1, distant, even: 0.125, has_sky_ray: false }
    }

    /// The picks of a path's vertex, which share the light with its BSDF's samples. Where lights are many, the choice
    /// among them is most of the noise, and a second shadow ray costs far less than a second path.
    #[inline(always)]
    pub fn picks(&self, receiver: &Receiver) -> Picks {
        let soft = self.sky.soft_irradiance;
        let has_rival = self.distant_irradiance + soft > 0.0;
        let local = if has_rival { self.local_irradiance(receiver) } else { 0.0 };
        let distant = self.distant_probability(local);
        let has_sky_ray = soft > (self.distant_irradiance + local) * FAINT;
        let are_many = self.clusters.len() > 2 * FEW_LIGHTS;
        if are_many & (local >= soft * FAINT) {
            // With one pick of each kind, the lanes of a warp do the same work.
            let distant = if (distant - 0.5).abs() < 0.25 { 1.0 } else { 2.0 * distant };
            return Picks { count: 2, distant, even: 0.0, has_sky_ray: false };
        }
        Picks { count: self.any().into(), distant, even: 0.0, has_sky_ray }
    }

    #[inline(always)]
    fn local_irradiance(&self, receiver: &Receiver) -> f32 {
        if self.clusters.is_empty() { 0.0 } else { self.clusters[0].importance(receiver) }
    }

    /// Neither estimate knows what is in the way, and walls often hide the sky, so the roots temper
    /// them.
    #[inline(always)]
    fn distant_probability(&self, local_irradiance: f32) -> f32 {
        if self.clusters.is_empty() {
            1.0
        } else if self.distant_irradiance == 0.0 {
            0.0
        } else {
            let local = rough_inverse_root(local_irradiance);
            let distant = rough_inverse_root(self.distant_irradiance);
            clamp(local / (local + distant), 1.0 / 16.0, 63.0 / 64.0)
        }
    }
}
