//! Cameras.

use glam::DAffine3;

/// A camera that looks along its own −Z with +Y up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Camera {
    /// The name of the glTF node.
    pub name: String,
    /// From camera space to world space. Its scale is ignored.
    pub transform: DAffine3,
    /// How pixels become rays.
    pub projection: Projection,
}

/// The vertical extent of a view. The picture's aspect gives the horizontal one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// Rays from one point.
    Perspective {
        /// The whole vertical angle.
        yfov_radians: f64,
    },
    /// Parallel rays.
    Orthographic {
        /// Half the height of the view, in world units.
        half_height: f64,
    },
}
