//! The files that `kiln bake` writes.

use std::io::Write;
use std::path::Path;

use kiln::{
    BakePass, BakeSettings, BakeTarget, Baked, Display, Error, ImageFile, OutputFile, Picture,
    Result, Scene,
};
use rayon::prelude::*;
use scene::GlbEdits;

use super::CheckArgs;
use super::names::{self, Tiles};
use crate::advice;
use crate::job::{EXAMPLE, ImportArgs};
use crate::output::OutputArgs;
use crate::paths::Paths;
use crate::terminal::say;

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
        let named = Tiles::in_name(output)?;
        let wanted = Tiles::of(settings.target);
        if let Some(in_mask) = checks.mask.as_deref().map(Tiles::in_name).transpose()?
            && in_mask != named.or(wanted)
            && let Some(Tiles { word, .. }) = named.or(wanted).or(in_mask)
        {
            return refuse(&format!("the output and the mask need {word} both or neither"));
        }
        let mut images = Vec::new();
        let mut glb = None;
        if args.ends_in("glb") {
            settings.check_glb()?;
            if let Some(Tiles { word, .. }) = named.filter(|it| it.target != BakeTarget::Udim) {
                return refuse(&format!(
                    "one GLB holds all texture sets; give --sets in place of {word}"
                ));
            }
            let Some(source) = source else {
                return refuse("a GLB is the scene with the bake attached; name it with --scene");
            };
            if source.path == Path::new(EXAMPLE) {
                return refuse("the built-in scene has no file to write back; bake it to an image");
            }
            glb = Some((OutputFile::new(output)?, source));
        } else if settings.target == BakeTarget::Vertices {
            return refuse("--vertex-colors needs an output that ends in .glb");
        } else if let Some(Tiles { word, kind, .. }) = wanted.filter(|_| wanted != named) {
            return refuse(&format!("a bake of {kind} needs {word} in the output's name"));
        } else if let Some(Tiles { word, .. }) =
            named.filter(|it| wanted.is_none() && names::has_sets(it.target))
        {
            return refuse(&format!(
                "the parts have no texture sets for {word}; bake them with --sets"
            ));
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
            self.check_tiles(&settings.tiles(scene)?, &[], paths)?;
        } else if names::has_sets(settings.target) {
            self.check_tiles(&[], &settings.sets(scene)?, paths)?;
        }
        Ok(())
    }

    /// The edits for the GLB, if there is one to write. It loses the high meshes that a base colour has replaced,
    /// unless it takes the place of `original`, the file that has them. The source is another file if it was unwrapped.
    pub fn edits<'s>(
        &self,
        baked: &Baked,
        scene: &'s mut Scene,
        settings: &BakeSettings,
        original: Option<&Path>,
    ) -> Option<Result<GlbEdits<'s>>> {
        let (file, source) = self.glb.as_ref()?;
        let real = |path: &Path| path.canonicalize().ok();
        let is_original =
            real(file.path()).is_some_and(|path| original.and_then(real) == Some(path));
        Some(baked.edits(scene, settings, &self.display).map(|mut edits| {
            if original != Some(source.path) {
                edits.prefer_first_uv_set();
            }
            if !is_original {
                edits.leave_out(&baked.replaced);
            } else if !baked.replaced.is_empty() {
                say("warning: the scene keeps its high meshes, which hide the bake; a GLB of another name has the low ones alone");
            }
            edits
        }))
    }

    /// Puts the file of each tile or set in the place of its pattern in `paths`, and finds it to be writable.
    pub fn check_tiles(&self, tiles: &[u32], sets: &[String], paths: &mut Paths) -> Result<()> {
        for file in
            self.images.iter().chain(&self.mask).filter(|file| names::is_pattern(file.path()))
        {
            paths.outputs.retain(|path| path != file.path());
            for label in names::labels(tiles, sets) {
                paths.outputs.push(names::fill(file, &label)?.path().into());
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
        let labels = names::labels(&baked.tiles, &baked.sets);
        let tiles = files
            .flat_map(|(file, pictures)| labels.iter().zip(pictures).map(move |it| (file, it)));
        written.par_extend(
            Vec::from_iter(tiles)
                .into_par_iter()
                .map(|(file, (label, picture))| names::fill(file, label)?.write(picture, display)),
        );
        written.extend(self.report.iter().map(|file| file.write_json(&baked.report)));

        if written.iter().all(Result::is_ok) {
            // A GLB's material has a factor for its emission.
            let is_scaled = |it: &Picture| self.glb.is_some() && it.pass() == BakePass::Emit.name();
            for pictures in passes() {
                if settings.target == BakeTarget::Vertices {
                    advice::warn_of_clamped_vertex_colors(&pictures[0]);
                } else if let Some(file) = self.images.first() {
                    advice::warn_of_clipping_in(file, pictures, display);
                } else if !is_scaled(&pictures[0]) {
                    advice::warn_of_png_clipping(pictures, display);
                }
                advice::hint_at_bake(pictures, may_have_lamps);
            }
        }
        written
    }
}
