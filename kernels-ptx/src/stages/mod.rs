//! The path tracer. Each stage has a function on one path, and a kernel that runs it over a queue in
//! split mode, which is wavefront path tracing. [`MEGA`] calls the same functions in one kernel.
//!
//! ```text
//! start_paths ─► intersect ─► sort_hits ─► shade_background ─► free
//!                    ▲            ▼
//!                    │      shade_surface ─► free
//!                    └───────────┘│
//!                                 └─► trace_shadows            then sum_radiance
//! ```
//!
//! A stage that drains a queue sends each path to exactly one other. A shadow ray is not a path: it
//! carries all that it needs, and is traced in the round that made it. So a sample gets its light in
//! one order in both modes: a vertex's emission, its shadow rays, and then the next vertex. With a shadow catcher,
//! `catch_shadows` reads the hits before they are shaded.

mod catch_shadows;
mod first_hit;
mod intersect;
mod mega;
mod path;
mod shade_background;
mod shade_surface;
mod sort_hits;
mod start_paths;
mod state;
#[cfg(target_arch = "x86_64")]
mod streamed;
mod sum_radiance;
mod trace_shadows;
mod vertex;

use kernel_std::internal::opaque;
use kernel_std::math::Vec3;
use kernel_std::{Input, Plain, QueueId, arguments};
use tracer::SceneArg;
use tracer::camera::Camera;

pub use path::Path;
pub use state::State;

use crate::ListedArg;
use crate::bake::{Patch, Texel};
use crate::film::matte::Matte;

export! {
    kernels { sort_hits::SORT_HITS, sum_radiance::SUM_RADIANCE }
    families {
        start_paths::START_PATHS,
        intersect::INTERSECT,
        shade_background::SHADE_BACKGROUND,
        catch_shadows::CATCH_SHADOWS,
        shade_surface::SHADE_SURFACE,
        trace_shadows::TRACE_SHADOWS,
        mega::MEGA,
    }
}

/// The slots of paths whose ray is to be traced. A position in it is a place: see [`State`].
pub const RAYS: QueueId = QueueId(1);
/// The places of paths whose ray left the scene.
pub const MISSES: QueueId = QueueId(2);
/// The places of paths whose ray hit a surface: one with a plain material, and one with any other.
pub const HITS: [QueueId; 2] = [QueueId(3), QueueId(4)];
/// The places of shadow rays to trace. A path may have one in each, and they are traced in this order.
pub const SHADOWS: [QueueId; 2] = [QueueId(5), QueueId(6)];
/// The number of queues, the free one included.
pub const QUEUES: u32 = 7;

/// The planes of a sample, and of a pixel of the film, which has four floats for each.
pub mod plane {
    /// Radiance, and 1 for each sample.
    pub const COMBINED: u32 = 0;
    /// The base colour at the first hit, and 1 for each sample that had one.
    pub const ALBEDO: u32 = 1;
    /// The shading normal at the first hit, and its distance.
    pub const NORMAL_AND_DEPTH: u32 = 2;
    /// The planes with all passes. With the combined pass alone there is one.
    pub const ALL: u32 = 3;
    /// The planes that [`Job::GUIDES`](super::Job::GUIDES) adds last: an albedo, and a normal and depth.
    pub const GUIDES: u32 = 2;
}

/// The most indirect bounces.
pub const MAX_BOUNCES: u32 = 254;
/// One more than the largest sample index. A film's count of samples is exact up to here.
pub const MAX_SAMPLES: u32 = 1 << 24;

arguments! {
    /// The arguments that every stage gets.
    pub struct JobArg => Job {
        /// The scene that the paths cross.
        pub scene: SceneArg,
        /// In a bake, the texel of each item. If there are none, paths start at the camera.
        pub texels: Input<Texel>,
        /// The pieces of triangles that the texels cover.
        pub patches: Input<Patch>,
        /// The items that get samples.
        pub listed: ListedArg,
        /// The view of a render.
        pub camera: Plain<Camera>,
        /// Keys the random numbers.
        pub seed: u32,
        /// The indirect bounces: with 0, there is emission and direct light.
        pub bounces: u32,
        /// The constants of [`Job`], combined.
        pub flags: u32,
        /// The most that indirect light adds to a channel at a time, or infinity.
        pub clamp: f32,
        /// What weighs the light that arrives at the first surface: 0 for its BSDF. With [`Job::IRRADIANCE`], 1 takes
        /// the cosine out of that, and 2, 3 or 4 puts in its place the direction's x, y or z, moved to between 0 and 1.
        pub harmonic: u32,
        /// The planes for what shows through a pixel.
        pub matte: Plain<Matte>,
        /// The material that catches shadows, or [`NONE`](tracer::NONE).
        pub catcher: u32,
        /// Zero. It fills the last eight bytes.
        pub padding: u32,
    }
}

impl Job<'_> {
    /// The first surface is white and Lambertian, and emits nothing: the result is irradiance / π.
    pub const IRRADIANCE: u32 = 1;
    /// Light that reaches the first surface directly is left out.
    pub const INDIRECT_ONLY: u32 = 2;
    /// A sample's last planes are guides for a denoiser.
    pub const GUIDES: u32 = 4;
    /// Light that reaches the first surface straight from a lamp is left out.
    pub const NO_DIRECT_LAMPS: u32 = 8;
    /// Neighbouring texels [share a sequence](Texel::shared_sampler), for a picture that will be filtered.
    pub const BLUE_NOISE: u32 = 16;
    /// A sample has [all the passes](plane::ALL).
    pub const PASSES: u32 = 32;
    /// A catcher's shadow fades out towards the picture's border.
    pub const FADES: u32 = 64;

    /// Whether paths start on a surface, so that their first hit needs no ray.
    #[inline(always)]
    fn is_bake(&self) -> bool {
        !self.texels.is_empty()
    }

    /// Whether light counts that comes straight from its source to where a path scatters for the
    /// `bounce`th time, from 0.
    #[inline(always)]
    fn counts_light_at(&self, bounce: u32) -> bool {
        (bounce > 0) | (self.flags & Self::INDIRECT_ONLY == 0)
    }

    /// Whether the light counts that a path's ray finds.
    #[inline(always)]
    fn counts_light_along(&self, path: &Path) -> bool {
        path.bounce() == 0 || self.counts_light_at(path.bounce() - 1)
    }

    /// Light that reaches the `bounce`th scattering from its source. If it is indirect, it is dimmed to the
    /// clamp, and keeps its hue.
    #[inline(always)]
    fn clamped_at(&self, bounce: u32, radiance: Vec3) -> Vec3 {
        let largest = radiance.max_component();
        if (largest > self.clamp) & (bounce > 0) {
            // Otherwise the compiler divides ahead of the branch, and a GPU is slow to divide infinity.
            radiance * (opaque(self.clamp) / largest)
        } else {
            radiance
        }
    }

    /// The same for light that a path's ray finds.
    #[inline(always)]
    fn clamped_along(&self, path: &Path, radiance: Vec3) -> Vec3 {
        self.clamped_at(path.bounce().saturating_sub(1), radiance)
    }
}
