//! Reading files, and the rule for which ones a scene may refer to.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use crate::error::{Error, Place, Result, Within, ensure, quoted};
use crate::limits;

/// The size of a file that is fit to read. A pipe or a device might never end.
pub(super) fn size(path: &Path) -> Result<u64> {
    let metadata = fs::metadata(path).map_err(Error::read)?;
    if !metadata.is_file() {
        return Err(Error::read(io::Error::other("it is not a regular file")));
    }
    ensure!(metadata.len() > 0, "the file is empty");
    limits::check(metadata.len(), limits::FILE_BYTES, "bytes")?;
    Ok(metadata.len())
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = limits::allocate(size(path)? as usize)?;
    File::open(path).and_then(|mut file| file.read_exact(&mut bytes)).map_err(Error::read)?;
    Ok(bytes)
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

    /// The bytes of a data URI or a file. `admit` may refuse a file's size before it is read.
    pub fn fetch(&self, uri: &str, admit: impl FnOnce(u64) -> Result<()>) -> Result<Vec<u8>> {
        if scheme(uri).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data")) {
            return decode_data(uri).within(|| "data URI");
        }
        let fetch = || {
            let path = self.resolve(uri)?;
            admit(size(&path)?)?;
            read(&path)
        };
        fetch().within(|| quoted(uri))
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
