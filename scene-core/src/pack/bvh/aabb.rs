//! Axis-aligned bounding boxes.

use glam::Vec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Aabb {
    pub(crate) min: Vec3,
    pub(crate) max: Vec3,
}

impl Aabb {
    pub(crate) const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub(crate) fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points
            .into_iter()
            .fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    /// It uses comparisons, since `min` and `max` may pick either of 0 and −0, depending on the host.
    #[inline]
    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            min: Vec3::select(other.min.cmplt(self.min), other.min, self.min),
            max: Vec3::select(other.max.cmpgt(self.max), other.max, self.max),
        }
    }

    #[inline]
    pub(crate) fn centre(self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    #[inline]
    pub(crate) fn extent(self) -> Vec3 {
        self.max - self.min
    }

    /// Half the surface area, and a little more so that a box with no thickness still has a size.
    #[inline]
    pub(crate) fn half_area(self) -> f32 {
        let Vec3 { x, y, z } = self.extent();
        x * y + y * z + z * x + (x * x + y * y + z * z) / 4096.0
    }

    pub(crate) fn corners(self) -> [Vec3; 8] {
        let pick = |upper: usize, axis: usize| {
            if upper >> axis & 1 == 0 { self.min[axis] } else { self.max[axis] }
        };
        std::array::from_fn(|upper| Vec3::from([0, 1, 2].map(|axis| pick(upper, axis))))
    }
}
