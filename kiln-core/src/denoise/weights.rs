//! The files of Intel's networks, and where they are kept.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use denoiser::{Network, Transfer};
use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// One file of `RenderKit/oidn-weights`, at the commit that [`download_weights`](crate::download_weights) takes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WeightsFile {
    pub(super) name: &'static str,
    pub(super) bytes: u64,
    pub(super) sha256: &'static str,
    pub(super) transfer: Transfer,
}

impl WeightsFile {
    pub(super) const GUIDED: Self = Self {
        name: "rt_hdr_alb_nrm.tza",
        bytes: 1_841_160,
        sha256: "e586ef2ff48d7fbb7611986405220ed8fc5c13ca79bfc40be4dc742fbf959e1a",
        transfer: Transfer::PERCEPTUAL,
    };
    pub(super) const GUIDED_SMALL: Self = Self {
        name: "rt_hdr_alb_nrm_small.tza",
        bytes: 641_480,
        sha256: "980ea307e7825cae23ed8b1addf8de62ece84b61094795a5631ebf1c91b2e1a7",
        transfer: Transfer::PERCEPTUAL,
    };
    pub(super) const UNGUIDED: Self = Self {
        name: "rt_hdr.tza",
        bytes: 1_830_792,
        sha256: "a097e8fe9b1ba71ec43cde3e6df3fcf54fa4f8f2f4dd41eac01d0a76a16261e3",
        transfer: Transfer::PERCEPTUAL,
    };
    pub(super) const LIGHTMAP: Self = Self {
        name: "rtlightmap_hdr.tza",
        bytes: 1_830_792,
        sha256: "5f9757cb6a3d6c966cbd50dcd0cbffef88fe78f80cb7bf45ca99bcbd4ff1292d",
        transfer: Transfer::LOGARITHMIC,
    };
    pub(super) const DIRECTIONS: Self = Self {
        name: "rtlightmap_dir.tza",
        bytes: 1_830_792,
        sha256: "3fa8be25ea8ef4db87d2db5b85df63cfb251ca736d1075b787c56a6cc9c8541c",
        transfer: Transfer::LINEAR,
    };

    /// Reads all of a source, or enough to tell that it is too long.
    pub(super) fn read(&self, source: impl Read) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        source.take(self.bytes + 1).read_to_end(&mut bytes).map(|_| bytes)
    }

    /// Whether these are its bytes. Any others would give other pictures under the same numerics version.
    pub(super) fn is(&self, bytes: &[u8]) -> bool {
        format!("{:x}", Sha256::digest(bytes)) == self.sha256
    }

    /// Its bytes in a folder, or what is wrong with them.
    pub(super) fn find(&self, folder: &Path) -> Result<Vec<u8>, String> {
        let path = folder.join(self.name);
        // Opening a pipe would wait for its writer.
        let read = || match fs::metadata(&path)?.is_file() {
            true => self.read(File::open(&path)?),
            false => Err(io::Error::other("it is not a file")),
        };
        match read() {
            Ok(bytes) if self.is(&bytes) => Ok(bytes),
            Ok(bytes) if bytes.starts_with(b"version https://git-lfs") => {
                Err("are only a pointer of Git LFS".into())
            }
            Ok(_) => Err("are damaged or of another release, by their SHA-256".into()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err("are missing".into()),
            Err(error) => Err(format!("cannot be read: {error}")),
        }
    }

    pub(super) fn load(&self, folder: Option<&Path>) -> Result<Network> {
        let folder = folder.map_or_else(weights_folder, |folder| Ok(folder.into()))?;
        let refuse = |cause: String| {
            let path = scene::printable(&folder.join(self.name).to_string_lossy());
            Error::Weights(format!(
                "the denoiser's weights {path} {cause}; `kiln weights` downloads them, --weights or \
                 KILN_WEIGHTS names their folder, and --denoise filter needs none"
            ))
        };
        let bytes = self.find(&folder).map_err(refuse)?;
        Network::parse(&bytes, self.transfer).map_err(|cause| refuse(format!("are bad: {cause}")))
    }
}

/// Where the networks' weights are, unless settings name a folder: `KILN_WEIGHTS`, or else `kiln/weights` in the
/// user's cache.
///
/// # Errors
///
/// If the variable is not set, and the user has no cache.
pub fn weights_folder() -> Result<PathBuf> {
    let named = std::env::var_os("KILN_WEIGHTS").filter(|folder| !folder.is_empty());
    let cached = || Some(dirs::cache_dir()?.join("kiln").join("weights"));
    named.map(PathBuf::from).or_else(cached).ok_or_else(|| {
        Error::Weights("there is no cache for the denoiser's weights; set KILN_WEIGHTS".into())
    })
}
