//! Samples of many BSDFs at once, for a CPU.

use bytemuck::{Pod, Zeroable};
use kernel_std::math::{Vec2, Vec3};

use super::ggx::Ggx;
use super::{Bsdf, Listed, Lobes, Scatter, Specular, View};
use crate::lanes::in_lanes;
use crate::{Plain, Variant};

/// Samples the BSDF that `start` gives of each item, with the numbers that it gives. Hands `end` the direction and
/// the BSDF's value there, whose density is zero if it picks none. A specular lobe over a diffuse base takes vector lanes.
#[inline(always)]
pub fn sample_all<'a, F: Variant + 'a, T>(
    items: &mut [T],
    start: impl Fn(&T) -> (&'a Bsdf<F>, Vec2),
    mut end: impl FnMut(&mut T, Vec3, Scatter),
) {
    in_lanes(
        items,
        #[inline(always)]
        |item| Common::of(start(item)),
        #[inline(always)]
        |common| sample(&common.bsdf(), common.random),
        #[inline(always)]
        |item, mut sampled| {
            let (bsdf, random) = start(item);
            if !is_common(bsdf) {
                sampled = sample(bsdf, random);
            }
            end(item, sampled.direction, sampled.scatter);
        },
    );
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sampled {
    direction: Vec3,
    scatter: Scatter,
}

#[inline(always)]
fn sample<F: Variant>(bsdf: &Bsdf<F>, random: Vec2) -> Sampled {
    let picked = bsdf.sample(random);
    let direction = picked.unwrap_or(Vec3::ZERO);
    let Scatter { value, pdf_solid_angle } = bsdf.evaluate(direction);
    let pdf_solid_angle = if picked.is_some() { pdf_solid_angle } else { 0.0 };
    Sampled { direction, scatter: Scatter { value, pdf_solid_angle } }
}

/// Whether it has nothing that the plain variant lacks.
#[inline(always)]
fn is_common<F: Variant>(bsdf: &Bsdf<F>) -> bool {
    let Bsdf { view, lobes, .. } = bsdf;
    !(F::LOBES && (view.tangent != Vec3::ZERO || lobes.specular.lobe.has_film()))
        & lobes.has_only_plain::<F>()
}

/// All that the plain variant reads of a BSDF, and the numbers to sample it with.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Common {
    random: Vec2,
    normal: Vec3,
    albedo: Vec3,
    view: [Vec3; 2],
    ggx: Ggx,
    reflectances: [Vec3; 2],
    probability: f32,
}

impl Common {
    #[inline(always)]
    fn of<F>((bsdf, random): (&Bsdf<F>, Vec2)) -> Self {
        let Listed { lobe, probability } = &bsdf.lobes.specular;
        Self {
            random,
            normal: bsdf.normal,
            albedo: bsdf.base.albedo,
            view: [bsdf.view.normal, bsdf.view.outgoing],
            ggx: lobe.ggx,
            reflectances: [lobe.f0, lobe.f90],
            probability: *probability,
        }
    }

    #[inline(always)]
    fn bsdf(self) -> Bsdf<Plain> {
        let ([normal, outgoing], [f0, f90]) = (self.view, self.reflectances);
        let specular =
            Listed { lobe: Specular::bare(self.ggx, f0, f90), probability: self.probability };
        let lobes = Lobes { specular, ..Lobes::default() };
        Bsdf::new(self.normal, self.albedo, View::new(normal, outgoing), lobes)
    }
}
