//! Whether an element is what it was, bit for bit.
#![deny(unused_variables)]

use bytemuck::Pod;
use rayon::prelude::*;
use tracer::material::{Input, Slot};

use crate::graph::Shader;
use crate::{Environment, Image, Instance, Light, Material, Mesh, Pixels, Primitive};

/// Like `PartialEq`, and quick on large arrays. Graphs are the same only if one is a clone of the other.
pub trait Same {
    /// Whether the two would be packed alike, and have one name.
    fn is_same(&self, other: &Self) -> bool;
}

fn same_bytes<T: Pod>(a: &[T], b: &[T]) -> bool {
    const CHUNK: usize = 1 << 20;
    let [a, b] = [a, b].map(bytemuck::cast_slice::<T, u8>);
    match a.len() {
        len if len != b.len() => false,
        0..=CHUNK => a == b,
        _ => a.par_chunks(CHUNK).zip(b.par_chunks(CHUNK)).all(|(a, b)| a == b),
    }
}

fn address(shader: &Shader) -> *const crate::graph::Program {
    shader.program()
}

impl Same for Mesh {
    fn is_same(&self, other: &Self) -> bool {
        let Self { name, primitives } = self;
        let is_same = |(own, other): (&Primitive, &Primitive)| {
            let Primitive { positions, normals, tangents, uvs, colors, triangles, material } = own;
            *material == other.material
                && same_bytes(positions, &other.positions)
                && same_bytes(normals, &other.normals)
                && same_bytes(tangents, &other.tangents)
                && same_bytes(&uvs[0], &other.uvs[0])
                && same_bytes(&uvs[1], &other.uvs[1])
                && same_bytes(colors, &other.colors)
                && same_bytes(triangles, &other.triangles)
        };
        (name, primitives.len()) == (&other.name, other.primitives.len())
            && primitives.iter().zip(&other.primitives).all(is_same)
    }
}

impl Same for Instance {
    fn is_same(&self, other: &Self) -> bool {
        self == other
            && same_bytes(&self.transform.to_cols_array(), &other.transform.to_cols_array())
    }
}

impl Same for Material {
    fn is_same(&self, other: &Self) -> bool {
        let rest = |material: &Material| {
            let (name, alpha, double_sided, volume, unlit, shaders) = material.other_fields();
            let shaders = Vec::from_iter(shaders.iter().map(|(&input, it)| (input, address(it))));
            (name.to_owned(), alpha, double_sided, volume, unlit, shaders)
        };
        Input::ALL.iter().all(|&it| same_bytes(self.factor(it), other.factor(it)))
            && Slot::ALL.iter().all(|&it| self.texture(it) == other.texture(it))
            && rest(self) == rest(other)
    }
}

impl Same for Image {
    fn is_same(&self, other: &Self) -> bool {
        let Self { width, height, pixels } = self;
        (*width, *height) == (other.width, other.height)
            && match (pixels, &other.pixels) {
                (Pixels::Rgba8(own), Pixels::Rgba8(other)) => same_bytes(own, other),
                (Pixels::Rgba16(own), Pixels::Rgba16(other)) => same_bytes(own, other),
                _ => false,
            }
    }
}

impl Same for Light {
    fn is_same(&self, other: &Self) -> bool {
        self == other
    }
}

/// It leaves out a map's strength and rotation.
impl Same for Environment {
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Color(own), Self::Color(other)) => same_bytes(own, other),
            (Self::Map(own), Self::Map(other)) => {
                (own.width, own.height) == (other.width, other.height)
                    && own.shader.as_ref().map(address) == other.shader.as_ref().map(address)
                    && same_bytes(&own.radiance, &other.radiance)
            }
            _ => false,
        }
    }
}
