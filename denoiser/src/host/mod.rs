//! The host's side: weights, tiles and launches.

mod archive;
mod exposure;
mod filter;
mod inference;
mod network;
mod tiling;

use std::ops::ControlFlow;
use std::sync::Arc;

use device_api::{Buffer, Device, Function, KernelSet, Module, Queue, Result, Watch};
use kernel_std::{Output, Plain};
use rayon::prelude::*;

pub use self::archive::BadWeights;
pub use self::exposure::exposure;
use self::filter::Filter;
use self::inference::Inference;
pub use self::network::Network;
pub use self::tiling::Tiling;
use self::tiling::{Area, Tile};
use crate::kernels::exposure::{MEASURE_BINS, bins};
use crate::kernels::source::{Rectangle, SourceArg, TargetArg};
use crate::{PTX, Planes};

/// How noise is taken out.
#[derive(Clone, Debug)]
pub enum Method {
    /// Regression on the guides, weighted by the variance.
    Filter,
    /// A U-Net.
    Network(Arc<Network>),
}

impl Method {
    /// The kernels that a [`Denoiser`] needs.
    pub fn kernels(&self) -> KernelSet {
        match self {
            Self::Filter => Filter::kernels(KernelSet::new(PTX)),
            Self::Network(_) => Inference::kernels(KernelSet::new(PTX).with(&MEASURE_BINS)),
        }
    }
}

/// A method on a device. It allocates only when it is made.
#[derive(Debug)]
pub struct Denoiser {
    tiling: Tiling,
    engine: Engine,
    /// For a picture on the host, a window's sums and a tile's pixels. For one on the device, its bins.
    scratch: [Buffer<f32>; 2],
}

#[derive(Debug)]
enum Engine {
    Filter(Filter),
    Network(Inference, Function<(SourceArg, Output<f32>)>),
}

impl Denoiser {
    /// Allocates the tiling's [buffers](Tiling::buffers). The module has the [kernels](Method::kernels) of its
    /// method.
    pub fn new(device: &dyn Device, module: &Module, tiling: Tiling) -> Result<Self> {
        let window = tiling.largest_tile();
        let engine = match &tiling.method {
            Method::Filter => Engine::Filter(Filter::new(device, module, &window)?),
            Method::Network(network) => Engine::Network(
                Inference::new(device, module, network.clone(), &window)?,
                module.function(&MEASURE_BINS)?,
            ),
        };
        let [first, second] = tiling.scratch().map(|desc| Buffer::allocate(device, &desc));
        Ok(Self { tiling, engine, scratch: [first?, second?] })
    }

    /// Denoises a picture of the host, which is no wider and no taller than the tiling's. `fill` writes the
    /// planes of a pixel, which start as zeros. A network multiplies the colours by the [`exposure`]. It gives
    /// `None` if the watch cancels.
    ///
    /// # Panics
    ///
    /// If the tiling is for a picture on the device.
    pub fn run_staged(
        &self,
        queue: &mut dyn Queue,
        size: [u32; 2],
        exposure: f32,
        fill: impl Fn(usize, &mut [[f32; 4]]) + Sync,
        watch: &mut dyn Watch,
    ) -> Result<Option<Vec<[f32; 4]>>> {
        let planes = self.tiling.staged.expect("the tiling has room for staging");
        let count = planes.count as usize;
        let [sums, clean] = &self.scratch;
        let place = |area: &Area, row: usize| {
            (area.top as usize + row) * size[0] as usize + area.left as usize
        };
        let mut pixels = vec![[0.0; 4]; size[0] as usize * size[1] as usize];
        let mut staged: Vec<[f32; 4]> = Vec::new();
        for tile in self.tiling.tiles(size) {
            // A few rows at a time stay in the host's caches on their way.
            let row_planes = tile.window.width as usize * count;
            let batch = ((1 << 18) / row_planes).max(1);
            for first in (0..tile.window.height as usize).step_by(batch) {
                staged
                    .resize(batch.min(tile.window.height as usize - first) * row_planes, [0.0; 4]);
                staged.par_chunks_mut(row_planes).enumerate().for_each(|(row, planes)| {
                    planes.fill([0.0; 4]);
                    let pixels = (place(&tile.window, first + row)..).zip(planes.chunks_mut(count));
                    pixels.for_each(|(pixel, planes)| fill(pixel, planes));
                });
                sums.write(queue, (4 * first * row_planes) as u32, staged.as_flattened())?;
            }

            let source = source(sums, packed(&tile.window), planes, exposure);
            if self.run_tile(queue, &tile, source, (clean, packed(&tile.kept)), watch)?.is_break() {
                return Ok(None);
            }
            let width = tile.kept.width as usize;
            let rows = if width == size[0] as usize { tile.kept.height as usize } else { 1 };
            for row in (0..tile.kept.height as usize).step_by(rows) {
                let to = &mut pixels[place(&tile.kept, row)..][..rows * width];
                clean.read(queue, (4 * row * width) as u32, to.as_flattened_mut())?;
            }
        }
        Ok(Some(pixels))
    }

    /// Denoises a picture of the device, which is no wider and no taller than the tiling's, and waits for it.
    /// Each of `pixels` gets a colour and 1, with the same bits as from the host.
    pub fn run(
        &self,
        queue: &mut dyn Queue,
        size: [u32; 2],
        (sums, planes): (&Buffer<f32>, Planes),
        pixels: &Buffer<f32>,
    ) -> Result<()> {
        let within = |area: &Area| Rectangle {
            first: area.top * size[0] + area.left,
            stride: size[0],
            ..packed(area)
        };
        let mut exposure = 1.0;
        if let Engine::Network(_, measure) = &self.engine {
            let luminances = self.scratch[0].slice(..bins(size))?;
            let whole = source(sums, within(&Area::whole(size)), planes, 1.0);
            measure.launch(queue, luminances.len(), (whole, luminances.output()))?;
            exposure = exposure::of_bins(&luminances.to_vec(queue)?);
        }
        for tile in self.tiling.tiles(size) {
            let source = source(sums, within(&tile.window), planes, exposure);
            let _ = self.run_tile(queue, &tile, source, (pixels, within(&tile.kept)), &mut ())?;
        }
        queue.fence()
    }

    fn run_tile(
        &self,
        queue: &mut dyn Queue,
        tile: &Tile,
        source: SourceArg,
        (pixels, place): (&Buffer<f32>, Rectangle),
        watch: &mut dyn Watch,
    ) -> Result<ControlFlow<()>> {
        let [left, top] = tile.inset();
        let target = TargetArg { pixels: pixels.output(), tile: Plain(place), left, top };
        match &self.engine {
            Engine::Filter(filter) => filter.run(queue, source, target, watch),
            Engine::Network(inference, _) => inference.run(queue, tile, source, target, watch),
        }
    }
}

/// An area that fills a buffer of its own.
fn packed(&Area { width, height, .. }: &Area) -> Rectangle {
    Rectangle { first: 0, stride: width, width, height }
}

fn source(sums: &Buffer<f32>, window: Rectangle, planes: Planes, exposure: f32) -> SourceArg {
    SourceArg { sums: sums.input(), window: Plain(window), planes: Plain(planes), exposure }
}
