//! Packs shader graphs.

use std::collections::HashMap;

use device_api::Device;
use glam::DVec3;
use kernel_std::math::Vec3;
use tracer::graph::{Program, Reads};

use super::arrays::{Arrays, Constants};
use super::textures::Images;
use super::{DeviceScene, narrow};
use crate::error::Result;
use crate::graph::{self, Shader};
use crate::{Environment, EnvironmentMap, Scene, limits, memory};

/// Graphs, each stored once however many inputs it drives.
#[derive(Default)]
pub(super) struct Shaders<'a> {
    pub(super) images: Images<'a>,
    stored: HashMap<*const graph::Program, Program>,
    reads: Reads,
}

impl<'a> Shaders<'a> {
    /// Adds a use of a graph, and returns its index among the programs.
    pub(super) fn pack(&mut self, shader: &'a Shader, arrays: &mut Arrays) -> Result<u32> {
        let compiled = shader.program();
        let fresh = Program {
            entry: arrays.code.len() as u32,
            first_texture: arrays.textures.len() as u32,
        };
        let program = *self.stored.entry(compiled).or_insert(fresh);
        if program.entry == fresh.entry {
            arrays.code.extend(&compiled.instructions);
            limits::check(arrays.code.len() as u64, u32::MAX.into(), "instructions")?;
            for used in &compiled.textures {
                let image = &compiled.images[used.texture.image];
                self.images.pack(image, &used.texture, used.color, arrays)?;
            }
        }
        self.reads = self.reads | compiled.reads;
        arrays.programs.push(program);
        Ok(arrays.programs.len() as u32 - 1)
    }

    /// Once the materials have been packed: adds what their graphs read, and the sky's graph.
    pub(super) fn finish(
        mut self,
        scene: &'a Scene,
        origin: DVec3,
        arrays: &mut Arrays,
    ) -> Result<GraphConstants> {
        let reads = self.reads;
        if reads.intersects(Reads::OBJECT_POSITION) {
            let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
            let positions = primitives.flat_map(|primitive| &primitive.positions);
            arrays.object_positions = memory::with_capacity(positions.clone().count())?;
            arrays.object_positions.extend(positions.map(|&p| Vec3::from(p).extend(0.0)));
        }
        let sky = match &scene.environment {
            Environment::Map(EnvironmentMap { shader: Some(shader), .. }) => {
                Some(self.pack(shader, arrays)?)
            }
            _ => None,
        };
        Ok(GraphConstants { origin: narrow(origin), reads, sky })
    }
}

/// What the kernels know of the graphs, besides arrays.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GraphConstants {
    pub(super) origin: Vec3,
    pub(super) reads: Reads,
    pub(super) sky: Option<u32>,
}

/// A scene that holds one graph, as its first program, and nothing else.
#[derive(Debug)]
pub struct PackedShader(Arrays);

impl PackedShader {
    /// Packs the graph's code and pictures.
    pub fn new(shader: &Shader) -> Result<Self> {
        let mut arrays = Arrays::default();
        Shaders::default().pack(shader, &mut arrays)?;
        Ok(Self(arrays))
    }

    /// The bytes that [`upload`](PackedShader::upload) allocates.
    pub fn bytes(&self) -> u64 {
        self.0.bytes()
    }

    /// Copies its arrays into new buffers on a device.
    pub fn upload(&self, device: &dyn Device) -> device_api::Result<DeviceScene> {
        self.0.upload(&Constants::default(), device)
    }
}
