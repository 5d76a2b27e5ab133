//! Perspective and orthographic cameras.

use glam::{DAffine3, DVec3};

use super::Bounds;

/// A camera that looks along its own −Z with +Y up.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The name of the glTF node.
    pub name: String,
    /// From camera space to world space. Its scale is ignored.
    pub transform: DAffine3,
    /// Perspective or orthographic, with the height of the view.
    pub projection: Projection,
    /// The distance along the view at which the picture starts: glTF's `znear`.
    pub near: f64,
    /// The distance at which it ends, which may be infinite: glTF's `zfar`.
    pub far: f64,
    /// The radius of its lens, which blurs what is out of focus. A pinhole has 0, as has every camera of a file.
    pub lens_radius: f64,
    /// The distance along the view that a lens shows sharp.
    pub focus: f64,
}

impl Camera {
    /// A camera placed by a transform from camera space to world space. It clips nothing.
    pub fn new(name: impl Into<String>, transform: DAffine3, projection: Projection) -> Self {
        let name = name.into();
        Self {
            name,
            transform,
            projection,
            near: 0.0,
            far: f64::INFINITY,
            lens_radius: 0.0,
            focus: 1.0,
        }
    }

    /// A perspective camera at `eye` that looks at `target`, with its up axis as near +Y as possible.
    pub fn looking_at(eye: DVec3, target: DVec3, yfov_radians: f64) -> Self {
        let back = (eye - target).normalize_or(DVec3::Z);
        let right = DVec3::Y.cross(back).normalize_or(DVec3::X);
        let transform = DAffine3::from_cols(right, back.cross(right), back, eye);
        Self::new("", transform, Projection::Perspective { yfov_radians })
    }

    /// A view of all of `bounds` from glTF's front, +Z. `aspect` is width over height.
    pub fn framing(bounds: Bounds, aspect: f64) -> Self {
        const TAN_HALF_YFOV: f64 = 0.36;
        const MARGIN: f64 = 1.1;
        let half = (bounds.max - bounds.min) / 2.0;
        let half_height = MARGIN * half.y.max(half.x / aspect);
        // A point, or a line along the view, has no extent to fit.
        let clearance = if half_height > 0.0 { half_height / TAN_HALF_YFOV } else { 1.0 };
        let eye = bounds.min + half + DVec3::Z * (half.z + clearance);
        let projection = Projection::Perspective { yfov_radians: 2.0 * libm::atan(TAN_HALF_YFOV) };
        Self::new("framing", DAffine3::from_translation(eye), projection)
    }
}

/// The vertical extent of a view. The picture's aspect gives the horizontal one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// Rays that spread from the camera's origin.
    Perspective {
        /// The field of view from the top of the picture to its bottom, between 0 and π.
        yfov_radians: f64,
    },
    /// Parallel rays along the view direction.
    Orthographic {
        /// Half the height of the view, in world units.
        half_height: f64,
    },
}
