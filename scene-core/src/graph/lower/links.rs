//! The state of a lowering, and how it resolves a node's links.

use std::ops::RangeInclusive;

use kernel_std::math::Vec4;
use tracer::graph::{Op, Reads};

use crate::error::{Error, Result, Within, ensure, quoted};
use crate::graph::limits;
use crate::graph::link::{Link, LinkTarget, split_part};
use crate::graph::node::ImageTexture;
use crate::graph::order::Names;
use crate::graph::types::Type;
use crate::graph::values::{Id, Values};
use crate::limits::check;

/// The types that an input takes.
type Accepts = RangeInclusive<Type>;
pub(super) const ANY: Accepts = Type::Scalar..=Type::Color;
pub(super) const SCALAR: Accepts = Type::Scalar..=Type::Scalar;
pub(super) const VECTOR: Accepts = Type::Vector..=Type::Vector;
pub(super) const SCALAR_OR_VECTOR: Accepts = Type::Scalar..=Type::Vector;

const INPUTS: [(&str, Reads, Type); 8] = [
    ("@position", Reads::POSITION, Type::Vector),
    ("@object_position", Reads::OBJECT_POSITION, Type::Vector),
    ("@normal", Reads::NORMAL, Type::Vector),
    ("@tangent", Reads::TANGENT, Type::Vector),
    ("@uv", Reads::UV0, Type::Vector),
    ("@uv1", Reads::UV1, Type::Vector),
    ("@color", Reads::COLOR, Type::Color),
    ("@direction", Reads::DIRECTION, Type::Vector),
];

/// The names of the parts, in the order of [`Op::PART`]'s parameter.
const PARTS: [&[&str]; 5] = [&["x", "r"], &["y", "g"], &["z", "b"], &["a"], &["xyz", "rgb"]];

#[derive(Clone, Copy)]
pub(super) struct Term {
    pub id: Id,
    pub ty: Type,
    /// The geometry inputs that it depends on, before any folding.
    pub reads: Reads,
}

pub(super) struct Lowering<'a> {
    pub names: Names<'a>,
    /// The result of each node that is done.
    pub terms: Vec<Term>,
    pub values: Values,
    pub images: Vec<&'a ImageTexture>,
    /// What the links of the current node have read so far.
    pub reads: Reads,
    /// The widest type so far among the current node's inputs that take any type.
    pub widest: Type,
}

impl Lowering<'_> {
    pub fn check_size(&self) -> Result<()> {
        check(self.values.len() as u64, limits::OPERATIONS, "operations")
    }

    /// The value at one of the current node's inputs.
    pub fn input(&mut self, field: &str, link: &Link, accepts: Accepts) -> Result<Id> {
        let Term { id, ty, reads } = self.resolve(link).within(|| quoted(field))?;
        let (wanted, remedy) = match *accepts.end() {
            Type::Scalar => (Type::Scalar, "take a part such as .x, or its length or luminance"),
            _ if ty == Type::Color => (Type::Vector, "take its .rgb"),
            _ => (Type::Vector, "give three numbers, or use a combine node"),
        };
        ensure!(accepts.contains(&ty), "\"{field}\" is a {ty}, and must be a {wanted}; {remedy}");
        self.reads = self.reads | reads;
        if accepts == ANY {
            self.widest = self.widest.max(ty);
        }
        Ok(id)
    }

    pub fn input_or(
        &mut self,
        field: &str,
        link: &Option<Link>,
        default: impl Into<Link>,
        accepts: Accepts,
    ) -> Result<Id> {
        self.input(field, link.as_ref().unwrap_or(&default.into()), accepts)
    }

    pub fn resolve(&mut self, link: &Link) -> Result<Term> {
        let text = match &link.0 {
            LinkTarget::Number(number) => return self.literal(&[*number; 3], Type::Scalar),
            LinkTarget::Numbers(list) if list.len() < 4 => return self.literal(list, Type::Vector),
            LinkTarget::Numbers(list) => return self.literal(list, Type::Color),
            LinkTarget::Name(text) => text,
        };
        let (name, part) = split_part(text);
        let whole = match link.node() {
            Some(node) => self.terms[self.names.find(node)?],
            None => self.geometry(name)?,
        };
        let Some(part) = part else { return Ok(whole) };
        let index = PARTS.iter().position(|names| names.contains(&part)).ok_or_else(|| {
            Error::not_found("part", part, PARTS.concat().into_iter().map(Into::into).collect())
        })?;
        ensure!(
            whole.ty >= if part == "a" { Type::Color } else { Type::Vector },
            "{} is a {}, which has no part .{part}",
            quoted(name),
            whole.ty
        );
        let id = self.values.op_with(Op::PART, index as u32, &[whole.id]);
        Ok(Term { id, ty: if index < 4 { Type::Scalar } else { Type::Vector }, ..whole })
    }

    fn literal(&mut self, numbers: &[f32], ty: Type) -> Result<Term> {
        let mut value = [0.0, 0.0, 0.0, 1.0];
        value[..numbers.len()].copy_from_slice(numbers);
        let value = Vec4::from(value);
        ensure!(value.is_finite(), "a number is not finite, or is beyond {:e}", f32::MAX);
        Ok(Term { id: self.values.constant(value), ty, reads: Reads::default() })
    }

    fn geometry(&mut self, name: &str) -> Result<Term> {
        let &(_, reads, ty) = INPUTS.iter().find(|input| input.0 == name).ok_or_else(|| {
            Error::not_found("input", name, INPUTS.map(|input| input.0.into()).into())
        })?;
        Ok(Term { id: self.values.op_with(Op::READ, reads.0, &[]), ty, reads })
    }
}
