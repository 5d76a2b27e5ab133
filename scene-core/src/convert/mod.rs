//! OBJ, PLY, STL and FBX into a glTF document in memory, which is then read and edited like any other.
//!
//! Each format's reader fills a `mesh::Model` with polygons as the file has them. `mesh` makes
//! triangles, normals and glTF of that, in the same way for all four.

#[cfg(feature = "fbx")]
mod fbx;
mod format;
#[cfg(any(feature = "fbx", feature = "obj", feature = "ply", feature = "stl"))]
mod mesh;
#[cfg(feature = "obj")]
mod obj;
#[cfg(feature = "ply")]
mod ply;
#[cfg(feature = "stl")]
mod stl;
#[cfg(any(feature = "fbx", feature = "obj", feature = "ply", feature = "stl"))]
mod text;

pub(crate) use self::format::Format;
use crate::error::{Result, with_codec};
use crate::files::FileRange;
use crate::gltf::warnings::Warnings;

impl Format {
    /// The JSON and the one buffer of a glTF file that shows the same. Objects with no name get the file's.
    pub fn convert(self, file: &FileRange, warnings: &Warnings) -> Result<(String, Vec<u8>)> {
        let name = &file.path().file_stem().unwrap_or_default().to_string_lossy();
        match self {
            Self::Obj => {
                with_codec!("obj", "OBJ", obj::read(file, warnings)?.into_gltf(name, warnings))
            }
            Self::Ply => {
                with_codec!("ply", "PLY", ply::read(file, warnings)?.into_gltf(name, warnings))
            }
            Self::Stl { is_binary } => {
                with_codec!(
                    "stl",
                    "STL",
                    stl::read(file, is_binary, warnings)?.into_gltf(name, warnings)
                )
            }
            Self::Fbx { is_binary } => {
                with_codec!(
                    "fbx",
                    "FBX",
                    fbx::read(file, is_binary, warnings)?.into_gltf(name, warnings)
                )
            }
        }
    }
}
