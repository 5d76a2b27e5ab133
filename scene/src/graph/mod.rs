//! Shader graphs: built in Rust or read from JSON, and compiled to programs that the kernels run.
//!
//! `docs/shaders.md` defines the format and every node.
//!
//! ```
//! use scene::graph::{Graph, Link, Node, Noise, Shader, Type};
//!
//! let mut graph = Graph::new();
//! let grain = graph.add("grain", Noise::new(Link::OBJECT_POSITION).scale(8.0).octaves(4));
//! let wood = graph.add("wood", Node::mix([0.2, 0.1, 0.0], [0.6, 0.4, 0.2], &grain));
//! graph.set_output(wood);
//!
//! let shader = Shader::new(Graph::from_json(&graph.to_json()?)?)?;
//! assert_eq!(shader.output(), Type::Vector);
//! # Ok::<(), scene::Error>(())
//! ```

mod emit;
mod json;
pub mod limits;
mod link;
mod lower;
mod node;
mod order;
mod shader;
mod values;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

#[doc(hidden)]
pub use kernels_ptx::graph::{Inputs, Instruction, Reads, Varyings};
pub use link::Link;
pub use node::{
    Bump, Checker, Extension, Feature, Green, ImageTexture, Interpolation, Mapping, Node, Noise,
    NormalMap, Ramp, Sampling, Space, Voronoi,
};
pub use shader::Shader;

use crate::error::{Result, quoted};
use crate::{Image, Texture};

/// Named nodes in any order, and one output. Faults are found by [`Shader::new`].
#[derive(Clone, Debug, Default)]
pub struct Graph {
    description: String,
    nodes: Vec<(String, Node)>,
    output: Option<Link>,
    images: BTreeMap<String, Arc<Image>>,
}

impl Graph {
    /// A graph with no nodes and no output.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a node under a name of its own, and returns a link to it.
    pub fn add(&mut self, name: impl Into<String>, node: impl Into<Node>) -> Link {
        let name = name.into();
        let link = Link::from(name.as_str());
        self.nodes.push((name, node.into()));
        link
    }

    /// Chooses the graph's value.
    pub fn set_output(&mut self, output: impl Into<Link>) {
        self.output = Some(output.into());
    }

    /// Supplies the picture for the image nodes that name this file.
    pub fn set_image(&mut self, file: impl Into<String>, image: impl Into<Arc<Image>>) {
        self.images.insert(file.into(), image.into());
    }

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

    /// Each image node's place in messages, and its file.
    pub(crate) fn image_files(&self) -> Vec<(String, String)> {
        let files = self.nodes.iter().enumerate().filter_map(|(index, (_, node))| match &node.0 {
            node::Kind::Image(image) => Some((self.place(index), image.file.clone())),
            _ => None,
        });
        files.collect()
    }

    /// A node as it appears in messages. The output comes after the last one.
    fn place(&self, index: usize) -> String {
        self.nodes.get(index).map_or("output".into(), |(name, _)| format!("node {}", quoted(name)))
    }
}

/// The type of a value. Each widens to those after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Type {
    /// One number.
    Scalar,
    /// Three numbers: a point, a direction, or an opaque linear colour.
    Vector,
    /// Linear RGB, and alpha.
    Color,
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scalar => "scalar",
            Self::Vector => "vector",
            Self::Color => "colour",
        })
    }
}

/// A compiled graph, for [`kernels_ptx::graph::evaluate`].
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Program {
    /// The code, entered at its first instruction. It may be copied to any place in a buffer.
    pub instructions: Vec<Instruction>,
    /// To be packed in this order, from the `first_texture` that the interpreter is given.
    pub textures: Vec<ProgramTexture>,
    /// What the textures show, each once.
    pub images: Vec<Arc<Image>>,
    /// The type of the result.
    pub output: Type,
    /// The inputs on which the result depends.
    pub reads: Reads,
}

/// One way in which a program reads one of its images.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(hidden)]
pub struct ProgramTexture {
    /// Its `image` is an index into [`Program::images`].
    pub texture: Texture,
    /// Whether red, green and blue are sRGB, and not data.
    pub color: bool,
}
