//! The intermediate representation between nodes and instructions: a list of values in SSA form.
//!
//! Equal values are stored once, and one that is made of constants is itself a constant.

use std::collections::HashMap;

use kernel_std::math::{Vec4, vec4};
use tracer::graph::{Inputs, Op, Reads, apply};
use tracer::texture::Textures;

/// An index into [`Values`].
pub(super) type Id = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Constant([u32; 4]),
    Computed { op: Op, parameter: u32, operands: Vec<Id> },
}

pub(super) struct Values {
    list: Vec<Value>,
    /// The node that first asked for each value, for messages.
    origins: Vec<usize>,
    ids: HashMap<Value, Id>,
    folds: bool,
    /// The node that is being lowered.
    pub origin: usize,
}

impl Values {
    pub fn new(folds: bool) -> Self {
        Self { list: Vec::new(), origins: Vec::new(), ids: HashMap::new(), folds, origin: 0 }
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn get(&self, id: Id) -> &Value {
        &self.list[id]
    }

    pub fn origin_of(&self, id: Id) -> usize {
        self.origins[id]
    }

    pub fn operands(&self, id: Id) -> &[Id] {
        match &self.list[id] {
            Value::Constant(_) => &[],
            Value::Computed { operands, .. } => operands,
        }
    }

    pub fn as_constant(&self, id: Id) -> Option<Vec4> {
        match self.list[id] {
            Value::Constant(bits) => Some(bits.map(f32::from_bits).into()),
            Value::Computed { .. } => None,
        }
    }

    pub fn constant(&mut self, value: Vec4) -> Id {
        self.intern(Value::Constant(value.to_array().map(f32::to_bits)))
    }

    pub fn scalar(&mut self, value: f32) -> Id {
        self.constant(vec4(value, value, value, 1.0))
    }

    pub fn op(&mut self, op: Op, operands: &[Id]) -> Id {
        self.op_with(op, 0, operands)
    }

    pub fn combine(&mut self, [x, y, z]: [Id; 3]) -> Id {
        let alpha = self.scalar(1.0);
        self.op(Op::COMBINE, &[x, y, z, alpha])
    }

    /// An operation on a value and a scalar constant.
    pub fn op_by(&mut self, op: Op, value: Id, scalar: f32) -> Id {
        let scalar = self.scalar(scalar);
        self.op(op, &[value, scalar])
    }

    pub fn op_with(&mut self, op: Op, parameter: u32, operands: &[Id]) -> Id {
        self.fold(op, parameter, operands).unwrap_or_else(|| {
            self.intern(Value::Computed { op, parameter, operands: operands.into() })
        })
    }

    /// Only what keeps every bit is folded: `x + 0` and `x × 0` are not.
    fn fold(&mut self, op: Op, parameter: u32, operands: &[Id]) -> Option<Id> {
        if !self.folds || op == Op::IMAGE || op == Op::RETURN || reads(op, parameter).0 != 0 {
            return None;
        }
        if let (Op::BLEND, &[a, b, x, range]) = (op, operands)
            && let (Some(x), Some(range)) = (self.as_constant(x), self.as_constant(range))
            && (x.x >= range.y || x.x <= range.x)
        {
            return Some(if x.x >= range.y { b } else { a });
        }
        let mut constants = [Vec4::ZERO; 4];
        for (constant, &operand) in constants.iter_mut().zip(operands) {
            *constant = self.as_constant(operand)?;
        }
        let textures = Textures { textures: &[], texels: &[], srgb_to_linear: &[] };
        Some(self.constant(apply(op, parameter, constants, &textures, 0, &Inputs::default())))
    }

    fn intern(&mut self, value: Value) -> Id {
        *self.ids.entry(value).or_insert_with_key(|value| {
            self.list.push(value.clone());
            self.origins.push(self.origin);
            self.list.len() - 1
        })
    }

    /// The value of `root` at the point that lies step 0 or 1 of an [`Op::STEPS`] away. Every value
    /// that it depends on is copied to read the shifted varyings, unless it depends on none of them.
    pub fn shifted(&mut self, root: Id, steps: Id, step: u32) -> Id {
        let varyings =
            Reads::POSITION | Reads::OBJECT_POSITION | Reads::UV0 | Reads::UV1 | Reads::COLOR;
        let mut needed = vec![false; root + 1];
        needed[root] = true;
        for id in (0..=root).rev() {
            if needed[id] {
                self.operands(id).iter().for_each(|&operand| needed[operand] = true);
            }
        }
        let mut copies: Vec<Id> = (0..=root).collect();
        for id in (0..=root).filter(|&id| needed[id]) {
            let Value::Computed { op, parameter, operands } = &self.list[id] else { continue };
            let op = *op;
            let parameter = *parameter;
            copies[id] = if op == Op::READ && varyings.intersects(Reads(parameter)) {
                self.op_with(Op::SHIFT, (parameter << 1) | step, &[id, steps])
            } else {
                let operands: Vec<_> = operands.iter().map(|&operand| copies[operand]).collect();
                self.op_with(op, parameter, &operands)
            };
        }
        copies[root]
    }
}

/// The inputs that an operation looks at, besides its operands.
pub(super) fn reads(op: Op, parameter: u32) -> Reads {
    match op {
        Op::READ => Reads(parameter),
        Op::NORMAL_MAP => Reads::TANGENT,
        Op::STEPS => Reads::EDGES | Reads(parameter),
        Op::SHIFT => Reads::EDGES | Reads(parameter >> 1),
        Op::BUMP => Reads::EDGES | Reads::POSITION,
        _ => Reads::default(),
    }
}
