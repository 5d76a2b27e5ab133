//! A dielectric whose whole base lets light through: a thin wall, or the boundary of a volume.

use kernel_std::math::{Vec2, Vec3, clamp, lerp, max, min, saturate};

use super::ggx::{self, Ggx};
use super::glass::{self, Glass};
use super::specular::{Reflector, Specular};
use super::thin_film::Film;
use super::{Arrival, Bsdf, Dielectric, Event, Layer, Listed, Lobes, View, dispersion};
use crate::Variant;
use crate::material::{Material, Shading, reflectance};
use crate::sampling::choose;

/// Up to this roughness, which blurs by a seventh of a degree, glass counts as smooth.
pub const SMOOTH: f32 = 0.05;

#[inline(always)]
pub(super) fn layer<F: Variant>(
    albedos: &[Vec2],
    shading: &Shading,
    arrival: &Arrival,
    u: f32,
) -> Layer<F> {
    let passes = passes(shading, arrival);
    if is_volume(shading) & !passes {
        boundary(albedos, shading, arrival, u)
    } else {
        wall(albedos, shading, arrival, passes, u)
    }
}

/// What passes straight through.
#[inline(always)]
pub(super) fn transmittance<F: Variant>(
    albedos: &[Vec2],
    shading: &Shading,
    arrival: &Arrival,
) -> Vec3 {
    if !passes(shading, arrival) {
        return Vec3::ZERO;
    }
    through_wall(shading, &wall_reflector::<F>(albedos, shading, arrival))
}

#[inline(always)]
fn is_volume(shading: &Shading) -> bool {
    shading.flags & Material::VOLUME != 0
}

/// A thin wall blurs as its mirror image would, but not at all at index 1.
#[inline(always)]
fn blur(shading: &Shading) -> f32 {
    shading.values.roughness * saturate(2.0 * shading.values.ior - 2.0)
}

#[inline(always)]
fn passes(shading: &Shading, arrival: &Arrival) -> bool {
    let is_smooth = blur(shading) <= SMOOTH;
    arrival.passes_rough_glass | is_smooth & (arrival.passes_smooth_glass | !is_volume(shading))
}

#[inline(always)]
fn wall_reflector<F: Variant>(albedos: &[Vec2], shading: &Shading, arrival: &Arrival) -> Reflector {
    let strength = shading.values.specular;
    let f0 = shading.f0().map(saturate) * strength;
    Specular::reflector::<F>(albedos, shading, arrival, f0, strength)
}

#[inline(always)]
fn through_wall(shading: &Shading, reflector: &Reflector) -> Vec3 {
    shading.values.base_color * max(1.0 - reflector.albedo.max_component(), 0.0)
}

/// Either side must have a fair chance, since it may be the one that sees a light.
#[inline(always)]
fn choose_reflection(mut u: f32, reflected: f32) -> (bool, f32) {
    choose(&mut u, clamp(reflected, 1.0 / 16.0, 31.0 / 32.0))
}

/// A surface that bends no ray.
#[inline(always)]
fn wall<F: Variant>(
    albedos: &[Vec2],
    shading: &Shading,
    arrival: &Arrival,
    passes: bool,
    u: f32,
) -> Layer<F> {
    let reflector = wall_reflector::<F>(albedos, shading, arrival);
    let (reflects, probability) = choose_reflection(u, reflector.albedo.max_component());
    let tint = through_wall(shading, &reflector);
    let Reflector { mut lobe, mut view, .. } = reflector;
    if !reflects & passes {
        return straight(tint, Event::Passes).times(1.0 / probability);
    }
    if !reflects {
        let cos_out = view.normal.dot(view.outgoing);
        let albedo = ggx::albedo(albedos, blur(shading), cos_out);
        lobe = Specular::tinted(Ggx::new(blur(shading), cos_out), tint / (albedo.x + albedo.y));
        view = View::new(-view.normal, view.normal.mul_add(-2.0 * cos_out, view.outgoing));
    }
    Layer {
        bsdf: Bsdf::of_lobes(view, Lobes { specular: Listed::alone(lobe), ..Lobes::default() }),
        weight: Vec3::splat(1.0 / probability),
        event: if reflects { Event::Reflects } else { Event::Crosses },
    }
}

#[inline(always)]
fn straight<F: Variant>(weight: Vec3, event: Event) -> Layer<F> {
    Layer { bsdf: Bsdf::lambert(Vec3::ZERO, Vec3::ZERO), weight, event }
}

/// A surface that refracts.
#[inline(always)]
fn boundary<F: Variant>(
    albedos: &[Vec2],
    shading: &Shading,
    arrival: &Arrival,
    u: f32,
) -> Layer<F> {
    let values = &shading.values;
    let dispersion = if F::LOBES { values.dispersion } else { 0.0 };
    let inside = Dielectric { ior: values.ior, dispersion };
    let outside = arrival.outside.unwrap_or(inside);
    let has_film = F::LOBES && values.iridescence > 0.0;
    if arrival.outside.is_none() | (inside == outside) & !has_film {
        return straight(values.base_color, Event::PassesUnseen);
    }

    let mut ratio = inside.ior / outside.ior;
    let f90 = values.specular;
    let f0 = (values.specular_color * reflectance(ratio)).map(saturate) * f90;
    let mut weight = Vec3::ONE;
    if F::LOBES && (inside.dispersion > 0.0) | (outside.dispersion > 0.0) {
        let wavelength = dispersion::pick(arrival.throughput, arrival.sampler);
        ratio = wavelength.ior(inside) / wavelength.ior(outside);
        weight = wavelength.weight;
    }
    let ratio =
        if ratio < 1.0 { min(ratio, 1.0 / glass::LEAST_IOR) } else { max(ratio, glass::LEAST_IOR) };
    let eta = if arrival.from_front { ratio } else { 1.0 / ratio };

    let normal = arrival.mirror_normal(arrival.turned(values.normal));
    let cos_out = normal.dot(arrival.outgoing);
    let film = if has_film { Film::new(values, f0) } else { Film::default() };
    let ggx = Ggx::new(values.roughness, cos_out);
    let mut lobe = Glass { ggx, f0, f90, film, eta, refracts: false, tint: Vec3::ONE };
    let smooth = lobe.fresnel::<F>(cos_out).max_component();
    // Rough facets tilt across the critical angle, which leaves either side a fair chance.
    let reflected = if eta > 1.0 { smooth } else { lerp(smooth, 0.5, 0.75 * values.roughness) };
    let (reflects, probability) = choose_reflection(u, reflected);

    let gain = 1.0 / glass::albedo(albedos, eta, values.roughness, cos_out);
    lobe.refracts = !reflects;
    lobe.tint = if reflects { Vec3::ONE } else { values.base_color } * gain;
    let view = View::new(if reflects { normal } else { -normal }, arrival.outgoing);
    Layer {
        bsdf: Bsdf::of_lobes(view, Lobes { glass: Listed::alone(lobe), ..Lobes::default() }),
        weight: weight * (1.0 / probability),
        event: if reflects { Event::Reflects } else { Event::Crosses },
    }
}
