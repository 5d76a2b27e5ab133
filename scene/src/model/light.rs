//! Punctual lights and the sky.

use glam::DVec3;

use crate::graph::Shader;

/// A light of `KHR_lights_punctual`, in world space.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// Its shape and place.
    pub kind: LightKind,
    /// Colour times intensity: the irradiance, at unit distance unless the light is directional.
    pub intensity: [f32; 3],
    /// The distance at which a point or spot light has faded to nothing.
    pub range: Option<f32>,
}

impl Light {
    /// A light of unlimited range.
    pub fn new(kind: LightKind, intensity: [f32; 3]) -> Self {
        Self { kind, intensity, range: None }
    }
}

/// Where a light is and where it shines.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum LightKind {
    /// Parallel light.
    Directional {
        /// The unit direction in which the light travels.
        direction: DVec3,
    },
    /// Light in all directions.
    Point {
        /// Where it is.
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
    /// Texels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Finite and not negative, top row first.
    pub radiance: Vec<[f32; 3]>,
    /// The graph that gives the radiance. The texels, which it should fill, then only guide sampling.
    pub shader: Option<Shader>,
    /// Multiplies the radiance.
    pub strength: f32,
    /// Turns the sky about +Y, anticlockwise as seen from above.
    pub rotation_radians: f64,
}

impl EnvironmentMap {
    /// A sky of `width × height` texels, top row first.
    pub fn new(width: u32, height: u32, radiance: impl Into<Vec<[f32; 3]>>) -> Self {
        let radiance = radiance.into();
        Self { width, height, radiance, shader: None, strength: 1.0, rotation_radians: 0.0 }
    }
}
