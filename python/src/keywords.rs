//! A call's keyword arguments. Each is taken by whatever reads it, and one that is left over is an error.

use numpy::{Element, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::worker::{OutOfMemoryError, refuse};

pub struct Keywords<'py>(Bound<'py, PyDict>);

/// A value, or several.
#[derive(FromPyObject)]
enum Names {
    One(String),
    Several(Vec<String>),
}

impl<'py> Keywords<'py> {
    pub fn new(given: &Bound<'py, PyDict>) -> PyResult<Self> {
        given.copy().map(Self)
    }

    pub fn py(&self) -> Python<'py> {
        self.0.py()
    }

    /// `None` counts as not given.
    pub fn object(&self, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        let value = self.0.call_method1("pop", (name, self.py().None()))?;
        Ok((!value.is_none()).then_some(value))
    }

    pub fn take<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        self.object(name)?.map(|value| convert(name, &value)).transpose()
    }

    /// Replaces a default if the keyword is given.
    pub fn set<T: FromPyObjectOwned<'py>>(&self, name: &str, field: &mut T) -> PyResult<()> {
        self.take(name).map(|value| value.into_iter().for_each(|value| *field = value))
    }

    /// The same for one of some named values.
    pub fn choose<'a, T>(
        &self,
        name: &str,
        field: &mut T,
        choices: impl IntoIterator<Item = (&'a str, T)>,
    ) -> PyResult<()> {
        if let Some(word) = self.take::<String>(name)? {
            *field = one_of(name, &word, choices)?;
        }
        Ok(())
    }

    /// A string, or a sequence of them.
    pub fn names(&self, name: &str) -> PyResult<Option<Vec<String>>> {
        Ok(self.take(name)?.map(|names| match names {
            Names::One(one) => vec![one],
            Names::Several(all) => all,
        }))
    }

    /// A width and a height, or one number for both.
    pub fn size(&self, name: &str) -> PyResult<Option<[u32; 2]>> {
        let size = |value: Bound<'py, PyAny>| match value.len() {
            Ok(_) => convert(name, &value),
            Err(_) => convert(name, &value).map(|side| [side; 2]),
        };
        self.object(name)?.map(size).transpose()
    }

    /// A copy of a C-contiguous array whose last axis has `N` values, and its other axes.
    pub fn rows<T: Element + bytemuck::Pod, const N: usize>(
        &self,
        name: &str,
    ) -> PyResult<Option<Rows<T, N>>> {
        self.take(name)?.map(|array| rows(name, &array)).transpose()
    }

    pub fn progress(&self) -> PyResult<Option<Bound<'py, PyAny>>> {
        match self.object("progress")? {
            Some(value) if !value.is_callable() => {
                Err(PyTypeError::new_err("progress must be callable"))
            }
            progress => Ok(progress),
        }
    }

    pub fn finish(self) -> PyResult<()> {
        match self.0.keys().iter().next() {
            Some(name) => {
                Err(PyTypeError::new_err(format!("unexpected keyword argument {}", name.repr()?)))
            }
            None => Ok(()),
        }
    }
}

pub type Rows<T, const N: usize> = (Vec<[T; N]>, Vec<usize>);

pub fn rows<T: Element + bytemuck::Pod, const N: usize>(
    name: &str,
    array: &PyReadonlyArrayDyn<T>,
) -> PyResult<Rows<T, N>> {
    match array.shape().split_last() {
        Some((&last, rest)) if last == N && array.is_c_contiguous() => {
            Ok((collect(array.as_slice()?.as_chunks().0.iter().copied())?, rest.into()))
        }
        _ => Err(refuse(format!(
            "{name} must have {N} values along its last axis, and has the shape {:?}",
            array.shape()
        ))),
    }
}

/// Python goes on if the host has no room for these.
pub fn collect<T>(values: impl ExactSizeIterator<Item = T>) -> PyResult<Vec<T>> {
    let (mut all, count) = (Vec::new(), values.len());
    all.try_reserve_exact(count).map_err(|_| {
        OutOfMemoryError::new_err(format!("the host has no room for {count} records"))
    })?;
    all.extend(values);
    Ok(all)
}

/// An error says which argument it is about.
pub fn convert<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    value: &Bound<'py, PyAny>,
) -> PyResult<T> {
    value.extract::<T>().map_err(|error| {
        let (py, error): (_, PyErr) = (value.py(), error.into());
        let message = format!("{name}: {}", error.value(py));
        if error.is_instance_of::<PyTypeError>(py) {
            PyTypeError::new_err(message)
        } else {
            refuse(message)
        }
    })
}

pub fn one_of<'a, T>(
    name: &str,
    word: &str,
    choices: impl IntoIterator<Item = (&'a str, T)>,
) -> PyResult<T> {
    let (words, values): (Vec<_>, Vec<_>) = choices.into_iter().unzip();
    let found = words.iter().zip(values).find(|(own, _)| **own == word);
    found
        .map(|(_, value)| value)
        .ok_or_else(|| refuse(format!("{name} must be one of {}, not {word:?}", words.join(", "))))
}
