//! Cuts a picture into tiles that fit a device's memory.

use device_api::{DeviceInfo, DeviceKind, MemDesc};

use super::Method;
use super::filter::Filter;
use super::inference::Inference;
use crate::kernels::exposure::bins;
use crate::{CELL, Planes};

/// A rectangle of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Area {
    pub(super) left: u32,
    pub(super) top: u32,
    pub(super) width: u32,
    pub(super) height: u32,
}

impl Area {
    pub(super) fn whole([width, height]: [u32; 2]) -> Self {
        Self { left: 0, top: 0, width, height }
    }

    pub(super) fn pixels(&self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// It with a margin on each side, within a picture of this size.
    pub(super) fn grown(&self, margin: u32, [width, height]: [u32; 2]) -> Self {
        let [left, top] = [self.left, self.top].map(|edge| edge.saturating_sub(margin));
        let right = width.min(self.left + self.width + margin);
        let bottom = height.min(self.top + self.height + margin);
        Self { left, top, width: right - left, height: bottom - top }
    }
}

/// The pixels that are computed at once. Both areas start on the grid of cells.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tile {
    /// Those whose results are kept.
    pub(super) kept: Area,
    /// Those that the results depend on.
    pub(super) window: Area,
}

impl Tile {
    /// The top left of the kept pixels in the window.
    pub(super) fn inset(&self) -> [u32; 2] {
        [self.kept.left - self.window.left, self.kept.top - self.window.top]
    }
}

/// How a method goes over pictures of up to some size. It decides speed and memory, and never a bit.
#[derive(Clone, Debug)]
pub struct Tiling {
    pub(super) method: Method,
    pub(super) staged: Option<Planes>,
    size: [u32; 2],
    /// The width and height of a tile's kept pixels, in whole cells.
    tile: [u32; 2],
}

impl Tiling {
    /// The largest tiles whose buffers take at most `room` bytes, or else the smallest. `staged` has the planes
    /// of a picture on the host, and is `None` for one on the device.
    pub fn new(
        method: Method,
        size: [u32; 2],
        staged: Option<Planes>,
        device: &DeviceInfo,
        room: u64,
    ) -> Self {
        // Larger windows would gain little, and make launches long.
        let most_pixels = if device.kind == DeviceKind::Gpu { 9 << 18 } else { 1 << 19 };
        let mut tiling = Self { method, staged, size, tile: [0; 2] };
        let mut counts = [1; 2];
        loop {
            tiling.tile = [0, 1].map(|i| size[i].div_ceil(counts[i]).next_multiple_of(CELL));
            let fits =
                tiling.largest_tile().window.pixels() <= most_pixels && tiling.bytes() <= room;
            if fits || tiling.tile == [CELL; 2] {
                return tiling;
            }
            counts[usize::from(tiling.tile[1] > tiling.tile[0])] += 1;
        }
    }

    /// Exactly what a [`Denoiser`](super::Denoiser) allocates.
    pub fn buffers(&self) -> Vec<MemDesc> {
        let tile = self.largest_tile();
        let own = match &self.method {
            Method::Filter => Filter::buffers(&tile).to_vec(),
            Method::Network(network) => Inference::buffers(network, &tile),
        };
        own.into_iter().chain(self.scratch()).collect()
    }

    /// The size of those buffers.
    pub fn bytes(&self) -> u64 {
        self.buffers().iter().map(|desc| desc.bytes).sum()
    }

    pub(super) fn scratch(&self) -> [MemDesc; 2] {
        let Tile { kept, window } = self.largest_tile();
        let bytes = match self.staged {
            Some(planes) => [16 * u64::from(planes.count) * window.pixels(), 16 * kept.pixels()],
            None => [4 * u64::from(bins(self.size)), 0],
        };
        [MemDesc::new("denoiser's input", bytes[0]), MemDesc::new("denoiser's output", bytes[1])]
    }

    /// The pixels beyond a tile that its results depend on, in whole cells.
    fn overlap(&self) -> u32 {
        match self.method {
            Method::Filter => Filter::REACH,
            Method::Network(_) => Inference::REACH,
        }
        .next_multiple_of(CELL)
    }

    /// A tile that needs as much of every buffer as any other.
    pub(super) fn largest_tile(&self) -> Tile {
        let [(left, width), (top, height)] = [0, 1].map(|i| {
            let neighbours = (self.size[i].div_ceil(self.tile[i]) - 1).min(2);
            let window = self.size[i].min(self.tile[i] + neighbours * self.overlap());
            let beside = window.next_multiple_of(CELL) - self.tile[i];
            (if beside > CELL { CELL } else { 0 }, window)
        });
        let [kept_width, kept_height] = [self.tile[0].min(width), self.tile[1].min(height)];
        let kept = Area { left, top, width: kept_width, height: kept_height };
        Tile { kept, window: Area::whole([width, height]) }
    }

    pub(super) fn tiles(&self, size: [u32; 2]) -> impl Iterator<Item = Tile> {
        assert!(size[0] <= self.size[0] && size[1] <= self.size[1], "the picture is too large");
        let [width, height] = self.tile;
        let row = move |top| {
            (0..size[0]).step_by(width as usize).map(move |left| {
                let kept = Area { left, top, width, height }.grown(0, size);
                Tile { kept, window: kept.grown(self.overlap(), size) }
            })
        };
        (0..size[1]).step_by(height as usize).flat_map(row)
    }
}
