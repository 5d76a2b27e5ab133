//! Denoises a [`Renderer`](crate::Renderer)'s film where it lies.

use denoiser::{Denoiser, Planes, Tiling};
use device_api::{Budget, Buffer, KernelSet, MemDesc, Module};
use kernel_std::Plain;
use kernels_ptx::PTX;
use kernels_ptx::film::{APPLY_MATTE, STAGE_SHADOWS};

use super::film::{Film, coarse_tile};
use super::finish::guide_planes;
use super::pass::RenderPass;
use super::settings::RenderSettings;
use crate::denoise::Subject;
use crate::devices::handle::DeviceHandle;
use crate::{Background, Result};

/// A denoiser, and the film that it writes.
pub(super) struct Cleaning<'d> {
    module: Module,
    tiling: Tiling,
    denoiser: Option<Denoiser>,
    film: Film<'d>,
    /// The kernels of the noisy film's matte, if it has one.
    matte: Option<Module>,
    /// For a catcher, a plane of denoised shadows, and then the two of the noisy ones.
    shadows: Option<Buffer<f32>>,
    has_catcher: bool,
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
        (plain.background, plain.shadow_catcher) = (Background::Sky, None);
        let mut film = Film::new(device.clone(), converting, &plain)?;
        film.backdrop = settings.background.color();
        let load = || device.load(&KernelSet::new(PTX).with(&STAGE_SHADOWS).with(&APPLY_MATTE));
        let matte = (settings.matte().behind != 0).then(load).transpose()?;
        let has_catcher = settings.shadow_catcher.is_some();
        // It stays beside the scene and the pool, which need the rest.
        let room = budget.available() / 4;
        let size = [film.tile.width, film.tile.height];
        let tiling = Tiling::new(method, size, None, device.info(), room);
        Ok(Some(Self { module, tiling, denoiser: None, film, matte, shadows: None, has_catcher }))
    }

    /// What it allocates.
    pub(super) fn buffers(&self) -> impl Iterator<Item = MemDesc> {
        self.tiling
            .buffers()
            .into_iter()
            .chain(Film::buffers(&self.film.tile))
            .chain([self.shadows_buffer()])
    }

    fn shadows_buffer(&self) -> MemDesc {
        MemDesc::new(
            "denoised shadows",
            if self.has_catcher { 48 * self.film.tile.pixels() } else { 0 },
        )
    }

    pub(super) fn is_allocated(&self) -> bool {
        self.denoiser.is_some()
    }

    pub(super) fn allocate(&mut self) -> device_api::Result<()> {
        self.film.allocate()?;
        if self.denoiser.is_none() {
            self.shadows = Some(Buffer::allocate(&*self.film.device, &self.shadows_buffer())?);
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
        let size = [tile.width, tile.height];
        denoiser.run(queue, size, (from, guide_planes(noisy.layout)), to)?;
        if let Some((module, shadows)) = self.matte.as_ref().zip(self.shadows.as_ref()) {
            let (pixels, stride, matte) =
                (tile.pixels() as u32, tile.pass_stride, Plain(noisy.matte));
            if self.has_catcher {
                let (clean, staged) = (shadows.slice(..4 * pixels)?, shadows.slice(4 * pixels..)?);
                let args = (from.input(), stride, matte, staged.output());
                module.function(&STAGE_SHADOWS)?.launch(queue, pixels, args)?;
                denoiser.run(
                    queue,
                    size,
                    (&staged, Planes { count: 2, variance: 1, ..Planes::default() }),
                    &clean,
                )?;
            }
            let args = (from.input(), stride, matte, shadows.input(), to.output());
            module.function(&APPLY_MATTE)?.launch(queue, pixels, args)?;
            queue.fence()?;
        }
        film.set_block(block);
        Ok(film)
    }
}
