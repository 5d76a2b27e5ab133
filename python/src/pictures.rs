//! Pictures as NumPy arrays.

use kiln::Picture;
use numpy::{PyArray1, PyArray3, PyArrayMethods, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use crate::keywords::rows;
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
