//! Keeps two runs from using one checkpoint.
//!
//! A checkpoint is replaced by a rename and may not exist yet, so the lock is on an empty file beside
//! it. The system releases it when the process ends, however that happens.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use crate::OutputFile;

/// The lock of a checkpoint. Dropping it removes its file.
pub(super) struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    /// Takes that of a checkpoint, given the file that it leads to. The inner error is that of a file system which has
    /// no locks.
    pub(super) fn of(checkpoint: &OutputFile, target: &Path) -> crate::Result<io::Result<Self>> {
        match Self::take(target) {
            Ok(lock) => Ok(Ok(lock)),
            Err(TryLockError::Error(cause)) => Ok(Err(cause)),
            Err(TryLockError::WouldBlock) => Err(checkpoint.error(io::Error::new(
                io::ErrorKind::ResourceBusy,
                "another run is using this checkpoint; wait for it, or name another",
            ))),
        }
    }

    /// Takes the lock without waiting. `checkpoint` must not be a link.
    fn take(checkpoint: &Path) -> Result<Self, TryLockError> {
        // A hash, because the checkpoint's own name may already be as long as a name can be.
        let name = xxh3_64(checkpoint.file_name().unwrap_or_default().as_encoded_bytes());
        let path = checkpoint.with_file_name(format!(".kiln-{name:016x}.lock"));
        loop {
            let file = File::options().append(true).create(true).open(&path);
            let file = file.map_err(TryLockError::Error)?;
            file.try_lock()?;
            // The last holder may have removed the file between the open and the lock.
            if is_at(&file, &path).map_err(TryLockError::Error)? {
                return Ok(Self { path, _file: file });
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A file that stays behind locks nothing, and the next run removes it.
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;

    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        there => Ok(there?.ino() == file.metadata()?.ino()),
    }
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> io::Result<bool> {
    path.try_exists()
}
