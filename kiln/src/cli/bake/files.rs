//! The files that `kiln bake` writes.

use std::io::Write;
use std::path::Path;

use kiln::{
    BakeSettings, BakeTarget, Baked, Display, Error, ImageFile, OutputFile, Picture, Result, Scene,
};
use rayon::prelude::*;

use super::CheckArgs;
use crate::job::{EXAMPLE, ImportArgs};
use crate::output::OutputArgs;
use crate::terminal::say;

const UDIM: &str = "{udim}";

pub fn has_udim(path: &Path) -> bool {
    path.to_str().is_some_and(|path| path.contains(UDIM))
}

/// The file that a scene is read from.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a Path,
    pub import: &'a ImportArgs,
}

/// All of them, found to be writable before the bake.
pub struct Files<'a> {
    display: Display,
    /// One for each pass, or none with a GLB.
    images: Vec<ImageFile>,
    glb: Option<(OutputFile, Source<'a>)>,
    mask: Option<ImageFile>,
    report: Option<OutputFile>,
}

impl<'a> Files<'a> {
    pub fn new(
        args: &OutputArgs,
        checks: &CheckArgs,
        source: Option<Source<'a>>,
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

    pub fn write(&self, baked: &Baked, scene: &mut Scene, settings: &BakeSettings) -> Result<()> {
        let display = &self.display;
        if let Some((file, source)) = &self.glb {
            let edits = baked.edits(scene, settings, display)?;
            let glb = edits.apply(source.path, &source.import.options())?;
            file.write(|file| file.write_all(&glb))?;
        }
        self.images
            .par_iter()
            .zip(baked.pictures.par_chunks(baked.tiles.len()))
            .chain(self.mask.par_iter().zip([&baked.masks[..]]))
            .try_for_each(|(file, pictures)| write_tiles(file, &baked.tiles, pictures, display))?;
        self.report.iter().try_for_each(|file| file.write_json(&baked.report))
    }
}

/// Whether a PNG would lose more than noise of a picture: over a hundredth of its texels lie well
/// outside 0 to 1.
fn is_clipped(picture: &Picture) -> bool {
    let covered = picture.pixels().par_iter().with_min_len(4096).filter(|pixel| pixel[3] > 0.0);
    let outside = |pixel: &&[f32; 4]| pixel.iter().any(|value| !(-0.01..=1.05).contains(value));
    100 * covered.clone().filter(outside).count() > covered.count()
}

fn write_tiles(
    file: &ImageFile,
    tiles: &[u32],
    pictures: &[Picture],
    display: &Display,
) -> Result<()> {
    if let Some(picture) = pictures.iter().find(|picture| file.is_png() && is_clipped(picture)) {
        let pass = picture.pass();
        say(format_args!(
            "warning: {pass} has values outside 0 to 1, which a PNG clips; an EXR keeps them"
        ));
    }
    tiles.par_iter().zip(pictures).try_for_each(|(tile, picture)| match file.path().to_str() {
        Some(path) => {
            ImageFile::new(path.replace(UDIM, &tile.to_string()))?.write(picture, display)
        }
        None => file.write(picture, display),
    })
}
