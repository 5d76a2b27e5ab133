//! A bake's records in a compact form: which faces each covered texel, or each vertex, shows.

use std::ops::Range;

use rayon::prelude::*;
use scene::glam::{DVec2, dvec2};

use super::raster::cells;
use crate::Result;

/// No record, or no face.
pub(crate) const NONE: u32 = u32::MAX;

/// The pictures of a pass, whose pixels are counted row by row and tile by tile.
#[derive(Clone, Debug, Default)]
pub(crate) struct Canvas {
    pub(crate) size: [u32; 2],
    /// The UDIM numbers, rising.
    pub(crate) tiles: Vec<u32>,
}

impl Canvas {
    pub(crate) const FIRST_TILE: u32 = 1001;
    /// The UDIM tiles across and up.
    pub(crate) const TILE_GRID: [u32; 2] = [10, 100];

    pub(crate) fn tile_pixels(&self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    pub(crate) fn pixels(&self) -> usize {
        self.tiles.len() * self.tile_pixels()
    }

    /// The top left of a tile, in the plane of texels.
    pub(crate) fn tile_origin(&self, number: u32) -> DVec2 {
        Self::square(number - Self::FIRST_TILE) * self.extent()
    }

    /// The top left in UV space of the tile that is this many after the first.
    pub(crate) fn square(place: u32) -> DVec2 {
        let across = Self::TILE_GRID[0];
        dvec2((place % across).into(), -f64::from(place / across))
    }

    pub(crate) fn extent(&self) -> DVec2 {
        dvec2(self.size[0].into(), self.size[1].into())
    }

    /// The indices of the tiles that some bounds touch, or all but touch.
    pub(crate) fn tiles_near(&self, bounds: [DVec2; 2]) -> impl Iterator<Item = usize> {
        let [low, high] = bounds.map(|corner| corner / self.extent());
        let [low, high] = [low - 1e-6, high + 1e-6];
        let across = Self::TILE_GRID[0];
        let places = self.tiles.last().map_or(0, |last| last + 1 - Self::FIRST_TILE);
        let columns = cells(low.x..high.x, across);
        cells(1.0 - high.y..1.0 - low.y, places.div_ceil(across)).flat_map(move |row| {
            let first = Self::FIRST_TILE + across * row;
            let index = |column| self.tiles.partition_point(|&tile| tile < first + column);
            index(columns.start)..index(columns.end)
        })
    }

    /// The UDIM number, column and row of a pixel.
    pub(crate) fn place(&self, pixel: u32) -> (u32, [u32; 2]) {
        let row = pixel / self.size[0];
        let [width, height] = self.size;
        (self.tiles[(row / height) as usize], [pixel % width, row % height])
    }

    /// The top left of a pixel, in the plane of texels.
    pub(crate) fn origin(&self, pixel: u32) -> DVec2 {
        let (tile, [x, y]) = self.place(pixel);
        self.tile_origin(tile) + dvec2(x.into(), y.into())
    }

    /// The pixel that holds a point of the plane.
    pub(crate) fn pixel_at(&self, point: DVec2) -> Option<u32> {
        let texel = point.floor();
        let [across, up] = Self::TILE_GRID.map(f64::from);
        let DVec2 { x: column, y: row } = (texel / self.extent()).floor();
        if !((0.0..across).contains(&column) && (0.0..up).contains(&-row)) {
            return None;
        }
        let number = Self::FIRST_TILE + (column - row * across) as u32;
        let tile = self.tiles.binary_search(&number).ok()? as u32;
        let within = (texel - self.tile_origin(number)).as_uvec2();
        Some((tile * self.size[1] + within.y) * self.size[0] + within.x)
    }
}

/// A record: one covered texel, or one vertex.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) pixel: u32,
    /// The face at its centre. For a vertex, three times the face plus the corner.
    pub(crate) face: u32,
}

/// A record that is not one whole texel of one face.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mixture {
    pub(crate) record: u32,
    /// The members and patches of this and all earlier mixtures.
    pub(crate) members_end: usize,
    pub(crate) patches_end: usize,
}

/// The size of a layout.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub(crate) records: u32,
    mixtures: usize,
    members: usize,
    pub(crate) overlaps: usize,
    pub(crate) patches: usize,
    /// The most patches that one record has.
    pub(crate) most_patches: usize,
}

impl Counts {
    /// The size of two layouts joined.
    pub(crate) fn and(self, other: Self) -> Self {
        Self {
            records: self.records + other.records,
            mixtures: self.mixtures + other.mixtures,
            members: self.members + other.members,
            overlaps: self.overlaps + other.overlaps,
            patches: self.patches + other.patches,
            most_patches: self.most_patches.max(other.most_patches),
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        let entries = self.records as usize * size_of::<Entry>();
        let words = (self.members + self.overlaps) * size_of::<u32>();
        (entries + self.mixtures * size_of::<Mixture>() + words) as u64
    }
}

/// The records of a bake, by rising pixel.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    pub(crate) entries: Vec<Entry>,
    pub(crate) mixtures: Vec<Mixture>,
    /// The faces of the mixtures, in the form of [`Entry::face`].
    pub(crate) members: Vec<u32>,
    /// The pixels that faces overlap on, rising.
    pub(crate) overlaps: Vec<u32>,
    /// Vertices that share the record of another: the pixel and that record.
    pub(crate) aliases: Vec<(u32, u32)>,
}

impl Layout {
    /// Makes the last entry a mixture of the members since the last mixture.
    pub(crate) fn end_mixture(&mut self, patches: usize) {
        self.mixtures.push(Mixture {
            record: self.entries.len() as u32 - 1,
            members_end: self.members.len(),
            patches_end: self.before(self.mixtures.len()).patches_end + patches,
        });
    }

    /// Appends the layouts of the strips that follow it.
    pub(crate) fn append(&mut self, strips: &[Self]) -> Result<()> {
        let more = strips.iter().map(Self::counts).fold(Counts::default(), Counts::and);
        scene::host::claim(more.bytes())?;
        self.entries.reserve_exact(more.records as usize);
        self.mixtures.reserve_exact(more.mixtures);
        self.members.reserve_exact(more.members);
        self.overlaps.reserve_exact(more.overlaps);

        let first = self.entries.len();
        let mut start = Mixture { record: first as u32, ..self.before(self.mixtures.len()) };
        let blank = Entry { pixel: 0, face: NONE };
        self.entries.par_extend(rayon::iter::repeat_n(blank, more.records as usize));
        let mut unfilled = &mut self.entries[first..];
        let mut copies = Vec::new();
        for strip in strips {
            let moved = |mixture: &Mixture| Mixture {
                record: start.record + mixture.record,
                members_end: start.members_end + mixture.members_end,
                patches_end: start.patches_end + mixture.patches_end,
            };
            self.mixtures.extend(strip.mixtures.iter().map(moved));
            self.members.extend(&strip.members);
            self.overlaps.extend(&strip.overlaps);
            copies.extend(unfilled.split_off_mut(..strip.entries.len()));
            let record = strip.entries.len() as u32;
            start = moved(&Mixture { record, ..strip.before(strip.mixtures.len()) });
        }
        copies.into_par_iter().zip(strips).for_each(|(to, from)| to.copy_from_slice(&from.entries));
        Ok(())
    }

    /// The mixture before the one of this index, or zeros.
    pub(crate) fn before(&self, mixture: usize) -> Mixture {
        mixture.checked_sub(1).map_or(Mixture::default(), |last| self.mixtures[last])
    }

    /// The index of the first mixture from a record on.
    pub(crate) fn first_mixture(&self, record: u32) -> usize {
        self.mixtures.partition_point(|mixture| mixture.record < record)
    }

    /// The patches of the mixtures among some records.
    pub(crate) fn patches(&self, records: Range<u32>) -> usize {
        let start = |record| self.before(self.first_mixture(record)).patches_end;
        start(records.end) - start(records.start)
    }

    pub(crate) fn counts(&self) -> Counts {
        let own = |index: usize| self.mixtures[index].patches_end - self.before(index).patches_end;
        Counts {
            records: self.entries.len() as u32,
            mixtures: self.mixtures.len(),
            members: self.members.len(),
            overlaps: self.overlaps.len(),
            patches: self.before(self.mixtures.len()).patches_end,
            most_patches: (0..self.mixtures.len()).map(own).max().unwrap_or(0),
        }
    }

    /// How many of some records, from the first, have no more than this many patches.
    pub(crate) fn fitting(&self, records: Range<u32>, patches: usize) -> u32 {
        let most = self.before(self.first_mixture(records.start)).patches_end + patches;
        let beyond = self.mixtures.get(self.mixtures.partition_point(|it| it.patches_end <= most));
        beyond.map_or(records.end, |mixture| mixture.record.min(records.end)) - records.start
    }

    /// The record of each pixel, or [`NONE`]. Records for which `keep` fails are left out.
    pub(crate) fn by_pixel(&self, pixels: usize, keep: impl Fn(usize) -> bool + Sync) -> Vec<u32> {
        const CHUNK: usize = 1 << 14;
        let mut records = vec![0; pixels];
        records.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, records)| {
            let start = chunk * CHUNK;
            let first = self.entries.partition_point(|entry| (entry.pixel as usize) < start);
            records.fill(NONE);
            for (record, entry) in (first..).zip(&self.entries[first..]) {
                let Some(slot) = records.get_mut(entry.pixel as usize - start) else { break };
                *slot = if keep(record) { record as u32 } else { NONE };
            }
        });
        for &(pixel, record) in &self.aliases {
            records[pixel as usize] = records[self.entries[record as usize].pixel as usize];
        }
        records
    }
}
