//! `KHR_materials_iridescence`: the Fresnel term of a thin film in air, in Khronos' approximation of
//! Belcour and Barla, "A Practical Extension to Microfacet Theory for the Modeling of Varying
//! Iridescence", 2017.

use kernel_std::math::{
    Vec3, clamp, exp2, lerp, min, mul_add, saturate, sin_cos_turns, sqrt, vec3,
};

use super::ggx::schlick_weight;
use crate::features::outlined;
use crate::material::{Values, reflectance};

/// A film over a base. The default is no film.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Film {
    /// The share of the surface that has it.
    pub(super) strength: f32,
    ior: f32,
    thickness_nm: f32,
    /// The index of refraction that the base's reflectance implies, in each channel.
    base_ior: Vec3,
}

impl Film {
    #[inline(always)]
    pub(super) fn new(values: &Values, base_f0: Vec3) -> Self {
        Self {
            strength: values.iridescence,
            ior: values.iridescence_ior,
            thickness_nm: values.iridescence_thickness + values.iridescence_thickness_minimum,
            base_ior: base_f0.map(
                #[inline(always)]
                |f0| {
                    let amplitude = sqrt(min(f0 + 1e-4, 0.9999));
                    (1.0 + amplitude) / (1.0 - amplitude)
                },
            ),
        }
    }

    /// What film and base reflect together, at this cosine from a facet's normal.
    #[inline(always)]
    pub(super) fn reflectance(&self, cos: f32) -> Vec3 {
        let film = *self;
        outlined(
            true,
            #[inline(always)]
            move || film.interference(cos),
        )
    }

    #[inline(always)]
    fn interference(self, cos: f32) -> Vec3 {
        let Self { ior, thickness_nm, base_ior, .. } = self;
        let cos_inside = sqrt(saturate(1.0 - mul_add(cos, -cos, 1.0) / (ior * ior)));
        let top = lerp(reflectance(ior), 1.0, schlick_weight(cos));
        let weight_inside = schlick_weight(cos_inside);
        let bottom = base_ior.map(
            #[inline(always)]
            |base| lerp(reflectance(base / ior), 1.0, weight_inside),
        );
        let round_trip = (bottom * top).map(
            #[inline(always)]
            |share| clamp(share, 1e-5, 0.9999),
        );
        let passed = 1.0 - top;
        let from_below = bottom.zip(
            round_trip,
            #[inline(always)]
            |bottom, round_trip| passed * passed * bottom / (1.0 - round_trip),
        );
        // The top adds half a turn, and a base that is thinner than the film another half.
        let shift_turns = base_ior.map(|base| if base < ior { 0.0 } else { 0.5 });
        let path_nm = min(2.0 * ior * thickness_nm * cos_inside, LONGEST_PATH_NM);

        let decay = round_trip.map(sqrt);
        let mut sum = from_below + Vec3::splat(top);
        let mut amplitude = (from_below - Vec3::splat(passed)) * 2.0;
        for order in 1..3 {
            let order = order as f32;
            amplitude *= decay;
            sum += amplitude * sensitivity(order * path_nm, shift_turns * order);
        }
        sum.map(saturate)
    }
}

/// Interference has long faded out here, and its phase still has digits.
const LONGEST_PATH_NM: f32 = 1e5;

/// A Gaussian of a fit to the CIE's colour matching functions, over wavenumber.
struct Band {
    area: f32,
    turns_per_nm: f32,
    /// The binary orders of magnitude by which its transform falls, for each squared nanometre.
    fading: f32,
}

impl Band {
    #[inline(always)]
    fn transform(self, path_nm: f32, shift_turns: f32) -> f32 {
        let wave = sin_cos_turns(mul_add(self.turns_per_nm, path_nm, shift_turns)).1;
        self.area * wave * exp2(-self.fading * path_nm * path_nm)
    }
}

/// The Fourier transform of the eye's response at an optical path difference, as linear RGB.
#[inline(always)]
fn sensitivity(path_nm: f32, shift_turns: Vec3) -> Vec3 {
    const X: Band = Band { area: 0.84659, turns_per_nm: 1.681e-3, fading: 2.4649e-7 };
    const X_VIOLET: Band = Band { area: 0.15387, turns_per_nm: 2.2399e-3, fading: 2.5791e-7 };
    const Y: Band = Band { area: 1.00022, turns_per_nm: 1.7953e-3, fading: 5.2995e-7 };
    const Z: Band = Band { area: 1.00112, turns_per_nm: 2.2084e-3, fading: 3.7659e-7 };
    let xyz = vec3(
        X.transform(path_nm, shift_turns.x) + X_VIOLET.transform(path_nm, shift_turns.x),
        Y.transform(path_nm, shift_turns.y),
        Z.transform(path_nm, shift_turns.z),
    );
    vec3(
        xyz.dot(vec3(3.240_454_2, -1.537_138_5, -0.498_531_4)),
        xyz.dot(vec3(-0.969_266, 1.876_010_8, 0.041_556)),
        xyz.dot(vec3(0.055_643_4, -0.204_025_9, 1.057_225_2)),
    )
}
