//! Tracing alone, for the program `rate` to time.

use kernel_scene::{Hit, Ray, SceneArg};
use kernel_std::{Input, Output, kernel};

kernel! {
    /// The distance of each ray's closest hit, with a call for each thread as the integrator makes it.
    #[registers(80)]
    pub static BY_THREAD = |grid, scene: SceneArg, rays: Input<[f32; 8]>, distances: Output<f32>| {
        grid.for_each(#[inline(always)] |i| distances.set(i, distance(scene.closest_hit(ray(rays, i)))));
    };

    /// The same, with one call for the launch.
    #[registers(80)]
    pub static BY_LAUNCH = |grid, scene: SceneArg, rays: Input<[f32; 8]>, distances: Output<f32>| {
        scene.closest_hits(
            grid,
            #[inline(always)] |i| ray(rays, i),
            #[inline(always)] |i, hit| distances.set(i, distance(hit)),
        );
    };
}

/// From the layout of `kiln::Ray`.
#[inline(always)]
fn ray(rays: &[[f32; 8]], index: u32) -> Ray {
    let [x, y, z, min_t, dx, dy, dz, max_t] = rays[index as usize];
    let mut ray = Ray::new([x, y, z].into(), [dx, dy, dz].into());
    ray.min_t = min_t;
    ray.max_t = max_t;
    ray
}

#[inline(always)]
fn distance(hit: Option<Hit>) -> f32 {
    hit.map_or(f32::INFINITY, |hit| hit.t)
}
