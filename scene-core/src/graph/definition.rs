//! A graph as its author describes it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::link::Link;
use super::node::{self, Node};
use crate::Image;
use crate::error::{Error, Result, quoted};

/// Named nodes in any order, and one output. Faults are found by [`Shader::new`](super::Shader::new).
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub(super) description: String,
    pub(super) nodes: Vec<(String, Node)>,
    pub(super) output: Option<Link>,
    pub(crate) images: BTreeMap<String, NamedImage>,
    /// The files that it was loaded from: its JSON and its pictures.
    pub(crate) files: Vec<PathBuf>,
}

/// The picture that goes by one file name.
#[derive(Clone, Debug)]
pub(crate) struct NamedImage {
    pub image: Arc<Image>,
    /// Tells apart the names that a load found to lead to one picture. Otherwise it is 0.
    pub spelling: usize,
}

impl Graph {
    /// A graph with no nodes and no output.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a node, and returns a link to it. No other node may have the same name.
    pub fn add(&mut self, name: impl Into<String>, node: impl Into<Node>) -> Link {
        let name = name.into();
        let link = Link::from(name.as_str());
        self.nodes.push((name, node.into()));
        link
    }

    /// Sets the link whose value is the graph's result.
    pub fn set_output(&mut self, output: impl Into<Link>) {
        self.output = Some(output.into());
    }

    /// Supplies the picture for the image nodes that name this file.
    pub fn set_image(&mut self, file: impl Into<String>, image: impl Into<Arc<Image>>) {
        self.images.insert(file.into(), NamedImage { image: image.into(), spelling: 0 });
    }

    pub(super) fn output(&self) -> Result<&Link> {
        self.output.as_ref().ok_or_else(|| Error::invalid("the graph has no output; set one"))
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
    pub(super) fn place(&self, index: usize) -> String {
        self.nodes.get(index).map_or("output".into(), |(name, _)| format!("node {}", quoted(name)))
    }
}
