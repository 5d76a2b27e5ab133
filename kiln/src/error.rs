//! What can go wrong in a job.

use std::io;
use std::path::PathBuf;

/// The result of a job.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job gave no result. The message is one line.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The settings contradict themselves, or pass a [limit](crate::limits).
    #[error("{0}")]
    Settings(String),
    /// The scene is bad, or lacks what the settings name.
    #[error(transparent)]
    Scene(#[from] scene::Error),
    /// The device is missing, full or faulty.
    #[error(transparent)]
    Device(#[from] device_api::Error),
    /// A file could not be written. One that was there before is untouched.
    #[error("cannot write {}: {cause}", scene::printable(&.path.to_string_lossy()))]
    Output {
        /// The file.
        path: PathBuf,
        /// What the system or the encoder said.
        cause: io::Error,
    },
    /// The watch cancelled the job.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// The exit code of the `kiln` command for this error.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Settings(_) => 2,
            Self::Scene(scene::Error::OutOfMemory { .. })
            | Self::Device(device_api::Error::OutOfMemory { .. }) => 5,
            Self::Scene(_) => 3,
            Self::Device(_) => 4,
            Self::Output { .. } => 6,
            Self::Cancelled => 130,
        }
    }
}

/// Returns [`Error::Settings`] with the given message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Settings(format!($($message)+)));
        }
    }};
}

pub(crate) use require;
