//! What a graph is compiled to.

use std::sync::Arc;

use tracer::graph::{Instruction, Reads};

use super::types::Type;
use crate::{Image, Texture};

/// A compiled graph, for [`tracer::graph::evaluate`].
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Program {
    /// The code, entered at its first instruction. It may be copied to any place in a buffer.
    pub instructions: Vec<Instruction>,
    /// The code numbers them from the `first_texture` that the interpreter is given, so they must be
    /// packed in this order.
    pub textures: Vec<ProgramTexture>,
    /// The images that the textures refer to, each once.
    pub images: Vec<Arc<Image>>,
    /// An index into `images` and a [spelling](super::definition::NamedImage::spelling), for each
    /// distinct pair that the code reads. The fingerprint hashes an image once for each.
    pub(crate) mentions: Vec<(usize, usize)>,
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

/// The index of an item, which is appended unless the list already has the same.
pub(super) fn index_in<T>(list: &mut Vec<T>, item: T, same: impl Fn(&T, &T) -> bool) -> usize {
    list.iter().position(|other| same(other, &item)).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
