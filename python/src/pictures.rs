//! Pictures on their way to files and to NumPy.

use std::path::PathBuf;

use kiln::{Display, ImageFile, Picture, ToneMap};
use numpy::{PyArray1, PyArray3, PyArrayMethods, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use crate::keywords::{Keywords, rows};
use crate::worker::{raise, refuse};

pub type Pixels<'py> = Bound<'py, PyArray3<f32>>;

/// The array takes the picture's memory over.
pub fn array(py: Python, picture: Picture) -> PyResult<Pixels> {
    let [width, height] = picture.size().map(|side| side as usize);
    PyArray1::from_vec(py, picture.into_pixels().into_flattened()).reshape([height, width, 4])
}

pub fn arrays(py: Python, named: Vec<(String, Picture)>) -> PyResult<Vec<(String, Pixels)>> {
    named.into_iter().map(|(name, picture)| Ok((name, array(py, picture)?))).collect()
}

pub fn by_pass(pictures: Vec<Picture>) -> Vec<(String, Picture)> {
    pictures.into_iter().map(|picture| (picture.pass().into(), picture)).collect()
}

/// The size and the pixels of an array of rows.
pub fn image<T: numpy::Element + bytemuck::Pod, const N: usize>(
    name: &str,
    array: &PyReadonlyArrayDyn<T>,
) -> PyResult<([u32; 2], Vec<[T; N]>)> {
    let (pixels, shape) = rows(name, array)?;
    match shape[..] {
        [height, width] => {
            Ok(([width, height].map(|side| side.try_into().unwrap_or(u32::MAX)), pixels))
        }
        _ => Err(refuse(format!("{name} must have rows, columns and channels"))),
    }
}

pub fn picture(name: &str, array: &PyReadonlyArrayDyn<f32>) -> PyResult<Picture> {
    let (size, pixels) = image(name, array)?;
    Picture::from_pixels(size, pixels).map_err(raise)
}

/// The file that a result goes to as well, if any.
pub struct Output {
    pub path: Option<PathBuf>,
    pub display: Display,
}

impl Output {
    pub fn take(keywords: &Keywords) -> PyResult<Self> {
        let mut display = Display::default();
        keywords.set("exposure", &mut display.exposure)?;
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

    /// The file of a picture, found to be writable.
    fn file(&self, name: &str) -> kiln::Result<Option<ImageFile>> {
        let filled = |path: &PathBuf| {
            path.to_str().map_or(path.clone(), |it| it.replace("{pass}", name).into())
        };
        self.path.as_ref().map(|path| ImageFile::new(filled(path))).transpose()
    }

    fn names_passes(&self) -> bool {
        self.path.as_ref().is_some_and(|path| path.to_string_lossy().contains("{pass}"))
    }

    /// Refuses, before a job, what could not be written after it.
    pub fn check(&self, passes: &[&str]) -> kiln::Result<()> {
        let files = passes.iter().map(|pass| self.file(pass)).collect::<kiln::Result<Vec<_>>>()?;
        if passes.len() > 1
            && !self.names_passes()
            && files[0].as_ref().is_some_and(|it| !it.is_exr())
        {
            return Err(kiln::Error::Settings(
                "several passes need {pass} in the output's name, or an EXR".into(),
            ));
        }
        Ok(())
    }

    /// `{pass}` stands for each picture's name. Without it, all are the layers of one file.
    pub fn write(&self, named: &[(String, Picture)]) -> kiln::Result<()> {
        for layers in named.chunks(if self.names_passes() { 1 } else { named.len().max(1) }) {
            if let Some(file) = self.file(&layers[0].0.replace(['/', '\\'], "_"))? {
                file.write_layers(
                    &Vec::from_iter(layers.iter().map(|(_, picture)| picture)),
                    &self.display,
                )?;
            }
        }
        Ok(())
    }
}
