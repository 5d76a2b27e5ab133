//! The example's meshes.

use kernel_std::math::sin_cos_turns;
use scene::Primitive;
use scene::glam::{Vec2, Vec3};

/// A parallelogram whose front is where `across × up` points, with a whole image on it.
pub(super) fn quad(corner: [f32; 3], across: [f32; 3], up: [f32; 3]) -> Primitive {
    strips(corner, across, up, 1)
}

/// A [`quad`] cut into upright strips.
pub(super) fn strips(corner: [f32; 3], across: [f32; 3], up: [f32; 3], count: u32) -> Primitive {
    let [corner, across, up] = [corner, across, up].map(Vec3::from);
    let mut quad = Primitive::default();
    for u in (0..=count).map(|edge| edge as f32 / count as f32) {
        let foot = corner + across * u;
        quad.positions.extend([foot, foot + up].map(<[f32; 3]>::from));
        quad.uvs[0].extend([[u, 1.0], [u, 0.0]]);
    }
    let strip = |foot| [[foot, foot + 2, foot + 3], [foot, foot + 3, foot + 1]];
    quad.triangles = (0..count).flat_map(|index| strip(2 * index)).collect();
    quad
}

/// A box that stands on the origin.
pub(super) fn cuboid([x, y, z]: [f32; 3]) -> Primitive {
    let mut cuboid = Primitive::default();
    let corner =
        |i: u32| [x * ((i & 1) as f32 - 0.5), y * (i >> 1 & 1) as f32, z * ((i >> 2) as f32 - 0.5)];
    cuboid.positions = (0..8).map(corner).collect();
    let faces =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    cuboid.triangles = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    cuboid
}

/// Turns a smoothed profile of radii and heights around the Y axis.
pub(super) fn lathe(profile: &[[f32; 2]]) -> Primitive {
    const AROUND: u32 = 64;
    let mut points: Vec<Vec2> = profile.iter().map(|&point| point.into()).collect();
    for _ in 0..3 {
        // Chaikin's corner cutting, with the two ends kept.
        let cuts =
            points.windows(2).flat_map(|pair| [0.25, 0.75].map(|t| pair[0].lerp(pair[1], t)));
        let mut smoother: Vec<Vec2> = cuts.collect();
        let last = smoother.len() - 1;
        smoother[0] = points[0];
        smoother[last] = points[points.len() - 1];
        points = smoother;
    }

    let mut pot = Primitive::default();
    let last = points.len() - 1;
    for (ring, point) in points.iter().enumerate() {
        let normal =
            -(points[(ring + 1).min(last)] - points[ring.saturating_sub(1)]).normalize().perp();
        for step in 0..=AROUND {
            let index = pot.positions.len() as u32;
            let u = step as f32 / AROUND as f32;
            let (sin, cos) = sin_cos_turns(u + 0.5);
            pot.positions.push([point.x * sin, point.y, point.x * cos]);
            pot.normals.push([normal.x * sin, normal.y, normal.x * cos]);
            pot.uvs[0].push([u, 1.0 - ring as f32 / last as f32]);
            if ring < last && step < AROUND {
                let above = index + AROUND + 1;
                pot.triangles.extend([[index, index + 1, above + 1], [index, above + 1, above]]);
            }
        }
    }
    pot
}
