//! Denoises a [`Renderer`](crate::Renderer)'s film where it lies.

use denoiser::{Denoiser, Tiling};
use device_api::{Budget, MemDesc, Module};

use super::film::{Film, coarse_tile};
use super::finish::guide_planes;
use super::pass::RenderPass;
use super::settings::RenderSettings;
use crate::Result;
use crate::denoise::Subject;
use crate::devices::handle::DeviceHandle;

/// A denoiser, and the film that it writes.
pub(super) struct Cleaning<'d> {
    module: Module,
    tiling: Tiling,
    denoiser: Option<Denoiser>,
    film: Film<'d>,
}

impl<'d> Cleaning<'d> {
    /// That of some settings, if they denoise. It is not [allocated](Self::allocate) yet. `converting` is a module
    /// for the film.
    pub(super) fn new(
        device: &DeviceHandle<'d>,
        converting: &Module,
        settings: &RenderSettings,
        budget: Budget,
    ) -> Result<Option<Self>> {
        let Some(denoise) = settings.denoiser() else { return Ok(None) };
        let method = denoise.method(Subject::Guided, settings.weights.as_deref())?;
        let module = device.load(&method.kernels())?;
        let mut plain = RenderSettings { denoise: None, ..settings.clone() };
        plain.passes = vec![RenderPass::Combined];
        plain.tracing.noise = None;
        let film = Film::new(device.clone(), converting, &plain)?;
        // It stays beside the scene and the pool, which need the rest.
        let room = budget.available() / 4;
        let size = [film.tile.width, film.tile.height];
        let tiling = Tiling::new(method, size, None, device.info(), room);
        Ok(Some(Self { module, tiling, denoiser: None, film }))
    }

    /// What it allocates.
    pub(super) fn buffers(&self) -> impl Iterator<Item = MemDesc> {
        self.tiling.buffers().into_iter().chain(Film::buffers(&self.film.tile))
    }

    pub(super) fn is_allocated(&self) -> bool {
        self.denoiser.is_some()
    }

    pub(super) fn allocate(&mut self) -> device_api::Result<()> {
        self.film.allocate()?;
        if self.denoiser.is_none() {
            self.denoiser =
                Some(Denoiser::new(&*self.film.device, &self.module, self.tiling.clone())?);
        }
        Ok(())
    }

    /// Denoises a film's sums, or else its coarse picture.
    pub(super) fn run(&self, noisy: &Film, is_coarse: bool) -> Result<&Film<'d>> {
        let Self { film, denoiser, .. } = self;
        let denoiser = denoiser.as_ref().expect("it has been allocated");
        let queue = &mut *film.device.queue()?;
        let block = if is_coarse { noisy.block() } else { 0 };
        let (tile, from, to) = match block {
            0 => (noisy.tile, &noisy.sums, &film.sums),
            _ => {
                film.sums.zero(queue)?;
                (coarse_tile(&noisy.tile, block), &noisy.coarse, &film.coarse)
            }
        };
        denoiser.run(queue, [tile.width, tile.height], (from, guide_planes(noisy.layout)), to)?;
        film.set_block(block);
        Ok(film)
    }
}
