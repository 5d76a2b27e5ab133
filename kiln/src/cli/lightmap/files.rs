//! The files of a lit level: its GLB, and those that are named after it.

use std::io::Write;
use std::path::{Path, PathBuf};

use kiln::{
    BakeSettings, Baked, Display, HdrFile, ImageFile, Lightmaps, OutputFile, Picture, Result, Scene,
};
use rayon::prelude::*;

use crate::advice;
use crate::bake::{CheckArgs, SceneFile};
use crate::paths::Paths;
use crate::terminal::say;
use crate::unwrap::glb_file;

const HARMONICS: [&str; 4] = ["sh-c", "sh-x", "sh-y", "sh-z"];

#[derive(Debug, clap::Args)]
pub struct FileArgs {
    /// Also write a level's pages beside OUT with their full range: as half EXR, Radiance or KTX2
    #[arg(long, value_name = "F[,F...]", value_delimiter = ',', value_parser = ["exr", "hdr", "ktx2"])]
    hdr: Vec<String>,
    /// Write each node's page, scale and offset beside OUT, as JSON; any other pages bring it too
    #[arg(long)]
    manifest: bool,
}

impl FileArgs {
    pub fn is_given(&self) -> bool {
        !self.hdr.is_empty() || self.manifest
    }
}

/// What a level's bake gives, which decides the names of its files.
#[derive(Clone, Copy)]
pub struct Contents {
    pub pages: usize,
    pub has_mask: bool,
    pub has_harmonics: bool,
    pub has_probes: bool,
}

/// A file beside the GLB.
#[derive(Clone, Copy)]
enum Beside {
    Page(usize),
    ShadowMask(usize),
    Harmonic(usize, usize),
    Probes,
    Cubes,
    Manifest,
}

pub struct LevelFiles<'a> {
    glb: OutputFile,
    args: &'a FileArgs,
    checks: &'a CheckArgs,
    source: SceneFile<'a>,
}

impl<'a> LevelFiles<'a> {
    pub fn new(
        output: &Path,
        args: &'a FileArgs,
        checks: &'a CheckArgs,
        source: SceneFile<'a>,
    ) -> Result<Self> {
        checks.mask.as_ref().map(ImageFile::new).transpose()?;
        checks.report.as_ref().map(OutputFile::new).transpose()?;
        Ok(Self { glb: glb_file(output)?, args, checks, source })
    }

    fn beside(&self, contents: Contents) -> Vec<(Beside, PathBuf)> {
        let mut formats = Vec::from_iter(self.args.hdr.iter().map(String::as_str));
        formats.sort_unstable();
        formats.dedup();
        // Harmonics have signs, which Radiance's format lacks.
        let mut signed = Vec::from_iter(formats.iter().copied().filter(|&format| format != "hdr"));
        signed.extend(signed.is_empty().then_some("exr"));
        let mut all = Vec::new();
        for page in 0..contents.pages {
            all.extend(
                formats.iter().map(|format| (Beside::Page(page), format!("{page}.{format}"))),
            );
            all.extend(
                contents.has_mask.then(|| (Beside::ShadowMask(page), format!("shadow.{page}.png"))),
            );
            for (index, name) in HARMONICS.iter().enumerate().filter(|_| contents.has_harmonics) {
                let file =
                    |format| (Beside::Harmonic(page, index), format!("{name}.{page}.{format}"));
                all.extend(signed.iter().map(file));
            }
        }
        all.extend(
            (self.args.manifest || !all.is_empty()).then(|| (Beside::Manifest, "json".into())),
        );
        if contents.has_probes {
            all.extend([
                (Beside::Probes, "probes.json".into()),
                (Beside::Cubes, "probes.ktx2".into()),
            ]);
        }
        all.into_iter()
            .map(|(what, ending)| (what, self.glb.path().with_extension(ending)))
            .collect()
    }

    /// The mask of faults. That of each further page has the page's number before its ending.
    fn masks(&self, pages: usize) -> impl Iterator<Item = PathBuf> {
        let numbered = |mask: &Path, page: usize| match page {
            0 => mask.into(),
            _ => mask.with_extension(format!(
                "{page}.{}",
                mask.extension().unwrap_or_default().display()
            )),
        };
        self.checks
            .mask
            .iter()
            .flat_map(move |mask| (0..pages).map(move |page| numbered(mask, page)))
    }

    /// Finds the files that these contents need to be writable, and none of them to be one of `paths`.
    pub fn check(&self, contents: Contents, mut paths: Paths) -> Result<()> {
        let beside = self.beside(contents).into_iter().map(|(_, path)| path);
        let more = Vec::from_iter(beside.chain(self.masks(contents.pages).skip(1)));
        paths.outputs.extend(more.iter().cloned());
        paths.check()?;
        more.into_iter().try_for_each(|path| OutputFile::new(path).map(drop))
    }

    /// Tries each file, and says what is amiss with the light.
    pub fn write(
        &self,
        mut baked: Baked,
        settings: &BakeSettings,
        scene: &mut Scene,
    ) -> Result<Vec<Result<()>>> {
        let (masks, report) = (std::mem::take(&mut baked.masks), baked.report.clone());
        let lit = Lightmaps::new(baked, settings)?;
        let glb = lit.edits(scene)?.apply(self.source.path, &self.source.import.options());
        let mut written = vec![
            glb.map_err(Into::into).and_then(|glb| self.glb.write(|file| file.write_all(&glb))),
        ];

        let image =
            |path, picture: &Picture| ImageFile::new(path)?.write(picture, &Display::default());
        let scene = &*scene;
        let probes = || lit.probes.as_ref().expect("only probes have these files");
        written.par_extend(self.beside(Contents::of(&lit)).into_par_iter().map(|(what, path)| {
            match what {
                Beside::Page(page) => HdrFile::new(path)?.write(&lit.pages[page]),
                Beside::ShadowMask(page) => image(path, &lit.shadow_masks[page]),
                Beside::Harmonic(page, index) => {
                    HdrFile::new(path)?.write(&lit.harmonics[page][index])
                }
                Beside::Probes => {
                    OutputFile::new(path)?.write(|file| Ok(serde_json::to_writer(file, probes())?))
                }
                Beside::Cubes => HdrFile::new(path)?.write_volume(probes()),
                Beside::Manifest => OutputFile::new(path)?.write_json(&lit.manifest(scene)),
            }
        }));
        written
            .extend(self.masks(lit.pages.len()).zip(&masks).map(|(path, mask)| image(path, mask)));
        written.extend(
            self.checks.report.iter().map(|path| OutputFile::new(path)?.write_json(&report)),
        );

        if lit.clipped_texels > 0 {
            say(format_args!(
                "warning: {} texels are clipped in the GLB, so that darker ones do not band; --hdr keeps them",
                lit.clipped_texels
            ));
        }
        if lit.shadow_masks.is_empty() {
            advice::hint_at_bake(&lit.pages, !scene.lights.is_empty());
        }
        Ok(written)
    }
}

impl Contents {
    fn of(lit: &Lightmaps) -> Self {
        Self {
            pages: lit.pages.len(),
            has_mask: !lit.shadow_masks.is_empty(),
            has_harmonics: !lit.harmonics.is_empty(),
            has_probes: lit.probes.is_some(),
        }
    }

    /// No less than a merged bake gives.
    pub fn at_most(baked: &Baked) -> Self {
        Self { pages: baked.tiles.len(), has_mask: true, has_harmonics: true, has_probes: true }
    }
}
