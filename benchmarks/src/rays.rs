//! Traversal alone, for rays that are on the device.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use device_api::Buffer;
use fastrand::Rng;
use kiln::scene::glam::{Vec3, vec3};
use kiln::{Ray, RayQueries, Scene};

use crate::hall::Hall;
use crate::launches::{self, Times};
use crate::{Bench, median, table};

/// In a scene from a file, rays start anywhere in its box.
pub fn run(bench: &Bench, file: Option<&Path>) -> Result<()> {
    let device = bench.device;
    let side = 4 * bench.side;
    let rng = &mut Rng::with_seed(1);
    let scene = file.map_or_else(|| Ok(bench.hall.scene()), Scene::load)?;
    let queries = RayQueries::new(device, &scene)?;
    let bounds = scene.bounds().filter(|_| file.is_some());
    let point = |rng: &mut Rng| match bounds {
        Some(it) => {
            it.min.as_vec3() + (it.max - it.min).as_vec3() * vec3(rng.f32(), rng.f32(), rng.f32())
        }
        None => Hall::point(rng),
    };
    let across = |step: u32| step as f32 / side as f32 - 0.5;
    let from_eye = |i| (Hall::EYE, vec3(across(i % side), across(i / side), -1.0).normalize());
    let coherent: Vec<_> = (0..side * side).map(from_eye).collect();
    let scattered: Vec<_> = (0..side * side).map(|_| (point(rng), direction(rng))).collect();

    table::start(
        "Million rays a second",
        &["Rays", "Closest hit", "Any hit", "Closest hit, the whole call"],
    );
    for (name, lines) in [("From the camera", coherent), ("Scattered", scattered)]
        .into_iter()
        .skip(file.iter().len())
    {
        let rays: Vec<_> =
            lines.iter().map(|&(from, to)| Ray::new(from.into(), to.into())).collect();
        let count = rays.len();
        let rays = Buffer::upload(device, "rays", &rays)?;
        let hits = Buffer::zeroed(device, "hits", count)?;
        let blocked = Buffer::zeroed(device, "blocked", count)?;
        let rate = |query: &dyn Fn() -> kiln::Result<_>| -> Result<f64> {
            let times = median(|| launches::time(|| Ok(query().map(drop)?)), Times::total)?;
            Ok(count as f64 / times.total() / 1e6)
        };
        let closest = rate(&|| queries.closest_hits_into(&rays, &hits, &mut ()))?;
        let any = rate(&|| queries.any_hits_into(&rays, &blocked, &mut ()))?;
        let call = || {
            let start = Instant::now();
            let _ = queries.closest_hits_into(&rays, &hits, &mut ())?;
            Ok(start.elapsed().as_secs_f64())
        };
        table::row(name, &[closest, any, count as f64 / median(call, |&it| it)? / 1e6]);
    }
    Ok(())
}

fn direction(rng: &mut Rng) -> Vec3 {
    let y = 2.0 * rng.f32() - 1.0;
    let (sin, cos) = (std::f32::consts::TAU * rng.f32()).sin_cos();
    let ring = (1.0 - y * y).sqrt();
    vec3(ring * cos, y, ring * sin)
}
