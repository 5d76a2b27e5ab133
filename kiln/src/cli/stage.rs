//! The flags that say where the camera is, and what lies behind and under a model.

use kiln::{Background, RenderSettings, Staging};
use scene::glam::DVec3;

use crate::parse;

#[derive(Debug, clap::Args)]
pub struct StageArgs {
    /// What shows where there is no object: none for alpha, a linear colour, or the sky, which gives the light either way [default: sky]
    #[arg(long, value_name = "none|R,G,B|sky")]
    background: Option<Background>,
    /// Show only the shadows that fall on this object or, with no name, on a ground under the scene; it can be repeated
    #[arg(long, value_name = "OBJECT", num_args = 0..=1, default_missing_value = "")]
    shadow_catcher: Vec<String>,
    /// One of the scene's cameras [default: the first, or a view of the whole scene]
    #[arg(long, value_name = "NAME|N")]
    pub camera: Option<String>,
    /// Look from this direction: degrees from +Z towards +X, and degrees above the horizon
    #[arg(long, value_name = "AZIMUTH,ELEVATION", value_parser = parse::orbit, allow_hyphen_values = true)]
    orbit: Option<[f64; 2]>,
    /// The camera's distance from what it looks at [default: enough to show the whole scene]
    #[arg(long, value_name = "D", allow_negative_numbers = true)]
    distance: Option<f64>,
    /// Put the camera at this point
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::point, allow_hyphen_values = true, conflicts_with_all = ["orbit", "distance"])]
    eye: Option<DVec3>,
    /// Look at this point [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::point, allow_hyphen_values = true)]
    look_at: Option<DVec3>,
    /// The field of view from the top of the picture to its bottom [default: the camera's own, or 30]
    #[arg(long, value_name = "DEGREES", allow_negative_numbers = true)]
    fov: Option<f64>,
    /// Blur what is out of focus, as a lens of this radius does, in the scene's units
    #[arg(long, value_name = "RADIUS", allow_negative_numbers = true)]
    aperture: Option<f64>,
    /// The same, as a full-frame camera does at this f-number, in a scene of metres
    #[arg(long, value_name = "N", allow_negative_numbers = true, conflicts_with = "aperture")]
    f_stop: Option<f64>,
    /// The distance that is sharp [default: that of --look-at, or of the middle of the scene]
    #[arg(long, value_name = "DISTANCE", allow_negative_numbers = true)]
    focus: Option<f64>,
}

impl StageArgs {
    /// Changes what the flags name, and leaves the rest as the command has it.
    pub fn apply(&self, staging: &mut Staging, settings: &mut RenderSettings) {
        settings.camera = self.camera.clone();
        if let Some(background) = self.background {
            (settings.background, staging.picks_background) = (background, false);
        }
        if !self.shadow_catcher.is_empty() {
            staging.catchers =
                self.shadow_catcher.iter().filter(|name| !name.is_empty()).cloned().collect();
            staging.has_ground = staging.catchers.len() < self.shadow_catcher.len();
        }
        let view = &mut staging.view;
        (view.orbit, view.distance, view.eye, view.target) =
            (self.orbit, self.distance, self.eye, self.look_at);
        (view.fov, view.aperture, view.f_stop, view.focus) =
            (self.fov, self.aperture, self.f_stop, self.focus);
    }
}
