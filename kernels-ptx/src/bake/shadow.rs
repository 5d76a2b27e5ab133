//! Shadow: the direct light that arrives, and that which would if nothing were in the way.

use core::f32::consts::FRAC_1_PI;

use kernel_std::math::{Vec3, max, vec3};
use kernel_std::{Cells, Chunk, Grid, Input, Output, Plain};
use tracer::Variant;
use tracer::geometry::{Query, Ray, Stack};
use tracer::light::{self, Receiver};
use tracer::sampling::brightness;
use tracer::surface::Surface;

use super::BakeArg;
use super::sample::{Sample, accumulate, shading_normal};
use super::{Bake, Texel};

family! {
    /// Sums the brightness of both, as irradiance over π.
    #[uses(LAYERS, MATERIAL_GRAPHS, ALPHA_GRAPHS, NORMAL_GRAPHS, SKY_GRAPH)]
    #[registers(128, EXTENDED: 168)]
    pub static SHADOW = |grid, chunk: Plain<Chunk>, texels: Input<Texel>, sums: Output<f32>, job: BakeArg| {
        run::<F>(grid, chunk, texels, sums, &job);
    };
}

#[inline(always)]
fn run<F: Variant>(grid: Grid, chunk: Chunk, texels: &[Texel], sums: Cells<f32>, job: &Bake) {
    let mut stack = Stack::default();
    let lights = &job.scene.lights;
    let sky = &job.scene.lights.sky;
    // Light sampling leaves out a sky of one colour, so that takes a ray of its own.
    let plain_sky = if sky.texels.is_empty() { brightness(sky.color) } else { 0.0 };
    let rays = u32::from(!lights.any())..1 + u32::from(plain_sky > 0.0);
    accumulate(
        grid,
        chunk,
        texels,
        sums,
        job,
        #[inline(always)]
        |warp, sample| {
            let mut sum = Vec3::ZERO;
            for number in rays.clone() {
                let (ray, light) = match sample {
                    Some(sample) => connect::<F>(job, sample, (number == 1).then_some(plain_sky)),
                    None => (None, 0.0),
                };
                let traversal = job.scene.trace::<F>(ray, warp, &mut stack, Query::Any);
                sum += vec3(if traversal.hit.is_miss() { light } else { 0.0 }, light, 0.0);
            }
            sum
        },
    );
}

/// A ray to a light, or else to a sky of the given brightness, and what it brings if it is free.
#[inline(always)]
fn connect<F: Variant>(job: &Bake, sample: Sample, plain_sky: Option<f32>) -> (Option<Ray>, f32) {
    let surface = Surface::new(&job.scene.geometry, sample.point);
    let normal = shading_normal::<F>(job, &surface);
    let side = surface.side_normal(normal);
    let position = surface.ray_origin(side);
    let (direction, max_t, light) = match plain_sky {
        Some(sky) => (sample.cosine_direction(normal), f32::MAX, sky),
        None => {
            let receiver = Receiver { position, normal };
            let light = light::sample::<F>(&job.scene, &receiver, sample.sampler, 2);
            let weight = max(normal.dot(light.direction), 0.0) * FRAC_1_PI;
            (light.direction, light.max_t, brightness(light.weighted_radiance) * weight)
        }
    };
    if (side.dot(direction) > 0.0) & (light > 0.0) & light.is_finite() {
        (Some(Ray { max_t, ..Ray::new(position, direction) }), light)
    } else {
        (None, 0.0)
    }
}
