//! Tasks on a tile of a film.

use std::ops::{ControlFlow, Range};

use kernel_std::{ConversionArg, PixelFormat, Plain, Tile};

use super::paths::PathTask;
use super::sweep::{Pace, sweep};
use crate::{
    Bound, Buffer, DeviceInfo, Error, Launch, Outcome, Pipeline, Queue, Result, Samples, Watch,
    Workspace,
};

/// Work for [`Device::task`](crate::Device::task).
#[derive(Debug)]
#[non_exhaustive]
pub enum Task<'a> {
    /// Add samples to a film.
    Render(Render<'a>),
    /// Make pixels of a film.
    Convert(Convert<'a>),
}

/// Traces some samples for each pixel of a tile. Pixels outside the tile stay untouched.
#[derive(Debug)]
pub struct Render<'a> {
    paths: PathTask<'a>,
    range: Option<Range<u32>>,
    samples: Samples,
}

/// Converts one pass of a tile to pixels.
#[derive(Debug)]
pub struct Convert<'a> {
    kernel: &'a Bound<ConversionArg>,
    film: &'a Buffer<f32>,
    pixels: &'a Buffer<u32>,
    conversion: ConversionArg,
}

impl<'a> Task<'a> {
    /// A task that renders a tile of `film`.
    pub fn render(
        workspace: &'a mut Workspace,
        pipeline: &'a Pipeline,
        film: &'a Buffer<f32>,
        tile: Tile,
        samples: Samples,
    ) -> Self {
        let paths = PathTask { workspace, pipeline, film, tile };
        Self::Render(Render { paths, range: None, samples })
    }

    /// A task that renders a range of a [packed](Tile::packed) tile's pixels, counted row by row.
    /// `film` holds those pixels alone, from its start, so it can be far smaller than the tile.
    pub fn render_range(
        workspace: &'a mut Workspace,
        pipeline: &'a Pipeline,
        film: &'a Buffer<f32>,
        tile: Tile,
        pixels: Range<u32>,
        samples: Samples,
    ) -> Self {
        let paths = PathTask { workspace, pipeline, film, tile };
        Self::Render(Render { paths, range: Some(pixels), samples })
    }

    /// A task that converts a pass of a tile of `film`, and writes it to the start of `pixels`.
    pub fn convert(
        kernel: &'a Bound<ConversionArg>,
        film: &'a Buffer<f32>,
        tile: Tile,
        pass: u32,
        format: PixelFormat,
        pixels: &'a Buffer<u32>,
    ) -> Self {
        let tile = Plain(tile);
        let format = Plain(format);
        let conversion =
            ConversionArg { sums: film.input(), pixels: pixels.output(), tile, format, pass };
        Self::Convert(Convert { kernel, film, pixels, conversion })
    }

    pub(crate) fn run(
        self,
        device: &DeviceInfo,
        queue: &mut dyn Queue,
        watch: &mut dyn Watch,
    ) -> Result<Outcome> {
        match self {
            Self::Render(Render { mut paths, range, samples }) => {
                let _span = tracing::debug_span!("render", device = device.id, tile = ?paths.tile)
                    .entered();
                let pixels = match range {
                    None => 0..checked_pixels(&paths.tile, paths.film.len())?,
                    Some(range) => {
                        check_range(&paths.tile, &range, paths.film.len())?;
                        paths.tile.offset -= i64::from(range.start);
                        range
                    }
                };
                paths.run(pixels, &samples, device, queue, watch)
            }
            Self::Convert(Convert { kernel, film, pixels, conversion }) => {
                let count = checked_pixels(&conversion.tile.0, film.len())?;
                pixels.region(0, count as usize * conversion.format.0.words() as usize)?;
                // It is bound by memory, so one launch is short at any size: one item stands for all.
                let pace = Pace::single_launch(device, 1);
                let progress = sweep(0..1, &Samples::fresh(0..1), &pace, watch, |_, _| {
                    kernel.launch(queue, count, conversion)?;
                    queue.fence().map(ControlFlow::Continue)
                })?;
                Ok(Outcome { progress, dropped_samples: 0 })
            }
        }
    }
}

/// Checks that a range lies in a packed tile, and that a film of this many floats holds it.
fn check_range(tile: &Tile, range: &Range<u32>, film_floats: u32) -> Result<()> {
    let Tile { x, y, width, height, pass_stride, .. } = *tile;
    let floats = range.len() as u64 * u64::from(pass_stride);
    if *tile != Tile::packed(x, y, width, height, pass_stride)
        || u64::from(range.end) > tile.pixels()
        || pass_stride == 0
        || floats > u64::from(film_floats)
    {
        return Err(Error::Invalid(format!(
            "pixels {range:?} must lie in a packed tile and fit a film of {film_floats} floats: {tile:?}"
        )));
    }
    checked_pixels(&Tile::packed(x, y, width, height, 1), u32::MAX).map(drop)
}

/// The number of a tile's pixels, if each has a place of its own in a film of this many floats.
pub(super) fn checked_pixels(tile: &Tile, film_floats: u32) -> Result<u32> {
    if tile.pixels() == 0 {
        return Ok(0);
    }
    let refuse = |cause: &str| Err(Error::Invalid(format!("{tile:?} {cause}")));
    let (Some(right), Some(bottom)) =
        (tile.x.checked_add(tile.width), tile.y.checked_add(tile.height))
    else {
        return refuse("reaches past the largest coordinate");
    };
    if tile.pixels() > u64::from(Launch::MAX_INDICES) {
        return refuse("has more pixels than a launch has indices");
    }
    if tile.pass_stride == 0 || (tile.stride < tile.width && tile.height > 1) {
        return refuse("has pixels that overlap: a stride is too small");
    }
    let float = |x: u32, y: u32| {
        let pixel =
            i128::from(tile.offset) + i128::from(x) + i128::from(y) * i128::from(tile.stride);
        pixel * i128::from(tile.pass_stride)
    };
    if float(tile.x, tile.y) < 0 || float(right, bottom - 1) > i128::from(film_floats) {
        return refuse(&format!("does not lie inside a film of {film_floats} floats"));
    }
    Ok(tile.pixels() as u32)
}
