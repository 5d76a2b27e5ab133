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
}

/// How a picture is shown in a format of limited range.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Display {
    /// Stops by which [`Content::Radiance`] is brightened.
    pub exposure: f32,
    /// The tone map of [`Content::Radiance`].
    pub tone_map: ToneMap,
    /// Whether a PNG has 16 bits a channel, and not 8.
    pub deep: bool,
}

impl Display {
    pub(crate) fn look(&self, content: Content) -> Look {
        match content {
            Content::Radiance => Look {
                scale: libm::exp2f(self.exposure),
                tone_mapped: (self.tone_map == ToneMap::Neutral).into(),
                srgb: 1,
                ..Look::LINEAR
            },
            Content::Color => Look { srgb: 1, ..Look::LINEAR },
            Content::Data | Content::Count => Look::LINEAR,
            Content::SignedData => Look { scale: 0.5, offset: 0.5, ..Look::LINEAR },
        }
    }
}
