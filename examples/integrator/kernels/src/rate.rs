//! No part of the integrator: the program `rate` times this beside its tracing.

use kernel_scene::{Hit, Ray, SceneArg};
use kernel_std::{Input, Output, kernel};

kernel! {
    /// Like [`TRACE`](crate::TRACE), with a call for each thread.
    #[registers(80)]
    pub static TRACE_BY_THREAD = |grid, scene: SceneArg, rays: Input<Ray>, hits: Output<Hit>| {
        grid.for_each(#[inline(always)] |i| {
            hits.set(i, scene.closest_hit(rays[i as usize]).unwrap_or(Hit::MISS));
        });
    };
}
