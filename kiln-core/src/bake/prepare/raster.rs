//! Finds the faces of each texel, a row at a time.
//!
//! A texel takes faces in their order until one overlaps what it has, and then takes no more. So the
//! first of two stacked islands wins, and a thousand stacked ones cost little more than two.

use std::collections::BTreeSet;
use std::ops::Range;

use scene::glam::{DVec2, dvec2};

use super::face::Face;
use super::layout::{Canvas, Entry, Layout, NONE};
use super::roles::refusal;
use crate::Result;
use crate::bake::options::BakeTarget;
use crate::bake::settings::BakeSettings;

/// The most texels in all the tiles of a pass.
pub(crate) const MOST_TEXELS: usize = crate::limits::TEXELS as usize;

/// Less of a texel than this is the rounding of an edge through its corner.
const LEAST_AREA: f64 = 1e-12;

/// An overlap of less of a texel than this is a crack between neighbours, and no fault.
const LEAST_OVERLAP: f64 = 1e-3;

/// A face is held against this many of a texel's latest. Past that, only their area tells.
const COMPARED_FRAGMENTS: usize = 16;

/// The pictures that the faces need, given the number of texture sets.
pub(crate) fn canvas(faces: &[Face], sets: usize, settings: &BakeSettings) -> Result<Canvas> {
    let mut canvas = Canvas { size: settings.size, tiles: vec![Canvas::FIRST_TILE] };
    if let Some(level) = &settings.level {
        canvas.tiles = (Canvas::FIRST_TILE..).take(level.atlas.pages as usize).collect();
    } else if settings.target.has_sets() {
        canvas.tiles = (Canvas::FIRST_TILE..).take(sets.max(1)).collect();
    } else if settings.target == BakeTarget::Udim {
        let used =
            faces.iter().filter(|face| face.is_drawn()).flat_map(|face| tiles(&canvas, face));
        let used: BTreeSet<u32> = used.collect();
        if !used.is_empty() {
            canvas.tiles = used.into_iter().collect();
        }
    }
    if canvas.pixels() > MOST_TEXELS {
        let tiles = canvas.tiles.len();
        let [width, height] = canvas.size;
        return Err(refusal(format_args!(
            "the UVs span {tiles} tiles of {width}x{height}, which is more than {MOST_TEXELS} texels"
        )));
    }
    Ok(canvas)
}

/// The UDIM tiles that a face has some area in.
pub(crate) fn tiles(canvas: &Canvas, face: &Face) -> impl Iterator<Item = u32> {
    let in_tiles = face.in_tiles(canvas.extent());
    let [low, high] = in_tiles.bounds();
    let [across, up] = Canvas::TILE_GRID;
    let columns = cells(low.x..high.x, across);
    let rows = cells(1.0 - high.y..1.0 - low.y, up);
    let places = rows.flat_map(move |row| columns.clone().map(move |column| (column, row)));
    places
        .filter(move |&(x, y)| in_tiles.clip(dvec2(x.into(), -f64::from(y))).area() > 0.0)
        .map(move |(column, row)| Canvas::FIRST_TILE + column + across * row)
}

/// The cells from 0 up to `count` that a range touches.
pub(super) fn cells(range: Range<f64>, count: u32) -> Range<u32> {
    (range.start.floor() as u32).min(count)..(range.end.ceil() as u32).min(count)
}

/// A face's part of a texel.
#[derive(Clone, Copy, Debug)]
struct Fragment {
    face: u32,
    /// The texel's fragment before this one, or [`NONE`].
    previous: u32,
    /// The triangles that it is made of, or 0 for a whole texel.
    patches: u32,
    area: f64,
    /// The area of this and the texel's earlier fragments.
    total_area: f64,
    /// A point inside it, in the plane.
    middle: DVec2,
}

/// One row of texels, whose buffers serve row after row.
pub(super) struct Row<'a> {
    faces: &'a [Face],
    by_centre: bool,
    /// Whether anything needs more of a texel than its centre.
    spreads: bool,
    origin: DVec2,
    fragments: Vec<Fragment>,
    /// For each texel, its last fragment or [`NONE`].
    last: Vec<u32>,
    /// For each texel and the end, itself unless it has had an overlap, and then one to its right.
    next_open: Vec<u32>,
}

impl<'a> Row<'a> {
    pub(super) fn new(faces: &'a [Face], by_centre: bool, spreads: bool) -> Self {
        Self {
            faces,
            by_centre,
            spreads,
            origin: DVec2::ZERO,
            fragments: Vec::new(),
            last: Vec::new(),
            next_open: Vec::new(),
        }
    }

    pub(super) fn start(&mut self, origin: DVec2, width: u32) {
        self.origin = origin;
        self.fragments.clear();
        self.last.clear();
        self.last.resize(width as usize, NONE);
        self.next_open.clear();
        self.next_open.extend(0..=width);
    }

    fn first_open(&mut self, mut x: u32) -> u32 {
        while self.next_open[x as usize] != x {
            let skip = self.next_open[self.next_open[x as usize] as usize];
            self.next_open[x as usize] = skip;
            x = skip;
        }
        x
    }

    pub(super) fn draw(&mut self, index: u32) {
        let face = &self.faces[index as usize];
        let Some(span) = face.span(self.origin.y, self.by_centre) else { return };
        let left = self.origin.x;
        let width = self.last.len() as u32;
        let [covered, whole] =
            [span.covered, span.whole].map(|span| cells(span.start - left..span.end - left, width));
        let needs_shape = self.spreads || !self.by_centre;
        let mut x = self.first_open(covered.start);
        while x < covered.end {
            let corner = self.origin + dvec2(x.into(), 0.0);
            let mut patches = 0;
            let mut area = 1.0;
            let mut middle = DVec2::splat(0.5);
            if needs_shape && !whole.contains(&x) {
                let part = face.clip(corner);
                patches = part.triangles().len() as u32;
                area = part.area();
                middle = part.middle();
            }
            if area > LEAST_AREA {
                let previous = self.last[x as usize];
                let earlier = self.fragments.get(previous as usize).map_or(0.0, |it| it.total_area);
                let total_area = earlier + area;
                let middle = corner + middle;
                let fragment =
                    Fragment { face: index, previous, patches, area, total_area, middle };
                if previous != NONE && (self.by_centre || self.overlaps(&fragment)) {
                    self.next_open[x as usize] = x + 1;
                } else {
                    self.last[x as usize] = self.fragments.len() as u32;
                    self.fragments.push(fragment);
                }
            }
            x = self.first_open(x + 1);
        }
    }

    /// A fragment and those before it, latest first.
    fn chain(&self, last: u32) -> impl Iterator<Item = &Fragment> + Clone {
        let fragment = |index: u32| self.fragments.get(index as usize);
        std::iter::successors(fragment(last), move |later| fragment(later.previous))
    }

    fn overlaps(&self, new: &Fragment) -> bool {
        let lies_in = |fragment: &Fragment, other: &Fragment| {
            fragment.area > LEAST_OVERLAP
                && self.faces[other.face as usize].holds(fragment.middle, 1e-9)
        };
        let mut earlier = self.chain(new.previous).take(COMPARED_FRAGMENTS);
        new.total_area > 1.0 + LEAST_OVERLAP
            || earlier.any(|old| lies_in(new, old) || lies_in(old, new))
    }

    pub(super) fn store(&self, first_pixel: u32, layout: &mut Layout) {
        for (x, &last) in (0..).zip(&self.last).filter(|&(_, &last)| last != NONE) {
            let pixel = first_pixel + x;
            let newest = &self.fragments[last as usize];
            if self.next_open[x as usize] != x {
                layout.overlaps.push(pixel);
            }
            if newest.previous == NONE && newest.patches == 0 {
                layout.entries.push(Entry { pixel, face: newest.face });
                continue;
            }
            let fragments = self.chain(last);
            // Beside a whole texel there is room for nothing but cracks.
            let whole = fragments.clone().find(|fragment| fragment.patches == 0);
            let centre = self.origin + dvec2(f64::from(x) + 0.5, 0.5);
            let holds_centre =
                |fragment: &&Fragment| self.faces[fragment.face as usize].holds(centre, -1e-9);
            let central = whole
                .or_else(|| fragments.clone().filter(holds_centre).last())
                .or_else(|| fragments.clone().max_by(|a, b| a.area.total_cmp(&b.area)));
            layout.entries.push(Entry { pixel, face: central.unwrap_or(newest).face });
            if self.spreads && whole.is_none() {
                layout.members.extend(fragments.clone().map(|fragment| fragment.face));
                layout.end_mixture(fragments.map(|fragment| fragment.patches as usize).sum());
            }
        }
    }
}
