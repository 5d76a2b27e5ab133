//! Files into the model: glTF scenes, their textures, and environments.

mod environment;
mod files;
mod gltf;
mod graph;
mod openexr;
mod picture;

use std::path::Path;

use rayon::prelude::*;

pub use self::gltf::GlbEdits;
use crate::Scene;
use crate::error::{Result, Within};

/// Choices for [`Scene::load_with`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// Lets the scene refer to files outside its own folder. Addresses are refused even so.
    pub allow_outside_files: bool,
    /// The index of the glTF scene to read, in place of the file's default or first one.
    pub scene: Option<usize>,
}

impl Scene {
    /// Reads a glTF or GLB file. What is ignored or repaired is listed in [`Scene::warnings`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &ImportOptions::default())
    }

    /// [`Scene::load`] with options.
    pub fn load_with(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        let path = path.as_ref();
        gltf::load(path, options).within(|| path.display())
    }
}

/// Maps in parallel. Of several errors the first in the list wins, whatever the threads do.
fn try_map<I, T>(items: I, map: impl Fn(I::Item) -> Result<T> + Sync + Send) -> Result<Vec<T>>
where
    I: IntoParallelIterator,
    T: Send,
{
    items.into_par_iter().map(map).collect::<Vec<_>>().into_iter().collect()
}
