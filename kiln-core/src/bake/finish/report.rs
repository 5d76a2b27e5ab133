//! What is wrong with a bake's UVs or projection, and where.

use serde::Serialize;

use crate::bake::options::BakeTarget;
use crate::bake::prepare::PreparedBake;
use crate::bake::prepare::face::{Face, fits};
use crate::bake::prepare::layout::{Canvas, Layout};
use crate::bake::prepare::raster;
use crate::{Content, Picture};

/// The most places that are listed for each kind of fault.
const LISTED: usize = 100;

const SOUND: [f32; 4] = [0.5, 0.5, 0.5, 1.0];
const OVERLAP: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const NO_AREA: [f32; 4] = [0.0, 1.0, 0.0, 1.0];
const MISS: [f32; 4] = [0.0, 0.0, 1.0, 1.0];
const BURIED: [f32; 4] = [1.0, 1.0, 0.0, 1.0];
const INSIDE: [f32; 4] = [1.0, 0.0, 1.0, 1.0];

/// The coverage and faults of a bake. It serialises to what `--report` writes. A list holds the
/// first hundred places of its kind. In a bake to vertices, a vertex counts as a texel.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BakeReport {
    /// The version of this format, which is 1.
    pub version: u32,
    /// The texels of all tiles.
    pub texels: u64,
    /// The texels that have a value of their own in every pass.
    pub covered_texels: u64,
    /// The covered texels over all texels, from 0 to 1.
    pub coverage: f64,
    /// Texels on which triangles overlap. The first of them in the scene is baked.
    pub overlapping_texels: u64,
    /// Texels whose rays all miss the high mesh. They are not covered.
    pub missed_texels: u64,
    /// Triangles that have an area in the world, and none in UV space.
    pub zero_area_triangles: u64,
    /// Triangles that lie outside the tiles, wholly or in part. That is no fault: it is the usual way to keep a
    /// mirrored half from overlapping the other.
    pub outside_triangles: u64,
    /// The first texels on which triangles overlap.
    pub overlaps: Vec<TexelPlace>,
    /// The first texels whose rays all miss.
    pub misses: Vec<TexelPlace>,
    /// The first triangles that have no UV area.
    pub zero_areas: Vec<TrianglePlace>,
    /// Texels that lie wholly inside or behind other geometry. That is no fault: they get their neighbours' values.
    pub buried_texels: u64,
    /// The first of those.
    pub buried: Vec<TexelPlace>,
    /// Texels whose central ray meets the high mesh from inside.
    pub inside_texels: u64,
    /// The first of those.
    pub insides: Vec<TexelPlace>,
}

/// The position of a texel that a report lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TexelPlace {
    /// The UDIM number of its tile: 1001 in a bake without UDIMs, plus the index of any texture set.
    pub udim: u32,
    /// Its column in that tile, from the left.
    pub x: u32,
    /// Its row, from the top.
    pub y: u32,
}

/// A triangle that a report lists, and where to find it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TrianglePlace {
    /// The name of its object.
    pub object: String,
    /// The index of its primitive in that object's mesh.
    pub primitive: u32,
    /// Its index in that primitive.
    pub triangle: u32,
    /// The UV of its middle.
    pub uv: [f64; 2],
    /// The world position of its middle.
    pub position: [f64; 3],
}

impl BakeReport {
    /// A line for each kind of fault that there is.
    pub fn faults(&self) -> Vec<String> {
        let at = |it: &TexelPlace| format!("the first at ({}, {}) of tile {}", it.x, it.y, it.udim);
        let overlaps = self.overlaps.first().map(|first| {
            let count = self.overlapping_texels;
            format!(
                "UVs overlap on {count} texels, {}; the first triangle there is baked",
                at(first)
            )
        });
        let misses = self.misses.first().map(|first| {
            let remedy = "a greater extrusion or ray distance may reach it";
            format!(
                "the rays of {} texels miss the high mesh, {}; {remedy}",
                self.missed_texels,
                at(first)
            )
        });
        let insides = self.insides.first().map(|first| {
            let remedy = "raise the extrusion, or turn those faces round";
            let count = self.inside_texels;
            format!(
                "the rays of {count} texels meet the high mesh from inside, {}; {remedy}",
                at(first)
            )
        });
        let zero_areas = self.zero_areas.first().map(|first| {
            let count = self.zero_area_triangles;
            let object = scene::printable(&first.object);
            format!(
                "{count} triangles have no UV area and are not baked, the first in \"{object}\""
            )
        });
        let is_empty = self.covered_texels + self.missed_texels == 0;
        let empty = is_empty.then(|| "no texel is covered: check the UV set".into());
        [overlaps, misses, insides, zero_areas, empty].into_iter().flatten().collect()
    }
}

/// The faults of the triangles, which are known before any sample.
#[derive(Debug)]
pub(crate) struct Survey {
    pub(crate) zero_area_triangles: u64,
    pub(crate) outside_triangles: u64,
    pub(crate) zero_areas: Vec<TrianglePlace>,
    /// The pixels that the corners of triangles without UV area lie on.
    pub(crate) zero_area_pixels: Vec<u32>,
}

impl Survey {
    pub(crate) fn new(bake: &PreparedBake) -> Self {
        let canvas = &bake.canvas;
        let faces =
            if bake.settings.target == BakeTarget::Vertices { &[][..] } else { &bake.faces };
        let zero_areas = || faces.iter().filter(|face| face.is_visible && !face.is_drawn());
        let home = |face: &Face| Canvas::square(face.set.into()) * canvas.extent();
        let is_outside = |face: &&Face| {
            let is_baked =
                raster::tiles(canvas, face).any(|tile| canvas.tiles.binary_search(&tile).is_ok());
            let is_cut = bake.settings.target.has_unit_squares()
                && !fits(face.bounds().map(|corner| corner - home(face)), canvas.extent());
            face.is_drawn() && (is_cut || !is_baked)
        };
        let triangle = |face: &Face| {
            let [a, b, c] = face.corners.map(|corner| corner - home(face));
            let [p, q, r] = face.world_corners(bake.scene);
            TrianglePlace {
                object: bake.scene.instances[face.instance as usize].name.clone(),
                primitive: face.primitive,
                triangle: face.triangle,
                uv: ((a + b + c) / 3.0 / canvas.extent()).into(),
                position: ((p + q + r) / 3.0).into(),
            }
        };
        let corners = zero_areas().flat_map(|face| face.corners);
        Self {
            zero_area_triangles: zero_areas().count() as u64,
            outside_triangles: faces.iter().filter(is_outside).count() as u64,
            zero_areas: zero_areas().take(LISTED).map(triangle).collect(),
            zero_area_pixels: corners.filter_map(|at| canvas.pixel_at(at)).collect(),
        }
    }
}

/// The report, and the masks if they are asked for. `misses` has the missed records of each pass. The buried
/// records and those that start inside are rising.
pub(crate) fn make(
    canvas: &Canvas,
    layout: &Layout,
    survey: &Survey,
    misses: &[Vec<u32>],
    [buried, insides]: [&[u32]; 2],
    draws_masks: bool,
) -> (BakeReport, Vec<Picture>) {
    let mut missed: Vec<u32> =
        misses.iter().flatten().map(|&record| layout.entries[record as usize].pixel).collect();
    missed.sort();
    missed.dedup();

    let texel = |&pixel: &u32| {
        let (udim, [x, y]) = canvas.place(pixel);
        TexelPlace { udim, x, y }
    };
    let pixel = |&record: &u32| layout.entries[record as usize].pixel;
    let listed =
        |records: &[u32]| records.iter().take(LISTED).map(|it| texel(&pixel(it))).collect();
    let covered = layout.entries.len() + layout.aliases.len() - missed.len();
    let report = BakeReport {
        version: 1,
        texels: canvas.pixels() as u64,
        covered_texels: covered as u64,
        coverage: covered as f64 / canvas.pixels() as f64,
        overlapping_texels: layout.overlaps.len() as u64,
        missed_texels: missed.len() as u64,
        zero_area_triangles: survey.zero_area_triangles,
        outside_triangles: survey.outside_triangles,
        overlaps: layout.overlaps.iter().take(LISTED).map(texel).collect(),
        misses: missed.iter().take(LISTED).map(texel).collect(),
        zero_areas: survey.zero_areas.clone(),
        buried_texels: buried.len() as u64,
        buried: listed(buried),
        inside_texels: insides.len() as u64,
        insides: listed(insides),
    };
    if !draws_masks {
        return (report, Vec::new());
    }

    let mut mask = vec![[0.0; 4]; canvas.pixels()];
    let mut paint = |color, pixels: &mut dyn Iterator<Item = u32>| {
        pixels.for_each(|pixel| mask[pixel as usize] = color);
    };
    paint(SOUND, &mut layout.entries.iter().map(|entry| entry.pixel));
    paint(BURIED, &mut buried.iter().map(pixel));
    paint(INSIDE, &mut insides.iter().map(pixel));
    paint(MISS, &mut missed.into_iter());
    paint(OVERLAP, &mut layout.overlaps.iter().copied());
    paint(NO_AREA, &mut survey.zero_area_pixels.iter().copied());
    let picture = |tile: &[_]| Picture::new("mask", Content::Data, canvas.size, tile.into());
    (report, mask.chunks(canvas.tile_pixels()).map(picture).collect())
}
