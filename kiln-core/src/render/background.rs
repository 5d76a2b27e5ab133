//! What the camera sees where there is no object.

use std::fmt;
use std::str::FromStr;

use crate::error::require;
use crate::{Error, Result};

/// What a camera's rays show if they leave the scene without scattering. The sky lights the scene whatever this
/// is, and shows in mirrors and solid glass. It parses from `sky`, `none` or `R,G,B`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Background {
    /// The sky.
    #[default]
    Sky,
    /// Nothing: alpha is the share of the pixel that objects and shadows cover.
    None,
    /// A linear colour, which neither exposure nor a tone map changes.
    Color([f32; 3]),
}

impl Background {
    pub(crate) fn color(self) -> Option<[f32; 3]> {
        match self {
            Self::Color(color) => Some(color),
            Self::Sky | Self::None => None,
        }
    }

    pub(super) fn check(self) -> Result<()> {
        require!(
            self.color().into_iter().flatten().all(|value| (0.0..=f32::MAX).contains(&value)),
            "a background's colour is three finite numbers that are not negative"
        );
        Ok(())
    }
}

impl FromStr for Background {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let color = || {
            let values: Option<Vec<f32>> =
                text.split(',').map(|it| it.trim().parse().ok()).collect();
            values?.try_into().ok()
        };
        let background = match text {
            "sky" => Self::Sky,
            "none" => Self::None,
            _ => Self::Color(
                color().ok_or(Error::Settings("a background is none, sky or R,G,B".into()))?,
            ),
        };
        background.check().map(|()| background)
    }
}

impl fmt::Display for Background {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sky => f.write_str("sky"),
            Self::None => f.write_str("none"),
            Self::Color([r, g, b]) => write!(f, "{r},{g},{b}"),
        }
    }
}
