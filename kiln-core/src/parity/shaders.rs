//! Checks that a device gives the CPU's bits for shader graphs and extended materials.

use device_api::{Device, Mode};
use scene::Environment;

use super::compare;
use crate::eval::graph::sky_map;
use crate::example::shaded;
use crate::{
    Content, DisplaceSettings, EvalSettings, ParityRun, Picture, RenderSettings, Result, Tracing,
    displace, evaluate, parity, render,
};

/// [`parity`] for the kernels that a plain scene never runs: a graph's three evaluation types, and
/// all jobs on a built-in scene with graphs and every lobe. It renders panes and nested volumes too.
pub fn shader_parity(
    devices: &[&dyn Device],
    size: [u32; 2],
    tracing: Tracing,
) -> Result<Vec<ParityRun>> {
    let color = shaded::shader("color");
    let height = shaded::shader("height");
    let settings = EvalSettings { size, samples: 2, seed: tracing.seed, ..EvalSettings::default() };
    let sky = |device: &dyn Device| sky_map(device, &color, &settings, &mut ());
    let mut scene = shaded::scene();
    let Some(&first) = devices.first() else { return Ok(Vec::new()) };
    let mut map = sky(first)?;
    map.rotation_radians = 1.0;
    scene.environment = Environment::Map(map);

    let mut runs = parity(devices, &scene, size, tracing)?;
    runs.iter_mut().for_each(|run| run.job.insert_str(0, "extended "));
    for (job, scene) in [
        ("layered render", shaded::layered()),
        ("render with every lobe", shaded::with_all_lobes()),
        ("render through panes", shaded::glazed(false)),
        ("render with shadows through glass", shaded::glazed(true)),
    ] {
        runs.extend(compare(job, devices, &[Mode::Mega, Mode::Split], |device, mode| {
            let tracing = Tracing { mode: Some(mode), ..tracing };
            let settings = RenderSettings { size, tracing, ..RenderSettings::default() };
            Ok(super::quietly(|| render(device, &scene, &settings, &mut ()))?.pictures)
        })?);
    }
    runs.extend(compare("eval", devices, &[Mode::Mega], |device, _| {
        Ok(evaluate(device, &color, &settings, &mut ())?.pictures)
    })?);
    runs.extend(compare("background", devices, &[Mode::Mega], |device, _| {
        Ok(vec![picture("sky", size, &sky(device)?.radiance)])
    })?);
    let jar = scene.find_instances("Jar")?;
    runs.extend(compare("displace", devices, &[Mode::Mega], |device, _| {
        let parts = displace(device, &scene, &jar, &height, &DisplaceSettings::default(), &mut ())?;
        let positions = &parts[0].geometry.positions;
        Ok(vec![picture("positions", [positions.len() as u32, 1], positions)])
    })?);
    Ok(runs)
}

fn picture(name: &'static str, size: [u32; 2], values: &[[f32; 3]]) -> Picture {
    Picture::new(
        name,
        Content::Data,
        size,
        values.iter().map(|&[x, y, z]| [x, y, z, 1.0]).collect(),
    )
}
