//! The flags that change a scene's lamps, or add one.

use kiln::{Lighting, Scene};

use crate::parse;
use crate::terminal::say;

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
    /// The number of lamps that they add.
    pub fn added(&self) -> usize {
        self.sun.iter().len()
    }

    /// Puts the flags into a lighting for this scene.
    pub fn apply(&self, lighting: &mut Lighting, scene: &Scene) {
        if self.light_scale != 1.0 && scene.lights.is_empty() {
            say(
                "warning: --light-scale does nothing, since the scene has no point, spot or directional light",
            );
        }
        (lighting.lamp_scale, lighting.lamp_radius) = (self.light_scale, self.lamp_radius);
        (lighting.sun, lighting.sun_angle) = (self.sun, self.sun_angle);
    }
}
