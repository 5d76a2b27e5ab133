//! Packs shader graphs.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use device_api::Device;
use kernel_std::math::Vec3;
use tracer::graph::{Program, Reads};

use super::DeviceScene;
use super::arrays::{Arrays, Constants};
use super::textures::{ImageId, Images};
use crate::error::Result;
use crate::graph::Shader;
use crate::limits;

/// Graphs, each stored once however many inputs it drives.
#[derive(Debug, Default)]
pub(super) struct Shaders {
    /// By address. Holding each keeps its address, and those of its images, from being used again.
    stored: HashMap<usize, (Shader, Program)>,
    /// What they read, together.
    pub(super) reads: Reads,
}

impl Shaders {
    /// Adds a use of a graph, and returns its index among the programs.
    pub(super) fn pack(
        &mut self,
        shader: &Shader,
        images: &mut Images,
        arrays: &mut Arrays,
    ) -> Result<u32> {
        let compiled = shader.program();
        let address = std::ptr::from_ref(compiled).addr();
        if let Entry::Vacant(vacant) = self.stored.entry(address) {
            let entry = arrays.code.len() as u32;
            arrays.code.extend(&compiled.instructions);
            limits::check(arrays.code.len() as u64, u32::MAX.into(), "instructions")?;
            let textures = arrays.textures.allocate(compiled.textures.len())?;
            for (index, used) in textures.clone().zip(&compiled.textures) {
                let image: &crate::Image = &compiled.images[used.texture.image];
                let id = ImageId::Graph(std::ptr::from_ref(image).addr());
                let record = images.pack((id, image), &used.texture, used.color, arrays)?;
                *arrays.textures.edit_one(index) = record;
            }
            let program = Program { entry, first_texture: textures.start as u32 };
            vacant.insert((shader.clone(), program));
        }
        self.reads = self.reads | compiled.reads;
        arrays.programs.push(self.stored[&address].1);
        Ok(arrays.programs.len() as u32 - 1)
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
        Shaders::default().pack(shader, &mut Images::default(), &mut arrays)?;
        Ok(Self(arrays))
    }

    /// The bytes that [`upload`](PackedShader::upload) allocates.
    pub fn bytes(&self) -> u64 {
        self.0.bytes()
    }

    /// Copies its arrays into new buffers on a device.
    pub fn upload(&self, device: &dyn Device) -> device_api::Result<DeviceScene> {
        self.0.upload(&Constants::default(), device, 0)
    }
}
