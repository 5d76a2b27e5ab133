//! Kiln's renderer, baker and ray queries, with each codec as a feature. The `kiln` crate is this one
//! with all of them on. A program that reads and writes no files can leave them out:
//!
//! ```
//! use kiln_core::{DeviceSpec, RayQueries};
//!
//! let device = DeviceSpec::Auto.open(None)?;
//! let queries = RayQueries::new(&*device, &kiln_core::example_scene())?;
//! # Ok::<(), kiln_core::Error>(())
//! ```
//!
//! # Errors
//!
//! A job checks its settings and its scene before it uses a device, and no input causes a panic. Any
//! call that takes a device may also find it full or faulty. [`Error`] tells these apart.
#![forbid(unsafe_code)]
// What only an image writer uses is left over in a build without that writer.
#![cfg_attr(
    not(feature = "codecs"),
    allow(dead_code, unused_imports, unused_mut, unused_variables)
)]

pub extern crate scene_core as scene;

// The modules in the order of the data. Each uses only those before it, and `disjoint`, `error` and `limits`:
// devices, finish, write, trace, denoise, job, unwrap; render, bake and eval; stage, lightmap, dispatch and parity.

mod bake;
mod denoise;
mod devices;
mod disjoint;
mod dispatch;
mod error;
mod eval;
mod example;
mod finish;
mod job;
mod lightmap;
pub mod limits;
mod parity;
mod render;
mod stage;
mod trace;
mod unwrap;
mod write;

pub use bake::{
    BakePass, BakeReport, BakeSettings, BakeTarget, Baked, Green, HighToLow, IdSource, LightPaths,
    NormalSpace, TexelPlace, Texels, TrianglePlace, bake,
};
pub use denoise::Denoise;
#[cfg(feature = "download")]
pub use denoise::download::download_weights;
pub use denoise::weights::weights_folder;
pub use device_api::{self, Device, Mode, Outcome, Progress, Watch};
pub use devices::{DeviceList, DeviceSpec, list_devices};
pub use dispatch::Job;
pub use dispatch::merge::{MergeSettings, Merged, merge};
pub use error::{Error, Result};
pub use eval::denoise::{DenoiseSettings, denoise};
pub use eval::displace::{DisplaceSettings, Displaced, displace};
pub use eval::graph::{EvalSettings, evaluate, evaluate_sky};
pub use eval::points::{ShaderPoint, evaluate_at};
pub use eval::rays::{Answer, RayQueries, Strided};
pub use example::example_scene;
pub use finish::display::{Display, ToneMap};
pub use finish::picture::{Content, Picture};
pub use job::NUMERICS_VERSION;
pub use job::host_plan::HostPlan;
pub use job::part::Part;
pub use job::plan::MemoryPlan;
pub use job::runner::Runner;
pub use job::stats::{DevicePlan, DeviceStats, SpilledBuffer, Stats};
pub use kernel_scene;
pub use kernel_std::PixelFormat;
#[doc(inline)]
pub use kernels_ptx::query::{Hit, Ray, SurfaceHit};
pub use lightmap::Lightmaps;
pub use lightmap::hdr_file::HdrFile;
pub use lightmap::probes::Probes;
pub use lightmap::settings::LightmapSettings;
pub use parity::{
    Cause, Difference, ParityRun, PathStep, PinnedRun, parity, pinned_parity, replay, shader_parity,
};
pub use render::background::Background;
pub use render::film::Film;
pub use render::pass::RenderPass;
pub use render::renderer::Renderer;
pub use render::settings::RenderSettings;
pub use render::{Rendered, render};
pub use scene::{Environment, Scene};
pub use stage::lighting::Lighting;
pub use stage::motion::Motion;
pub use stage::sequence::Frames;
pub use stage::studio::studio_sky;
pub use stage::view::View;
pub use stage::{Staging, preview};
pub use trace::resident::ResidentScene;
pub use trace::settings::Tracing;
pub use unwrap::atlas::{Atlas, AtlasRect};
pub use unwrap::{UnwrapSettings, Unwrapped, unwrap};
pub use write::encoding::Encoding;
pub use write::file::OutputFile;
pub use write::image_file::ImageFile;
