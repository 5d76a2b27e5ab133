//! What the reader and the writer share of glTF: its JSON, its buffers, and which of its nodes and
//! meshes become a scene's instances and meshes.

pub(crate) mod accessor;
pub(crate) mod animation;
mod budget;
pub(crate) mod container;
#[cfg(feature = "draco")]
mod draco;
pub(crate) mod extensions;
pub(crate) mod hierarchy;
pub(crate) mod json;
mod keyframes;
mod list_lengths;
#[cfg(feature = "meshopt")]
mod meshopt;
pub(crate) mod objects;
pub(crate) mod packed_uvs;
pub(crate) mod schema;
mod slips;
pub(crate) mod source;
pub(crate) mod used_materials;
pub(crate) mod uv_sets;
pub(crate) mod variants;
pub(crate) mod vertices;
pub(crate) mod warnings;
