//! A render's running sums on its device, and the pictures made of them.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use device_api::{Buffer, Function, MemDesc, Module, Task};
use kernel_std::{ConversionArg, PixelFormat, Plain, Tile};
use kernels_ptx::film::matte::Matte;
use kernels_ptx::film::{CONVERT_FILM, CoarseArg, Look};

use super::pass::{RenderPass, RenderPassInfo};
use super::settings::RenderSettings;
use crate::devices::handle::DeviceHandle;
use crate::error::require;
use crate::finish::display::linear_look;
use crate::finish::picture::Window;
use crate::trace::film_layout::FilmLayout;
use crate::{Display, Picture, Result};

/// The sums of a [`Renderer`](crate::Renderer). A clone shows the same sums, so a watch may hold one
/// and read the picture while it renders. After a new size or other passes, take a new clone.
#[derive(Clone)]
pub struct Film<'d> {
    pub(crate) device: DeviceHandle<'d>,
    pub(crate) sums: Buffer<f32>,
    pub(crate) tile: Tile,
    /// The sums of a picture with fewer pixels, for those that have no sample yet.
    pub(super) coarse: Buffer<f32>,
    /// The side of the square that each of those covers, or 0 while there are none.
    block: Arc<AtomicU32>,
    pub(super) layout: FilmLayout,
    pub(super) matte: Matte,
    /// The colour of the background, if it has one.
    pub(super) backdrop: Option<[f32; 3]>,
    window: Window,
    convert: Function<(ConversionArg, Plain<Look>, Plain<Matte>, CoarseArg)>,
    /// The lock keeps two clones from converting into it at once.
    pixels: Arc<Mutex<Buffer<u32>>>,
}

impl<'d> Film<'d> {
    /// What [`new`](Film::new) allocates.
    pub(crate) fn buffers(tile: &Tile) -> [MemDesc; 3] {
        let sums = |tile: &Tile| tile.pixels() * u64::from(tile.pass_stride) * 4;
        [
            MemDesc::new("film", sums(tile)),
            MemDesc::new("coarse film", sums(&coarse_tile(tile, FINEST_BLOCK))),
            MemDesc::new("pixels", tile.pixels() * u64::from(PixelFormat::FLOAT.words()) * 4),
        ]
    }

    /// One that is not [allocated](Film::allocate) yet.
    pub(crate) fn new(
        device: DeviceHandle<'d>,
        module: &Module,
        settings: &RenderSettings,
    ) -> device_api::Result<Self> {
        Ok(Self {
            sums: Buffer::zeroed(&*device, "film", 0)?,
            coarse: Buffer::zeroed(&*device, "coarse film", 0)?,
            pixels: Arc::new(Buffer::zeroed(&*device, "pixels", 0)?.into()),
            device,
            tile: settings.tile(),
            block: Arc::default(),
            layout: settings.layout(),
            matte: settings.matte(),
            backdrop: settings.background.color(),
            window: settings.window(),
            convert: module.function(&CONVERT_FILM)?,
        })
    }

    pub(super) fn is_allocated(&self) -> bool {
        !self.sums.is_empty()
    }

    /// Allocates its buffers, all or none, unless it has them.
    pub(super) fn allocate(&mut self) -> device_api::Result<()> {
        if !self.is_allocated() {
            let [sums, coarse, pixels] = Self::buffers(&self.tile);
            let sums = Buffer::allocate(&*self.device, &sums)?;
            let coarse = Buffer::allocate(&*self.device, &coarse)?;
            self.pixels = Arc::new(Buffer::allocate(&*self.device, &pixels)?.into());
            self.sums = sums;
            self.coarse = coarse;
        }
        Ok(())
    }

    pub(super) fn block(&self) -> u32 {
        self.block.load(Ordering::Relaxed)
    }

    pub(super) fn set_block(&self, block: u32) {
        self.block.store(block, Ordering::Relaxed);
    }

    /// The sums where they lie, row by row, for a kernel of your own to read.
    ///
    /// A pixel starts with the sum of its samples' red, green and blue, and their number. With an albedo,
    /// normal or depth pass, eight more floats follow: the sums of the albedo and the number of hits, and those
    /// of the normal and the depth. A background, a shadow catcher, adaptive sampling and a denoiser add floats of Kiln's own.
    pub fn sums(&self) -> &Buffer<f32> {
        &self.sums
    }

    /// The mean of each pixel's samples so far. A pixel that has none shows the coarse picture of a
    /// [frame](crate::Renderer::frame) if there is one, and is otherwise all zeros.
    pub fn picture(&self, pass: RenderPass) -> Result<Picture> {
        let pixels = self.read(pass, PixelFormat::FLOAT, Look::LINEAR)?;
        Ok(pass.picture([self.tile.width, self.tile.height], self.window, self.backdrop, pixels))
    }

    /// The same, converted on the device for a window or a texture: as a PNG would show it, or linear
    /// if there is no `display`. Rows follow each other with no gaps. Alpha is as in
    /// [`Picture::pixels`].
    pub fn pixels(
        &self,
        pass: RenderPass,
        format: PixelFormat,
        display: Option<&Display>,
    ) -> Result<Vec<u8>> {
        self.read(pass, format, self.look(pass, display))
    }

    /// Writes those pixels to the start of a buffer of the same device, and waits for them. Nothing
    /// passes through the host, so the buffer may be one that a graphics API shows.
    pub fn pixels_into(
        &self,
        pass: RenderPass,
        format: PixelFormat,
        display: Option<&Display>,
        pixels: &Buffer<u32>,
    ) -> Result<()> {
        self.convert(pass, format, self.look(pass, display), pixels)
    }

    fn look(&self, pass: RenderPass, display: Option<&Display>) -> Look {
        let backdrop = self.backdrop.filter(|_| pass == RenderPass::Combined);
        display.map_or(linear_look(backdrop), |display| display.look(pass.info().content, backdrop))
    }

    fn convert(
        &self,
        pass: RenderPass,
        format: PixelFormat,
        look: Look,
        pixels: &Buffer<u32>,
    ) -> Result<()> {
        let RenderPassInfo { plane, conversion, .. } = pass.info();
        require!(
            self.layout.offset(plane).is_some(),
            "the {} pass was not among the render's passes",
            pass.name()
        );
        let block = self.block();
        let coarse = CoarseArg {
            sums: self.coarse.input(),
            block,
            width: self.tile.width.div_ceil(block.max(1)),
        };
        let kernel = self.convert.bind((Plain(look), Plain(self.matte), coarse));
        let task = Task::convert(&kernel, &self.sums, self.tile, conversion, format, pixels);
        Ok(self.device.task(task, &mut ()).map(drop)?)
    }

    fn read<T: bytemuck::Pod>(
        &self,
        pass: RenderPass,
        format: PixelFormat,
        look: Look,
    ) -> Result<Vec<T>> {
        let pixels = self.pixels.lock().unwrap_or_else(PoisonError::into_inner);
        self.convert(pass, format, look, &pixels)?;
        let region = pixels.region(0, self.tile.pixels() as usize * format.words() as usize)?;
        let mut values = bytemuck::zeroed_vec(region.bytes() as usize / size_of::<T>());
        self.device.queue()?.read(region, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }
}

/// The side of the smallest square that a pixel of a coarse picture covers.
pub(super) const FINEST_BLOCK: u32 = 2;

/// A tile with one pixel for each square of this side.
pub(super) fn coarse_tile(tile: &Tile, block: u32) -> Tile {
    Tile::packed(0, 0, tile.width.div_ceil(block), tile.height.div_ceil(block), tile.pass_stride)
}

impl fmt::Debug for Film<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Film")
            .field("device", &self.device.info().id)
            .field("tile", &self.tile)
            .finish_non_exhaustive()
    }
}
