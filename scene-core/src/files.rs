//! Reading files, and the rule for which ones a scene may refer to.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Place, Result, Within, ensure, quoted};
use crate::{limits, memory};

/// A range of bytes in a file, which is read only on demand.
#[derive(Clone)]
pub(crate) struct FileRange {
    path: PathBuf,
    start: u64,
    pub len: usize,
}

impl FileRange {
    /// A whole regular file. A pipe or a device is refused, since it might never end.
    pub fn whole(path: &Path) -> Result<Self> {
        let metadata = fs::metadata(path).map_err(|cause| unreadable(cause, path, |_| true))?;
        if !metadata.is_file() {
            return Err(Error::read(io::Error::other("it is not a regular file")));
        }
        ensure!(metadata.len() > 0, "the file is empty");
        limits::check(metadata.len(), limits::FILE_BYTES, "bytes")?;
        Ok(Self { path: path.into(), start: 0, len: metadata.len() as usize })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A range within this one, cut short where this one ends.
    pub fn slice(&self, offset: usize, len: usize) -> Self {
        let offset = offset.min(self.len);
        let start = self.start + offset as u64;
        Self { path: self.path.clone(), start, len: len.min(self.len - offset) }
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = memory::allocate(self.len)?;
        self.read_into(&mut bytes).map(|()| bytes)
    }

    /// [`read`](Self::read) on the thread pool. A large file's time goes into copying and fresh pages.
    pub fn read_in_parallel(&self) -> Result<Vec<u8>> {
        const PIECE_BYTES: usize = 1 << 23;
        let mut bytes = memory::allocate(self.len)?;
        memory::try_map(bytes.par_chunks_mut(PIECE_BYTES).enumerate(), |(index, piece)| {
            self.slice(index * PIECE_BYTES, PIECE_BYTES).read_into(piece)
        })?;
        Ok(bytes)
    }

    fn read_into(&self, bytes: &mut [u8]) -> Result<()> {
        let mut file = File::open(&self.path).map_err(Error::read)?;
        file.seek(SeekFrom::Start(self.start)).map_err(Error::read)?;
        file.read_exact(bytes).map_err(Error::read)
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    FileRange::whole(path)?.read()
}

/// The path as [`Scene::files`](crate::Scene::files) lists it.
pub(crate) fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// The error for a path that cannot be opened. It names a near match, if `may_name` allows that one.
fn unreadable(cause: io::Error, path: &Path, may_name: impl Fn(&Path) -> bool) -> Error {
    let is_missing = cause.kind() == io::ErrorKind::NotFound;
    let Some(found) = is_missing.then(|| near_match(path)).flatten().filter(|it| may_name(it))
    else {
        return Error::read(cause);
    };
    let shared = path.components().zip(found.components()).take_while(|(a, b)| a == b).count();
    let [wanted, found] = [path, &found]
        .map(|path| PathBuf::from_iter(path.components().skip(shared)).display().to_string());
    let difference = if wanted.nfd().eq(found.nfd()) { "Unicode form" } else { "letter case" };
    let cause =
        format!("there is no such file, but {} differs only in {difference}", quoted(&found));
    Error::read(io::Error::new(io::ErrorKind::NotFound, cause))
}

/// The file that Windows or macOS would open for this path: they ignore letter case, and macOS also
/// ignores whether an accent is a character of its own.
fn near_match(path: &Path) -> Option<PathBuf> {
    let fold = |name: &OsStr| name.to_string_lossy().to_lowercase().nfd().collect::<String>();
    let mut found = PathBuf::new();
    for component in path.components() {
        if found.join(component).exists() {
            found.push(component);
            continue;
        }
        let wanted = fold(component.as_os_str());
        let entries = fs::read_dir(Path::new(".").join(&found)).ok()?;
        let names = entries.filter_map(|entry| Some(entry.ok()?.file_name()));
        found.push(names.filter(|name| fold(name) == wanted).min()?);
    }
    found.exists().then_some(found)
}

/// The bytes that a URI stands for.
#[derive(Clone)]
pub(crate) enum Resource {
    Embedded(Vec<u8>),
    Stored(FileRange),
}

impl Resource {
    pub fn len(&self) -> usize {
        match self {
            Self::Embedded(bytes) => bytes.len(),
            Self::Stored(range) => range.len,
        }
    }
}

/// The folder of a scene, against which its URIs are resolved.
pub(crate) struct Folder {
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
        if is_data_uri(uri) {
            return decode_data(uri).map(Resource::Embedded).within(|| "data URI");
        }
        let range = self.resolve(uri).and_then(|path| FileRange::whole(&path));
        range.map(Resource::Stored).within(|| quoted(uri))
    }

    /// The canonical path of the file that a URI names.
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
        // The first check is by name, so that an error never tells what exists outside. The second
        // catches links.
        self.confine(&path)?;
        let is_inside = |near: &Path| self.confine(&canonical(near)).is_ok();
        let path = path.canonicalize().map_err(|cause| unreadable(cause, &path, is_inside))?;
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

pub(crate) fn is_data_uri(uri: &str) -> bool {
    scheme(uri).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data"))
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
