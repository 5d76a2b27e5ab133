//! Renders and bakes glTF on CUDA or on the CPU, with the same bits on both.
//!
//! ```
//! use kiln::{DeviceSpec, RenderSettings};
//!
//! let device = DeviceSpec::Auto.open(None)?;
//! let scene = kiln::example_scene(); // or kiln::Scene::load("scene.glb")?
//! let mut settings = RenderSettings::default();
//! settings.size = [64, 36];
//! settings.tracing.samples = 4;
//! let rendered = kiln::render(&*device, &scene, &settings, &mut ())?;
//! assert_eq!(rendered.pictures[0].pixels().len(), 64 * 36);
//! # Ok::<(), kiln::Error>(())
//! ```
//!
//! A [`Runner`] does the same within a memory limit, from a checkpoint, on several devices or in
//! parts. A [`Renderer`] adds samples in steps, shows the picture meanwhile, and follows a scene that
//! changes. [`RayQueries`] only traces. To build another renderer, start at [`device_api`].
//!
//! This crate is `kiln-core` with every codec turned on, and the `kiln` command.
//!
//! # Errors
//!
//! A job checks its settings and its scene before it uses a device, and no input causes a panic. Any
//! call that takes a device may also find it full or faulty. [`Error`] tells these apart.
#![forbid(unsafe_code)]

pub use kiln_core::*;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
