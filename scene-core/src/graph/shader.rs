//! A graph that is ready to run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tracer::graph::Reads;

use super::definition::Graph;
use super::program::Program;
use super::types::Type;
use super::{emit, lower};
use crate::error::Result;

impl Graph {
    /// Checks every node, and compiles those that the output depends on.
    #[doc(hidden)]
    pub fn compile(&self) -> Result<Program> {
        emit::program(self, &lower::lower(self, true)?)
    }

    /// [`Graph::compile`] without folding constants: a longer program that gives the same bits.
    #[doc(hidden)]
    pub fn compile_unfolded(&self) -> Result<Program> {
        emit::program(self, &lower::lower(self, false)?)
    }
}

/// A compiled [`Graph`], for a material, a sky or a displacement. Clones share it.
#[derive(Clone, Debug)]
pub struct Shader(Arc<(Graph, Program)>);

impl Shader {
    /// Checks every node of a graph, and compiles it. An error names the node at fault.
    pub fn new(graph: Graph) -> Result<Self> {
        let program = graph.compile()?;
        Ok(Self(Arc::new((graph, program))))
    }

    /// The graph that it was compiled from.
    pub fn graph(&self) -> &Graph {
        &self.0.0
    }

    /// The canonical paths of the files that it was loaded from: the graph and its pictures.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.graph().files.iter().map(PathBuf::as_path)
    }

    /// The type of the graph's output.
    pub fn output(&self) -> Type {
        self.program().output
    }

    pub(crate) fn reads(&self) -> Reads {
        self.program().reads
    }

    pub(crate) fn program(&self) -> &Program {
        &self.0.1
    }
}
