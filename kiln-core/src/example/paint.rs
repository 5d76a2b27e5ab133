//! The example's textures and sky.

use kernel_std::math::{Vec2, Vec3, Vec4, pow, saturate, sin_cos_turns, vec2, vec3, vec4};
use scene::{Environment, EnvironmentMap, Image, Pixels};
use tracer::light::Sky;

/// The centres of a grid's cells in the unit square, row by row.
fn centres(width: u32, height: u32) -> impl Iterator<Item = Vec2> {
    (0..width * height).map(move |i| {
        vec2((i % width) as f32 + 0.5, (i / width) as f32 + 0.5) / vec2(width as f32, height as f32)
    })
}

fn image(side: u32, paint: impl Fn(Vec2) -> Vec4) -> Image {
    let texel = |point| paint(point).to_array().map(|value| (saturate(value) * 255.0 + 0.5) as u8);
    Image::new(side, side, Pixels::Rgba8(centres(side, side).map(texel).collect()))
}

pub(super) fn tiles() -> Image {
    image(256, |Vec2 { x, y }| {
        let near_joint = |t: f32| ((2.0 * t).fract() - 0.5).abs() > 0.485;
        if near_joint(x) || near_joint(y) {
            vec4(0.25, 0.23, 0.21, 1.0)
        } else if (x < 0.5) == (y < 0.5) {
            vec4(0.74, 0.7, 0.63, 1.0)
        } else {
            vec4(0.56, 0.53, 0.5, 1.0)
        }
    })
}

/// A normal map of one groove, as a potter's finger leaves it.
pub(super) fn ridges() -> Image {
    image(32, |point| {
        vec3(0.0, 0.2 * sin_cos_turns(point.y).0, 1.0)
            .normalize()
            .mul_add(0.5, Vec3::splat(0.5))
            .extend(1.0)
    })
}

pub(super) fn lattice() -> Image {
    image(64, |point| {
        let Vec2 { x, y } = (point - Vec2::splat(0.5)).abs();
        vec4(0.4, 0.27, 0.17, 0.5 + 8.0 * (0.09 - (x + y - 0.5).abs()))
    })
}

pub(super) fn embers() -> Image {
    image(64, |Vec2 { x, y }| {
        let flicker = 0.06 * sin_cos_turns(5.0 * x + 0.3 * sin_cos_turns(2.0 * y).0).0;
        let heat = saturate((y + flicker) * (1.0 - 2.0 * (x - 0.5) * (x - 0.5)));
        vec4(0.12 + 0.88 * heat, 0.62 * heat * heat, 0.25 * pow(heat, 5.0), 1.0)
    })
}

pub(super) fn dusk() -> Environment {
    const SIZE: [u32; 2] = [512, 256];
    let sun = vec3(-0.85, 0.4, 0.34).normalize();
    let radiance = |point| {
        let direction = Sky::direction(point, 0.5).0;
        let sky = vec3(0.6, 0.45, 0.38).lerp(vec3(0.1, 0.19, 0.4), pow(direction.y.abs(), 0.45));
        vec3(1.0, 0.72, 0.45).mul_add(5000.0 * pow(direction.dot(sun), 8000.0), sky).to_array()
    };
    Environment::Map(EnvironmentMap::new(
        SIZE[0],
        SIZE[1],
        centres(SIZE[0], SIZE[1]).map(radiance).collect::<Vec<_>>(),
    ))
}
