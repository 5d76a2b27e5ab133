//! Nodes into values, with their types checked.

mod links;
mod maths;
mod textures;

use tracer::graph::{Op, Reads};

use self::links::{Lowering, Term};
use super::definition::Graph;
use super::node::ImageTexture;
use super::order::{Names, sorted};
use super::types::Type;
use super::values::{Id, Values};
use crate::error::{Result, Within};

pub(super) struct Lowered<'a> {
    pub values: Values,
    /// The [`Op::RETURN`].
    pub root: Id,
    pub output: Type,
    /// What the parameter of an [`Op::IMAGE`] stands for.
    pub images: Vec<&'a ImageTexture>,
}

pub(super) fn lower(graph: &Graph, folds: bool) -> Result<Lowered<'_>> {
    let names = Names::of(graph)?;
    let order = sorted(graph, &names)?;
    let blank = Term { id: 0, ty: Type::Scalar, reads: Reads::default() };
    let mut this = Lowering {
        names,
        terms: vec![blank; order.len()],
        values: Values::new(folds),
        images: Vec::new(),
        reads: blank.reads,
        widest: blank.ty,
    };
    for index in order {
        this.values.origin = index;
        this.reads = blank.reads;
        this.widest = blank.ty;
        let (id, ty) = this.node(&graph.nodes[index].1.0).within(|| graph.place(index))?;
        this.terms[index] = Term { id, ty, reads: this.reads };
        this.check_size().within(|| graph.place(index))?;
    }
    this.values.origin = graph.nodes.len();
    let output = this.resolve(graph.output()?).within(|| "output")?;
    let root = this.values.op_with(Op::RETURN, (output.ty == Type::Scalar).into(), &[output.id]);
    this.check_size().within(|| "output")?;
    Ok(Lowered { values: this.values, root, output: output.ty, images: this.images })
}
