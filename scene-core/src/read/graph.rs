//! Shader graphs from files, with the pictures that they name.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use crate::codec::{Floats, Format, Purpose, picture};
use crate::error::{Error, Result, Within, ensure, quoted};
use crate::files::{self, FileRange, Folder};
use crate::graph::{self, Extension, Graph, ImageTexture, Link, NamedImage, Node, Shader, Space};
use crate::memory::{self, try_map};
use crate::{Image, ImportOptions, Pixels, limits};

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

impl Shader {
    /// [`Graph::load_with`], and compiles the graph.
    pub fn load(path: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        let path = path.as_ref();
        load(path, options).and_then(Self::new).within(|| path.display())
    }

    /// The scalar in the first channel of a PNG, JPEG, WebP, KTX2 or OpenEXR picture, as data, at `uv`.
    /// An OpenEXR's floats are kept to 16 bits of their range.
    pub fn load_heights(path: impl AsRef<Path>, uv: Link, wrap: Extension) -> Result<Self> {
        let path = path.as_ref();
        let (image, [low, high]) = read_heights(path).within(|| path.display())?;
        let mut graph = Graph::new();
        graph.add("map", ImageTexture::new("heights").vector(uv).space(Space::Data).wrap(wrap));
        graph.set_image("heights", image);
        let height = graph.add("height", Node::mix(low, high, "map.r"));
        graph.set_output(height);
        graph.files.push(files::canonical(path));
        Self::new(graph).within(|| path.display())
    }
}

/// A picture, and the heights that its black and its white stand for.
fn read_heights(path: &Path) -> Result<(Image, [f32; 2])> {
    let bytes = files::read(path)?;
    if Format::of(&bytes) != Some(Format::OpenExr) {
        return Ok((picture::decode(&bytes)?, [0.0, 1.0]));
    }
    let Floats { width, height, texels: floats } =
        picture::decode_floats(&bytes, Purpose::Heights)?;
    let heights = || floats.iter().map(|texel| f64::from(texel[0]));
    ensure!(heights().all(f64::is_finite), "some of its heights are not finite");
    let low = heights().fold(f64::MAX, f64::min);
    let high = heights().fold(f64::MIN, f64::max);
    let mut texels = memory::allocate(floats.len())?;
    for (texel, height) in texels.iter_mut().zip(heights()) {
        *texel = [((height - low) / (high - low) * 65535.0 + 0.5) as u16; 4];
    }
    Ok((Image::new(width, height, Pixels::Rgba16(texels)), [low as f32, high as f32]))
}

fn load(path: &Path, options: &ImportOptions) -> Result<Graph> {
    let file = FileRange::whole(path)?;
    limits::check(file.len as u64, graph::limits::JSON_BYTES, "bytes")?;
    let text = String::from_utf8(file.read()?)
        .map_err(|_| Error::invalid("it is not UTF-8 text; save it as UTF-8"))?;
    let mut graph = Graph::from_json(&text)?;

    let folder = Folder::of(path, options.allow_outside_files)?;
    let mut wanted = graph.image_files();
    wanted.sort_by(|a, b| a.1.cmp(&b.1));
    wanted.dedup_by(|a, b| a.1 == b.1);
    graph.files.push(files::canonical(path));

    // Several names may lead to one file, which is read and decoded once.
    let mut indices = HashMap::new();
    let mut encoded = Vec::new();
    let mut total = 0;
    let mut read = |node, name: &String| {
        // A path is not a URI: its per cent signs stand for themselves.
        let file = folder.resolve(&name.replace('%', "%25"))?;
        if let Some(&known) = indices.get(&file) {
            return Ok(known);
        }
        let bytes = files::read(&file)?;
        total += bytes.len() as u64 + picture::decoded_bytes(&bytes)?;
        limits::check(total, limits::DECODED_BYTES, "bytes of pictures")?;
        indices.insert(file.clone(), encoded.len());
        graph.files.push(file);
        encoded.push((node, quoted(name), bytes));
        Ok(encoded.len() - 1)
    };
    let pictures =
        wanted.iter().map(|(node, name)| read(node, name).within(|| quoted(name)).within(|| node));
    let pictures = pictures.collect::<Result<Vec<_>>>()?;
    let images = try_map(encoded, |(node, name, bytes)| {
        picture::decode(&bytes).map(Arc::new).within(|| name).within(|| node)
    })?;
    for (spelling, ((_, name), picture)) in wanted.into_iter().zip(pictures).enumerate() {
        graph.images.insert(name, NamedImage { image: images[picture].clone(), spelling });
    }
    Ok(graph)
}
