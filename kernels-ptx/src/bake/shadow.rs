//! Shadow: the direct light that arrives, and that which would if nothing were in the way.

use core::f32::consts::FRAC_1_PI;

use kernel_std::math::{Vec3, max, vec3};
use kernel_std::{Cells, Chunk, Grid, Input, Output, Plain};
use tracer::Variant;
use tracer::geometry::Stack;
use tracer::light::{self, LightSample, Receiver};
use tracer::sampler::dimension;
use tracer::sampling::brightness;
use tracer::shadow::ShadowRay;
use tracer::surface::{Surface, fold};

use super::BakeArg;
use super::sample::{Sample, accumulate, shading_normal};
use super::{Bake, Texel};

family! {
    /// Sums the brightness of both, as irradiance over π.
    #[uses(LAYERS, GLASS, LOBES, RICH_GLASS, MATERIAL_GRAPHS, ALPHA_GRAPHS, NORMAL_GRAPHS, SKY_GRAPH)]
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
    let plain_sky = if sky.texels.is_empty() { sky.color } else { Vec3::ZERO };
    let has_sky = (plain_sky != Vec3::ZERO) & (job.value == 0);
    let rays = u32::from(!lights.any())..1 + u32::from(has_sky);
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
                let ray = match sample {
                    Some(sample) => connect::<F>(job, sample, (number == 1).then_some(plain_sky)),
                    None => None,
                };
                let unblocked = ray.map_or(Vec3::ZERO, |ray| ray.radiance);
                let arrived = ShadowRay::trace::<F>(ray, &job.scene, warp, &mut stack);
                sum += vec3(brightness(arrived), brightness(unblocked), 0.0);
            }
            sum
        },
    );
}

/// A ray to a light, or else to a sky of the given colour.
#[inline(always)]
fn connect<F: Variant>(job: &Bake, sample: Sample, plain_sky: Option<Vec3>) -> Option<ShadowRay> {
    let surface = Surface::new(&job.scene.geometry, sample.point);
    let normal = shading_normal::<F>(job, &surface);
    let side = surface.side_normal(normal);
    let position = surface.ray_origin(side);
    let mut ray = match plain_sky {
        Some(sky) => {
            let direction = fold(sample.cosine_direction(normal), side);
            let light = LightSample { direction, max_t: f32::MAX, ..LightSample::default() };
            ShadowRay::new(position, &light, sky)
        }
        None => {
            let receiver = Receiver { position, normal };
            let sampler = sample.sampler.twin();
            let light = match job.value {
                0 => {
                    let pick = (job.scene.lights.one_pick(&receiver), 0);
                    light::sample::<F>(
                        &job.scene,
                        &receiver,
                        pick,
                        sampler,
                        dimension::direction(0),
                    )
                }
                lamp => {
                    let square = sampler.point(dimension::direction(0));
                    job.scene.lights.lamps[lamp as usize - 1].sample(&receiver, square, 1.0)
                }
            };
            let weight = max(normal.dot(light.direction), 0.0) * FRAC_1_PI;
            ShadowRay::new(position, &light, light.weighted_radiance * weight)
        }
    };
    if ray.radiance == Vec3::ZERO || !ray.radiance.is_finite() {
        return None;
    }
    if side.dot(ray.direction) < 0.0 {
        if surface.convex_normal(side).dot(ray.direction) <= 0.0 {
            return None;
        }
        ray.take_detour(surface.detour(side, ray.direction));
    }
    if job.scene.shadows_pass_glass != 0 {
        ray.pass_solid_glass(true);
    }
    Some(ray)
}
