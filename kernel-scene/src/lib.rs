//! Kiln's ray tracing, materials, lights and sampler, for a kernel of your own.
//!
//! A kernel takes a [`SceneArg`], which the host gets from `kiln::ResidentScene::arg`, and sees it as
//! a [`Scene`]:
//!
//! ```
//! use kernel_scene::{Ray, SceneArg};
//! use kernel_std::math::{Vec3, vec3};
//! use kernel_std::{Input, Output, kernel};
//!
//! kernel! {
//!     /// Drops each point onto the surface below it.
//!     pub static DROP = |grid, scene: SceneArg, points: Input<Vec3>, landed: Output<Vec3>| {
//!         grid.for_each(|i| {
//!             let point = points[i as usize];
//!             let hit = scene.closest_hit(Ray::new(point, vec3(0.0, -1.0, 0.0)));
//!             landed.set(i, hit.map_or(point, |hit| scene.surface(hit).position()));
//!         });
//!     };
//! }
//! ```
//!
//! Positions and directions are in the world space of the host's scene. Every call gives the same
//! bits on every device, and may be made by any of a warp's threads without the others. A kernel holds
//! only the code that it calls.
#![no_std]

mod arg;
mod bsdf;
mod camera;
mod light;
mod ray;
mod sampler;
mod surface;
mod trace;

pub use arg::{Basic, Gltf, Graphs, Materials, Scene, SceneArg};
pub use bsdf::{Bsdf, BsdfSample};
pub use camera::Camera;
pub use light::{LightSample, Receiver};
pub use ray::Ray;
pub use sampler::Sampler;
pub use surface::Surface;
pub use trace::Hit;
#[doc(inline)]
pub use tracer::geometry::Visibility;

/// What Kiln's other crates need. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::arg::{Shifted, ShiftedArg};
}
