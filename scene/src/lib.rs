//! Scenes for Kiln's path tracer: plain data, read from glTF or built from slices.
//!
//! ```
//! use scene::glam::DAffine3;
//! use scene::{Instance, Material, Mesh, Primitive, Scene};
//!
//! let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
//! let mut scene = Scene::default(); // or Scene::load("scene.glb")?
//! scene.materials.push(Material::diffuse([0.8, 0.2, 0.1]));
//! scene.meshes.push(Mesh::new("sail", [Primitive::new(corners, [[0, 1, 2]], 0)]));
//! scene.instances.push(Instance::new("sail", 0, DAffine3::IDENTITY));
//! scene.validate()?;
//! assert_eq!(scene.triangle_count(), 1);
//! # Ok::<(), scene::Error>(())
//! ```
//!
//! This crate is `scene-core` with every codec turned on.
//!
//! # Errors
//!
//! Bad input gives an [`Error`] that names the element and the cause. No input causes a panic.
#![forbid(unsafe_code)]

pub use scene_core::*;
