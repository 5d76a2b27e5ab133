//! The flags that change a scene's lamps, or add one.

use kiln::Scene;
use scene::glam::dvec3;
use scene::{Light, LightKind};

use crate::parse;
use crate::terminal::say;

/// The width of the real sun's disk, in degrees.
const SUN_ANGLE: f32 = 0.53;

#[derive(Debug, clap::Args)]
pub struct LampArgs {
    /// Multiply the intensity of point, spot and directional lights; 0.001464 undoes the 683 of Blender's default export
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = parse::not_negative, allow_negative_numbers = true)]
    light_scale: f32,
    /// Add a white sun: its degrees from +Z towards +X, its degrees above the horizon, and its irradiance [alone: 45,45,3]
    #[arg(long, value_name = "AZIMUTH,ELEVATION[,IRRADIANCE]", value_parser = parse::sun, num_args = 0..=1,
          default_missing_value = "45,45", allow_negative_numbers = true)]
    sun: Option<[f32; 3]>,
    /// The width of each directional light that has no sun_angle in its extras, for soft shadows [default: 0, and 0.53 for --sun]
    #[arg(long, value_name = "DEGREES", value_parser = parse::sun_angle, allow_negative_numbers = true)]
    sun_angle: Option<f32>,
    /// The radius of each point and spot light that has no lamp_radius in its extras
    #[arg(long, value_name = "R", default_value_t = 0.0, value_parser = parse::not_negative, allow_negative_numbers = true)]
    lamp_radius: f32,
}

impl LampArgs {
    pub fn change(&self, scene: &mut Scene) {
        if self.light_scale != 1.0 && scene.lights.is_empty() {
            say(
                "warning: --light-scale does nothing, since the scene has no point, spot or directional light",
            );
        }
        for light in &mut scene.lights {
            light.intensity = light.intensity.map(|channel| channel * self.light_scale);
            if light.radius == 0.0 {
                light.radius = match light.kind {
                    LightKind::Directional { .. } => {
                        self.sun_angle.unwrap_or(0.0).to_radians() / 2.0
                    }
                    _ => self.lamp_radius,
                };
            }
        }
    }

    pub fn sun(&self) -> Option<Light> {
        let [azimuth, elevation, irradiance] = self.sun?;
        let [(x, z), (y, level)] =
            [azimuth, elevation].map(|degrees| libm::sincos(f64::from(degrees).to_radians()));
        let direction = -dvec3(x * level, y, z * level);
        let mut sun = Light::new(LightKind::Directional { direction }, [irradiance; 3]);
        sun.radius = self.sun_angle.unwrap_or(SUN_ANGLE).to_radians() / 2.0;
        Some(sun)
    }
}
