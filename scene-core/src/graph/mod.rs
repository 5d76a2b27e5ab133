//! Shader graphs: built in Rust or read from JSON, and compiled to programs that the kernels run.
//!
//! `docs/shaders.md` defines the format and every node.
//!
//! ```
//! use scene_core::graph::{Graph, Link, Node, Noise, Shader, Type};
//!
//! let mut graph = Graph::new();
//! let grain = graph.add("grain", Noise::new(Link::OBJECT_POSITION).scale(8.0).octaves(4));
//! let wood = graph.add("wood", Node::mix([0.2, 0.1, 0.0], [0.6, 0.4, 0.2], &grain));
//! graph.set_output(wood);
//!
//! let shader = Shader::new(Graph::from_json(&graph.to_json()?)?)?;
//! assert_eq!(shader.output(), Type::Vector);
//! # Ok::<(), scene_core::Error>(())
//! ```

mod definition;
mod emit;
mod fields;
mod json;
pub mod limits;
mod link;
mod lower;
mod node;
mod order;
mod program;
mod shader;
mod types;
mod values;

pub use definition::Graph;
pub(crate) use definition::NamedImage;
pub use link::Link;
pub use node::{
    Bump, Checker, Extension, Feature, Green, ImageTexture, Interpolation, Mapping, Node, Noise,
    NormalMap, Ramp, Sampling, Space, Voronoi,
};
pub use program::{Program, ProgramTexture};
pub use shader::Shader;
#[doc(hidden)]
pub use tracer::graph::{Inputs, Instruction, Reads, Varyings};
pub use types::Type;
