//! Changes the texels beside each joint as little as it can, so that bilinear filtering gives one value from both
//! sides. It solves that least-squares problem one point of a joint at a time (Kaczmarz, 1937).

use rayon::prelude::*;
use scene::glam::{DVec2, Vec3, dvec2};

use super::joints::Joint;
use crate::bake::prepare::layout::{Canvas, Layout, NONE};

const POINTS_PER_TEXEL: f64 = 2.0;
const SWEEPS: usize = 16;

/// What a change of the texels weighs against a difference between the sides.
const STIFFNESS: f32 = 0.03;

/// A texel of the margin has no value of its own, and moves this many times as readily.
const MARGIN_EASE: f32 = 3.0;

/// Sides that differ by more than this factor have a thin wall between them, and are left apart.
const MOST_CONTRAST: f32 = 4.0;

/// A pixel, and its weight. That of the second side is negative.
type Tap = (u32, f32);

pub(super) struct Stitcher<'a, V, B> {
    pub(super) canvas: &'a Canvas,
    pub(super) layout: &'a Layout,
    pub(super) islands: &'a [u32],
    /// The value of a record, if it has one.
    pub(super) value: V,
    pub(super) is_buried: B,
}

/// A point of a joint: the taps of both sides, and what each side's covered texels give.
struct Point {
    taps: [Tap; 8],
    sides: [Vec3; 2],
}

impl<V: Fn(u32) -> Option<Vec3> + Sync, B: Fn(u32) -> bool + Sync> Stitcher<'_, V, B> {
    fn record(&self, pixel: u32) -> Option<u32> {
        Some(self.layout.entries.binary_search_by_key(&pixel, |entry| entry.pixel).ok()? as u32)
    }

    /// The new value of each pixel that takes part. None depends on the margin.
    pub(super) fn stitch(&self, joints: &[Joint]) -> Vec<(u32, Vec3)> {
        let points = |joint: &Joint| {
            let ends = joint.ends.map(|side| side.map(DVec2::from));
            let longer = ends.map(|[a, b]| a.distance(b)).into_iter().fold(0.0, f64::max);
            let count =
                (longer.min(self.canvas.extent().element_sum()) * POINTS_PER_TEXEL).ceil() as u32;
            let faces = joint.faces;
            (0..count).filter_map(move |step| {
                let along = (f64::from(step) + 0.5) / f64::from(count);
                self.point(ends.map(|[a, b]| a.lerp(b, along)), faces)
            })
        };
        let mut points: Vec<Point> = joints.par_iter().flat_map_iter(points).collect();
        let mut pixels =
            Vec::from_iter(points.iter().flat_map(|point| point.taps.map(|tap| tap.0)));
        pixels.par_sort_unstable();
        pixels.dedup();
        points.par_iter_mut().flat_map_iter(|point| &mut point.taps).for_each(|tap| {
            tap.0 = pixels.partition_point(|&pixel| pixel < tap.0) as u32;
        });

        let own = |&pixel: &u32| self.record(pixel).and_then(&self.value);
        let own: Vec<Option<Vec3>> = pixels.par_iter().map(own).collect();
        let ease = |&(texel, weight): &Tap| {
            if own[texel as usize].is_some() { weight } else { weight * MARGIN_EASE }
        };
        let mut values = own.clone();
        for point in &points {
            for (index, tap) in point.taps.iter().enumerate() {
                values[tap.0 as usize].get_or_insert(point.sides[index / 4]);
            }
        }
        let mut values = Vec::from_iter(values.into_iter().flatten());
        let mut forces = vec![Vec3::ZERO; points.len()];
        for _ in 0..SWEEPS {
            for (Point { taps, .. }, force) in points.iter().zip(&mut forces) {
                // Counted from one of the values, even light differs by exactly nothing.
                let base = values[taps[0].0 as usize];
                let gap: Vec3 = taps
                    .iter()
                    .map(|&(texel, weight)| (values[texel as usize] - base) * weight)
                    .sum();
                let give: f32 = taps.iter().map(|tap| tap.1 * ease(tap)).sum();
                let pull = (gap - *force * STIFFNESS) / (give + STIFFNESS);
                *force += pull;
                taps.iter().for_each(|tap| values[tap.0 as usize] -= pull * ease(tap));
            }
        }
        pixels.into_iter().zip(values).filter(|(_, value)| value.is_finite()).collect()
    }

    fn point(&self, places: [DVec2; 2], faces: [u32; 2]) -> Option<Point> {
        let (one, first) = self.side(places[0], faces[0])?;
        let (other, second) = self.side(places[1], faces[1])?;
        let [a, b] = [first, second].map(Vec3::element_sum);
        let taps =
            std::array::from_fn(|i| if i < 4 { one[i] } else { (other[i - 4].0, -other[i - 4].1) });
        (a.max(b) <= MOST_CONTRAST * a.min(b)).then_some(Point { taps, sides: [first, second] })
    }

    /// The taps around a place, without those of other islands or beyond the picture. There are none if one is
    /// buried, since something stands on the joint there.
    fn side(&self, place: DVec2, face: u32) -> Option<([Tap; 4], Vec3)> {
        let island = |face: u32| self.islands.get(face as usize);
        let corner = (place - 0.5).floor();
        let rest = (place - 0.5 - corner).as_vec2();
        let mut taps = [(NONE, 0.0); 4];
        let (mut sum, mut covered, mut some_pixel) = (Vec3::ZERO, 0.0, NONE);
        for (index, tap) in (0u8..).zip(&mut taps) {
            let [x, y] = [index % 2, index / 2];
            let weight =
                [1.0 - rest.x, rest.x][usize::from(x)] * [1.0 - rest.y, rest.y][usize::from(y)];
            let Some(pixel) = self.canvas.pixel_at(corner + dvec2(x.into(), y.into())) else {
                continue;
            };
            if let Some(record) = self.record(pixel) {
                if island(self.layout.entries[record as usize].face) != island(face) {
                    continue;
                }
                let value = (self.value)(record).filter(|_| !(self.is_buried)(record))?;
                (sum, covered, some_pixel) = (sum + value * weight, covered + weight, pixel);
            }
            *tap = (pixel, weight);
        }
        let total: f32 = taps.iter().map(|tap| tap.1).sum();
        let taps = taps
            .map(|(pixel, weight)| (if weight > 0.0 { pixel } else { some_pixel }, weight / total));
        (covered > 0.1).then(|| (taps, sum / covered))
    }
}
