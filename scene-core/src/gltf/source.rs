//! An open glTF asset. Each buffer view is read or decompressed once, when it is first needed. The
//! rest of a buffer's file is never read.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::budget::Budget;
use super::schema::{Document, Int, Primitive};
use super::warnings::Warnings;
use super::{extensions, variants};
use crate::ImportOptions;
use crate::digests::{Digests, Location};
use crate::error::{Error, Result, Within, element, ensure, label, quoted, with_codec};
use crate::files::{self, FileRange, Folder, Resource};
use crate::memory;

/// What every stage of reading or writing an asset shares.
pub(crate) struct Source<'a> {
    pub document: &'a Document,
    pub folder: Folder,
    pub budget: Budget,
    pub warnings: Warnings,
    /// If present, all that is read must match these.
    pub expected: Option<&'a Digests>,
    /// The index of the chosen material variant.
    variant: Option<usize>,
    binary_chunk: Option<Resource>,
    buffers: Vec<OnceLock<Result<Resource>>>,
    views: Vec<OnceLock<Result<Vec<u8>>>>,
    log: Mutex<ReadLog>,
}

/// What has been read of an asset.
#[derive(Default)]
pub(crate) struct ReadLog {
    pub files: BTreeSet<PathBuf>,
    pub digests: Digests,
}

/// `make` must not use the thread pool: a waiting worker could steal a job that needs this cell.
fn cached<T>(cell: &OnceLock<Result<T>>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(make).as_ref().map_err(Error::clone)
}

impl<'a> Source<'a> {
    pub fn new(
        document: &'a Document,
        warnings: Warnings,
        binary_chunk: Option<Resource>,
        path: &Path,
        options: &ImportOptions,
    ) -> Result<Self> {
        let folder = Folder::of(path, options.allow_outside_files)?;
        extensions::check(document, &warnings)?;
        let budget = Budget::default();
        for (index, view) in document.buffer_views.iter().enumerate() {
            if let Some(packed) = &view.extensions.meshopt {
                let charged = budget.charge(packed.count.0, packed.byte_stride.0);
                charged.within(|| label("buffer view", index, ""))?;
            }
        }
        Ok(Self {
            document,
            folder,
            budget,
            warnings,
            expected: None,
            variant: options.variant.as_ref().map(|it| variants::find(document, it)).transpose()?,
            binary_chunk,
            buffers: memory::filled(OnceLock::new(), document.buffers.len())?,
            views: memory::filled(OnceLock::new(), document.buffer_views.len())?,
            log: Mutex::new(ReadLog {
                files: [files::canonical(path)].into(),
                ..ReadLog::default()
            }),
        })
    }

    /// The file's index of the material that a primitive is shown with.
    pub fn material_of(&self, primitive: &Primitive) -> Option<usize> {
        let mapped = self.variant.and_then(|variant| variants::material(primitive, variant));
        mapped.or(primitive.material.map(|index| index.0))
    }

    /// Notes that some bytes have been read, and checks them if they are [expected](Self::expected).
    pub fn note(&self, location: Location, bytes: &[u8]) -> Result<()> {
        if let Some(expected) = self.expected {
            return expected.verify(&location, bytes);
        }
        let digest = Digests::of(bytes);
        self.log().digests.insert(location, digest);
        Ok(())
    }

    /// Notes the geometry of a converted file, which is read as a whole.
    pub fn note_converted(&self) -> Result<()> {
        self.converted().map_or(Ok(()), |bytes| self.note(Location::Converted, bytes))
    }

    /// The only buffer of a converted file.
    fn converted(&self) -> Option<&[u8]> {
        match &self.binary_chunk {
            Some(Resource::Embedded(bytes)) => Some(bytes),
            _ => None,
        }
    }

    pub fn log(&self) -> MutexGuard<'_, ReadLog> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read_file(&self, file: &FileRange, location: Location) -> Result<Vec<u8>> {
        let bytes = file.read()?;
        self.note(location, &bytes).map(|()| bytes)
    }

    /// The bytes of a buffer view.
    pub fn view(&self, Int(index): Int) -> Result<&[u8]> {
        let view = element(&self.document.buffer_views, index, "buffer view")?;
        if let Some(bytes) = self.converted() {
            return Ok(&bytes[view.byte_offset.0..][..view.byte_length.0]);
        }
        let read = || match &view.extensions.meshopt {
            None => self.slice(view.buffer, view.byte_offset, view.byte_length).map(Vec::from),
            Some(packed) => {
                let bytes = self.slice(packed.buffer, packed.byte_offset, packed.byte_length)?;
                with_codec!(
                    "meshopt",
                    "meshopt compression",
                    super::meshopt::decode(packed, &bytes)
                )
            }
        };
        let bytes = cached(&self.views[index], read).map(Vec::as_slice);
        bytes.within(|| label("buffer view", index, ""))
    }

    /// A range of a buffer, as it is stored.
    pub fn slice(&self, Int(index): Int, Int(offset): Int, Int(len): Int) -> Result<Cow<'_, [u8]>> {
        element(&self.document.buffers, index, "buffer")?;
        let name = || label("buffer", index, "");
        let buffer = cached(&self.buffers[index], || self.locate_buffer(index)).within(name)?;
        let end = offset.saturating_add(len);
        let size = buffer.len();
        ensure!(end <= size, "it ends at byte {end}, past the {size} bytes of buffer {index}");
        self.budget.charge(len, 1)?;
        match buffer {
            Resource::Embedded(bytes) => Ok(bytes[offset..end].into()),
            Resource::Stored(file) => {
                let location = Location::Buffer { index, offset, len };
                self.read_file(&file.slice(offset, len), location).map(Cow::Owned).within(name)
            }
        }
    }

    /// Whether a buffer with no URI would be the GLB's binary chunk.
    pub fn is_binary_chunk(&self, buffer: usize) -> bool {
        buffer == 0 && self.binary_chunk.is_some()
    }

    fn locate_buffer(&self, index: usize) -> Result<Resource> {
        let buffer = &self.document.buffers[index];
        let resource = match (&buffer.uri, &self.binary_chunk) {
            (Some(uri), _) => self.locate_uri(uri)?,
            (None, Some(chunk)) if index == 0 => chunk.clone(),
            (None, _) => return Err(Error::invalid("it has neither a URI nor a GLB chunk")),
        };
        let size = resource.len();
        let Int(declared) = buffer.byte_length;
        ensure!(size >= declared, "it is cut short: it has {size} of {declared} bytes");
        Ok(resource)
    }

    fn locate_uri(&self, uri: &str) -> Result<Resource> {
        let resource = self.folder.locate(uri)?;
        if let Resource::Stored(file) = &resource {
            self.log().files.insert(file.path().into());
        }
        Ok(resource)
    }

    /// The bytes of an image that has a URI.
    pub fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        match self.locate_uri(uri)? {
            Resource::Embedded(bytes) => Ok(bytes),
            Resource::Stored(file) => {
                let read = |()| self.read_file(&file, Location::Image { uri: uri.into() });
                self.budget.charge(file.len, 1).and_then(read).within(|| quoted(uri))
            }
        }
    }
}
