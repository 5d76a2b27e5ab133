//! Direct light and one bounce, with multiple importance sampling.
#![no_std]
#![forbid(unsafe_code)]

pub mod rate;

use kernel_scene::{Camera, Ray, Receiver, Sampler, Scene, SceneArg};
use kernel_std::math::{Vec3, Vec4};
use kernel_std::{Chunk, Input, Output, Plain, arguments, kernel};

arguments! {
    /// What every pixel shares.
    pub struct ViewArg => View {
        pub scene: SceneArg,
        pub camera: Plain<Camera>,
        pub seed: u32,
    }
}

kernel! {
    /// Sums each pixel's radiance and, in the fourth place, the rays that it took.
    #[registers(128)]
    pub static INTEGRATE = |grid, chunk: Plain<Chunk>, pixels: Input<[u32; 2]>, sums: Output<Vec4>, view: ViewArg| {
        grid.for_each(#[inline(always)] |i| {
            let item = chunk.first_item + i;
            let pixel = pixels[item as usize];
            let mut sum = if chunk.continues == 1 { sums.get(item) } else { Vec4::ZERO };
            for sample in chunk.sample_range() {
                let mut sampler = Sampler::new(view.seed, pixel, sample);
                let ray = view.camera.ray(pixel, sampler.point());
                sum += radiance(&view.scene, ray, &mut sampler);
            }
            sums.set(item, sum);
        });
    };
}

#[inline(always)]
fn radiance(scene: &Scene, mut ray: Ray, sampler: &mut Sampler) -> Vec4 {
    let mut light = Vec3::ZERO;
    let mut throughput = Vec3::ONE;
    let mut rays = 0.0;
    // No light sample could have found what the camera sees.
    let mut pdf = f32::INFINITY;
    let mut from = Receiver::new(Vec3::ZERO, Vec3::ZERO);
    for vertex in 0..3 {
        rays += 1.0;
        let Some(hit) = scene.closest_hit(ray) else {
            let share = mis(pdf, scene.sky_pdf(from, ray.direction));
            light += throughput * scene.sky(ray.direction) * share;
            break;
        };
        let surface = scene.surface(hit);
        let share = mis(pdf, scene.emitter_pdf(from, &surface));
        light += throughput * surface.emission(-ray.direction) * share;
        if vertex == 2 {
            break;
        }

        let bsdf = surface.bsdf(-ray.direction, sampler);
        from = bsdf.receiver();
        if let Some(sample) = scene.sample_light(from, sampler) {
            rays += 1.0;
            if !scene.any_hit(sample.ray) {
                let share = mis(sample.pdf, bsdf.pdf(sample.ray.direction));
                light += throughput * bsdf.evaluate(sample.ray.direction) * sample.weight * share;
            }
        }
        let Some(sample) = bsdf.sample(sampler) else { break };
        throughput *= sample.weight;
        pdf = sample.pdf;
        ray = sample.ray;
    }
    light.extend(rays)
}

/// The balance heuristic.
#[inline(always)]
fn mis(own: f32, other: f32) -> f32 {
    if own == f32::INFINITY { 1.0 } else { own / (own + other) }
}
