//! Scenes for Kiln's path tracer, with each codec as a feature. The `scene` crate is this one with
//! all of them on.
//!
//! ```
//! use scene_core::glam::DAffine3;
//! use scene_core::{Instance, Material, Mesh, Primitive, Scene};
//!
//! let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
//! let mut scene = Scene::default(); // or Scene::load("scene.glb")?
//! scene.materials.push(Material::diffuse([0.8, 0.2, 0.1]));
//! scene.meshes.push(Mesh::new("sail", [Primitive::new(corners, [[0, 1, 2]], 0)]));
//! scene.instances.push(Instance::new("sail", 0, DAffine3::IDENTITY));
//! scene.validate()?;
//! # Ok::<(), scene_core::Error>(())
//! ```
//!
//! # The way of the data
//!
//! | Folder | Job |
//! | --- | --- |
//! | `read` | Files into the model: glTF, skies and shader graphs |
//! | `model` | The [`Scene`] as plain host data, its validation and its fingerprint |
//! | `pack` | The model into the arrays that kernels read: the BVH build, light tables and the upload |
//! | `live` | A scene that stays on a device: its [`Editor`], and the upload of what has changed |
//! | `write` | A glTF file back into a GLB, with a bake or a displacement |
//!
//! Below those, `gltf` has what the reader and the writer share, `convert` makes glTF of OBJ, PLY, STL
//! and FBX for both, `codec` decodes pictures, and [`graph`] compiles shader graphs.
//!
//! # Errors
//!
//! Bad input gives an [`Error`] that names the element and the cause. No input causes a panic.
#![forbid(unsafe_code)]
// What only a codec calls is unused in a build without that codec.
#![cfg_attr(not(feature = "codecs"), allow(dead_code, unused_variables))]

mod codec;
mod convert;
mod digests;
mod error;
mod files;
mod gltf;
pub mod graph;
// What `kiln` plans the host's memory with. It is not stable.
#[doc(hidden)]
pub mod host;
pub mod limits;
mod live;
mod memory;
mod model;
mod options;
mod pack;
mod read;
mod texture;
mod write;

pub use error::{Error, Place, printable};
pub use glam;
#[doc(hidden)]
pub use live::LiveScene;
pub use live::{Editor, Element, Handle};
pub use model::*;
pub use options::ImportOptions;
// What `kiln` needs to bring a scene to its kernels. It follows them, and is not stable.
#[doc(hidden)]
pub use pack::{DeviceScene, PackOptions, Packed, PackedShader};
pub use read::{Pose, Poses};
#[doc(hidden)]
pub use read::{files_named_by, pixels::load_pixels};
pub use texture::{Filter, Image, Pixels, Texture, Wrap};
pub use write::GlbEdits;
// What `kiln` writes its lightmaps and baked materials with. It is not stable.
#[doc(hidden)]
pub use write::lightmaps::{AtlasEdit, CornerUvs, Placement};
#[doc(hidden)]
pub use write::maps::Maps;
