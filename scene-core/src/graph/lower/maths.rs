//! Every kind of node, and the maths among them as the interpreter's operations.

use std::f32::consts::{E, LN_2, TAU};

use kernel_std::math::vec4;
use tracer::graph::Op;

use super::links::{ANY, Lowering, SCALAR, SCALAR_OR_VECTOR, VECTOR};
use crate::error::{Result, ensure};
use crate::graph::limits;
use crate::graph::node::{Interpolation, Kind, Mapping, Pair, Ramp, Remap, Single};
use crate::graph::types::Type;
use crate::graph::values::{Id, Values};
use crate::limits::check;

impl<'a> Lowering<'a> {
    pub(super) fn node(&mut self, kind: &'a Kind) -> Result<(Id, Type)> {
        let id = match kind {
            Kind::Constant(node) => self.input("value", &node.value, ANY)?,
            Kind::Add(node) => self.pair(node, Op::ADD)?,
            Kind::Subtract(node) => self.pair(node, Op::SUBTRACT)?,
            Kind::Multiply(node) => self.pair(node, Op::MULTIPLY)?,
            Kind::Divide(node) => self.pair(node, Op::DIVIDE)?,
            Kind::Modulo(node) => self.pair(node, Op::MODULO)?,
            Kind::Power(node) => self.pair(node, Op::POWER)?,
            Kind::Minimum(node) => self.pair(node, Op::MINIMUM)?,
            Kind::Maximum(node) => self.pair(node, Op::MAXIMUM)?,
            Kind::LessThan(node) => self.pair(node, Op::LESS)?,
            Kind::GreaterThan(Pair { a, b }) => {
                let a = self.input("a", a, ANY)?;
                let b = self.input("b", b, ANY)?;
                self.values.op(Op::LESS, &[b, a])
            }
            Kind::Atan2(node) => self.pair(node, Op::ATAN2)?,
            Kind::Absolute(node) => self.single(node, |v, x| v.op(Op::ABSOLUTE, &[x]))?,
            Kind::Floor(node) => self.single(node, |v, x| v.op(Op::FLOOR, &[x]))?,
            Kind::Fraction(node) => self.single(node, |v, x| v.op_by(Op::MODULO, x, 1.0))?,
            Kind::SquareRoot(node) => self.single(node, |v, x| v.op(Op::SQUARE_ROOT, &[x]))?,
            Kind::Sine(node) => self.single(node, |v, x| v.sine(x, TAU, false))?,
            Kind::Cosine(node) => self.single(node, |v, x| v.sine(x, TAU, true))?,
            Kind::Exponential(node) => self.single(node, |v, x| {
                let base = v.scalar(E);
                v.op(Op::POWER, &[base, x])
            })?,
            Kind::Logarithm(node) => self.single(node, |v, x| {
                let binary = v.op(Op::LOG2, &[x]);
                v.op_by(Op::MULTIPLY, binary, LN_2)
            })?,
            Kind::Clamp(node) => {
                let value = self.input("value", &node.value, ANY)?;
                let low = self.input("low", &node.low, ANY)?;
                let high = self.input("high", &node.high, ANY)?;
                let raised = self.values.op(Op::MAXIMUM, &[value, low]);
                self.values.op(Op::MINIMUM, &[raised, high])
            }
            Kind::Smoothstep(node) => {
                let value = self.input("value", &node.value, SCALAR)?;
                let low = self.input("low", &node.low, SCALAR)?;
                let high = self.input("high", &node.high, SCALAR)?;
                let range = self.values.combine([low, high, high]);
                let zero = self.values.scalar(0.0);
                let one = self.values.scalar(1.0);
                self.values.op_with(Op::BLEND, 1, &[zero, one, value, range])
            }
            Kind::Remap(node) => return self.remap(node),
            Kind::Mix(node) => {
                let a = self.input("a", &node.a, ANY)?;
                let b = self.input("b", &node.b, ANY)?;
                let factor = self.input("factor", &node.factor, SCALAR)?;
                self.values.blend([a, b, factor], [0.0, 1.0], false)
            }
            Kind::Dot(node) => {
                let operands = self.vectors(node)?;
                self.values.op(Op::DOT, &operands)
            }
            Kind::Cross(node) => {
                let operands = self.vectors(node)?;
                return Ok((self.values.op(Op::CROSS, &operands), Type::Vector));
            }
            Kind::Distance(node) => {
                let operands = self.vectors(node)?;
                let difference = self.values.op(Op::SUBTRACT, &operands);
                self.values.length(difference)
            }
            Kind::Length(node) => {
                let value = self.input("value", &node.value, VECTOR)?;
                self.values.length(value)
            }
            Kind::Normalize(node) => {
                let value = self.input("value", &node.value, VECTOR)?;
                return Ok((self.values.op(Op::NORMALIZE, &[value]), Type::Vector));
            }
            Kind::Luminance(node) => {
                let value = self.input("value", &node.value, ANY)?;
                let weights = self.values.constant(vec4(0.2126, 0.7152, 0.0722, 1.0));
                return Ok((self.values.op(Op::DOT, &[value, weights]), Type::Scalar));
            }
            Kind::Combine(node) => {
                let x = self.input("x", &node.x, SCALAR)?;
                let y = self.input("y", &node.y, SCALAR)?;
                let z = self.input("z", &node.z, SCALAR)?;
                return Ok((self.values.combine([x, y, z]), Type::Vector));
            }
            Kind::WithAlpha(node) => {
                let value = self.input("value", &node.value, ANY)?;
                let alpha = self.input("alpha", &node.alpha, SCALAR)?;
                let opaque = self.values.op_with(Op::PART, 4, &[value]);
                let one = self.values.scalar(1.0);
                let alpha_only = self.values.op(Op::COMBINE, &[one, one, one, alpha]);
                return Ok((self.values.op(Op::MULTIPLY, &[opaque, alpha_only]), Type::Color));
            }
            Kind::Ramp(node) => self.ramp(node)?,
            Kind::Mapping(node) => return Ok((self.mapping(node)?, Type::Vector)),
            Kind::Image(node) => return Ok((self.image(node)?, Type::Color)),
            Kind::Checker(node) => self.checker(node)?,
            Kind::Noise(node) => return self.noise(node),
            Kind::Voronoi(node) => return self.voronoi(node),
            Kind::Bump(node) => return Ok((self.bump(node)?, Type::Vector)),
            Kind::NormalMap(node) => return Ok((self.normal_map(node)?, Type::Vector)),
        };
        Ok((id, self.widest))
    }

    fn single(&mut self, node: &Single, make: fn(&mut Values, Id) -> Id) -> Result<Id> {
        let value = self.input("value", &node.value, ANY)?;
        Ok(make(&mut self.values, value))
    }

    fn pair(&mut self, node: &Pair, op: Op) -> Result<Id> {
        let operands = [self.input("a", &node.a, ANY)?, self.input("b", &node.b, ANY)?];
        Ok(self.values.op(op, &operands))
    }

    fn vectors(&mut self, node: &Pair) -> Result<[Id; 2]> {
        Ok([self.input("a", &node.a, VECTOR)?, self.input("b", &node.b, VECTOR)?])
    }

    fn remap(&mut self, node: &Remap) -> Result<(Id, Type)> {
        let value = self.input("value", &node.value, ANY)?;
        let mut ty = self.widest;
        let mut ends = [0; 4];
        let names = ["from_low", "from_high", "to_low", "to_high"];
        let links = [&node.from_low, &node.from_high, &node.to_low, &node.to_high];
        for ((end, name), link) in ends.iter_mut().zip(names).zip(links) {
            *end = self.input(name, link, SCALAR_OR_VECTOR)?;
            ty = ty.max(self.resolve(link)?.ty);
        }
        let [from_low, from_high, to_low, to_high] = ends;
        let v = &mut self.values;
        let from = v.op(Op::SUBTRACT, &[from_high, from_low]);
        let to = v.op(Op::SUBTRACT, &[to_high, to_low]);
        let offset = v.op(Op::SUBTRACT, &[value, from_low]);
        let share = v.op(Op::DIVIDE, &[offset, from]);
        let scaled = v.op(Op::MULTIPLY, &[share, to]);
        Ok((v.op(Op::ADD, &[scaled, to_low]), ty))
    }

    /// Each stop becomes a blend of the ramp so far with that stop. That lets stops be links, and the
    /// interpreter needs no table.
    fn ramp(&mut self, node: &Ramp) -> Result<Id> {
        ensure!(!node.stops.is_empty(), "a ramp needs at least one stop");
        check(node.stops.len() as u64, limits::STOPS, "stops")?;
        let factor = self.input("factor", &node.factor, SCALAR)?;
        let interpolation = node.interpolation.unwrap_or_default();
        let mut ramp = 0;
        let mut before = f32::MIN;
        for (index, &(position, ref link)) in node.stops.iter().enumerate() {
            ensure!(position.is_finite(), "the position of stop {index} is not finite");
            ensure!(
                position >= before,
                "stop {index} lies before the previous one; sort the stops"
            );
            let value = self.input(&format!("stops[{index}]"), link, ANY)?;
            let start = if interpolation == Interpolation::Constant { position } else { before };
            let eased = interpolation == Interpolation::Smooth;
            ramp = match index {
                0 => value,
                _ => self.values.blend([ramp, value, factor], [start, position], eased),
            };
            before = position;
        }
        Ok(ramp)
    }

    fn mapping(&mut self, node: &Mapping) -> Result<Id> {
        let mut vector = self.scaled(&node.vector, &node.scale)?;
        if let Some(link) = &node.rotation_degrees {
            let degrees = self.input("rotation_degrees", link, VECTOR)?;
            let [sines, cosines] = [false, true].map(|co| self.values.sine(degrees, 360.0, co));
            vector = self.values.op(Op::ROTATE, &[vector, sines, cosines]);
        }
        if let Some(link) = &node.translation {
            let translation = self.input("translation", link, SCALAR_OR_VECTOR)?;
            vector = self.values.op(Op::ADD, &[vector, translation]);
        }
        Ok(vector)
    }
}

impl Values {
    fn sine(&mut self, angle: Id, full_turn: f32, cosine: bool) -> Id {
        let turns = self.op_by(Op::DIVIDE, angle, full_turn);
        self.op_by(Op::SINE, turns, u8::from(cosine).into())
    }

    fn length(&mut self, vector: Id) -> Id {
        let square = self.op(Op::DOT, &[vector, vector]);
        self.op(Op::SQUARE_ROOT, &[square])
    }

    fn blend(&mut self, [a, b, factor]: [Id; 3], [start, end]: [f32; 2], eased: bool) -> Id {
        let range = self.constant(vec4(start, end, 0.0, 1.0));
        self.op_with(Op::BLEND, eased.into(), &[a, b, factor, range])
    }
}
