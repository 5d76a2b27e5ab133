//! `--unwrap`: the bake is of a copy of the scene's file, in which each baked object has a second UV set.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use kiln::{Atlas, BakeSettings, OutputFile, Result, Scene};
use tempfile::TempDir;

use super::SceneFile;
use crate::paths::Paths;
use crate::unwrap::require_file;

/// That copy, which lasts as long as this does.
pub struct Unwrapped {
    pub path: PathBuf,
    /// Those of the original, which tell what the copy lacks.
    pub warnings: Vec<String>,
    _folder: TempDir,
}

impl Unwrapped {
    /// Adds the files that it reads to `paths`.
    pub fn for_bake(source: SceneFile, bake: &BakeSettings, paths: &mut Paths) -> Result<Self> {
        Self::new(source, bake.size, paths, |scene| bake.objects_to_unwrap(scene))
    }

    /// `objects` gives the instances to lay out.
    pub fn new(
        source: SceneFile,
        size: [u32; 2],
        paths: &mut Paths,
        objects: impl FnOnce(&Scene) -> Result<BTreeSet<usize>>,
    ) -> Result<Self> {
        require_file(source.path)?;
        let mut scene = source.import.load(source.path)?;
        let objects = objects(&scene)?;
        let options = source.import.options();
        paths.add_inputs(scene.files());
        paths.add_inputs(scene::GlbEdits::new(&scene).check(source.path, &options)?);
        let atlas = Atlas::filling(&mut scene, &objects, size)?;
        let glb = atlas.separate_edits(&scene).apply(source.path, &options)?;

        let unwritten = |cause| kiln::Error::Output { path: std::env::temp_dir(), cause };
        let folder = tempfile::tempdir().map_err(unwritten)?;
        let path = folder.path().join("unwrapped.glb");
        OutputFile::new(&path)?.write(|file| file.write_all(&glb))?;
        Ok(Self { path, warnings: scene.warnings, _folder: folder })
    }
}
