//! Shader graphs from files, with the pictures that they name.

use std::path::Path;

use super::files::{self, Folder};
use super::{ImportOptions, picture, try_map};
use crate::error::{Error, Result, Within, quoted};
use crate::graph::{self, Graph};
use crate::limits;

impl Graph {
    /// Reads a JSON file, checks its nodes, and decodes the pictures that it names.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &ImportOptions::default())
    }

    /// [`Graph::load`] with a choice of whether pictures may lie outside the file's folder.
    pub fn load_with(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        let path = path.as_ref();
        load(path, options).within(|| path.display())
    }
}

fn load(path: &Path, options: &ImportOptions) -> Result<Graph> {
    limits::check(files::size(path)?, graph::limits::JSON_BYTES, "bytes")?;
    let text = String::from_utf8(files::read(path)?)
        .map_err(|_| Error::invalid("it is not UTF-8 text; save it as UTF-8"))?;
    let mut graph = Graph::from_json(&text)?;

    let folder = Folder::of(path, options.allow_outside_files)?;
    let mut wanted = graph.image_files();
    wanted.sort_by(|a, b| a.1.cmp(&b.1));
    wanted.dedup_by(|a, b| a.1 == b.1);
    let (mut encoded, mut total) = (Vec::new(), 0);
    for (node, file) in &wanted {
        let mut fetch = || {
            // A path is not a URI: its per cent signs stand for themselves.
            let bytes = files::read(&folder.resolve(&file.replace('%', "%25"))?)?;
            total += bytes.len() as u64 + picture::decoded_bytes(&bytes)?;
            limits::check(total, limits::DECODED_BYTES, "bytes of pictures").map(|()| bytes)
        };
        encoded.push((node, file, fetch().within(|| quoted(file)).within(|| node)?));
    }
    let images = try_map(encoded, |(node, file, bytes)| {
        picture::decode(&bytes).within(|| quoted(file)).within(|| node)
    })?;
    for ((_, file), image) in wanted.into_iter().zip(images) {
        graph.set_image(file, image);
    }
    Ok(graph)
}
