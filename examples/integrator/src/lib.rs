//! Launches the integrator's kernels on a scene.
#![forbid(unsafe_code)]

use integrator_kernels::{CONNECT, PathsArg, SHADE, START, TRACE};
use kernel_std::{Plain, Ptx, math::Vec3};
use kiln::device_api::{Buffer, KernelSet};
use kiln::{Device, ResidentScene, Result, scene::Camera};

pub const PTX: Ptx = kernel_std::include_ptx!("integrator-kernels");

/// The mean radiance of each pixel, row by row.
pub fn render(
    device: &dyn Device,
    scene: &ResidentScene,
    camera: &Camera,
    size: [u32; 2],
    samples: u32,
) -> Result<Vec<Vec3>> {
    let kernels = KernelSet::new(PTX).with(&START).with(&TRACE).with(&SHADE).with(&CONNECT);
    let module = device.load(&kernels)?;
    let count = size[0] * size[1];
    macro_rules! buffers {
        ($($name:ident)*) => { $(let $name = Buffer::zeroed(device, stringify!($name), count as usize)?;)* };
    }
    buffers!(hits rays samplers weights receivers shadow_rays lights sums);
    let paths = PathsArg {
        rays: rays.output(),
        samplers: samplers.output(),
        weights: weights.output(),
        receivers: receivers.output(),
        shadow_rays: shadow_rays.output(),
        lights: lights.output(),
        sums: sums.output(),
    };

    let (scene, camera) = (scene.arg()?, Plain(camera.for_kernel(size)));
    let queue = &mut *device.queue()?;
    for sample in 0..samples {
        module.function(&START)?.launch(queue, count, (camera, size[0], sample, paths))?;
        for goes_on in [1, 1, 0] {
            module.function(&TRACE)?.launch(queue, count, (scene, rays.input(), hits.output()))?;
            module.function(&SHADE)?.launch(queue, count, (scene, hits.input(), goes_on, paths))?;
            module.function(&CONNECT)?.launch(queue, count, (scene, paths))?;
        }
    }
    Ok(sums.to_vec(queue)?.into_iter().map(|sum| sum * (1.0 / samples as f32)).collect())
}
