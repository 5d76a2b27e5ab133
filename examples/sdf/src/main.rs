//! `sdf OUT.png [WIDTH [SAMPLES]]` renders a still life, on a GPU if there is one. Each second it
//! stops, writes the picture so far, and goes on.

use std::error::Error;
use std::fs::File;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use device_api::Device;
use sdf::{Renderer, Scene, Settings};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: sdf OUT.png [WIDTH [SAMPLES]]")?;
    let mut number = |default: u16| arguments.next().map_or(Ok(default), |text| text.parse());
    let width = u32::from(number(640)?);
    let samples = u32::from(number(64)?);
    let size = [width, width * 9 / 16];

    let device: Box<dyn Device> = match device_cuda::CudaDevice::new(0) {
        Ok(gpu) => Box::new(gpu),
        Err(error) => {
            eprintln!("{error}");
            Box::new(device_cpu::CpuDevice::new(None)?)
        }
    };
    let settings = Settings { size, samples, mode: None, memory_limit: None };
    let mut renderer = Renderer::new(&*device, &Scene::still_life(), settings)?;
    let mode = renderer.pipeline().mode();
    let bytes = renderer.plan().bytes();
    eprintln!("{}, {mode} mode, {bytes} bytes", device.info().name);

    loop {
        let stop = Instant::now() + Duration::from_secs(1);
        let outcome = renderer.run(&mut |_| match Instant::now() < stop {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        })?;
        write_png(&path, size, &renderer.radiance())?;
        eprintln!("{} of {} samples", outcome.progress.done, outcome.progress.total);
        if outcome.is_complete() {
            return Ok(());
        }
    }
}

fn write_png(path: &str, size: [u32; 2], radiance: &[[f32; 3]]) -> Result<(), Box<dyn Error>> {
    #[allow(clippy::disallowed_methods, reason = "only the file depends on it, not the film")]
    let byte = |linear: &f32| (linear.powf(1.0 / 2.2) * 255.0).round() as u8;
    let mut encoder = png::Encoder::new(File::create(path)?, size[0], size[1]);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&radiance.as_flattened().iter().map(byte).collect::<Vec<_>>())?;
    Ok(writer.finish()?)
}
