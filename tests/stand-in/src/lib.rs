//! A stand-in for `libcuda.so.1`, for child processes on Linux.
//!
//! It records every call, fails those that it is told to, and complains of any that a real driver
//! might let pass and punish later. It runs no kernel, so it tests the host's handling alone, and
//! never counts as a GPU. Beside it lies a toolkit's stub, as `libcuda.so`, which must not be taken for it.
//!
//! Its settings are words of the form `key=value`:
//!
//! | Key | Meaning | Default |
//! | --- | --- | --- |
//! | `gpus` | The number of devices | 1 |
//! | `version` | What `cuDriverGetVersion` gives | 13000 |
//! | `capability` | The compute capability, times ten | 90 |
//! | `integrated` | 1 if the devices share the host's memory | 0 |
//! | `broken` | A device whose attributes cannot be read | |
//! | `fail` | The call that fails: its number, from 1, or its function | |
//! | `code` | What that call returns. From 700 to 719, all later ones fail too, with 700 | 999 |
//! | `trap` | A kernel that faults | |
//!
//! ```
//! let stand_in = cuda_stand_in::StandIn::new()?;
//! let mut child = std::process::Command::new("kiln");
//! stand_in.prepare(&mut child, "gpus=2 fail=cuMemAlloc_v2 code=2")?;
//! // After the child has run, the log tells what it did.
//! assert!(stand_in.log()?.calls.is_empty());
//! # Ok::<(), std::io::Error>(())
//! ```

use std::process::Command;
use std::{fs, io};

use tempfile::TempDir;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/driver"));
const STUB: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/stub"));

/// A folder that holds the library and its log.
#[derive(Debug)]
pub struct StandIn(TempDir);

/// What a process did with the driver.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Log {
    /// The function of each call, in order, but for `cuGetErrorString`.
    pub calls: Vec<String>,
    /// The calls that broke a rule, and how.
    pub complaints: Vec<String>,
    /// The number of driver resources that the process made and did not release.
    pub leaks: usize,
}

impl Log {
    /// The number of calls to a function.
    pub fn count(&self, function: &str) -> usize {
        self.calls.iter().filter(|call| *call == function).count()
    }
}

impl StandIn {
    /// A stand-in that a child process can load as its driver.
    pub fn new() -> io::Result<Self> {
        Self::with_library(LIBRARY)
    }

    /// A library that cannot be loaded, so that a child finds no driver even where a real one exists.
    pub fn absent() -> io::Result<Self> {
        Self::with_library(&[])
    }

    fn with_library(bytes: &[u8]) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("libcuda.so"), STUB)?;
        fs::write(folder.path().join("libcuda.so.1"), bytes)?;
        Ok(Self(folder))
    }

    /// Makes a command use it, with these settings, and empties the log.
    pub fn prepare(&self, command: &mut Command, settings: &str) -> io::Result<()> {
        let log = self.0.path().join("log");
        command.env("LD_LIBRARY_PATH", self.0.path());
        command.env("STAND_IN_SETTINGS", settings).env("STAND_IN_LOG", &log);
        fs::write(log, "")
    }

    /// What the last command did.
    pub fn log(&self) -> io::Result<Log> {
        let mut log = Log::default();
        for line in fs::read_to_string(self.0.path().join("log"))?.lines() {
            match line.split_once(' ') {
                Some(("complaint", text)) => log.complaints.push(text.into()),
                Some((function, live)) => {
                    log.calls.push(function.into());
                    log.leaks = live.parse().map_err(io::Error::other)?;
                }
                None => return Err(io::Error::other(format!("the log has the line `{line}`"))),
            }
        }
        Ok(log)
    }
}
