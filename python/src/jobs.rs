//! Renders, denoising and parity.

use std::sync::Arc;

use device_cpu::CpuDevice;
use kiln::{Denoise, DenoiseSettings, Device, DeviceSpec, Rendered, Staging, Tracing};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use crate::devices::Devices;
use crate::keywords::Keywords;
use crate::options::{self, Light, Machine};
use crate::output::Output;
use crate::pictures::{self, Pixels};
use crate::scene::Scene;
use crate::worker::{self, Interrupt, raise};

/// Pictures by name, and JSON of the rest.
pub type Named<'py> = (Vec<(String, Pixels<'py>)>, String);

#[pyfunction]
pub fn render<'py>(
    scene: &Scene,
    is_preview: bool,
    given: &Bound<'py, PyDict>,
) -> PyResult<Named<'py>> {
    let (py, keywords) = (given.py(), Keywords::new(given)?);
    let (mut staging, mut settings) =
        if is_preview { Staging::preview() } else { Default::default() };
    let (machine, mut light, output) =
        (Machine::take(&keywords)?, Light::take(&keywords)?, Output::take(&keywords)?);
    settings.tracing.samples = machine.samples().unwrap_or(settings.tracing.samples);
    options::shot(&keywords, &mut staging, &mut settings)?;
    staging.has_studio &= light.sky.is_none();
    staging.added_lamps = if is_preview { light.added_lamps() } else { 0 };
    light.sky = light.sky.or(staging.has_studio.then(options::studio));
    let progress = keywords.progress()?;
    keywords.finish()?;

    let mut scene = scene.current();
    let (named, stats) = worker::run(py, Interrupt::Leaves, progress, move |watch| {
        light.apply(&mut scene)?;
        let keys = Vec::from_iter(settings.passes.iter().map(|pass| pass.name().into()));
        output.check(&keys, &scene, machine.checkpoint.as_deref())?;
        let devices = machine.devices.open()?;
        options::stage(staging, &*devices[0], machine.memory_limit, &mut scene, &mut settings)?;
        let Rendered { pictures, stats, .. } =
            machine.runner(&devices).render(&scene, &settings, watch)?;
        let named = pictures::by_pass(pictures);
        output.write(&named).map(|()| (named, stats))
    })?;
    Ok((pictures::arrays(py, named)?, json!({"stats": stats}).to_string()))
}

#[pyfunction]
pub fn denoise<'py>(given: &Bound<'py, PyDict>) -> PyResult<Pixels<'py>> {
    let (py, keywords) = (given.py(), Keywords::new(given)?);
    let picture =
        |name| keywords.take(name)?.map(|array| pictures::picture(name, &array)).transpose();
    let (Some(noisy), albedo, normal) =
        (picture("picture")?, picture("albedo")?, picture("normal")?)
    else {
        return Err(worker::refuse("there is no picture"));
    };
    if albedo.is_some() != normal.is_some() {
        return Err(worker::refuse("an albedo and a normal go together"));
    }
    let mut settings = DenoiseSettings::default();
    keywords.choose(
        "denoise",
        &mut settings.method,
        Denoise::ALL.iter().map(|&it| (it.name(), it)),
    )?;
    keywords.set("lightmap", &mut settings.is_lightmap)?;
    (settings.weights, settings.memory_limit) =
        (keywords.take("weights")?, keywords.take("memory_limit")?);
    let devices = Devices::take(&keywords)?;
    keywords.finish()?;
    let mut clean = worker::run(py, Interrupt::Leaves, None, move |watch| {
        let guides = albedo.as_ref().zip(normal.as_ref()).map(Into::into);
        kiln::denoise(&*devices.open_one()?, &noisy, guides, &settings, watch)
    })?;
    pictures::array(py, clean.pictures.remove(0))
}

/// The runs, as JSON.
#[pyfunction]
pub fn parity(scene: Option<&Scene>, given: &Bound<PyDict>) -> PyResult<String> {
    let (py, keywords) = (given.py(), Keywords::new(given)?);
    let spec: DeviceSpec =
        keywords.take::<String>("device")?.as_deref().unwrap_or("cuda").parse().map_err(raise)?;
    let size = keywords.size("size")?.unwrap_or([160, 90]);
    let mut tracing = Tracing::default();
    tracing.samples = keywords.take("samples")?.unwrap_or(16);
    keywords.set("bounces", &mut tracing.bounces)?;
    keywords.set("seed", &mut tracing.seed)?;
    let light = Light::take(&keywords)?;
    keywords.finish()?;

    let own = scene.map(Scene::current);
    worker::run(py, Interrupt::Leaves, None, move |watch| {
        let is_built_in = own.is_none();
        let mut scene = own.unwrap_or_else(|| Arc::new(kiln::example_scene()));
        light.apply(&mut scene)?;
        let other: Box<dyn Device> = match spec {
            DeviceSpec::Cpu => Box::new(CpuDevice::baseline(Some(1))?),
            // A check that fell back to the CPU would pass without having seen a GPU.
            DeviceSpec::Auto => DeviceSpec::Cuda(0).open(None)?,
            _ => spec.open(None)?,
        };
        let devices = [&CpuDevice::new(None)?, &*other];
        let mut runs = kiln::parity(&devices, &scene, size, tracing)?;
        let mut all = Vec::new();
        if is_built_in && !watch.is_cancelled() {
            runs.extend(kiln::shader_parity(&devices, size, tracing)?);
            for device in devices {
                all.extend(kiln::pinned_parity(device)?.into_iter().map(|run| {
                    let difference = (run.digest != run.expected).then(|| format!("the pinned digest is {}", run.expected));
                    let job = format!("pinned {}", run.job);
                    json!({"job": job, "device": device.info().name, "kernel": "auto", "digest": run.digest, "difference": difference})
                }));
            }
        }
        all.extend(runs.into_iter().map(|run| {
            let difference = run.difference.map(|it| it.to_string());
            json!({"job": run.job, "device": run.device, "kernel": run.mode.to_string(), "digest": run.digest, "difference": difference})
        }));
        Ok(json!(all).to_string())
    })
}
