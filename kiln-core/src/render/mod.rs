//! Pictures through a camera.

pub(crate) mod background;
mod cleaning;
pub(crate) mod film;
pub(crate) mod finish;
mod frame;
pub(crate) mod job;
mod pace;
pub(crate) mod pass;
pub(crate) mod renderer;
mod results;
mod sampling;
pub(crate) mod settings;

use device_api::{Device, Watch};
use scene::Scene;

use self::job::RenderSpec;
use self::settings::RenderSettings;
use crate::{Picture, Result, Runner, Stats};

/// A finished render.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// A picture for each pass, in the order of the settings.
    pub pictures: Vec<Picture>,
    /// The time and memory that it took, and its digest.
    pub stats: Stats,
}

/// Renders a scene on one device, as a [`Runner`] does.
pub fn render(
    device: &dyn Device,
    scene: &Scene,
    settings: &RenderSettings,
    watch: &mut dyn Watch,
) -> Result<Rendered> {
    Runner::new([device]).render(scene, settings, watch)
}

impl Runner<'_> {
    /// Renders a scene. If the watch cancels, that is [`Error::Cancelled`](crate::Error::Cancelled).
    /// The watch is first asked once the scene is on the devices.
    pub fn render(
        &self,
        scene: &Scene,
        settings: &RenderSettings,
        watch: &mut dyn Watch,
    ) -> Result<Rendered> {
        let (pictures, mut stats) = self.whole(&RenderSpec::new(scene, settings)?, watch)?;
        stats.digest = Picture::digest(&pictures);
        Ok(Rendered { pictures, stats })
    }
}
