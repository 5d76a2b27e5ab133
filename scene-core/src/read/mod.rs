//! Files into the model: glTF scenes, skies and shader graphs.

mod environment;
mod gltf;
mod graph;
pub(crate) mod pixels;

use std::path::Path;

pub(crate) use self::gltf::copy_transforms;
pub use self::gltf::files_named_by;
pub use self::gltf::poses::{Pose, Poses};
use crate::error::{Result, Within};
use crate::{ImportOptions, Scene};

impl Scene {
    /// Reads a glTF or GLB file, or the geometry and vertex colours of an OBJ, PLY, STL or FBX file.
    /// What is ignored or repaired is listed in [`Scene::warnings`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &ImportOptions::default())
    }

    /// [`Scene::load`] with options.
    pub fn load_with(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        let path = path.as_ref();
        gltf::load(path, options).within(|| path.display())
    }
}
