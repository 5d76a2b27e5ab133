//! A render's running sums on its device, and the pictures made of them.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use device_api::{Buffer, Device, Function, MemDesc, Module, Task};
use kernel_std::math::Vec3;
use kernel_std::{ConversionArg, PixelFormat, Plain, Tile};
use kernels_ptx::entries::CONVERT_FILM;
use kernels_ptx::stages::convert_film::{Look, mean, pass};
use kernels_ptx::stages::plane;
use rayon::prelude::*;

use crate::error::require;
use crate::{Content, Display, Picture, Result};

/// A picture that a render can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RenderPass {
    /// Radiance, with alpha 1.
    Combined,
    /// The base colour of the first surface. Alpha is the share of samples that met one.
    Albedo,
    /// Its world-space shading normal, from −1 to 1, with the same alpha.
    Normal,
    /// Its distance along the ray, with the same alpha.
    Depth,
}

impl RenderPass {
    /// Every pass.
    pub const ALL: &[Self] = &[Self::Combined, Self::Albedo, Self::Normal, Self::Depth];

    /// Its name on the command line and in files.
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    fn facts(self) -> (&'static str, Content, u32) {
        match self {
            Self::Combined => ("combined", Content::Radiance, pass::COMBINED),
            Self::Albedo => ("albedo", Content::Color, pass::ALBEDO),
            Self::Normal => ("normal", Content::SignedData, pass::NORMAL),
            Self::Depth => ("depth", Content::Data, pass::DEPTH),
        }
    }

    /// Its picture from a film's sums, on the host: the same bits as [`Film::picture`].
    pub(crate) fn picture(self, size: [u32; 2], planes: u32, sums: Cow<[[f32; 4]]>) -> Picture {
        let (name, content, number) = self.facts();
        let pixel = |sums: &[[f32; 4]]| {
            let rgba = mean(sums.as_flattened(), number);
            // What `Look::LINEAR` comes to, without a fused multiply that the host may lack.
            (rgba.xyz() + Vec3::ZERO).extend(rgba.w).to_array()
        };
        let pixels = match sums {
            Cow::Owned(mut sums) if planes == 1 => {
                sums.par_iter_mut().with_min_len(1 << 14).for_each(|sum| *sum = pixel(&[*sum]));
                sums
            }
            _ => sums.par_chunks_exact(planes as usize).with_min_len(1 << 14).map(pixel).collect(),
        };
        Picture::new(name, content, size, pixels)
    }

    /// The planes that a film needs for these passes.
    pub(crate) fn planes(passes: &[Self]) -> u32 {
        if passes.iter().all(|&pass| pass == Self::Combined) { 1 } else { plane::ALL }
    }
}

/// The sums of a [`Renderer`](crate::Renderer). A clone shows the same sums, so a watch may hold one
/// and read the picture while it renders.
#[derive(Clone)]
pub struct Film<'d> {
    pub(crate) device: &'d dyn Device,
    pub(crate) sums: Buffer<f32>,
    pub(crate) tile: Tile,
    convert: Function<(ConversionArg, Plain<Look>)>,
    /// The lock keeps two clones from converting into it at once.
    pixels: Arc<Mutex<Buffer<u32>>>,
}

impl<'d> Film<'d> {
    /// What [`new`](Film::new) allocates.
    pub(crate) fn buffers(tile: &Tile) -> Vec<MemDesc> {
        let bytes = |words_per_pixel: u32| tile.pixels() * u64::from(words_per_pixel) * 4;
        let (sums, pixels) = (bytes(tile.pass_stride), bytes(PixelFormat::FLOAT.words()));
        vec![MemDesc::new("film", sums), MemDesc::new("pixels", pixels)]
    }

    pub(crate) fn new(
        device: &'d dyn Device,
        module: &Module,
        tile: Tile,
    ) -> device_api::Result<Self> {
        let len = |words_per_pixel: u32| tile.pixels() as usize * words_per_pixel as usize;
        let sums = Buffer::zeroed(device, "film", len(tile.pass_stride))?;
        let pixels = Buffer::zeroed(device, "pixels", len(PixelFormat::FLOAT.words()))?;
        Ok(Self {
            device,
            sums,
            tile,
            convert: module.function(&CONVERT_FILM)?,
            pixels: Arc::new(pixels.into()),
        })
    }

    /// The mean of each pixel's samples so far. A pixel that has none is all zeros.
    pub fn picture(&self, pass: RenderPass) -> Result<Picture> {
        let (name, content, _) = pass.facts();
        let pixels = self.convert(pass, PixelFormat::FLOAT, Look::LINEAR)?;
        Ok(Picture::new(name, content, [self.tile.width, self.tile.height], pixels))
    }

    /// The same, converted on the device for a window or a texture: as a PNG would show it, or linear
    /// if there is no `display`. Rows follow each other with no gaps.
    pub fn pixels(
        &self,
        pass: RenderPass,
        format: PixelFormat,
        display: Option<&Display>,
    ) -> Result<Vec<u8>> {
        self.convert(
            pass,
            format,
            display.map_or(Look::LINEAR, |display| display.look(pass.facts().1)),
        )
    }

    fn convert<T: bytemuck::Pod>(
        &self,
        pass: RenderPass,
        format: PixelFormat,
        look: Look,
    ) -> Result<Vec<T>> {
        let (name, _, number) = pass.facts();
        require!(
            4 * RenderPass::planes(&[pass]) <= self.tile.pass_stride,
            "the {name} pass was not among the render's passes"
        );
        let pixels = self.pixels.lock().unwrap_or_else(PoisonError::into_inner);
        let kernel = self.convert.bind((Plain(look),));
        let _ = self.device.task(
            Task::convert(&kernel, &self.sums, self.tile, number, format, &pixels),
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
