//! A BSDF: a list of lobes over a Lambertian base.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec2, Vec3, min, mul_add};

use super::lambert::Lambert;
use super::{Lobe, Lobes, View};
use crate::Variant;
use crate::features::outlined;
use crate::sampler::ALMOST_ONE;
use crate::sampling;

/// The scattering at one point towards one viewer.
#[derive(Clone, Copy, Debug)]
pub struct Bsdf<F> {
    /// The unit normal of the base, or else that of the lobes. Light sampling favours its hemisphere.
    pub normal: Vec3,
    pub(super) base: Lambert,
    /// The lobes' own, since their normal may have been bent.
    pub(super) view: View,
    pub(super) lobes: Lobes,
    variant: PhantomData<F>,
}

/// The scattering for one incoming direction.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Scatter {
    /// The BSDF times the cosine.
    pub value: Vec3,
    /// The density with which [`Bsdf::sample`] picks the direction.
    pub pdf_solid_angle: f32,
}

impl<F: Variant> Bsdf<F> {
    /// A Lambertian surface.
    #[inline(always)]
    pub fn lambert(normal: Vec3, albedo: Vec3) -> Self {
        Self::new(normal, albedo, View::new(normal, normal), Lobes::default())
    }

    #[inline(always)]
    pub(super) fn of_lobes(view: View, lobes: Lobes) -> Self {
        Self::new(view.normal, Vec3::ZERO, view, lobes)
    }

    #[inline(always)]
    pub(super) fn new(normal: Vec3, albedo: Vec3, view: View, lobes: Lobes) -> Self {
        Self { normal, base: Lambert { albedo }, view, lobes, variant: PhantomData }
    }

    /// Whether it scatters nothing.
    #[inline(always)]
    pub fn is_black(&self) -> bool {
        (self.lobes.probability::<F>() == 0.0) & (self.base.albedo == Vec3::ZERO)
    }

    /// Its value and its density for a unit direction towards the light.
    #[inline(always)]
    pub fn evaluate(&self, incoming: Vec3) -> Scatter {
        outlined(
            F::LOBES,
            #[inline(always)]
            move || self.evaluate_in_place(incoming),
        )
    }

    #[inline(always)]
    fn evaluate_in_place(&self, incoming: Vec3) -> Scatter {
        let base_view = View::new(self.normal, self.view.outgoing);
        let base = self.base.eval::<F>(&base_view, incoming);
        let base_pdf = self.base.pdf::<F>(&base_view, incoming);
        let mut sum = Scatter {
            value: base.color * base.scale,
            pdf_solid_angle: base_pdf * (1.0 - self.lobes.probability::<F>()),
        };
        if self.view.normal.dot(incoming) > 0.0 {
            self.lobes.add_to::<F>(&mut sum, &self.view, incoming);
        }
        sum
    }

    /// Picks a unit direction, unless the lobe that it picks leaves its hemisphere.
    #[inline(always)]
    pub fn sample(&self, random: Vec2) -> Option<Vec3> {
        outlined(
            F::LOBES,
            #[inline(always)]
            move || self.sample_in_place(random),
        )
    }

    #[inline(always)]
    fn sample_in_place(&self, random: Vec2) -> Option<Vec3> {
        // The number that picks a lobe goes on to pick the direction, so all share one set of strata.
        let (start, share) = self.lobes.share_of::<F>(random.x);
        let x = min((random.x - start) / share, ALMOST_ONE);
        let disk = sampling::disk(Vec2 { x, ..random });
        let is_base = random.x >= self.lobes.probability::<F>();
        let view = if is_base { View::new(self.normal, self.view.outgoing) } else { self.view };
        let frame = view.frame::<F>();
        let outgoing = frame.to_local(view.outgoing);
        let local = match self.lobes.sample::<F>(random.x, outgoing, disk) {
            Some(local) => local,
            None => self.base.sample(outgoing, disk),
        };
        // One Newton step towards unit length, so that rounding cannot pile up along a path.
        let direction = frame.to_world(local);
        (local.z > 0.0).then_some(direction * mul_add(direction.dot(direction), -0.5, 1.5))
    }
}
