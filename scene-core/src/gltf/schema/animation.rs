//! Animations.

use serde::Deserialize;

use super::types::{Deferred, Int, List};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Animation {
    pub name: String,
    pub channels: Deferred<List<Channel>>,
    pub samplers: Deferred<List<AnimationSampler>>,
}

#[derive(Deserialize)]
pub struct Channel {
    pub sampler: Int,
    pub target: ChannelTarget,
}

#[derive(Deserialize)]
pub struct ChannelTarget {
    pub node: Option<Int>,
    pub path: Property,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    /// One that an extension defines.
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct AnimationSampler {
    pub input: Int,
    pub output: Int,
    pub interpolation: Option<Interpolation>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    Step,
    #[default]
    Linear,
    CubicSpline,
}
