//! Buffer views, each read or decompressed once, when it is first needed. The rest of a buffer's
//! file is never read.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::schema::{Document, Int};
use super::{Source, meshopt};
use crate::error::{Error, Result, Within, element, ensure, label, quoted};
use crate::import::files::{Extent, Resource};

pub(super) struct Buffers {
    binary_chunk: Option<Extent>,
    located: Vec<OnceLock<Result<Resource>>>,
    views: Vec<OnceLock<Result<Vec<u8>>>>,
}

impl Buffers {
    pub fn new(document: &Document, binary_chunk: Option<Extent>) -> Self {
        let located = vec![OnceLock::new(); document.buffers.len()];
        Self { binary_chunk, located, views: vec![OnceLock::new(); document.buffer_views.len()] }
    }
}

/// `make` must not use the thread pool: a waiting worker could steal a job that needs this cell.
fn force<T>(cell: &OnceLock<Result<T>>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(make).as_ref().map_err(Error::clone)
}

impl Source<'_> {
    pub fn charge_compressed_views(&self) -> Result<()> {
        for (index, view) in self.document.buffer_views.iter().enumerate() {
            if let Some(packed) = &view.extensions.meshopt {
                let charged = self.budget.charge(packed.count.0, packed.byte_stride.0);
                charged.within(|| label("buffer view", index, ""))?;
            }
        }
        Ok(())
    }

    /// The bytes of a buffer view.
    pub fn view(&self, Int(index): Int) -> Result<&[u8]> {
        let view = element(&self.document.buffer_views, index, "buffer view")?;
        let read = || match &view.extensions.meshopt {
            None => self.slice(view.buffer, view.byte_offset, view.byte_length).map(Vec::from),
            Some(packed) => {
                let bytes = self.slice(packed.buffer, packed.byte_offset, packed.byte_length)?;
                meshopt::decode(packed, &bytes)
            }
        };
        let bytes = force(&self.buffers.views[index], read).map(Vec::as_slice);
        bytes.within(|| label("buffer view", index, ""))
    }

    pub fn slice(&self, Int(index): Int, Int(offset): Int, Int(len): Int) -> Result<Cow<'_, [u8]>> {
        element(&self.document.buffers, index, "buffer")?;
        let name = || label("buffer", index, "");
        let buffer = force(&self.buffers.located[index], || self.locate(index)).within(name)?;
        let (end, size) = (offset.saturating_add(len), buffer.len());
        ensure!(end <= size, "it ends at byte {end}, past the {size} bytes of buffer {index}");
        self.budget.charge(len, 1)?;
        match buffer {
            Resource::Embedded(bytes) => Ok(bytes[offset..end].into()),
            Resource::Stored(file) => file.part(offset, len).read().map(Cow::Owned).within(name),
        }
    }

    fn locate(&self, index: usize) -> Result<Resource> {
        let buffer = &self.document.buffers[index];
        let resource = match (&buffer.uri, &self.buffers.binary_chunk) {
            (Some(uri), _) => self.folder.locate(uri)?,
            (None, Some(chunk)) if index == 0 => Resource::Stored(chunk.clone()),
            (None, _) => return Err(Error::invalid("it has neither a URI nor a GLB chunk")),
        };
        let (size, Int(declared)) = (resource.len(), buffer.byte_length);
        ensure!(size >= declared, "it is cut short: it has {size} of {declared} bytes");
        Ok(resource)
    }

    /// All the bytes that a URI leads to.
    pub fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        match self.folder.locate(uri)? {
            Resource::Embedded(bytes) => Ok(bytes),
            Resource::Stored(file) => {
                self.budget.charge(file.len, 1).and_then(|()| file.read()).within(|| quoted(uri))
            }
        }
    }
}
