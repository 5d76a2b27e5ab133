//! Exposure, tone mapping and encoding, for formats of limited range.

use kernels_ptx::film::Look;

use super::picture::Content;

/// How radiance is brought into a display's range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToneMap {
    /// Khronos PBR Neutral.
    #[default]
    Neutral,
    /// Values above 1 are clipped.
    None,
    /// AgX, as three.js has it. It keeps more of a highlight, and bright colours fade to white.
    Agx,
}

/// How a picture is stored in a file, or shown in a format of limited range.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Display {
    /// Stops by which [`Content::Radiance`] is brightened.
    pub exposure: f32,
    /// The tone map of [`Content::Radiance`].
    pub tone_map: ToneMap,
    /// Whether a PNG has 16 bits a channel, and not 8.
    pub deep: bool,
    /// Whether an EXR has half floats, which end at 65,504.
    pub half: bool,
    /// The quality of a JPEG, from 1 to 100. Without it, 92.
    pub quality: Option<u8>,
}

impl Display {
    pub(crate) fn look(&self, content: Content, backdrop: Option<[f32; 3]>) -> Look {
        match content {
            Content::Radiance => Look {
                scale: libm::exp2f(self.exposure),
                tone_map: match self.tone_map {
                    ToneMap::Neutral => Look::NEUTRAL,
                    ToneMap::Agx => Look::AGX,
                    ToneMap::None => 0,
                },
                srgb: 1,
                ..linear_look(backdrop)
            },
            Content::Color => Look { srgb: 1, ..Look::LINEAR },
            Content::Data | Content::Count => Look::LINEAR,
            Content::SignedData => Look { scale: 0.5, offset: 0.5, ..Look::LINEAR },
        }
    }
}

/// Changes nothing, but for putting a colour behind each pixel.
pub(crate) fn linear_look(backdrop: Option<[f32; 3]>) -> Look {
    Look {
        backdrop: backdrop.unwrap_or_default().into(),
        has_backdrop: backdrop.is_some().into(),
        ..Look::LINEAR
    }
}
