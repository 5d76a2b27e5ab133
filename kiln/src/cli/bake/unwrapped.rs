//! `--unwrap`: the bake is of a copy of the scene's file, in which each baked object has a second UV set.

use std::io::Write;
use std::path::PathBuf;

use kiln::{BakeSettings, OutputFile, Result, UnwrapSettings};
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
    pub fn new(source: SceneFile, bake: &BakeSettings, paths: &mut Paths) -> Result<Self> {
        require_file(source.path)?;
        let mut settings = UnwrapSettings::default();
        settings.objects = bake.objects.clone();
        settings.size = Some(bake.size);
        settings.fills_page = true;
        settings.keeps_uvs = false;
        // A texture of a prop has mipmaps.
        settings.padding = settings.padding.max(bake.size[0].min(bake.size[1]) / 512);
        settings.check()?;

        let mut scene = source.import.load(source.path)?;
        scene.instances.iter_mut().for_each(|instance| instance.lightmap.receives = Some(true));
        if let Some(high) = &bake.high_to_low {
            for other in
                scene.find_instances_of_each(&[&high.sources[..], &high.cages].concat())?.concat()
            {
                scene.instances[other].lightmap.receives = Some(false);
            }
            for instance in scene.instances.iter_mut().filter(|_| high.match_names) {
                let names = [&instance.name, &scene.meshes[instance.mesh].name];
                let is_low = names.iter().any(|name| name.to_lowercase().contains("_low"));
                let is_other =
                    ["_high", "_cage"].iter().any(|role| names[0].to_lowercase().contains(role));
                instance.lightmap.receives = Some(is_low && !is_other);
            }
        }
        let options = source.import.options();
        paths.add_inputs(scene.files());
        paths.add_inputs(scene::GlbEdits::new(&scene).check(source.path, &options)?);
        let glb = kiln::unwrap(&scene, &settings)?
            .pack()?
            .separate_edits(&scene)
            .apply(source.path, &options)?;

        let unwritten = |cause| kiln::Error::Output { path: std::env::temp_dir(), cause };
        let folder = tempfile::tempdir().map_err(unwritten)?;
        let path = folder.path().join("unwrapped.glb");
        OutputFile::new(&path)?.write(|file| file.write_all(&glb))?;
        Ok(Self { path, warnings: scene.warnings, _folder: folder })
    }
}
