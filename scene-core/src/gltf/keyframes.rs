//! An animation sampler's value at one time, by appendix C of the glTF specification.
//!
//! It is computed in `f64` with `libm`, so that every platform gets the same bits.

use glam::DVec4;

use super::accessor::Accessor;
use super::schema::Interpolation;
use crate::error::{Result, ensure};
use crate::limits;

/// Where a time falls among a sampler's keyframes.
#[derive(Clone, Copy)]
pub(super) struct Position {
    /// The number of keyframes.
    pub count: usize,
    /// The time of the last keyframe.
    pub end: f32,
    /// The last keyframe at or before the time, or else the first.
    key: usize,
    /// The share of the way to the next keyframe. It is 0 on a keyframe, and outside their range.
    fraction: f64,
    /// The seconds from `key` to the next keyframe.
    duration: f64,
}

impl Position {
    /// The time is an `f32`, as the keyframes' are. So 0.1 s falls on the keyframe at 0.1 s.
    pub fn find(times: Accessor, time: f32) -> Result<Self> {
        let count = times.count;
        ensure!(count > 0, "it has no keyframes");
        limits::check(count as u64, limits::KEYFRAMES, "keyframes")?;
        let times = times.shaped(count, 1..=1)?;
        let time_of = |key: usize| times.floats::<1>(key, 0.0)[0];
        let mut key = 0;
        let mut end = f32::MIN;
        for index in 0..count {
            let own = time_of(index);
            ensure!(own.is_finite(), "the time of keyframe {index} is not finite");
            ensure!(own >= end, "keyframe {index} is earlier than the one before it");
            end = own;
            if own <= time {
                key = index;
            }
        }
        let mut position = Self { count, end, key, fraction: 0.0, duration: 0.0 };
        if time_of(key) < time && time < end {
            let start = f64::from(time_of(key));
            position.duration = f64::from(time_of(key + 1)) - start;
            position.fraction = (f64::from(time) - start) / position.duration;
        }
        Ok(position)
    }

    /// Interpolates up to four numbers. `stored` takes the index of a value in the sampler's output,
    /// of which there are [`values_per_key`] for each keyframe.
    pub fn interpolate(
        self,
        interpolation: Interpolation,
        is_rotation: bool,
        stored: impl Fn(usize) -> DVec4,
    ) -> DVec4 {
        let Self { key, fraction: t, duration, .. } = self;
        match interpolation {
            Interpolation::CubicSpline if t == 0.0 => stored(3 * key + 1),
            Interpolation::CubicSpline => {
                let [from, out_tangent, in_tangent, to] = [1, 2, 3, 4].map(|i| stored(3 * key + i));
                let square = t * t;
                let cube = square * t;
                from * (2.0 * cube - 3.0 * square + 1.0)
                    + out_tangent * (duration * (cube - 2.0 * square + t))
                    + to * (3.0 * square - 2.0 * cube)
                    + in_tangent * (duration * (cube - square))
            }
            Interpolation::Linear if t > 0.0 && is_rotation => {
                slerp(stored(key), stored(key + 1), t)
            }
            Interpolation::Linear if t > 0.0 => stored(key) * (1.0 - t) + stored(key + 1) * t,
            Interpolation::Linear | Interpolation::Step => stored(key),
        }
    }
}

/// A cubic spline stores an in-tangent, a value and an out-tangent.
pub(super) fn values_per_key(interpolation: Interpolation) -> usize {
    if interpolation == Interpolation::CubicSpline { 3 } else { 1 }
}

/// Turns at a constant rate from one quaternion to another, the short way round.
fn slerp(from: DVec4, to: DVec4, t: f64) -> DVec4 {
    let [from, to] = [from, to].map(|quaternion| quaternion.normalize_or(DVec4::W));
    let to = if from.dot(to) < 0.0 { -to } else { to };
    // Unlike an `acos` of the dot product, this keeps its digits at small angles.
    let angle = 2.0 * libm::atan2((to - from).length(), (to + from).length());
    if angle == 0.0 {
        return from;
    }
    (from * libm::sin(angle * (1.0 - t)) + to * libm::sin(angle * t)) / libm::sin(angle)
}
