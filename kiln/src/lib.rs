//! Renders and bakes glTF on CUDA or on the CPU, with the same bits on both.
//!
//! ```
//! use kiln::{DeviceSpec, RenderSettings};
//!
//! let device = DeviceSpec::Auto.open(None)?;
//! let scene = kiln::example_scene(); // or kiln::Scene::load("scene.glb")?
//! let mut settings = RenderSettings::default();
//! (settings.size, settings.tracing.samples) = ([64, 36], 4);
//! let rendered = kiln::render(&*device, &scene, &settings, &mut ())?;
//! assert_eq!(rendered.pictures[0].pixels().len(), 64 * 36);
//! # Ok::<(), kiln::Error>(())
//! ```
//!
//! A [`Runner`] does the same within a memory limit, from a checkpoint, on several devices or in
//! parts. A [`Renderer`] adds samples in steps, shows the picture meanwhile, and follows a scene that
//! changes. [`RayQueries`] only traces. To build another renderer, start at [`device_api`].
//!
//! # Errors
//!
//! A job checks its settings and its scene before it uses a device, and no input causes a panic. Any
//! call that takes a device may also find it full or faulty. [`Error`] tells these apart.
#![forbid(unsafe_code)]

mod bake;
mod device;
mod displace;
mod error;
mod evaluate;
mod example;
mod file;
mod film;
mod host;
mod image_file;
mod job;
mod parity;
mod picture;
mod rays;
mod render;
mod renderer;
mod settings;
mod stats;
mod tracer;

pub use bake::{
    BakePass, BakeReport, BakeSettings, BakeTarget, Baked, Green, HighToLow, IdSource, LightPaths,
    NormalSpace, TexelPlace, Texels, TrianglePlace, bake,
};
pub use device::{DeviceList, DeviceSpec, list_devices};
pub use device_api::{self, Device, Mode, Outcome, Progress, Watch};
pub use displace::{DisplaceSettings, Displaced, displace};
pub use error::{Error, Result};
pub use evaluate::{EvalSettings, evaluate, evaluate_sky};
pub use example::example_scene;
pub use file::OutputFile;
pub use film::{Film, RenderPass};
pub use image_file::{Display, ImageFile, ToneMap};
pub use job::{Job, MergeSettings, Merged, NUMERICS_VERSION, Part, Runner, merge};
pub use kernel_std::PixelFormat;
#[doc(inline)]
pub use kernels_ptx::query::{Hit, Ray};
pub use parity::{Cause, Difference, ParityRun, PathStep, parity, replay, shader_parity};
pub use picture::{Content, Picture};
pub use rays::RayQueries;
pub use render::{RenderSettings, Rendered, render};
pub use renderer::Renderer;
pub use scene::{self, Environment, Scene};
pub use settings::{Tracing, limits};
pub use stats::{DevicePlan, DeviceStats, Stats};

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
