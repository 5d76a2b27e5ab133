//! Images, patterns and normals as the interpreter's operations.

use kernel_std::math::vec4;
use tracer::graph::{Op, Reads};

use super::links::{Lowering, SCALAR, SCALAR_OR_VECTOR, VECTOR};
use crate::error::{Result, ensure};
use crate::graph::limits;
use crate::graph::link::Link;
use crate::graph::node::{Bump, Checker, Feature, Green, ImageTexture, Noise, NormalMap, Voronoi};
use crate::graph::program::index_in;
use crate::graph::types::Type;
use crate::graph::values::Id;
use crate::limits::check;

impl<'a> Lowering<'a> {
    pub(super) fn scaled(&mut self, vector: &Link, scale: &Option<Link>) -> Result<Id> {
        let vector = self.input("vector", vector, VECTOR)?;
        let Some(scale) = scale else { return Ok(vector) };
        let scale = self.input("scale", scale, SCALAR_OR_VECTOR)?;
        Ok(self.values.op(Op::MULTIPLY, &[vector, scale]))
    }

    pub(super) fn image(&mut self, node: &'a ImageTexture) -> Result<Id> {
        ensure!(!node.file.is_empty(), "\"file\" is empty; name a picture");
        let vector = self.input_or("vector", &node.vector, Link::UV, VECTOR)?;
        let index = index_in(&mut self.images, node, |a, b| {
            (&a.file, a.space, a.wrap, a.filter) == (&b.file, b.space, b.wrap, b.filter)
        });
        Ok(self.values.op_with(Op::IMAGE, index as u32, &[vector]))
    }

    pub(super) fn checker(&mut self, node: &Checker) -> Result<Id> {
        let point = self.scaled(&node.vector, &node.scale)?;
        Ok(self.values.op(Op::CHECKER, &[point]))
    }

    pub(super) fn noise(&mut self, node: &Noise) -> Result<(Id, Type)> {
        let octaves = node.octaves.unwrap_or(1);
        let channels = node.channels.unwrap_or(1);
        ensure!(octaves > 0, "\"octaves\" is 0, and must be at least 1");
        check(octaves.into(), limits::OCTAVES, "octaves")?;
        ensure!(matches!(channels, 1 | 3), "\"channels\" is {channels}, and must be 1 or 3");
        let operands = [
            self.scaled(&node.vector, &node.scale)?,
            self.input_or("gain", &node.gain, 0.5, SCALAR)?,
            self.input_or("lacunarity", &node.lacunarity, 2.0, SCALAR)?,
        ];
        let parameter = (octaves << 24) | u32::from(node.seed.unwrap_or(0));
        let mut channel =
            |index: u32| self.values.op_with(Op::NOISE, parameter | (index << 16), &operands);
        if channels == 1 {
            return Ok((channel(0), Type::Scalar));
        }
        let channels = [0, 1, 2].map(channel);
        Ok((self.values.combine(channels), Type::Vector))
    }

    pub(super) fn voronoi(&mut self, node: &Voronoi) -> Result<(Id, Type)> {
        let count = node.dimensions.unwrap_or(3);
        ensure!(matches!(count, 2 | 3), "\"dimensions\" is {count}, and must be 2 or 3");
        let operands = [
            self.scaled(&node.vector, &node.scale)?,
            self.input_or("randomness", &node.randomness, 1.0, SCALAR)?,
        ];
        let (flag, part) = match node.feature.unwrap_or_default() {
            Feature::Distance => (0, Some(0)),
            Feature::SecondDistance => (0, Some(1)),
            Feature::Border => (0, Some(2)),
            Feature::Color => (Op::VORONOI_COLOR, None),
            Feature::Point => (Op::VORONOI_POINT, None),
        };
        let flat = if count == 2 { Op::VORONOI_FLAT } else { 0 };
        let parameter = flag | flat | u32::from(node.seed.unwrap_or(0));
        let cells = self.values.op_with(Op::VORONOI, parameter, &operands);
        Ok(match part {
            Some(part) => (self.values.op_with(Op::PART, part, &[cells]), Type::Scalar),
            None => (cells, Type::Vector),
        })
    }

    pub(super) fn bump(&mut self, node: &Bump) -> Result<Id> {
        let height = self.input("height", &node.height, SCALAR)?;
        // The step is measured in the height's own coordinates, so it suits an asset of any size.
        let space = [Reads::UV0, Reads::UV1, Reads::OBJECT_POSITION]
            .into_iter()
            .find(|&space| self.reads.intersects(space))
            .unwrap_or(Reads::POSITION);
        let distance = self.input_or("distance", &node.distance, 1.0, SCALAR)?;
        let step = self.input_or("step", &node.step, 0.001, SCALAR)?;
        let normal = self.input_or("normal", &node.normal, Link::NORMAL, VECTOR)?;
        let steps = self.values.op_with(Op::STEPS, space.0, &[step]);
        let [along, across] = [0, 1].map(|step| self.values.shifted(height, steps, step));
        let heights = self.values.combine([height, along, across]);
        Ok(self.values.op(Op::BUMP, &[normal, steps, heights, distance]))
    }

    pub(super) fn normal_map(&mut self, node: &NormalMap) -> Result<Id> {
        let color = self.input("color", &node.color, Type::Vector..=Type::Color)?;
        let mut scale = self.input_or("strength", &node.strength, 1.0, SCALAR)?;
        if node.green == Some(Green::Down) {
            let flip = self.values.constant(vec4(1.0, -1.0, 1.0, 1.0));
            scale = self.values.op(Op::MULTIPLY, &[scale, flip]);
        }
        let normal = self.input_or("normal", &node.normal, Link::NORMAL, VECTOR)?;
        Ok(self.values.op(Op::NORMAL_MAP, &[color, scale, normal]))
    }
}
