//! The sky of a photographer's studio, for a camera on +Z.

use scene::glam::DVec3;
use scene::{Environment, EnvironmentMap};

const SIZE: [u32; 2] = [256, 128];

/// The radiance of the floor, the walls and the ceiling.
const ROOM: [f64; 3] = [0.42, 0.34, 0.2];

/// The key, the fill and the back light: an azimuth, an elevation and a radius in degrees, and a radiance.
/// Together with the room, they show a white surface that faces the camera at about 0.8.
const SOFTBOXES: [[f64; 4]; 3] =
    [[-42.0, 52.0, 21.0, 4.4], [62.0, 14.0, 26.0, 0.8], [165.0, 62.0, 20.0, 1.5]];

fn direction(azimuth: f64, elevation: f64) -> DVec3 {
    let [(x, z), (y, level)] =
        [azimuth, elevation].map(|degrees| libm::sincos(degrees.to_radians()));
    DVec3::new(x * level, y, z * level)
}

/// From 0 at `low` to 1 at `high`, with no kink.
fn ramp(low: f64, high: f64, value: f64) -> f64 {
    let along = ((value - low) / (high - low)).clamp(0.0, 1.0);
    along * along * (3.0 - 2.0 * along)
}

/// A white room with three softboxes. [`Staging`](crate::Staging) turns it with the camera.
pub fn studio_sky() -> Environment {
    let [width, height] = SIZE;
    let [floor, walls, ceiling] = ROOM;
    let boxes = SOFTBOXES.map(|[azimuth, elevation, radius, radiance]| {
        let edges = [1.15, 0.85].map(|share| libm::cos((share * radius).to_radians()));
        (direction(azimuth, elevation), edges, radiance)
    });
    let texel = |index: u32| {
        let [u, v] = [(index % width, width), (index / width, height)]
            .map(|(at, all)| (f64::from(at) + 0.5) / f64::from(all));
        let along = direction(270.0 - 360.0 * u, 90.0 - 180.0 * v);
        let room = floor
            + (walls - floor) * ramp(-0.15, 0.1, along.y)
            + (ceiling - walls) * ramp(0.1, 0.9, along.y);
        let lights = boxes.iter().map(|&(axis, [outer, inner], radiance)| {
            radiance * ramp(outer, inner, along.dot(axis))
        });
        [(room + lights.sum::<f64>()) as f32; 3]
    };
    Environment::Map(EnvironmentMap::new(
        width,
        height,
        Vec::from_iter((0..width * height).map(texel)),
    ))
}
