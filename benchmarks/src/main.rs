//! Times Kiln on scenes that it generates, and prints tables in Markdown.
#![allow(clippy::disallowed_methods, reason = "timings do not depend on a scene's last bits")]

mod denoise;
mod edits;
mod eval;
mod frames;
mod growth;
mod hall;
mod launches;
mod paths;
mod primitives;
mod queues;
mod rays;
mod spill;
mod table;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use device_api::DeviceKind;
use kiln::{Device, DeviceSpec, Scene};

/// Times Kiln on scenes that it generates. Build it with --release.
#[derive(Parser)]
struct Options {
    /// The benchmarks to run [default: all]
    names: Vec<Name>,
    /// auto, cpu, cuda or cuda:N
    #[arg(long, default_value = "auto")]
    device: DeviceSpec,
    /// A glTF file for rays, frames and spill [default: the hall, with textures]
    #[arg(long)]
    scene: Option<PathBuf>,
    /// Tiny jobs, which show only that the benchmarks work
    #[arg(long)]
    smoke: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    /// Rays a second
    Rays,
    /// Paths a second in both modes, and the time of each stage
    Paths,
    /// Appends to ray queues
    Queues,
    /// Reduce, scan and sort
    Primitives,
    /// Shader evaluation: graphs and bakes
    Eval,
    /// Cost at ten times the triangles, instances, lights, pixels and samples
    Growth,
    /// The time that an edit of a large scene takes
    Edits,
    /// How well frames keep a budget of 16 ms
    Frames,
    /// Speed with more and more of a scene in the host's memory
    Spill,
    /// The denoisers at 1920×1080; on a CPU, KILN_OIDN names Intel's library to time beside them
    Denoise,
}

/// A device, and the size of job that keeps it busy for a fraction of a second.
struct Bench<'a> {
    device: &'a dyn Device,
    /// The width and height of the picture.
    side: u32,
    samples: u32,
    hall: hall::Hall,
}

fn main() -> Result<()> {
    let options = Options::parse();
    launches::install();
    let device = options.device.open(None)?;
    let hall = hall::Hall { triangles: 200_000, instances: 1000, lights: 100 };
    let (side, samples, hall) = match device.info().kind {
        _ if options.smoke => (8, 1, hall::Hall { triangles: 50, instances: 2, lights: 2 }),
        DeviceKind::Gpu => (1024, 32, hall),
        _ => (256, 4, hall),
    };
    let bench = Bench { device: &*device, side, samples, hall };

    println!("# {} ({})", device.info().name, device.info().id);
    println!("\nThe scene is {hall}. A picture has {side}×{side} pixels of {samples} samples.");
    let names = if options.names.is_empty() { Name::value_variants() } else { &options.names };
    let textured = || match &options.scene {
        Some(path) => Scene::load(path),
        None => Ok(hall.textured_scene(side)),
    };
    names.iter().try_for_each(|name| match name {
        Name::Rays => rays::run(&bench, options.scene.as_deref()),
        Name::Paths => paths::run(&bench),
        Name::Queues => queues::run(&bench),
        Name::Primitives => primitives::run(&bench),
        Name::Eval => eval::run(&bench),
        Name::Growth => growth::run(&bench),
        Name::Edits => edits::run(&bench, options.smoke),
        Name::Frames => frames::run(&bench, &textured()?),
        Name::Spill => spill::run(&bench, &textured()?),
        Name::Denoise => denoise::run(&bench, options.smoke),
    })
}

/// The median of three runs by `seconds`. The first run's compiling and cold caches do not decide it.
fn median<T>(mut run: impl FnMut() -> Result<T>, seconds: impl Fn(&T) -> f64) -> Result<T> {
    let mut runs = [run()?, run()?, run()?];
    runs.sort_by(|a, b| seconds(a).total_cmp(&seconds(b)));
    let [_, middle, _] = runs;
    Ok(middle)
}
