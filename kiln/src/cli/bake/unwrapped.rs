//! `--unwrap`: the bake is of a copy of the scene's file, in which each baked object has a second UV set.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use kiln::{BakeSettings, OutputFile, Result, Scene, UnwrapSettings};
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
        Self::new(source, bake.size, paths, |scene| baked_objects(scene, bake))
    }

    /// `objects` gives the instances to lay out.
    pub fn new(
        source: SceneFile,
        size: [u32; 2],
        paths: &mut Paths,
        objects: impl FnOnce(&Scene) -> Result<BTreeSet<usize>>,
    ) -> Result<Self> {
        require_file(source.path)?;
        let mut settings = UnwrapSettings::default();
        settings.size = Some(size);
        settings.fills_page = true;
        settings.keeps_uvs = false;
        // A texture of a prop has mipmaps.
        settings.padding = settings.padding.max(size[0].min(size[1]) / 512);
        settings.check()?;

        let mut scene = source.import.load(source.path)?;
        let objects = objects(&scene)?;
        for (index, instance) in scene.instances.iter_mut().enumerate() {
            instance.lightmap.receives = Some(objects.contains(&index));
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

/// Those that the bake will take, once they have UVs.
fn baked_objects(scene: &Scene, bake: &BakeSettings) -> Result<BTreeSet<usize>> {
    let high = bake.high_to_low.clone().unwrap_or_default();
    let others = scene.find_instances_of_each(&[high.sources, high.cages].concat())?.concat();
    let is_low = |&index: &usize| {
        let instance = &scene.instances[index];
        let names = [&instance.name, &scene.meshes[instance.mesh].name].map(|it| it.to_lowercase());
        let is_named_low = names.iter().any(|name| name.contains("_low"))
            && !["_high", "_cage"].iter().any(|role| names[0].contains(role));
        if high.match_names { is_named_low } else { !others.contains(&index) }
    };
    if bake.objects.is_empty() {
        return Ok((0..scene.instances.len()).filter(is_low).collect());
    }
    let found = bake.objects.iter().zip(scene.find_instances_of_each(&bake.objects)?);
    let found = found.flat_map(|(name, all)| all.into_iter().map(move |index| (name, index)));
    Ok(found.filter(|(name, it)| scene.is_named(*it, name) || is_low(it)).map(|it| it.1).collect())
}
