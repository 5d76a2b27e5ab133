//! A render that stays on its device.

use std::sync::{Arc, Mutex};

use kiln::{RenderSettings, Staging, Watch};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::devices::Devices;
use crate::edit::{self, Edit, Source};
use crate::keywords::Keywords;
use crate::options::{self, Light};
use crate::pictures::{self, Pixels};
use crate::scene::Scene;
use crate::worker::{self, Interrupt, raise};

#[derive(Debug)]
#[pyclass(frozen, module = "kiln._native")]
pub struct Renderer(Arc<Mutex<kiln::Renderer<'static>>>);

/// To wait could be to wait for the very call whose callback this is.
fn busy<T>(_: T) -> kiln::Error {
    kiln::Error::Settings("the renderer is in use by another call".into())
}

impl Source for &Renderer {
    fn read<T>(
        &self,
        read: impl FnOnce(&kiln::Scene) -> Result<T, kiln::scene::Error>,
    ) -> PyResult<T> {
        let result = self.0.try_lock().map_err(busy).and_then(|it| Ok(read(it.scene().scene())?));
        result.map_err(raise)
    }
}

impl Renderer {
    fn with<T: Send + 'static>(
        &self,
        py: Python,
        progress: Option<Bound<PyAny>>,
        work: impl FnOnce(&mut kiln::Renderer, &mut dyn Watch) -> kiln::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let own = self.0.clone();
        worker::run(py, Interrupt::Waits, progress, move |watch| {
            work(&mut *own.try_lock().map_err(busy)?, watch)
        })
    }
}

#[pymethods]
impl Renderer {
    #[new]
    fn new(scene: &Scene, given: &Bound<PyDict>) -> PyResult<Self> {
        let keywords = Keywords::new(given)?;
        let (mut staging, mut settings) = (Staging::default(), RenderSettings::default());
        options::shot(&keywords, &mut staging, &mut settings)?;
        let (devices, light, limit) =
            (Devices::take(&keywords)?, Light::take(&keywords)?, keywords.take("memory_limit")?);
        let is_dynamic = keywords.take("dynamic")? == Some(true);
        keywords.finish()?;
        let mut scene = scene.current();
        worker::run(given.py(), Interrupt::Leaves, None, move |_| {
            let device = devices.open_one()?;
            light.apply(&mut scene)?;
            if is_dynamic {
                Arc::make_mut(&mut scene).dynamic = true;
            }
            options::stage(staging, &*device, limit, &mut scene, &mut settings)?;
            Ok(Self(Arc::new(kiln::Renderer::owning(device, &scene, &settings, limit)?.into())))
        })
    }

    fn run(&self, py: Python, progress: Option<Bound<PyAny>>) -> PyResult<()> {
        self.with(py, progress, |renderer, watch| renderer.run(watch).map(drop))
    }

    /// Returns whether the picture is complete. No signal stops a frame, so it takes at most a second.
    fn frame(&self, py: Python, seconds: f64) -> PyResult<bool> {
        let budget = options::seconds("a frame's time", if seconds > 1.0 { 1.0 } else { seconds })?;
        self.with(py, None, move |renderer, _| Ok(renderer.frame(budget)?.is_complete()))
    }

    fn pictures<'py>(&self, py: Python<'py>) -> PyResult<Vec<(String, Pixels<'py>)>> {
        pictures::arrays(
            py,
            pictures::by_pass(self.with(py, None, |renderer, _| renderer.pictures())?),
        )
    }

    fn configure(&self, given: &Bound<PyDict>) -> PyResult<()> {
        let keywords = Keywords::new(given)?;
        let (size, samples) = (keywords.size("size")?, keywords.take::<u32>("samples")?);
        keywords.finish()?;
        self.with(given.py(), None, move |renderer, _| {
            let mut settings = renderer.settings().clone();
            settings.region = settings.region.filter(|_| size.is_none());
            settings.size = size.unwrap_or(settings.size);
            settings.tracing.samples = samples.unwrap_or(settings.tracing.samples);
            renderer.set_settings(&settings)
        })
    }

    fn set_camera(&self, given: &Bound<PyDict>) -> PyResult<()> {
        let camera = edit::camera(given)?;
        self.with(given.py(), None, move |renderer, _| renderer.set_camera(&camera))
    }

    fn edit(&self, kind: &str, given: &Bound<PyDict>) -> PyResult<usize> {
        let edit = Edit::new(kind, given, self)?;
        self.with(given.py(), None, move |renderer, _| renderer.edit(|editor| edit.apply(editor)))
    }
}
