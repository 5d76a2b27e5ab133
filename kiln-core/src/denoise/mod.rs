//! Denoising, which is a part of finishing: the choice of method, its weights, and its run on a device.

pub(crate) mod cleaner;
#[cfg(feature = "download")]
pub(crate) mod download;
pub(crate) mod weights;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use denoiser::Method;

use self::weights::WeightsFile;
use crate::Result;

/// The name of a job's method in stored files.
pub(crate) const DENOISE: &str = "denoise";

/// How noise is taken out of a finished picture. Each gives the same bits on every device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Denoise {
    /// A filter that is guided by variance, albedo, normal and position. It needs no weights.
    Filter,
    /// The networks of Intel Open Image Denoise, whose [weights](crate::weights_folder) must be there.
    Neural,
    /// The same with the small network, which takes about two thirds of the time, for a viewport. Only a picture
    /// with an albedo and a normal has one, and any other gets the larger.
    NeuralSmall,
}

/// What is denoised, which decides the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    /// Radiance, with an albedo and a normal.
    Guided,
    /// Radiance alone.
    Unguided,
    /// Irradiance, or another smooth value of a surface.
    Lightmap,
    /// Directions, as `n / 2 + ½`.
    Directions,
}

impl Denoise {
    /// Every method.
    pub const ALL: &[Self] = &[Self::Filter, Self::Neural, Self::NeuralSmall];

    /// Its name on the command line and in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Filter => "filter",
            Self::Neural => "neural",
            Self::NeuralSmall => "neural-small",
        }
    }

    /// The method among a stored job's settings, if it has one. It is `None` for a name that is unknown.
    pub(crate) fn stored(settings: &BTreeMap<String, String>) -> Option<Option<Self>> {
        let named =
            |name: &String| Self::ALL.iter().copied().find(|it| it.name() == name).map(Some);
        settings.get(DENOISE).map_or(Some(None), named)
    }

    /// Reads any weights that it needs, from this folder or else from the usual one.
    pub(crate) fn method(self, subject: Subject, folder: Option<&Path>) -> Result<Method> {
        let file = match (self, subject) {
            (Self::Filter, _) => return Ok(Method::Filter),
            (Self::Neural, Subject::Guided) => WeightsFile::GUIDED,
            (Self::NeuralSmall, Subject::Guided) => WeightsFile::GUIDED_SMALL,
            (_, Subject::Unguided) => WeightsFile::UNGUIDED,
            (_, Subject::Lightmap) => WeightsFile::LIGHTMAP,
            (_, Subject::Directions) => WeightsFile::DIRECTIONS,
        };
        Ok(Method::Network(Arc::new(file.load(folder)?)))
    }
}
