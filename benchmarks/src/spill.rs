//! Paths a second with more and more of a scene in the host's memory, and with the same path pool.

use anyhow::Result;
use device_api::{DeviceInfo, KernelSet, MemDesc, MemStats, Module, Queue, RawBuffer};
use kiln::{Device, Scene};

use crate::{Bench, paths, table};

/// Each step's name, and the scene's buffers that it adds, in the order in which a plan spills them.
const STEPS: [(&str, &[&str]); 4] = [
    ("Nothing", &[]),
    ("Textures", &["texels", "sky texels", "sky bins"]),
    ("And attributes", &["colors", "object positions", "tangents", "vertices", "triangles"]),
    ("And the BVH", &["emitters", "leaves", "light clusters", "instances", "nodes"]),
];

pub fn run(bench: &Bench, scene: &Scene) -> Result<()> {
    let columns = ["On the host", "Million paths a second", "Percent"];
    table::start("A scene in the host's memory", &columns);
    let mut spilling = Spilling { device: bench.device, names: Vec::new() };
    let mut whole = None;
    for (step, names) in STEPS {
        spilling.names.extend(names.iter().map(|name| format!("scene {name}")));
        // With the BVH on the host, all the samples would take minutes.
        let samples = if names.contains(&"nodes") { 1 } else { bench.samples };
        let bench = Bench { device: &spilling, samples, ..*bench };
        let rate = paths::render(&bench, scene, &paths::settings(&bench))?.samples_per_second;
        table::row(step, &[rate / 1e6, 100.0 * rate / *whole.get_or_insert(rate)]);
    }
    Ok(())
}

/// A device that puts the buffers with these names on the host.
struct Spilling<'d> {
    device: &'d dyn Device,
    names: Vec<String>,
}

impl Device for Spilling<'_> {
    fn info(&self) -> &DeviceInfo {
        self.device.info()
    }

    fn mem_stats(&self) -> MemStats {
        self.device.mem_stats()
    }

    fn mem_alloc(&self, desc: &MemDesc) -> device_api::Result<RawBuffer> {
        let mut desc = desc.clone();
        desc.on_host |= self.names.contains(&desc.name);
        self.device.mem_alloc(&desc)
    }

    fn load(&self, kernels: &KernelSet) -> device_api::Result<Module> {
        self.device.load(kernels)
    }

    fn queue(&self) -> device_api::Result<Box<dyn Queue>> {
        self.device.queue()
    }
}
