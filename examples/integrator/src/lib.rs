//! Runs the integrator's kernel on a scene.
#![forbid(unsafe_code)]

use integrator_kernels::{INTEGRATE, ViewArg};
use kernel_std::math::Vec4;
use kernel_std::{Plain, Ptx};
use kiln::device_api::{Buffer, KernelSet, Samples, ShaderEval};
use kiln::scene::Camera;
use kiln::{Device, ResidentScene, Result};

pub const PTX: Ptx = kernel_std::include_ptx!("integrator-kernels");

/// The mean radiance of each pixel, row by row, and the mean number of its rays.
pub fn render(
    device: &dyn Device,
    scene: &ResidentScene,
    camera: &Camera,
    size @ [width, height]: [u32; 2],
    samples: u32,
) -> Result<Vec<Vec4>> {
    let kernel = device.load(&KernelSet::new(PTX).with(&INTEGRATE))?.function(&INTEGRATE)?;
    let view = ViewArg { scene: scene.arg()?, camera: Plain(camera.for_kernel(size)), seed: 0 };
    let pixels: Vec<_> = (0..width * height).map(|i| [i % width, i / width]).collect();
    let sums = Buffer::zeroed(device, "sums", pixels.len())?;
    let pixels = Buffer::upload(device, "pixels", &pixels)?;
    let samples_wanted = Samples::fresh(0..samples);
    let job = ShaderEval::new(&kernel, &pixels, &sums, view, 0..sums.len(), samples_wanted);
    let _ = device.shader_eval(job, &mut ())?;
    let sums = sums.to_vec(&mut *device.queue()?)?;
    Ok(sums.into_iter().map(|sum| sum * (1.0 / samples as f32)).collect())
}
