//! The files that `kiln bake` writes.

use std::io::Write;
use std::path::Path;

use kiln::{BakeSettings, BakeTarget, Baked, Display, Error, ImageFile, OutputFile, Result, Scene};
use rayon::prelude::*;
use scene::GlbEdits;

use super::CheckArgs;
use crate::advice;
use crate::job::{EXAMPLE, ImportArgs};
use crate::output::OutputArgs;
use crate::paths::Paths;

const UDIM: &str = "{udim}";

pub fn has_udim(path: &Path) -> bool {
    path.to_str().is_some_and(|path| path.contains(UDIM))
}

/// The file that a scene is read from.
#[derive(Clone, Copy)]
pub struct SceneFile<'a> {
    pub path: &'a Path,
    pub import: &'a ImportArgs,
}

/// All of them, found to be writable before the bake.
pub struct BakeFiles<'a> {
    display: Display,
    /// One for each pass, or none with a GLB.
    images: Vec<ImageFile>,
    glb: Option<(OutputFile, SceneFile<'a>)>,
    mask: Option<ImageFile>,
    report: Option<OutputFile>,
}

impl<'a> BakeFiles<'a> {
    pub fn new(
        args: &OutputArgs,
        checks: &CheckArgs,
        source: Option<SceneFile<'a>>,
        settings: &BakeSettings,
    ) -> Result<Self> {
        let output = &args.output;
        let refuse = |cause: &str| Err(Error::Settings(cause.into()));
        if checks.mask.iter().chain([output]).filter_map(|path| path.parent()).any(has_udim) {
            return refuse("{udim} belongs in a file's name, not in a folder's");
        }
        if checks.mask.as_deref().is_some_and(|mask| has_udim(mask) != has_udim(output)) {
            return refuse("the output and the mask need {udim} both or neither");
        }
        let mut images = Vec::new();
        let mut glb = None;
        if args.ends_in("glb") {
            settings.check_glb()?;
            let Some(source) = source else {
                return refuse("a GLB is the scene with the bake attached; name it with --scene");
            };
            if source.path == Path::new(EXAMPLE) {
                return refuse("the built-in scene has no file to write back; bake it to an image");
            }
            glb = Some((OutputFile::new(output)?, source));
        } else if settings.target == BakeTarget::Vertices {
            return refuse("--vertex-colors needs an output that ends in .glb");
        } else if settings.target == BakeTarget::Udim && !has_udim(output) {
            return refuse("a bake of UDIM tiles needs {udim} in the output's name");
        } else if args.ends_in("exr") || args.ends_in("png") {
            let passes: Vec<_> = settings.passes.iter().map(|pass| pass.name()).collect();
            images = args.images(&passes)?;
        } else {
            let path = scene::printable(&output.to_string_lossy());
            return refuse(&format!("the output {path} must end in .exr, .png or .glb"));
        }
        Ok(Self {
            display: args.display(),
            images,
            glb,
            mask: checks.mask.as_ref().map(ImageFile::new).transpose()?,
            report: checks.report.as_ref().map(OutputFile::new).transpose()?,
        })
    }

    /// Finds, before the bake, what would stop the writing: an old image that a GLB lacks, say, or a
    /// UDIM tile whose file cannot be made. Adds the files that this shows to `paths`.
    pub fn check(
        &self,
        scene: &mut Scene,
        settings: &BakeSettings,
        paths: &mut Paths,
    ) -> Result<()> {
        if let Some((_, source)) = &self.glb {
            paths.add_inputs(settings.check_write_back(
                scene,
                source.path,
                &source.import.options(),
            )?);
        }
        if settings.target == BakeTarget::Udim {
            self.check_tiles(&settings.tiles(scene)?, paths)?;
        }
        Ok(())
    }

    /// The edits for the GLB, if there is one to write.
    pub fn edits<'s>(
        &self,
        baked: &Baked,
        scene: &'s mut Scene,
        settings: &BakeSettings,
    ) -> Option<Result<GlbEdits<'s>>> {
        self.glb.as_ref().map(|_| baked.edits(scene, settings, &self.display))
    }

    /// Puts the file of each tile in the place of its pattern in `paths`, and finds it to be writable.
    pub fn check_tiles(&self, tiles: &[u32], paths: &mut Paths) -> Result<()> {
        for file in self.images.iter().chain(&self.mask).filter(|file| has_udim(file.path())) {
            paths.outputs.retain(|path| path != file.path());
            for &tile in tiles {
                paths.outputs.push(tile_file(file, tile)?.path().into());
            }
        }
        Ok(())
    }

    /// Tries each file, and says what is amiss with its picture.
    pub fn write(
        &self,
        baked: &Baked,
        edits: Option<Result<GlbEdits>>,
        settings: &BakeSettings,
        may_have_lamps: bool,
    ) -> Vec<Result<()>> {
        let display = &self.display;
        let write_glb = |((file, source), edits): (&(OutputFile, SceneFile), Result<GlbEdits>)| {
            let glb = edits?.apply(source.path, &source.import.options())?;
            file.write(|file| file.write_all(&glb))
        };
        let mut written = Vec::from_iter(self.glb.as_ref().zip(edits).map(write_glb));
        let passes = || baked.pictures.chunks(baked.tiles.len());
        let files =
            self.images.iter().zip(passes()).chain(self.mask.iter().zip([&baked.masks[..]]));
        let tiles = files.flat_map(|(file, pictures)| {
            baked.tiles.iter().zip(pictures).map(move |it| (file, it))
        });
        written.par_extend(
            Vec::from_iter(tiles)
                .into_par_iter()
                .map(|(file, (&tile, picture))| tile_file(file, tile)?.write(picture, display)),
        );
        written.extend(self.report.iter().map(|file| file.write_json(&baked.report)));

        if written.iter().all(Result::is_ok) {
            for pictures in passes() {
                if settings.target == BakeTarget::Vertices {
                    advice::warn_of_clamped_vertex_colors(&pictures[0]);
                } else if self.images.iter().all(ImageFile::is_png) {
                    advice::warn_of_png_clipping(pictures, display);
                }
                advice::hint_at_bake(pictures, may_have_lamps);
            }
        }
        written
    }
}

fn tile_file(pattern: &ImageFile, tile: u32) -> Result<ImageFile> {
    match pattern.path().to_str().filter(|path| path.contains(UDIM)) {
        Some(path) => ImageFile::new(path.replace(UDIM, &tile.to_string())),
        None => Ok(pattern.clone()),
    }
}
