//! Hashes of the bytes that a scene was made from. With them the writer refuses a file that was
//! exported again since the load.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_128;

use crate::error::{Result, ensure};

pub(crate) const CHANGED: &str =
    "it is not the file that the scene was loaded from, or it has changed since";

/// Where some bytes of a glTF asset lie. No path is part of it, so a copy of the asset matches.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Location {
    Json,
    /// The geometry of a file that was converted to glTF.
    Converted,
    Buffer {
        index: usize,
        offset: usize,
        len: usize,
    },
    Image {
        uri: String,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Digests(BTreeMap<Location, u128>);

impl Digests {
    pub fn of(bytes: &[u8]) -> u128 {
        xxh3_128(bytes)
    }

    /// One hash of all that was read.
    pub fn whole(&self) -> u128 {
        Self::of(bytemuck::cast_slice(&Vec::from_iter(self.0.values().copied())))
    }

    pub fn insert(&mut self, location: Location, digest: u128) {
        self.0.insert(location, digest);
    }

    /// Checks bytes that have been read again against all that the load read of them.
    pub fn verify(&self, location: &Location, bytes: &[u8]) -> Result<()> {
        let &Location::Buffer { index, offset: start, len } = location else {
            ensure!(self.0.get(location).is_none_or(|&it| it == Self::of(bytes)), "{CHANGED}");
            return Ok(());
        };
        let at = |offset| Location::Buffer { index, offset, len: 0 };
        for (within, &digest) in self.0.range(at(start)..at(start + len)) {
            if let Location::Buffer { offset, len, .. } = *within
                && let Some(bytes) = bytes.get(offset - start..offset - start + len)
            {
                ensure!(Self::of(bytes) == digest, "{CHANGED}");
            }
        }
        Ok(())
    }
}
