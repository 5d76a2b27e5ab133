//! How a surface scatters light: the layers of glTF's material, and the lobes that they are made of.
//!
//! ```text
//! clearcoat
//! sheen
//! opaque base: specular over diffuse, or diffuse transmission  |  dielectric: glass, thin or solid
//! ```
//!
//! A layer gets exactly the light that those above it do not reflect. A path picks one [`Layer`], and
//! takes its light sample and its next ray from that alone. So every [`Bsdf`] scatters to one side,
//! and a vertex costs one shadow ray whatever the material.

mod arrival;
#[cfg(target_arch = "x86_64")]
mod batch;
mod dielectric;
mod dispersion;
pub mod ggx;
mod glass;
mod lambert;
mod lobe;
mod mixture;
mod opaque;
mod sheen;
mod specular;
mod table;
mod thin_film;

use kernel_std::math::{Vec2, Vec3, clamp, max};

pub use self::arrival::{Arrival, Dielectric};
#[cfg(target_arch = "x86_64")]
pub use self::batch::sample_all;
pub use self::dielectric::SMOOTH;
use self::glass::Glass;
use self::lobe::{Listed, lobes};
pub use self::lobe::{Lobe, Tinted, View};
pub use self::mixture::{Bsdf, Scatter};
use self::sheen::Sheen;
use self::specular::{Specular, compensated_albedo};
pub use self::table::Table;
use crate::Variant;
use crate::features::outlined;
use crate::material::{Material, Shading};
use crate::sampling::choose;

lobes! {
    specular: Specular;
    glass: Glass, if GLASS;
    sheen: Sheen, if LOBES;
}

/// The tables of the lobes' albedos, in the order in which they lie in [`Scene::albedos`](crate::Scene::albedos).
pub const TABLES: [Table; 4] = [ggx::ALBEDO, glass::ALBEDO, ggx::ANISOTROPIC_ALBEDO, sheen::ALBEDO];

/// A clearcoat's reflectance at normal incidence.
pub const CLEARCOAT_F0: f32 = 0.04;

/// A faint lobe that mirrors a bright light is noisier than its albedo suggests.
const LEAST_LOBE_PROBABILITY: f32 = 0.125;

/// Where a layer sends a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// Back to the side that it came from.
    Reflects,
    /// To the far side, in a direction that the layer's BSDF picks.
    Crosses,
    /// Straight on, as a shadow ray would go. The layer has no BSDF.
    Passes,
    /// Straight on, between two media of one index, where a shadow ray would stop.
    PassesUnseen,
}

/// A part of a material.
#[derive(Clone, Copy, Debug)]
pub struct Layer<F> {
    /// How it scatters.
    pub bsdf: Bsdf<F>,
    /// Its share of the material, over the probability of having picked it.
    pub weight: Vec3,
    /// Where it sends the path.
    pub event: Event,
}

impl<F: Variant> Layer<F> {
    /// Picks a layer with the uniform number `u`, given the [tables](TABLES) of albedos.
    #[inline(always)]
    pub fn pick(albedos: &[Vec2], shading: &Shading, arrival: &Arrival, u: f32) -> Self {
        let shading = *shading;
        let arrival = *arrival;
        outlined(
            F::LOBES,
            #[inline(always)]
            move || Self::pick_in_place(albedos, shading, &arrival, u),
        )
    }

    #[inline(always)]
    fn pick_in_place(
        albedos: &[Vec2],
        mut shading: Shading,
        arrival: &Arrival,
        mut u: f32,
    ) -> Self {
        if F::LAYERS && shading.flags & Material::UNLIT != 0 {
            return Self::reflecting(Bsdf::lambert(shading.values.normal, Vec3::ZERO));
        }
        let mut weight = 1.0;
        if has_clearcoat::<F>(&shading, arrival) {
            let (coat, share) = clearcoat(albedos, &shading, arrival);
            let least = shading.values.clearcoat * LEAST_LOBE_PROBABILITY;
            let (on_top, probability) = choose(&mut u, clamp(share, least, 1.0 - least));
            weight = if on_top { shading.values.clearcoat } else { max(1.0 - share, 0.0) };
            weight /= probability;
            if on_top {
                shading = coat;
            }
        }
        if has_sheen::<F>(&shading, arrival) {
            let (lobe, view, share) = Sheen::new(albedos, &shading.values, arrival);
            let (on_top, probability) = choose(&mut u, clamp(share, 1.0 / 16.0, 0.75));
            if on_top {
                let lobes = Lobes { sheen: Listed::alone(lobe), ..Lobes::default() };
                return Self::reflecting(Bsdf::of_lobes(view, lobes)).times(weight / probability);
            }
            weight *= (1.0 - share) / probability;
        }
        let clear = clear_share::<F>(&shading);
        if clear > 0.0 {
            if choose(&mut u, clear).0 {
                return dielectric::layer(albedos, &shading, arrival, u).times(weight);
            }
            // What is left is metal, and the part of the dielectric that is opaque.
            shading.values.metallic /= 1.0 - clear;
        }
        opaque::layer(albedos, &shading, arrival, u).times(weight)
    }

    #[inline(always)]
    fn reflecting(bsdf: Bsdf<F>) -> Self {
        Self { bsdf, weight: Vec3::ONE, event: Event::Reflects }
    }

    #[inline(always)]
    fn times(self, factor: f32) -> Self {
        Self { weight: self.weight * factor, ..self }
    }
}

/// The share of light that [passes](Event::Passes) a surface: the mean of what [`Layer::pick`] lets
/// through.
#[inline(always)]
pub fn transmittance<F: Variant>(albedos: &[Vec2], shading: &Shading, arrival: &Arrival) -> Vec3 {
    let shading = *shading;
    let arrival = *arrival;
    outlined(
        F::LOBES,
        #[inline(always)]
        move || {
            let mut left = clear_share::<F>(&shading);
            if has_clearcoat::<F>(&shading, &arrival) {
                left *= max(1.0 - clearcoat(albedos, &shading, &arrival).1, 0.0);
            }
            if has_sheen::<F>(&shading, &arrival) {
                left *= 1.0 - Sheen::new(albedos, &shading.values, &arrival).2;
            }
            dielectric::transmittance::<F>(albedos, &shading, &arrival) * left
        },
    )
}

/// The share of the base that is a dielectric which lets light through.
#[inline(always)]
fn clear_share<F: Variant>(Shading { values, .. }: &Shading) -> f32 {
    if F::GLASS { values.transmission * (1.0 - values.metallic) } else { 0.0 }
}

/// A volume has its coats on the outside alone.
#[inline(always)]
fn meets_coats(shading: &Shading, arrival: &Arrival) -> bool {
    arrival.from_front | (shading.flags & Material::VOLUME == 0)
}

#[inline(always)]
fn has_clearcoat<F: Variant>(shading: &Shading, arrival: &Arrival) -> bool {
    F::LAYERS && (shading.values.clearcoat > 0.0) & meets_coats(shading, arrival)
}

#[inline(always)]
fn has_sheen<F: Variant>(shading: &Shading, arrival: &Arrival) -> bool {
    F::LOBES && (shading.values.sheen_color != Vec3::ZERO) & meets_coats(shading, arrival)
}

/// The clearcoat by itself, which is a black dielectric, and the share of the light that it reflects.
#[inline(always)]
fn clearcoat(albedos: &[Vec2], shading: &Shading, arrival: &Arrival) -> (Shading, f32) {
    let normal = arrival.mirror_normal(arrival.turned(shading.values.clearcoat_normal));
    let roughness = shading.values.clearcoat_roughness;
    let albedo = ggx::albedo(albedos, roughness, normal.dot(arrival.outgoing));
    let share = shading.values.clearcoat * compensated_albedo(CLEARCOAT_F0, 1.0, albedo);
    (Shading::black_dielectric(normal, roughness, CLEARCOAT_F0), share)
}
