//! The files that a result goes to.

use std::path::{Path, PathBuf};

use kiln::{Display, Error, ImageFile, Picture, Result, Scene, ToneMap};
use pyo3::prelude::*;

use crate::keywords::Keywords;
use crate::worker::refuse;

/// What stands for a bake's tile or set in a file's name.
const LABELS: [&str; 3] = ["{udim}", "{material}", "{object}"];

pub struct Output {
    pub path: Option<PathBuf>,
    pub display: Display,
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    real(a).is_some_and(|a| Some(a) == real(b))
}

/// Refuses to write over a file that a scene was made of, but for `own`, or over the job's checkpoint.
pub fn spare_inputs(
    path: &Path,
    scene: &Scene,
    checkpoint: Option<&Path>,
    own: Option<&Path>,
) -> Result<()> {
    let mut inputs = scene
        .files()
        .into_iter()
        .filter(|&it| own.is_none_or(|own| !is_same_file(it, own)))
        .chain(checkpoint);
    match inputs.any(|input| is_same_file(path, input)) {
        true => Err(Error::Settings(format!("{} is both an input and an output", path.display()))),
        false => Ok(()),
    }
}

impl Output {
    pub fn take(keywords: &Keywords) -> PyResult<Self> {
        let mut display = Display::default();
        keywords.set("exposure", &mut display.exposure)?;
        if !display.exposure.is_finite() {
            return Err(refuse("the exposure must be a finite number"));
        }
        let maps = [("neutral", ToneMap::Neutral), ("agx", ToneMap::Agx), ("none", ToneMap::None)];
        keywords.choose("tonemap", &mut display.tone_map, maps)?;
        display.deep = match keywords.take("png_bits")?.unwrap_or(8) {
            bits @ (8 | 16) => bits == 16,
            bits => return Err(refuse(format!("png_bits must be 8 or 16, not {bits}"))),
        };
        keywords.set("half", &mut display.half)?;
        display.quality = keywords.take("quality")?;
        Ok(Self { path: keywords.take("output")?, display })
    }

    pub fn glb(&self) -> Option<&PathBuf> {
        self.path
            .as_ref()
            .filter(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("glb")))
    }

    fn has(&self, word: &str) -> bool {
        self.path.as_ref().is_some_and(|path| path.to_string_lossy().contains(word))
    }

    fn has_label(&self) -> bool {
        LABELS.iter().any(|word| self.has(word))
    }

    /// The file of a picture, found to be writable. A key is a pass, and may go on with a dot and a label.
    fn file(&self, key: &str) -> Result<Option<ImageFile>> {
        let key = key.replace(['/', '\\'], "_");
        let (pass, label) = key.split_once('.').filter(|_| self.has_label()).unwrap_or((&key, ""));
        let fill = |name: &str| {
            LABELS.iter().fold(name.replace("{pass}", pass), |name, word| name.replace(word, label))
        };
        let filled = |path: &PathBuf| path.to_str().map_or(path.clone(), |name| fill(name).into());
        self.path.as_ref().map(|path| ImageFile::new(filled(path))).transpose()
    }

    /// Refuses, before a job, pictures of these keys that could not be written after it.
    pub fn check(&self, keys: &[String], scene: &Scene, checkpoint: Option<&Path>) -> Result<()> {
        let refuse = |cause: &str| Err(Error::Settings(cause.into()));
        let mut files = Vec::new();
        for key in keys {
            files.extend(self.file(key)?);
        }
        let Some(first) = files.first() else { return Ok(()) };
        files.iter().try_for_each(|file| spare_inputs(file.path(), scene, checkpoint, None))?;
        let is_labelled = keys[0].contains('.');
        let is_shared = files[1..].iter().any(|file| file.path() == first.path());
        if self.has_label() && !is_labelled {
            refuse(
                "{udim}, {material} and {object} in the output's name need the keyword udim or sets",
            )
        } else if is_shared && (is_labelled || !first.is_exr()) {
            refuse("several pictures need {pass} in the output's name")
        } else if first.is_exr()
            && (self.display.exposure, self.display.tone_map) != Default::default()
        {
            refuse("an exposure and a tone map are not for an EXR, which holds linear radiance")
        } else {
            Ok(())
        }
    }

    /// Pictures that have one file are its layers.
    pub fn write(&self, named: &[(String, Picture)]) -> Result<()> {
        let is_layered = !self.has("{pass}") && !self.has_label();
        for layers in named.chunks(if is_layered { named.len().max(1) } else { 1 }) {
            if let Some(file) = self.file(&layers[0].0)? {
                file.write_layers(
                    &Vec::from_iter(layers.iter().map(|(_, picture)| picture)),
                    &self.display,
                )?;
            }
        }
        Ok(())
    }
}
