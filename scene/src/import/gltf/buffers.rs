//! Buffers and their views, each read or decompressed once, when it is first needed.

use std::sync::OnceLock;

use super::schema::{Document, Int};
use super::{Source, meshopt};
use crate::error::{Error, Result, Within, element, ensure, label};

type Lazy = OnceLock<Result<Vec<u8>>>;

pub(super) struct Buffers<'a> {
    binary_chunk: Option<&'a [u8]>,
    fetched: Vec<Lazy>,
    decompressed: Vec<Lazy>,
}

impl<'a> Buffers<'a> {
    pub fn new(document: &Document, binary_chunk: Option<&'a [u8]>) -> Self {
        let fetched = vec![Lazy::new(); document.buffers.len()];
        Self { binary_chunk, fetched, decompressed: vec![Lazy::new(); document.buffer_views.len()] }
    }
}

/// `make` must not use the thread pool: a waiting worker could steal a job that needs this cell.
fn force(cell: &Lazy, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<&[u8]> {
    cell.get_or_init(make).as_deref().map_err(Error::clone)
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
        match &view.extensions.meshopt {
            None => self.slice(view.buffer, view.byte_offset, view.byte_length),
            Some(packed) => force(&self.buffers.decompressed[index], || {
                let bytes = self.slice(packed.buffer, packed.byte_offset, packed.byte_length)?;
                meshopt::decode(packed, bytes)
            }),
        }
        .within(|| label("buffer view", index, ""))
    }

    fn slice(&self, Int(index): Int, Int(offset): Int, Int(length): Int) -> Result<&[u8]> {
        element(&self.document.buffers, index, "buffer")?;
        let bytes = self.buffer(index).within(|| label("buffer", index, ""))?;
        let (end, size) = (offset.saturating_add(length), bytes.len());
        ensure!(end <= size, "it ends at byte {end}, past the {size} bytes of buffer {index}");
        Ok(&bytes[offset..end])
    }

    pub fn buffer(&self, index: usize) -> Result<&[u8]> {
        let buffer = &self.document.buffers[index];
        let bytes = match (&buffer.uri, self.buffers.binary_chunk) {
            (Some(uri), _) => force(&self.buffers.fetched[index], || self.fetch(uri))?,
            (None, Some(chunk)) if index == 0 => chunk,
            (None, _) => return Err(Error::invalid("it has neither a URI nor a GLB chunk")),
        };
        let (size, Int(declared)) = (bytes.len(), buffer.byte_length);
        ensure!(size >= declared, "it is cut short: it has {size} of {declared} bytes");
        Ok(bytes)
    }

    pub fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        self.folder.fetch(uri, |bytes| self.budget.charge(bytes as usize, 1))
    }
}
