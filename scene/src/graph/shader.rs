//! A graph that is ready to run.

use std::sync::Arc;

use super::{Graph, Program, Reads, Type};
use crate::error::Result;

/// A compiled [`Graph`], for a material, a sky or a displacement. Clones share it.
#[derive(Clone, Debug)]
pub struct Shader(Arc<(Graph, Program)>);

impl Shader {
    /// Compiles a graph.
    pub fn new(graph: Graph) -> Result<Self> {
        let program = graph.compile()?;
        Ok(Self(Arc::new((graph, program))))
    }

    /// The graph that it was compiled from.
    pub fn graph(&self) -> &Graph {
        &self.0.0
    }

    /// The type of its value.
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
