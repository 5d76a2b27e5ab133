//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::iter;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// The longest chain of symbolic links to follow. No system follows more.
const MOST_LINKS: usize = 64;

/// A path that was found to be writable, before the work that fills it.
#[derive(Clone, Debug)]
pub struct OutputFile(PathBuf);

impl OutputFile {
    /// The target of the `tracing` event that tells the `path` of each file that has been written.
    pub const WRITTEN: &str = "kiln::written";

    /// Checks that a file can be made at this path, and leaves nothing there.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self> {
        let file = Self(path.into());
        file.try_out().map_err(|cause| file.error(cause))?;
        Ok(file)
    }

    fn try_out(&self) -> io::Result<()> {
        if self.0.is_dir() || self.0.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        // This fails for a name that is too long, and for links that go round in a circle.
        self.0.try_exists()?;
        self.target().map_or(Ok(()), |target| temporary_beside(&target).map(drop))
    }

    /// The path that it was made with.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Writes to a file beside the path, and moves it there once all of it is on the disk.
    pub fn write(
        &self,
        contents: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<()> {
        let fill = |file: &File| {
            let mut writer = BufWriter::new(file);
            contents(&mut writer)?;
            writer.flush()
        };
        let replace = || {
            let Some(target) = self.target() else {
                return fill(&File::options().append(true).open(&self.0)?);
            };
            let temporary = temporary_beside(&target)?;
            if let Ok(old) = fs::metadata(&target) {
                // Some file systems have none to set.
                let _ = temporary.as_file().set_permissions(old.permissions());
            }
            tracing::debug_span!("encode").in_scope(|| fill(temporary.as_file()))?;
            tracing::debug_span!("sync").in_scope(|| temporary.as_file().sync_all())?;
            temporary.persist(target)?;
            Ok(())
        };
        replace().map_err(|cause| self.error(cause))?;
        tracing::info!(target: OutputFile::WRITTEN, path = %self.0.display(), "wrote");
        Ok(())
    }

    /// Writes a value as JSON, on the terms of [`write`](OutputFile::write).
    pub fn write_json(&self, value: &impl serde::Serialize) -> Result<()> {
        self.write(|file| {
            serde_json::to_writer_pretty(&mut *file, value)?;
            writeln!(file)
        })
    }

    /// The file to replace: a link stays, and leads to it. There is none for a pipe, a device or an
    /// open descriptor such as `/dev/stdout`, which are written to.
    pub(crate) fn target(&self) -> Option<PathBuf> {
        let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        let links: Vec<_> =
            iter::successors(Some(self.0.clone()), follow).take(MOST_LINKS).collect();
        let is_descriptor =
            links.iter().any(|link| link.starts_with("/proc") || link.starts_with("/dev/fd"));
        let is_stream =
            fs::metadata(&self.0).is_ok_and(|metadata| is_descriptor || !metadata.is_file());
        links.into_iter().next_back().filter(|_| !is_stream)
    }

    pub(crate) fn error(&self, cause: io::Error) -> Error {
        Error::Output { path: self.0.clone(), cause }
    }
}

fn temporary_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder =
        target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    // Opened as any new file is, so that it gets the usual permissions and the system's own errors.
    tempfile::Builder::new().prefix(".kiln-").make_in(folder, |path| File::create_new(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.exr");
        fs::write(&path, "old").unwrap();
        let file = OutputFile::new(&path).unwrap();
        let failed = file.write(|file| {
            file.write_all(&[0; 100_000]).and(Err(io::ErrorKind::StorageFull.into()))
        });
        assert_eq!(failed.unwrap_err().exit_code(), 6);
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        file.write(|file| file.write_all(b"new")).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
    }

    #[test]
    #[cfg(unix)]
    fn a_link_and_the_permissions_stay() {
        use std::os::unix::fs::{PermissionsExt, symlink};

        let folder = tempfile::tempdir().unwrap();
        let [link, real] = ["link", "real"].map(|name| folder.path().join(name));
        symlink("real", &link).unwrap();
        let write = |text: &str| OutputFile::new(&link)?.write(|file| write!(file, "{text}"));
        write("first").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
        write("second").unwrap();
        assert!(link.is_symlink() && fs::read(&real).unwrap() == b"second");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
