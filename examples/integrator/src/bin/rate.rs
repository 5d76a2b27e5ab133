//! `cargo run --release --bin rate [SCENE.glb]` times the integrator's tracing against
//! Kiln's ray queries, on the camera's rays and on the two bounces that follow them.

use std::error::Error;
use std::time::Instant;

use integrator_kernels::TRACE;
use integrator_kernels::rate::TRACE_BY_THREAD;
use kernel_std::math::{Vec3, sin_cos_turns, vec2, vec3};
use kiln::device_api::{Buffer, DeviceKind, KernelSet};
use kiln::kernel_scene::{self, Sampler};
use kiln::scene::Camera;
use kiln::{Ray, RayQueries, ResidentScene, Scene, SurfaceHit};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let device = &*kiln::DeviceSpec::Auto.open(None)?;
    let scene = std::env::args().nth(1).map_or_else(|| Ok(kiln::example_scene()), Scene::load)?;
    let bounds = scene.bounds().ok_or("the scene is empty")?;
    let camera = scene.cameras.first().cloned().unwrap_or(Camera::framing(bounds, 1.0));
    let side = if device.info().kind == DeviceKind::Gpu { 4096 } else { 512 };
    let resident = ResidentScene::new(device, &scene)?;
    let queries = RayQueries::of(&resident);
    let module =
        device.load(&KernelSet::new(integrator::PTX).with(&TRACE).with(&TRACE_BY_THREAD))?;

    let view = camera.for_kernel([side; 2]);
    let seen = (0..side * side).map(|i| view.ray([i % side, i / side], vec2(0.5, 0.5)));
    let mut rays: Vec<_> =
        seen.map(|ray| Ray::new(ray.origin().to_array(), ray.direction.to_array())).collect();
    println!("Million rays a second on {}\n", device.info().name);
    println!("| Rays | Ray queries | The integrator | `closest_hit` |\n| --- | --- | --- | --- |");
    for (bounce, name) in (0..).zip(["From the camera", "First bounce", "Second bounce"]) {
        let count = rays.len();
        let theirs = Buffer::upload(device, "rays", &rays)?;
        let ours = Buffer::upload(device, "rays", &Vec::from_iter(rays.iter().map(for_kernel)))?;
        let hits = Buffer::zeroed(device, "hits", count)?;
        let found = Buffer::zeroed(device, "hits", count)?;
        let query = || Ok(queries.closest_hits_into(&theirs, &hits, &mut ()).map(drop)?);
        print!("| {name} | {:.0} |", count as f64 / seconds(query)? / 1e6);
        let mut queue = device.queue()?;
        let wanted: Vec<f32> = hits.to_vec(&mut *queue)?.iter().map(|hit| hit.t).collect();
        for kernel in [&TRACE, &TRACE_BY_THREAD] {
            let kernel = module.function(kernel)?;
            let arguments = (resident.arg()?, ours.input(), found.output());
            let launch = || {
                kernel.launch(&mut *queue, ours.len(), arguments)?;
                Ok(queue.fence()?)
            };
            print!(" {:.0} |", count as f64 / seconds(launch)? / 1e6);
            assert!(found.to_vec(&mut *queue)?.iter().map(|hit| &hit.t).eq(&wanted));
        }
        println!();
        let surfaces = (0..).zip(&rays).zip(queries.surfaces(&rays)?);
        let clearance = 1e-5 * bounds.min.distance(bounds.max) as f32;
        let next = |((index, ray), surface): ((u32, &Ray), Option<SurfaceHit>)| {
            Some(Ray {
                min_t: clearance,
                ..scattered(ray, &surface?, Sampler::new(bounce, [index, 0], 0))
            })
        };
        rays = surfaces.filter_map(next).collect();
    }
    Ok(())
}

fn for_kernel(ray: &Ray) -> kernel_scene::Ray {
    let mut same = kernel_scene::Ray::new(ray.origin.into(), ray.direction.into());
    same.min_t = ray.min_t;
    same
}

/// A ray off a Lambertian surface.
fn scattered(ray: &Ray, surface: &SurfaceHit, mut sampler: Sampler) -> Ray {
    let normal = Vec3::from(surface.geometric_normal);
    let normal = if normal.dot(ray.direction.into()) > 0.0 { -normal } else { normal };
    let random = sampler.point();
    let height = 2.0 * random.x - 1.0;
    let (sin, cos) = sin_cos_turns(random.y);
    let ring = (1.0 - height * height).sqrt();
    let direction = (normal + vec3(ring * cos, height, ring * sin)).normalize_or(normal);
    Ray::new(surface.position, direction.to_array())
}

/// The median of five runs.
fn seconds(mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut times = [0.0; 5];
    for time in &mut times {
        let start = Instant::now();
        run()?;
        *time = start.elapsed().as_secs_f64();
    }
    times.sort_by(f64::total_cmp);
    Ok(times[2])
}
