//! The checkpoint of a sequence: a JSON file that lists the frames which are written.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::kind::Identity;
use super::lock::Lock;
use crate::{Error, NUMERICS_VERSION, OutputFile, Result};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Contents {
    version: u32,
    numerics: u32,
    job: Identity,
    /// The digest of each.
    frames: BTreeMap<u32, String>,
}

pub(crate) struct FrameList {
    contents: Contents,
    file: Option<(OutputFile, Option<Lock>)>,
    /// Why the last write failed, if it did. That does not stop the sequence.
    pub(crate) error: Option<String>,
}

impl FrameList {
    /// Reads the file if it is there, and refuses one of another job. With no path, it only keeps the digests.
    pub(crate) fn open(path: Option<&Path>, job: Identity) -> Result<Self> {
        let contents =
            Contents { version: VERSION, numerics: NUMERICS_VERSION, job, frames: BTreeMap::new() };
        let mut list = Self { contents, file: None, error: None };
        let Some(path) = path else { return Ok(list) };
        let name = scene::printable(&path.to_string_lossy());
        let refuse = |cause: String| {
            Error::Stored(format!(
                "checkpoint {name} {cause}; name another checkpoint, or remove this one to start again"
            ))
        };
        let file = OutputFile::new(path)?;
        let target = file.target().ok_or_else(|| refuse("is not a file".into()))?;
        let lock = Lock::of(&file, &target)?.ok();
        list.file = Some((file, lock));
        let read = match File::open(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(list),
            opened => opened.map_err(|cause| refuse(format!("cannot be read: {cause}")))?,
        };
        let stored: Contents = serde_json::from_reader(BufReader::new(read))
            .map_err(|_| refuse("is damaged, or is not that of a sequence".into()))?;
        if stored.version != VERSION {
            return Err(refuse(format!(
                "has format version {}, which this Kiln does not know",
                stored.version
            )));
        }
        let job = &list.contents.job;
        if let Some(setting) =
            job.keys().chain(stored.job.keys()).find(|&it| job.get(it) != stored.job.get(it))
        {
            return Err(refuse(format!(
                "is of a sequence that differs in its {}",
                scene::printable(setting)
            )));
        }
        if stored.numerics != NUMERICS_VERSION {
            tracing::warn!(
                "checkpoint {name} lists frames of numerics version {}",
                stored.numerics
            );
        }
        list.contents.frames = stored.frames;
        Ok(list)
    }

    pub(crate) fn digest(&self, frame: u32) -> Option<&str> {
        self.contents.frames.get(&frame).map(String::as_str)
    }

    pub(crate) fn add(&mut self, frame: u32, digest: String) {
        self.contents.frames.insert(frame, digest);
        let written = self.file.as_ref().map(|(file, _)| file.write_json(&self.contents));
        self.error = written.and_then(Result::err).map(|error| error.to_string());
    }
}
