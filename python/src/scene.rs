//! A scene that Python may change while jobs run on what it was before.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use kiln::Lighting;
use kiln::scene::ImportOptions;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use crate::edit::Edit;
use crate::keywords::Keywords;
use crate::options;
use crate::worker::{self, Interrupt, lock, raise};

#[derive(Debug)]
#[pyclass(frozen, module = "kiln._native")]
pub struct Scene {
    state: Mutex<State>,
    origin: Option<(PathBuf, ImportOptions)>,
}

#[derive(Debug)]
struct State {
    scene: Arc<kiln::Scene>,
    /// If not, it has the usual one for its lamps.
    has_own_sky: bool,
    /// Whether more than its light has changed.
    is_edited: bool,
}

impl Scene {
    fn of(
        mut scene: kiln::Scene,
        has_own_sky: bool,
        origin: Option<(PathBuf, ImportOptions)>,
    ) -> Self {
        if !has_own_sky {
            scene.environment = Lighting::usual_sky(&scene);
        }
        Self { state: State { scene: scene.into(), has_own_sky, is_edited: false }.into(), origin }
    }

    pub fn current(&self) -> Arc<kiln::Scene> {
        lock(&self.state).scene.clone()
    }

    /// Its file and how that was read, unless more than its light has changed since.
    pub fn origin(&self) -> Option<(PathBuf, ImportOptions)> {
        self.origin.clone().filter(|_| !lock(&self.state).is_edited)
    }
}

#[pymethods]
impl Scene {
    #[staticmethod]
    fn built_in(is_example: bool) -> Self {
        Self::of(
            if is_example { kiln::example_scene() } else { Default::default() },
            is_example,
            None,
        )
    }

    #[staticmethod]
    fn load(path: PathBuf, given: &Bound<PyDict>) -> PyResult<Self> {
        let keywords = Keywords::new(given)?;
        let options = options::import(&keywords)?;
        keywords.finish()?;
        worker::run(given.py(), Interrupt::Leaves, None, move |_| {
            let scene = kiln::Scene::load_with(&path, &options)?;
            scene.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
            // The working directory may change before the file is read again.
            Ok(Self::of(scene, false, Some((std::path::absolute(&path).unwrap_or(path), options))))
        })
    }

    /// Returns the index of what it has added or changed.
    fn edit(&self, kind: &str, given: &Bound<PyDict>) -> PyResult<usize> {
        let edit = Edit::new(kind, given, || self.current())?;
        let mut state = lock(&self.state);
        let State { scene, has_own_sky, is_edited } = &mut *state;
        let scene = Arc::make_mut(scene);
        let is_sky = matches!(edit, Edit::Sky { .. });
        let is_light = is_sky || matches!(edit, Edit::Light(..));
        let index = edit.apply(scene);
        *has_own_sky |= is_sky && index.is_ok();
        *is_edited |= !is_light && index.is_ok();
        if !*has_own_sky {
            scene.environment = Lighting::usual_sky(scene);
        }
        drop(state);
        index.map_err(raise)
    }

    fn add_camera(&self, given: &Bound<PyDict>) -> PyResult<usize> {
        let camera = crate::edit::camera(given)?;
        let mut state = lock(&self.state);
        let cameras = &mut Arc::make_mut(&mut state.scene).cameras;
        cameras.push(camera);
        Ok(cameras.len() - 1)
    }

    /// As JSON.
    fn describe(&self) -> String {
        let scene = self.current();
        json!({
            "objects": Vec::from_iter(scene.instances.iter().map(|it| &it.name)),
            "materials": Vec::from_iter(scene.materials.iter().map(|it| &it.name)),
            "cameras": Vec::from_iter(scene.cameras.iter().map(|it| &it.name)),
            "triangles": scene.triangle_count(),
        })
        .to_string()
    }

    fn bounds(&self, py: Python) -> PyResult<Option<[[f64; 3]; 2]>> {
        let scene = self.current();
        worker::run(py, Interrupt::Leaves, None, move |_| {
            Ok(scene.bounds().map(|it| [it.min.into(), it.max.into()]))
        })
    }
}
