//! What a part carries so that a merge can finish a bake, margins included, without the scene.

use scene::Scene;
use scene::glam::{DAffine2, DVec2};
use serde::{Deserialize, Serialize};

use super::made_from::{MadeFrom, shape};
use super::report::{Survey, TrianglePlace};
use super::seams::{Seam, Seams};
use super::{BakeFinishing, Baked};
use crate::bake::options::{BakeTarget, Worded};
use crate::bake::pass::BakePass;
use crate::bake::prepare::layout::{Canvas, Entry, Layout};
use crate::bake::prepare::raster::MOST_TEXELS;
use crate::bake::settings::BakeSettings;
use crate::job::kind::Sums;

/// It is written with postcard, so these fields and their order are the format of a part. They are
/// kept apart from the working types, which are free to change. A [`MadeFrom`] follows it.
#[derive(Serialize, Deserialize)]
struct Stored {
    passes: Vec<String>,
    target: String,
    normal_space: String,
    green: String,
    id: String,
    uv_set: usize,
    margin: u32,
    size: [u32; 2],
    tiles: Vec<u32>,
    objects: Vec<usize>,
    shape: u64,
    origin: [f64; 3],
    /// The pixel and the face of each record.
    records: Vec<[u32; 2]>,
    /// A pixel, and the record that it shares.
    aliases: Vec<(u32, u32)>,
    overlaps: Vec<u32>,
    /// The island of each face.
    islands: Vec<u32>,
    seams: Vec<StoredSeam>,
    outside_triangles: u64,
    zero_area_triangles: u64,
    zero_areas: Vec<StoredTriangle>,
    zero_area_pixels: Vec<u32>,
}

/// The two ends and the outward direction, the map across by columns, and the two faces.
type StoredSeam = ([[f64; 2]; 3], [f64; 6], [u32; 2]);

/// The object, the primitive, the triangle, the UV and the position.
type StoredTriangle = (String, u32, u32, [f64; 2], [f64; 3]);

pub(crate) fn bytes(bake: &BakeFinishing, scene: &Scene) -> Vec<u8> {
    let BakeFinishing { settings, canvas, layout, seams, survey, origin, objects } = bake;
    let seam = |&Seam { ends: [start, end], outwards, across, faces }: &Seam| {
        ([start, end, outwards].map(Into::into), across.to_cols_array(), faces)
    };
    let triangle =
        |it: &TrianglePlace| (it.object.clone(), it.primitive, it.triangle, it.uv, it.position);
    let stored = Stored {
        passes: settings.passes.iter().map(|pass| pass.name().into()).collect(),
        target: settings.target.word().into(),
        normal_space: settings.normal_space.word().into(),
        green: settings.green.word().into(),
        id: settings.id.word().into(),
        uv_set: settings.uv_set,
        margin: settings.margin,
        size: canvas.size,
        tiles: canvas.tiles.clone(),
        objects: objects.clone(),
        shape: shape(scene, objects),
        origin: origin.to_array(),
        records: layout.entries.iter().map(|entry| [entry.pixel, entry.face]).collect(),
        aliases: layout.aliases.clone(),
        overlaps: layout.overlaps.clone(),
        islands: seams.islands.clone(),
        seams: seams.seams.iter().map(seam).collect(),
        outside_triangles: survey.outside_triangles,
        zero_area_triangles: survey.zero_area_triangles,
        zero_areas: survey.zero_areas.iter().map(triangle).collect(),
        zero_area_pixels: survey.zero_area_pixels.clone(),
    };
    postcard::to_allocvec(&(stored, MadeFrom::new(scene, settings)))
        .expect("numbers and names can be written")
}

/// The bake of what parts have stored, and its settings, unless they contradict themselves.
pub(crate) fn finish_stored(
    bytes: &[u8],
    sums: Vec<Sums>,
    mask: bool,
) -> Option<(Baked, BakeSettings)> {
    let (stored, rest): (Stored, _) = postcard::take_from_bytes(bytes).ok()?;
    // The parts of Kiln 0.1.0 end here.
    let made_from = (!rest.is_empty()).then(|| postcard::from_bytes(rest)).transpose().ok()?;
    let settings = BakeSettings { mask, ..stored.settings()? };
    stored.is_sound(&settings, &sums).then_some(())?;

    let seam = |(points, across, faces): StoredSeam| {
        let [start, end, outwards] = points.map(DVec2::from);
        Seam { ends: [start, end], outwards, across: DAffine2::from_cols_array(&across), faces }
    };
    let triangle = |(object, primitive, triangle, uv, position)| TrianglePlace {
        object,
        primitive,
        triangle,
        uv,
        position,
    };
    let entries = stored.records.into_iter().map(|[pixel, face]| Entry { pixel, face }).collect();
    let aliases = stored.aliases;
    let overlaps = stored.overlaps;
    let bake = BakeFinishing {
        settings: &settings,
        canvas: &Canvas { size: stored.size, tiles: stored.tiles },
        layout: &Layout { entries, aliases, overlaps, ..Layout::default() },
        seams: Seams {
            seams: stored.seams.into_iter().map(seam).collect(),
            islands: stored.islands,
        },
        survey: Survey {
            zero_area_triangles: stored.zero_area_triangles,
            outside_triangles: stored.outside_triangles,
            zero_areas: stored.zero_areas.into_iter().map(triangle).collect(),
            zero_area_pixels: stored.zero_area_pixels,
        },
        origin: stored.origin.into(),
        objects: stored.objects,
    };
    Some((Baked { shape: Some(stored.shape), made_from, ..bake.finish(sums) }, settings))
}

impl Stored {
    fn settings(&self) -> Option<BakeSettings> {
        let pass = |name: &String| BakePass::ALL.iter().copied().find(|pass| pass.name() == name);
        let mut settings = BakeSettings {
            passes: self.passes.iter().map(pass).collect::<Option<_>>()?,
            target: Worded::from_word(&self.target)?,
            normal_space: Worded::from_word(&self.normal_space)?,
            green: Worded::from_word(&self.green)?,
            id: Worded::from_word(&self.id)?,
            uv_set: self.uv_set,
            margin: self.margin,
            ..BakeSettings::default()
        };
        if settings.target != BakeTarget::Vertices {
            settings.size = self.size;
        }
        settings.check().ok().map(|()| settings)
    }

    /// Whether every index leads somewhere.
    fn is_sound(&self, settings: &BakeSettings, sums: &[Sums]) -> bool {
        let [across, up] = Canvas::TILE_GRID;
        let tiles = Canvas::FIRST_TILE..Canvas::FIRST_TILE + across * up;
        let pixels = self.size.map(u128::from).iter().product::<u128>() * self.tiles.len() as u128;
        let pixels_of_records = || self.records.iter().map(|record| record[0]);
        let mut all_pixels = pixels_of_records()
            .chain(self.aliases.iter().map(|alias| alias.0))
            .chain(self.overlaps.iter().chain(&self.zero_area_pixels).copied());
        let has_island = |face: u32| (face as usize) < self.islands.len();
        (1..=MOST_TEXELS as u128).contains(&pixels)
            && self.tiles.is_sorted_by(|a, b| a < b)
            && self.tiles.iter().all(|tile| tiles.contains(tile))
            && (settings.target == BakeTarget::Udim || self.tiles.len() == 1)
            && all_pixels.all(|pixel| u128::from(pixel) < pixels)
            && pixels_of_records().is_sorted_by(|a, b| a < b)
            && self.aliases.iter().all(|alias| (alias.1 as usize) < self.records.len())
            && self.seams.iter().flat_map(|seam| seam.2).all(has_island)
            && (self.seams.is_empty() || self.records.iter().all(|record| has_island(record[1])))
            && sums.len() == self.passes.len()
            && sums.iter().all(|sums| sums.len() == self.records.len())
    }
}
