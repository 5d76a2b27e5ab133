//! Packs the punctual lights.

use glam::DVec3;
use kernel_std::math::Vec3;
use tracer::light::{Cluster, Lamp};
use tracer::sampling::brightness;

use super::arrays::{Arrays, Constants};
use super::bvh::Aabb;
use super::light_tree::LocalLight;
use super::{Packed, narrow, to_glam};
use crate::{Light, LightKind, Scene};

/// Adds the directional lamps to the distant lights, and returns the others for the light BVH.
pub(super) fn pack(
    scene: &Scene,
    origin: DVec3,
    arrays: &mut Arrays,
    constants: &mut Constants,
) -> Vec<LocalLight> {
    let lit = scene
        .lights
        .iter()
        .map(|light| lamp(light, origin))
        .filter(|lamp| brightness(lamp.intensity) > 0.0);
    let (directional, local): (Vec<Lamp>, Vec<Lamp>) =
        lit.partition(|lamp| lamp.inverse_range_squared < 0.0);

    let mut irradiance = 0.0;
    arrays.directional_odds.clear();
    for lamp in directional.iter().rev() {
        let own = f64::from(brightness(lamp.intensity)) / 4.0;
        irradiance += own;
        arrays.directional_odds.push((own / irradiance) as f32);
    }
    arrays.directional_odds.reverse();
    if irradiance > 0.0 {
        let sky = f64::from(constants.distant_irradiance);
        constants.distant_irradiance =
            (sky + irradiance).clamp(f32::MIN_POSITIVE.into(), f32::MAX.into()) as f32;
        // No other sample finds a lamp, so however bright the sky, the lamps keep a share.
        constants.sky_probability = (sky / (sky + irradiance)).min(15.0 / 16.0) as f32;
    }

    let lights = (directional.len() as u32..).zip(&local).map(|(index, lamp)| {
        // The ramp is positive where the cosine from the axis exceeds this.
        let cos_outer =
            if lamp.cone_scale > 0.0 { -lamp.cone_offset / lamp.cone_scale } else { -1.0 };
        LocalLight {
            bounds: Aabb::around([-lamp.radius, lamp.radius].map(|by| to_glam(lamp.position) + by)),
            normal: (cos_outer > 0.0).then(|| to_glam(lamp.direction)),
            two_sided: false,
            intensity: brightness(lamp.intensity),
            id: Cluster::LAMP | index,
        }
    });
    let lights = lights.collect();
    *arrays.lamps = [directional, local].concat();
    lights
}

impl Packed {
    /// The index of each of a scene's lights among the kernels' lamps, unless it is dark.
    pub fn lamp_indices(scene: &Scene) -> Vec<Option<u32>> {
        let kind = |light: &Light| {
            let lamp = lamp(light, DVec3::ZERO);
            (brightness(lamp.intensity) > 0.0)
                .then_some(usize::from(lamp.inverse_range_squared >= 0.0))
        };
        let directional = scene.lights.iter().filter(|light| kind(light) == Some(0)).count();
        let mut next = [0.., directional as u32..];
        scene.lights.iter().map(|light| next[kind(light)?].next()).collect()
    }
}

fn lamp(light: &Light, origin: DVec3) -> Lamp {
    let everywhere = Lamp {
        position: Vec3::ZERO,
        inverse_range_squared: light.range.map_or(0.0, |range| 1.0 / (range * range)),
        direction: Vec3::ZERO,
        cone_scale: 0.0,
        intensity: light.intensity.into(),
        cone_offset: 1.0,
        radius: light.radius,
        padding: [0; 3],
    };
    match light.kind {
        LightKind::Directional { direction } => Lamp {
            direction: narrow(direction.normalize_or_zero()),
            inverse_range_squared: -1.0,
            radius: libm::tanf(light.radius),
            ..everywhere
        },
        LightKind::Point { position } => Lamp { position: narrow(position - origin), ..everywhere },
        LightKind::Spot { position, direction, inner_radians, outer_radians } => {
            let cos_outer = libm::cos(outer_radians);
            let scale = 1.0 / (libm::cos(inner_radians) - cos_outer).max(1e-3);
            Lamp {
                position: narrow(position - origin),
                direction: narrow(direction.normalize_or_zero()),
                cone_scale: scale as f32,
                cone_offset: (-cos_outer * scale) as f32,
                ..everywhere
            }
        }
    }
}
