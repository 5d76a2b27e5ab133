//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// A path that was found to be writable, before the work that fills it.
#[derive(Clone, Debug)]
pub struct OutputFile(PathBuf);

impl OutputFile {
    /// Checks that a file can be made at this path, and leaves nothing there.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self> {
        let file = Self(path.into());
        if file.0.is_dir() {
            return Err(file.error(io::ErrorKind::IsADirectory.into()));
        }
        if !file.is_stream() {
            temporary_beside(&file.target()).map_err(|cause| file.error(cause))?;
        }
        Ok(file)
    }

    /// The path.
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
            if self.is_stream() {
                return fill(&File::options().write(true).open(&self.0)?);
            }
            let target = self.target();
            let temporary = temporary_beside(&target)?;
            fill(temporary.as_file())?;
            temporary.as_file().sync_all()?;
            temporary.persist(target)?;
            Ok(())
        };
        replace().map_err(|cause| self.error(cause))
    }

    /// Writes a value as JSON, on the terms of [`write`](OutputFile::write).
    pub fn write_json(&self, value: &impl serde::Serialize) -> Result<()> {
        self.write(|file| {
            serde_json::to_writer_pretty(&mut *file, value)?;
            writeln!(file)
        })
    }

    /// A pipe or a device is written to, and never replaced.
    fn is_stream(&self) -> bool {
        fs::metadata(&self.0).is_ok_and(|metadata| !metadata.is_file())
    }

    /// A link stays, and the file that it leads to is replaced.
    fn target(&self) -> PathBuf {
        fs::canonicalize(&self.0).unwrap_or_else(|_| self.0.clone())
    }

    fn error(&self, cause: io::Error) -> Error {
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
}
