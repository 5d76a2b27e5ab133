//! What a lobe is, and how a list of them is evaluated and sampled.

use kernel_std::math::{Vec2, Vec3, vec3};

use crate::Variant;
use crate::sampling::Frame;

/// The directions that the lobes of a [`Bsdf`](super::Bsdf) share. They are unit vectors in world
/// space.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// The middle of the hemisphere that the lobes scatter into.
    pub normal: Vec3,
    /// Towards the viewer.
    pub outgoing: Vec3,
    /// The direction across the normal in which an anisotropic lobe is rougher, or zero.
    pub tangent: Vec3,
}

impl View {
    /// A view for isotropic lobes.
    #[inline(always)]
    pub fn new(normal: Vec3, outgoing: Vec3) -> Self {
        Self { normal, outgoing, tangent: Vec3::ZERO }
    }

    /// This view with the tangent that is nearest to a direction.
    #[inline(always)]
    #[must_use]
    pub fn with_tangent(self, direction: Vec3) -> Self {
        let any = Frame::around(self.normal).to_world(vec3(1.0, 0.0, 0.0));
        let across = self.normal.cross(direction).normalize_or(Vec3::ZERO);
        Self { tangent: across.cross(self.normal).normalize_or(any), ..self }
    }

    /// The frame whose Z is the normal, and whose X is the tangent if there is one.
    #[inline(always)]
    pub fn frame<F: Variant>(&self) -> Frame {
        if F::LOBES && self.tangent != Vec3::ZERO {
            Frame::along(self.tangent, self.normal)
        } else {
            Frame::around(self.normal)
        }
    }
}

/// A colour times a number, kept apart so that a sum of lobes takes one rounding for each.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tinted {
    /// The factor that differs between the channels, such as a Fresnel term.
    pub color: Vec3,
    /// The factor that does not.
    pub scale: f32,
}

/// One term of a BSDF. `incoming` points towards the light, and lies in the view's hemisphere.
pub trait Lobe: Copy {
    /// The lobe's BSDF times the cosine of `incoming`.
    fn eval<F: Variant>(&self, view: &View, incoming: Vec3) -> Tinted;

    /// The density over solid angle with which [`sample`](Lobe::sample) picks `incoming`.
    fn pdf<F: Variant>(&self, view: &View, incoming: Vec3) -> f32;

    /// Makes a direction of a uniform point of the unit disk. That direction and `outgoing` are in
    /// the view's [frame](View::frame).
    fn sample(&self, outgoing: Vec3, disk: Vec2) -> Vec3;
}

/// A lobe in a list.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Listed<L> {
    pub(super) lobe: L,
    /// The probability of sampling it. With 0 it is absent, which is the default.
    pub(super) probability: f32,
}

impl<L> Listed<L> {
    /// The only lobe of its BSDF.
    #[inline(always)]
    pub(super) fn alone(lobe: L) -> Self {
        Self { lobe, probability: 1.0 }
    }
}

/// Declares `Lobes`, the lobes that may lie over the diffuse base. `if FEATURE` leaves one out of
/// the variants that lack that feature.
macro_rules! lobes {
    ($($name:ident: $lobe:ty $(, if $feature:ident)?;)+) => {
        #[derive(Clone, Copy, Debug, Default)]
        struct Lobes {
            $($name: Listed<$lobe>,)+
        }

        impl Lobes {
            /// The probability of sampling any of them.
            #[inline(always)]
            fn probability<F: Variant>(&self) -> f32 {
                let mut sum = -0.0;
                $(if true $(&& F::$feature)? {
                    sum += self.$name.probability;
                })+
                sum
            }

            /// Whether all that need a feature are absent.
            #[cfg(target_arch = "x86_64")]
            #[inline(always)]
            fn has_only_plain<F: Variant>(&self) -> bool {
                true $($(& (!F::$feature || self.$name.probability == 0.0))?)+
            }

            /// Adds their values, and their densities times their probabilities.
            #[inline(always)]
            fn add_to<F: Variant>(&self, sum: &mut Scatter, view: &View, incoming: Vec3) {
                $(if $(F::$feature &&)? self.$name.probability > 0.0 {
                    let Listed { lobe, probability } = self.$name;
                    let value = lobe.eval::<F>(view, incoming);
                    let pdf = lobe.pdf::<F>(view, incoming);
                    sum.value = value.color.mul_add(value.scale, sum.value);
                    sum.pdf_solid_angle = kernel_std::math::mul_add(pdf, probability, sum.pdf_solid_angle);
                })+
            }

            /// The share of the unit interval that holds `u`, as its start and its length. The lobes
            /// have theirs in order, and what is left belongs to the base.
            #[inline(always)]
            fn share_of<F: Variant>(&self, u: f32) -> (f32, f32) {
                let mut start = 0.0;
                $(if true $(&& F::$feature)? {
                    if u < start + self.$name.probability {
                        return (start, self.$name.probability);
                    }
                    start += self.$name.probability;
                })+
                (start, 1.0 - start)
            }

            /// Samples the lobe whose share holds `u`, unless that is the base.
            #[inline(always)]
            fn sample<F: Variant>(&self, u: f32, outgoing: Vec3, disk: kernel_std::math::Vec2) -> Option<Vec3> {
                let mut end = 0.0;
                $(if true $(&& F::$feature)? {
                    end += self.$name.probability;
                    if u < end {
                        return Some(self.$name.lobe.sample(outgoing, disk));
                    }
                })+
                None
            }
        }
    };
}

pub(super) use lobes;
