//! The light that a job adds to what a file has: a sky and a sun, and changes to its lamps.

use scene::glam::dvec3;
use scene::{Environment, Light, LightKind, Scene};

use crate::Result;
use crate::error::require;

/// The width of the real sun's disk, in degrees.
const SUN_ANGLE: f32 = 0.53;

/// Changes to a scene's light, as the command's flags make them. Angles are in degrees. The default makes none.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lighting {
    /// Multiplies the sky's radiance.
    pub sky_strength: f32,
    /// Turns the sky about +Y, anticlockwise as seen from above.
    pub sky_rotation: f32,
    /// Multiplies the intensity of the scene's lamps.
    pub lamp_scale: f32,
    /// The radius of each point and spot light that has none.
    pub lamp_radius: f32,
    /// The width of each directional light that has none. Without it, only the added sun has one.
    pub sun_angle: Option<f32>,
    /// A white sun to add: its azimuth from +Z towards +X, its elevation and its irradiance.
    pub sun: Option<[f32; 3]>,
}

impl Default for Lighting {
    fn default() -> Self {
        Self {
            sky_strength: 1.0,
            sky_rotation: 0.0,
            lamp_scale: 1.0,
            lamp_radius: 0.0,
            sun_angle: None,
            sun: None,
        }
    }
}

impl Lighting {
    /// The irradiance of a sun that is given none.
    pub const SUN_IRRADIANCE: f32 = 3.0;

    /// The sky for a scene that is given none: white, or black if it has lamps.
    pub fn usual_sky(scene: &Scene) -> Environment {
        Environment::Color([if scene.lights.is_empty() { 1.0 } else { 0.0 }; 3])
    }

    /// Changes a scene that has its sky.
    ///
    /// # Errors
    ///
    /// If a number is out of its range. Nothing is changed then.
    pub fn apply(&self, scene: &mut Scene) -> Result<()> {
        let [azimuth, elevation, irradiance] = self.sun.unwrap_or_default();
        require!(
            [self.sky_strength, self.lamp_scale, self.lamp_radius, irradiance]
                .iter()
                .all(|it| (0.0..=f32::MAX).contains(it)),
            "a light's strength and radius must be finite numbers from 0 up"
        );
        require!(
            [self.sky_rotation, azimuth, elevation].iter().all(|it| it.is_finite()),
            "an angle must be finite"
        );
        require!(
            self.sun_angle.is_none_or(|it| (0.0..=90.0).contains(&it)),
            "a sun's width must be from 0 to 90 degrees"
        );

        for light in &mut scene.lights {
            light.intensity = light.intensity.map(|channel| channel * self.lamp_scale);
            if light.radius == 0.0 {
                light.radius = match light.kind {
                    LightKind::Directional { .. } => {
                        self.sun_angle.unwrap_or(0.0).to_radians() / 2.0
                    }
                    _ => self.lamp_radius,
                };
            }
        }
        if let Environment::Map(map) = &mut scene.environment {
            map.strength *= self.sky_strength;
            map.rotation_radians += f64::from(self.sky_rotation).to_radians();
        } else if let Environment::Color(color) = &mut scene.environment {
            *color = color.map(|channel| (channel * self.sky_strength).min(f32::MAX));
        }
        if self.sun.is_some() {
            let [(x, z), (y, level)] =
                [azimuth, elevation].map(|degrees| libm::sincos(f64::from(degrees).to_radians()));
            let direction = -dvec3(x * level, y, z * level);
            let mut sun = Light::new(LightKind::Directional { direction }, [irradiance; 3]);
            sun.radius = self.sun_angle.unwrap_or(SUN_ANGLE).to_radians() / 2.0;
            scene.lights.push(sun);
        }
        Ok(())
    }
}
