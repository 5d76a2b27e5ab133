//! Shader graphs, and their values at given points.

use std::path::PathBuf;

use kiln::ShaderPoint;
use kiln::scene::graph::{self, Graph};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::devices::Devices;
use crate::keywords::{Keywords, collect};
use crate::worker::{self, Interrupt, refuse};

#[derive(Debug)]
#[pyclass(frozen, module = "kiln._native")]
pub struct Shader(pub graph::Shader);

#[pymethods]
impl Shader {
    #[staticmethod]
    fn parse(py: Python, json: String) -> PyResult<Self> {
        worker::run(py, Interrupt::Leaves, None, move |_| {
            Ok(Self(graph::Shader::new(Graph::from_json(&json)?)?))
        })
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf, allow_outside_files: bool) -> PyResult<Self> {
        let mut options = kiln::scene::ImportOptions::default();
        options.allow_outside_files = allow_outside_files;
        worker::run(py, Interrupt::Leaves, None, move |_| {
            Ok(Self(graph::Shader::load(path, &options)?))
        })
    }

    /// Four floats for each point.
    fn evaluate<'py>(&self, given: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let (py, keywords) = (given.py(), Keywords::new(given)?);
        let (uvs, _) = keywords.rows("uv")?.ok_or_else(|| refuse("there are no points"))?;
        let (positions, normals, colors) =
            (keywords.rows("position")?, keywords.rows("normal")?, keywords.rows("color")?);
        let (devices, limit, progress) =
            (Devices::take(&keywords)?, keywords.take("memory_limit")?, keywords.progress()?);
        keywords.finish()?;
        let mut points = collect(uvs.into_iter().map(ShaderPoint::on_square))?;
        let shader = self.0.clone();
        let values = worker::run(py, Interrupt::Leaves, progress, move |watch| {
            points
                .iter_mut()
                .zip(positions.unwrap_or_default().0)
                .for_each(|(point, it)| point.position = it);
            points
                .iter_mut()
                .zip(normals.unwrap_or_default().0)
                .for_each(|(point, it)| point.normal = it);
            points
                .iter_mut()
                .zip(colors.unwrap_or_default().0)
                .for_each(|(point, it)| point.color = it);
            kiln::evaluate_at(&*devices.open_one()?, &shader, &points, limit, watch)
        })?;
        Ok(PyArray1::from_vec(py, values.into_flattened()))
    }
}
