//! The denoisers at 1920×1080, and Intel's library beside them on a CPU.

use std::time::Instant;

use anyhow::Result;
use device_api::DeviceKind;
use kiln::{Denoise, DenoiseSettings, Picture, RenderPass, RenderSettings, Renderer};
use oidn_oracle::{self as oidn, Filter};

use crate::{Bench, median, table};

pub fn run(bench: &Bench, smoke: bool) -> Result<()> {
    let scene = kiln::example_scene();
    let mut settings = RenderSettings::default();
    settings.size = if smoke { [16, 9] } else { [1920, 1080] };
    settings.passes = vec![RenderPass::Combined, RenderPass::Albedo, RenderPass::Normal];
    settings.tracing.samples = 2;
    settings.tracing.bounces = 1;
    let noisy = kiln::render(bench.device, &scene, &settings, &mut ())?.pictures;
    let intel = oidn::folder().filter(|_| bench.device.info().kind == DeviceKind::Cpu);
    let folder = tempfile::tempdir()?;
    if let Some(libraries) = oidn::folder() {
        oidn::copy_weights(&libraries, folder.path());
        settings.weights = Some(folder.path().into());
    }

    let mut columns =
        vec!["Denoiser", "A film on the device", "A picture of the host, with set-up"];
    columns.extend(intel.as_ref().map(|_| "Intel's library"));
    table::start("Milliseconds to denoise", &columns);
    for &method in Denoise::ALL {
        settings.denoise = Some(method);
        let mut renderer = match Renderer::new(bench.device, &scene, &settings) {
            Err(error @ kiln::Error::Weights(_)) => {
                eprintln!("{} is skipped: {error}", method.name());
                continue;
            }
            renderer => renderer?,
        };
        let _ = renderer.run(&mut ())?;
        let mut times = vec![time(|| renderer.denoised().map(drop))?];
        drop(renderer);

        let mut alone = DenoiseSettings::default();
        (alone.method, alone.weights) = (method, settings.weights.clone());
        let guides = Some([&noisy[1], &noisy[2]]);
        times.push(time(|| {
            kiln::denoise(bench.device, &noisy[0], guides, &alone, &mut ()).map(drop)
        })?);

        if let Some(libraries) = intel.as_ref().filter(|_| method != Denoise::Filter) {
            let inputs = &Vec::from_iter(noisy.iter().map(Picture::pixels));
            let is_fast = method == Denoise::NeuralSmall;
            let filter =
                Filter { kind: c"RT", switch: c"hdr", is_fast, size: settings.size, inputs };
            let (_, mut seconds) = filter.run(libraries, 3);
            seconds.sort_by(f64::total_cmp);
            times.push(1e3 * seconds[1]);
        }
        table::row(method.name(), &times);
    }
    Ok(())
}

fn time(mut run: impl FnMut() -> kiln::Result<()>) -> Result<f64> {
    let once = || {
        let start = Instant::now();
        run()?;
        Ok(1e3 * start.elapsed().as_secs_f64())
    };
    median(once, |&milliseconds| milliseconds)
}
