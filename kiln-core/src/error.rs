//! What can go wrong in a job.

use std::io;
use std::path::{Path, PathBuf};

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
    #[error("{}", explain(.0))]
    Device(device_api::Error),
    /// A device failed in a job that has several, or that has a checkpoint.
    #[error("the job stopped on {device}: {}{}", explain(.cause), saved_in(.checkpoint.as_deref()))]
    Stopped {
        /// The id of the device that failed.
        device: String,
        /// That device's own error.
        cause: device_api::Error,
        /// The file that holds the work done so far.
        checkpoint: Option<PathBuf>,
    },
    /// A checkpoint or a part is unreadable, damaged, missing or of another job. It is left as it is.
    #[error("{0}")]
    Stored(String),
    /// The weights of a neural denoiser are missing, damaged, or cannot be downloaded.
    #[error("{0}")]
    Weights(String),
    /// A file could not be written. One that was there before is untouched.
    #[error("cannot write {}: {cause}", scene::printable(&.path.to_string_lossy()))]
    Output {
        /// The file that was to be written.
        path: PathBuf,
        /// What the system or the encoder said.
        cause: io::Error,
    },
    /// The watch cancelled the job.
    #[error("cancelled")]
    Cancelled,
}

impl From<device_api::Error> for Error {
    fn from(error: device_api::Error) -> Self {
        Self::Device(error)
    }
}

impl Error {
    /// The exit code of the `kiln` command for this error.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Settings(_) => 2,
            Self::Scene(scene::Error::OutOfMemory { .. }) => 5,
            Self::Scene(_) | Self::Stored(_) | Self::Weights(_) => 3,
            Self::Device(cause) | Self::Stopped { cause, .. } => match cause {
                device_api::Error::OutOfMemory { .. } | device_api::Error::DoesNotFit { .. } => 5,
                _ => 4,
            },
            Self::Output { .. } => 6,
            Self::Cancelled => 130,
        }
    }
}

/// A device's error in the words of CUDA, which is the only driver that Kiln opens.
pub(crate) fn explain(error: &device_api::Error) -> String {
    #[cfg(feature = "cuda")]
    return device_cuda::explain(error);
    #[cfg(not(feature = "cuda"))]
    error.to_string()
}

fn saved_in(checkpoint: Option<&Path>) -> String {
    let path = checkpoint.map(|path| scene::printable(&path.to_string_lossy()));
    path.map(|path| format!("; its work so far is in {path}")).unwrap_or_default()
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
