//! Normals for the corners that a file gives none.

use glam::DVec3;

use super::triangles::Triangles;

/// The cosine of 55°. Faces that meet at a wider angle have a hard edge.
const CREASE_COSINE: f64 = 0.573_576;
/// Of more triangles round one vertex, only a sample is averaged.
const MOST_AVERAGED: usize = 128;

/// Which neighbours a face is smoothed with.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shading {
    Flat,
    /// Those within the crease angle, so that a scan is smooth and a box keeps its edges.
    ByAngle,
    /// Those of the same smoothing group.
    Group(u32),
}

/// A triangle as one of its vertices sees it.
pub(super) struct Wedge {
    /// Zero if it has no area.
    normal: DVec3,
    /// Weights by angle do not depend on how a polygon was cut (Thürmer and Wüthrich, 1998).
    radians: f64,
    shading: Shading,
}

impl Wedge {
    /// `corner` counts the triangles' corners.
    pub fn new(triangles: &Triangles, corner: usize) -> Self {
        let corners = triangles.corners[corner / 3];
        let [a, b, c] = [0, 1, 2].map(|i| triangles.polygons.position(corners[(corner + i) % 3]));
        let cross = (b - a).cross(c - a);
        let radians = libm::atan2f(cross.length() as f32, (b - a).dot(c - a) as f32).into();
        Self {
            normal: cross.normalize_or_zero(),
            radians,
            shading: triangles.run_of(corner / 3).shading,
        }
    }

    /// Its normal at the vertex that all the wedges of `fan` share.
    pub fn smoothed(&self, fan: &[Self]) -> DVec3 {
        let joins = |other: &&Self| match self.shading {
            Shading::Flat => false,
            _ if other.shading != self.shading => false,
            Shading::ByAngle => {
                self.normal.dot(other.normal) > CREASE_COSINE || self.normal == DVec3::ZERO
            }
            Shading::Group(_) => true,
        };
        let sample = fan.iter().step_by(fan.len().div_ceil(MOST_AVERAGED));
        let sum: DVec3 = sample.filter(joins).map(|other| other.normal * other.radians).sum();
        sum.try_normalize().unwrap_or_else(|| self.normal.normalize_or(DVec3::Z))
    }
}
