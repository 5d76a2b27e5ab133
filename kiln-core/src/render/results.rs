//! What a [`Renderer`] has to show for its work.

use super::pass::RenderPass;
use crate::{DeviceStats, Picture, Renderer, Result};

impl Renderer<'_> {
    /// A picture for each pass of its settings, denoised as they say. Once a run is complete, those are the
    /// pictures of a [`render`](crate::render()).
    ///
    /// # Errors
    ///
    /// If the device fails.
    pub fn pictures(&mut self) -> Result<Vec<Picture>> {
        let is_denoised = self.settings.denoiser().is_some();
        let passes = self.settings.passes.clone();
        let picture = |pass| match pass {
            RenderPass::Combined if is_denoised => self.denoised()?.picture(pass),
            _ => self.film.picture(pass),
        };
        passes.into_iter().map(picture).collect()
    }

    /// The samples in its film.
    pub(crate) fn traced_samples(&self) -> u64 {
        self.traced
    }

    /// Its device, its mode and its memory. The other figures are zero.
    pub(crate) fn device_stats(&self) -> DeviceStats {
        let device = &self.film.device;
        let stats =
            DeviceStats::new(device.info(), self.tracer.mode, self.reason, self.plan().bytes());
        DeviceStats { peak_bytes: device.mem_stats().peak_bytes, ..stats }
    }
}
