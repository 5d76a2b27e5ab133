//! Punctual lights and the sky.

use std::path::PathBuf;

use glam::DVec3;

use crate::graph::Shader;

/// A light of `KHR_lights_punctual`, in world space.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// Whether it is a directional, point or spot light, with its position and direction.
    pub kind: LightKind,
    /// Colour times intensity: the irradiance, at unit distance unless the light is directional.
    pub intensity: [f32; 3],
    /// The distance at which a point or spot light has faded to nothing.
    pub range: Option<f32>,
    /// Softens its shadows: a length, or for a directional light half the angle of its disk, in radians. It stays
    /// invisible, and as bright as it was.
    pub radius: f32,
}

impl Light {
    /// A light of unlimited range.
    pub fn new(kind: LightKind, intensity: [f32; 3]) -> Self {
        Self { kind, intensity, range: None, radius: 0.0 }
    }
}

/// Where a light is and where it shines.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LightKind {
    /// Parallel light from infinitely far away, as from the sun.
    Directional {
        /// The unit direction in which the light travels.
        direction: DVec3,
    },
    /// Equal light in all directions from one point.
    Point {
        /// The position in world space.
        position: DVec3,
    },
    /// A cone of light.
    Spot {
        /// The cone's tip.
        position: DVec3,
        /// The cone's unit axis.
        direction: DVec3,
        /// The angle from the axis at which the light starts to fade.
        inner_radians: f64,
        /// The angle from the axis at which it is gone.
        outer_radians: f64,
    },
}

/// The radiance that arrives from infinitely far away.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Environment {
    /// The same from every direction.
    Color([f32; 3]),
    /// An equirectangular picture.
    Map(EnvironmentMap),
}

impl Default for Environment {
    fn default() -> Self {
        Self::Color([0.0; 3])
    }
}

/// An equirectangular sky: `u = 0.5 + atan2(z, x) / 2π` and `v = acos(y) / π`, from the top left.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EnvironmentMap {
    /// The number of texels in a row.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// The texels' linear RGB, top row first. It must be finite and not negative.
    pub radiance: Vec<[f32; 3]>,
    /// A graph that rays read in place of the texels. Those then only guide the light samples, so
    /// they should hold the graph's values.
    pub shader: Option<Shader>,
    /// Multiplies the radiance.
    pub strength: f32,
    /// Turns the sky about +Y, anticlockwise as seen from above.
    pub rotation_radians: f64,
    /// The file that it was loaded from.
    pub(crate) file: Option<PathBuf>,
}

impl EnvironmentMap {
    /// A sky of `width × height` texels, top row first.
    pub fn new(width: u32, height: u32, radiance: impl Into<Vec<[f32; 3]>>) -> Self {
        let radiance = radiance.into();
        Self {
            width,
            height,
            radiance,
            shader: None,
            strength: 1.0,
            rotation_radians: 0.0,
            file: None,
        }
    }
}
