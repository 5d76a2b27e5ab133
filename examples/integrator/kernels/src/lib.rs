//! Direct light and one bounce, with multiple importance sampling. Each pixel has one path at a time.
#![no_std]
#![forbid(unsafe_code)]

pub mod rate;

use kernel_scene::{Camera, Hit, Ray, Receiver, Sampler, Scene, SceneArg};
use kernel_std::math::{Vec3, Vec4};
use kernel_std::{Input, Output, Plain, arguments, kernel};

arguments! {
    pub struct PathsArg => Paths {
        pub rays: Output<Ray>,
        pub samplers: Output<Sampler>,
        /// The throughput, and the density with which the ray was picked.
        pub weights: Output<Vec4>,
        pub receivers: Output<Receiver>,
        pub shadow_rays: Output<Ray>,
        /// What the shadow ray brings if nothing stops it.
        pub lights: Output<Vec3>,
        pub sums: Output<Vec3>,
    }
}

kernel! {
    pub static START = |grid, camera: Plain<Camera>, width: u32, sample: u32, paths: PathsArg| {
        grid.for_each(#[inline(always)] |i| {
            let pixel = [i % width, i / width];
            let mut sampler = Sampler::new(0, pixel, sample);
            paths.rays.set(i, camera.ray(pixel, sampler.point()));
            paths.samplers.set(i, sampler);
            // No light sample could have found what the camera sees.
            paths.weights.set(i, Vec3::ONE.extend(f32::INFINITY));
        });
    };

    #[registers(80)]
    pub static TRACE = |grid, scene: SceneArg, rays: Input<Ray>, hits: Output<Hit>| {
        scene.closest_hits(grid, |i| rays[i as usize], |i, hit| hits.set(i, hit.unwrap_or(Hit::MISS)));
    };

    #[registers(128)]
    pub static SHADE = |grid, scene: SceneArg, hits: Input<Hit>, goes_on: u32, paths: PathsArg| {
        grid.for_each(#[inline(always)] |i| shade(&scene, &paths, i, hits[i as usize], goes_on == 1));
    };

    #[registers(80)]
    pub static CONNECT = |grid, scene: SceneArg, paths: PathsArg| {
        scene.any_hits(grid, |i| paths.shadow_rays.get(i), |i, is_blocked| if !is_blocked {
            paths.sums.set(i, paths.sums.get(i) + paths.lights.get(i));
        });
    };
}

/// Adds what a path's ray has found, and gives the path a shadow ray and its next ray.
#[inline(always)]
fn shade(scene: &Scene, paths: &Paths, i: u32, hit: Hit, goes_on: bool) {
    let (direction, weight) = (paths.rays.get(i).direction, paths.weights.get(i));
    let add = |light, other_pdf| {
        paths.sums.set(i, paths.sums.get(i) + weight.xyz() * light * mis(weight.w, other_pdf));
    };
    paths.rays.set(i, Ray::NONE);
    paths.shadow_rays.set(i, Ray::NONE);
    paths.lights.set(i, Vec3::ZERO);
    if direction == Vec3::ZERO {
        return;
    } else if hit.is_miss() {
        return add(scene.sky(direction), scene.sky_pdf(paths.receivers.get(i), direction));
    }
    let surface = scene.surface(hit);
    add(surface.emission(-direction), scene.emitter_pdf(paths.receivers.get(i), &surface));
    if !goes_on {
        return;
    }

    let sampler = &mut paths.samplers.get(i);
    let bsdf = surface.bsdf(-direction, sampler);
    if let Some(light) = scene.sample_light(bsdf.receiver(), sampler) {
        let scattered = bsdf.evaluate(light.ray.direction) * light.weight;
        let share = mis(light.pdf, bsdf.pdf(light.ray.direction));
        paths.shadow_rays.set(i, light.ray);
        paths.lights.set(i, weight.xyz() * scattered * share);
    }
    if let Some(next) = bsdf.sample(sampler) {
        paths.rays.set(i, next.ray);
        paths.weights.set(i, (weight.xyz() * next.weight).extend(next.pdf));
        paths.receivers.set(i, bsdf.receiver());
        paths.samplers.set(i, *sampler);
    }
}

/// The balance heuristic.
fn mis(own: f32, other: f32) -> f32 {
    if own == f32::INFINITY { 1.0 } else { own / (own + other) }
}
