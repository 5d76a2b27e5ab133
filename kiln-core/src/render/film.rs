//! A render's running sums on its device, and the pictures made of them.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use device_api::{Buffer, Function, MemDesc, Module, Task};
use kernel_std::{ConversionArg, PixelFormat, Plain, Tile};
use kernels_ptx::film::CONVERT_FILM;
use kernels_ptx::film::Look;

use super::pass::{RenderPass, RenderPassInfo};
use super::settings::RenderSettings;
use crate::devices::handle::DeviceHandle;
use crate::error::require;
use crate::finish::picture::Window;
use crate::trace::film_layout::FilmLayout;
use crate::{Display, Picture, Result};

/// The sums of a [`Renderer`](crate::Renderer). A clone shows the same sums, so a watch may hold one
/// and read the picture while it renders.
#[derive(Clone)]
pub struct Film<'d> {
    pub(crate) device: DeviceHandle<'d>,
    pub(crate) sums: Buffer<f32>,
    pub(crate) tile: Tile,
    layout: FilmLayout,
    window: Window,
    convert: Function<(ConversionArg, Plain<Look>)>,
    /// The lock keeps two clones from converting into it at once.
    pixels: Arc<Mutex<Buffer<u32>>>,
}

impl<'d> Film<'d> {
    /// What [`new`](Film::new) allocates.
    pub(crate) fn buffers(tile: &Tile) -> Vec<MemDesc> {
        let bytes = |words_per_pixel: u32| tile.pixels() * u64::from(words_per_pixel) * 4;
        let sums = bytes(tile.pass_stride);
        let pixels = bytes(PixelFormat::FLOAT.words());
        vec![MemDesc::new("film", sums), MemDesc::new("pixels", pixels)]
    }

    pub(crate) fn new(
        device: DeviceHandle<'d>,
        module: &Module,
        settings: &RenderSettings,
    ) -> device_api::Result<Self> {
        let tile = settings.tile();
        let len = |words_per_pixel: u32| tile.pixels() as usize * words_per_pixel as usize;
        let sums = Buffer::zeroed(&*device, "film", len(tile.pass_stride))?;
        let pixels = Buffer::zeroed(&*device, "pixels", len(PixelFormat::FLOAT.words()))?;
        Ok(Self {
            device,
            sums,
            tile,
            layout: settings.layout(),
            window: settings.window(),
            convert: module.function(&CONVERT_FILM)?,
            pixels: Arc::new(pixels.into()),
        })
    }

    /// The mean of each pixel's samples so far. A pixel that has none is all zeros.
    pub fn picture(&self, pass: RenderPass) -> Result<Picture> {
        let pixels = self.convert(pass, PixelFormat::FLOAT, Look::LINEAR)?;
        Ok(pass.picture([self.tile.width, self.tile.height], self.window, pixels))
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
        self.convert(
            pass,
            format,
            display.map_or(Look::LINEAR, |display| display.look(pass.info().content)),
        )
    }

    fn convert<T: bytemuck::Pod>(
        &self,
        pass: RenderPass,
        format: PixelFormat,
        look: Look,
    ) -> Result<Vec<T>> {
        let RenderPassInfo { plane, conversion, .. } = pass.info();
        require!(
            self.layout.offset(plane).is_some(),
            "the {} pass was not among the render's passes",
            pass.name()
        );
        let pixels = self.pixels.lock().unwrap_or_else(PoisonError::into_inner);
        let kernel = self.convert.bind((Plain(look),));
        let _ = self.device.task(
            Task::convert(&kernel, &self.sums, self.tile, conversion, format, &pixels),
            &mut (),
        )?;
        let region = pixels.region(0, self.tile.pixels() as usize * format.words() as usize)?;
        let mut values = bytemuck::zeroed_vec(region.bytes() as usize / size_of::<T>());
        self.device.queue()?.read(region, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }
}

impl fmt::Debug for Film<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Film")
            .field("device", &self.device.info().id)
            .field("tile", &self.tile)
            .finish_non_exhaustive()
    }
}
