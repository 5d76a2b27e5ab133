//! Keeps a command from writing over its inputs, or two things to one file.

use std::fs;
use std::path::{Path, PathBuf};

use kiln::{Error, Result};

/// The files that a command names.
#[derive(Default)]
pub struct Paths {
    /// The glTF file that it works on. A GLB may take its place, since that keeps all of it.
    pub scene: Option<PathBuf>,
    pub inputs: Vec<PathBuf>,
    pub outputs: Vec<PathBuf>,
    /// The output that is the scene with changes.
    pub new_scene: Option<PathBuf>,
}

impl Paths {
    pub fn check(&self) -> Result<()> {
        let outputs = self.outputs.iter().chain(&self.new_scene);
        let scene = self.scene.as_deref().and_then(identity);
        let is_replaced = scene == self.new_scene.as_deref().and_then(identity);
        let mut inputs: Vec<_> = self.inputs.iter().filter_map(|path| identity(path)).collect();
        inputs.extend(scene.filter(|_| !is_replaced));
        let mut written = Vec::new();
        for (path, file) in outputs.filter_map(|path| Some((path, identity(path)?))) {
            let name = scene::printable(&path.to_string_lossy());
            if inputs.contains(&file) {
                return Err(Error::Settings(format!("{name} is both an input and an output")));
            }
            if written.contains(&file) {
                return Err(Error::Settings(format!("two outputs are one file, {name}")));
            }
            written.push(file);
        }
        Ok(())
    }
}

/// The same for every way to name one file, whether or not it is there yet. A pipe or a device has
/// none, and nor has a file in a missing folder.
fn identity(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return fs::canonicalize(path).ok().filter(|file| file.is_file());
    }
    let path = std::path::absolute(path).ok()?;
    Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
}
