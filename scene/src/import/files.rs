//! Reading files, and the rule for which ones a scene may refer to.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use crate::error::{Error, Place, Result, Within, ensure, quoted};
use crate::limits;

/// Bytes of a file that have not been read yet.
#[derive(Clone)]
pub(super) struct Extent {
    path: PathBuf,
    start: u64,
    pub len: usize,
}

impl Extent {
    /// All of a file that is fit to read. A pipe or a device might never end.
    pub fn whole(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).map_err(Error::read)?;
        if !metadata.is_file() {
            return Err(Error::read(io::Error::other("it is not a regular file")));
        }
        ensure!(metadata.len() > 0, "the file is empty");
        limits::check(metadata.len(), limits::FILE_BYTES, "bytes")?;
        Ok(Self { path: path.into(), start: 0, len: metadata.len() as usize })
    }

    /// As much of a range as lies within it.
    pub fn part(&self, offset: usize, len: usize) -> Self {
        let offset = offset.min(self.len);
        let (start, len) = (self.start + offset as u64, len.min(self.len - offset));
        Self { path: self.path.clone(), start, len }
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = limits::allocate(self.len)?;
        let mut file = File::open(&self.path).map_err(Error::read)?;
        file.seek(SeekFrom::Start(self.start)).map_err(Error::read)?;
        file.read_exact(&mut bytes).map_err(Error::read)?;
        Ok(bytes)
    }
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    Extent::whole(path)?.read()
}

/// What a URI leads to.
#[derive(Clone)]
pub(super) enum Resource {
    Embedded(Vec<u8>),
    Stored(Extent),
}

impl Resource {
    pub fn len(&self) -> usize {
        match self {
            Self::Embedded(bytes) => bytes.len(),
            Self::Stored(extent) => extent.len,
        }
    }
}

/// The folder of a scene, against which its URIs are resolved.
pub(super) struct Folder {
    canonical: PathBuf,
    allow_outside: bool,
}

impl Folder {
    pub fn of(scene: &Path, allow_outside: bool) -> Result<Self> {
        let parent = scene.parent().filter(|parent| !parent.as_os_str().is_empty());
        let canonical = parent.unwrap_or(Path::new(".")).canonicalize().map_err(Error::read)?;
        Ok(Self { canonical, allow_outside })
    }

    /// Decodes a data URI, or finds a file.
    pub fn locate(&self, uri: &str) -> Result<Resource> {
        if scheme(uri).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data")) {
            return decode_data(uri).map(Resource::Embedded).within(|| "data URI");
        }
        let extent = self.resolve(uri).and_then(|path| Extent::whole(&path));
        extent.map(Resource::Stored).within(|| quoted(uri))
    }

    pub fn resolve(&self, uri: &str) -> Result<PathBuf> {
        // Exporters on Windows write backslashes.
        let name =
            percent_decode_str(uri).decode_utf8().map_err(Error::invalid)?.replace('\\', "/");
        if scheme(uri).is_some() || name.starts_with("//") {
            return Err(Error::Address { place: Place::default() });
        }
        let mut path = self.canonical.clone();
        for component in Path::new(&name).components() {
            match component {
                Component::ParentDir => _ = path.pop(),
                other => path.push(other),
            }
        }
        // Once by name, so that nothing is learnt about what lies outside, and once more for links.
        self.confine(&path)?;
        let path = path.canonicalize().map_err(Error::read)?;
        self.confine(&path)?;
        Ok(path)
    }

    fn confine(&self, path: &Path) -> Result<()> {
        if self.allow_outside || path.starts_with(&self.canonical) {
            return Ok(());
        }
        Err(Error::OutsideFolder { place: Place::default() })
    }
}

/// The scheme of RFC 3986. A single letter is taken for a drive.
fn scheme(uri: &str) -> Option<&str> {
    let (scheme, _) = uri.split_once(':')?;
    let allowed = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
    (scheme.len() > 1 && scheme.chars().all(allowed)).then_some(scheme)
}

fn decode_data(uri: &str) -> Result<Vec<u8>> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    let (_, data) = uri.split_once(";base64,").ok_or_else(|| Error::invalid("it is not base64"))?;
    BASE64.decode(data).map_err(|cause| Error::invalid(format_args!("bad base64: {cause}")))
}
