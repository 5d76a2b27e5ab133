//! What a part carries so that a merge can finish a bake, margins included, without the scene.

use std::io::{self, Write};
use std::sync::Arc;

use rayon::prelude::*;
use scene::glam::{DAffine2, DVec2};
use serde::{Deserialize, Serialize};

use super::joints::Joint;
use super::made_from::{MadeFrom, shape};
use super::report::{Survey, TrianglePlace};
use super::seams::{Seam, Seams};
use super::{BakeFinishing, Baked, host_needs};
use crate::bake::level::Level;
use crate::bake::options::{BakeTarget, Worded};
use crate::bake::pass::BakePass;
use crate::bake::prepare::PreparedBake;
use crate::bake::prepare::facts::Facts;
use crate::bake::prepare::layout::{Canvas, Entry, Layout};
use crate::bake::prepare::raster::MOST_TEXELS;
use crate::bake::prepare::sets;
use crate::bake::prepare::strips::Strips;
use crate::bake::settings::BakeSettings;
use crate::denoise::cleaner::Cleaner;
use crate::job::host_plan::HostNeeds;
use crate::job::kind::{FinishingData, Identity, Sums};
use crate::trace::settings::NOISE;
use crate::{Denoise, Encoding, Result};

/// It is written with postcard, so these fields and their order are the format of a part. They are
/// kept apart from the working types, which are free to change. A [`MadeFrom`] follows it, then [`Extras`], and then
/// [`Facts`] if there are any.
#[derive(Deserialize)]
struct Stored {
    head: Head,
    /// The pixel and the face of each record.
    records: Vec<[u32; 2]>,
    /// A pixel, and the record that it shares.
    aliases: Vec<(u32, u32)>,
    overlaps: Vec<u32>,
    tail: Tail,
}

#[derive(Serialize, Deserialize)]
struct Head {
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
}

#[derive(Serialize, Deserialize)]
struct Tail {
    /// The island of each face.
    islands: Vec<u32>,
    seams: Vec<StoredSeam>,
    outside_triangles: u64,
    zero_area_triangles: u64,
    zero_areas: Vec<StoredTriangle>,
    zero_area_pixels: Vec<u32>,
}

/// The joints, and the level.
type Extras = (Vec<Joint>, Option<Level>);

/// The two ends and the outward direction, the map across by columns, and the two faces.
type StoredSeam = ([[f64; 2]; 3], [f64; 6], [u32; 2]);

/// The object, the primitive, the triangle, the UV and the position.
type StoredTriangle = (String, u32, u32, [f64; 2], [f64; 3]);

/// Writes a [`Stored`] field by field, so that a part never holds the records of the whole bake.
pub(crate) fn writer<'a>(bake: &'a PreparedBake) -> FinishingData<'a> {
    let scene = bake.scene;
    let BakeFinishing { settings, canvas, layout, seams, survey, origin, objects, .. } =
        &BakeFinishing::new(bake);
    let seam = |&Seam { ends: [start, end], outwards, across, faces }: &Seam| {
        ([start, end, outwards].map(Into::into), across.to_cols_array(), faces)
    };
    let triangle =
        |it: &TrianglePlace| (it.object.clone(), it.primitive, it.triangle, it.uv, it.position);
    let head = Head {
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
    };
    let tail = Tail {
        islands: seams.islands.clone(),
        seams: seams.seams.iter().map(seam).collect(),
        outside_triangles: survey.outside_triangles,
        zero_area_triangles: survey.zero_area_triangles,
        zero_areas: survey.zero_areas.iter().map(triangle).collect(),
        zero_area_pixels: survey.zero_area_pixels.clone(),
    };
    let counts = bake.listing.counts;
    // A list is its length, and then its elements.
    let before_records = encode([(head, counts.records as usize)]);
    let before_overlaps = encode([(&layout.aliases, counts.overlaps)]);
    let mut rest =
        encode([(tail, MadeFrom::new(scene, settings), &seams.joints, settings.level.as_deref())]);
    rest.extend(encode((bake.facts != Facts::default()).then_some(&bake.facts)));
    Box::new(move |to| {
        to.write_all(&before_records)?;
        write_strips(bake, to, |it| {
            encode(it.entries.iter().map(|entry| [entry.pixel, entry.face]))
        })?;
        to.write_all(&before_overlaps)?;
        if counts.overlaps > 0 {
            write_strips(bake, to, |it| encode(&it.overlaps))?;
        }
        to.write_all(&rest)
    })
}

fn encode(values: impl IntoIterator<Item = impl Serialize>) -> Vec<u8> {
    let append = |bytes, value| {
        postcard::to_extend(&value, bytes).expect("numbers and names can be written")
    };
    values.into_iter().fold(Vec::new(), append)
}

/// Writes some bytes of each strip in order. The strips are rasterised again, a few at a time.
fn write_strips(
    bake: &PreparedBake,
    to: &mut dyn Write,
    bytes: impl Fn(&Layout) -> Vec<u8> + Sync,
) -> io::Result<()> {
    if bake.settings.target == BakeTarget::Vertices {
        return to.write_all(&bytes(&bake.listing.layout));
    }
    let strips = Strips::new(&bake.faces, &bake.canvas, bake.settings);
    let at_once = 4 * rayon::current_num_threads();
    for first in (0..strips.len()).step_by(at_once) {
        let some = first..strips.len().min(first + at_once);
        let encoded: Vec<_> = strips.map(some, |strip| bytes(&strip)).collect();
        encoded.iter().try_for_each(|bytes| to.write_all(bytes))?;
    }
    Ok(())
}

/// A bake as its parts have stored it.
pub(crate) struct StoredBake {
    /// Those that finishing needs.
    pub(crate) settings: BakeSettings,
    stored: Stored,
    made_from: Option<MadeFrom>,
    joints: Vec<Joint>,
    facts: Facts,
    is_projected: bool,
}

impl StoredBake {
    /// It is `None` if the parts contradict themselves.
    pub(crate) fn read(job: &Identity, bytes: Vec<u8>, sums: &[Sums]) -> Option<Result<Self>> {
        // A record takes eight bytes here and at least four in the file, and a seam the same in both.
        let records = sums.iter().map(Vec::len).min().unwrap_or(0);
        let layout = (bytes.len() + 4 * records) as u64;
        if let Err(error) = (HostNeeds { finishing: layout, ..HostNeeds::default() }).check() {
            return Some(Err(error));
        }
        let (stored, rest): (Stored, _) = postcard::take_from_bytes(&bytes).ok()?;
        // The parts of Kiln 0.1.0 end here.
        let more = (!rest.is_empty()).then(|| postcard::take_from_bytes(rest)).transpose().ok()?;
        let (made_from, rest) =
            more.map_or((None, rest), |(made_from, rest)| (Some(made_from), rest));
        let ((joints, level), rest): (Extras, _) = take_or_default(rest)?;
        let (facts, _): (Facts, _) = take_or_default(rest)?;
        let settings = stored.head.settings(job, level)?;
        let is_projected = job.contains_key("from");
        let is_sound = stored.is_sound(&settings, &facts, sums);
        is_sound.then_some(Ok(Self { settings, stored, made_from, joints, facts, is_projected }))
    }

    fn canvas(&self) -> Canvas {
        Canvas { size: self.stored.head.size, tiles: self.stored.head.tiles.clone() }
    }

    /// What finishing and writing take of the host.
    pub(crate) fn host_needs(&self, encoding: Encoding) -> HostNeeds {
        let records = self.stored.records.len();
        let planes: u32 = planes(&self.settings).sum();
        let released = (8 + 16 * u64::from(planes)) * records as u64;
        HostNeeds {
            released,
            ..host_needs(&self.settings, &self.canvas(), records as u32, encoding)
        }
    }

    pub(crate) fn finish(self, sums: Vec<Sums>, cleaner: Option<Cleaner>) -> Result<Baked> {
        let canvas = self.canvas();
        let Self {
            settings,
            stored: Stored { head, records, aliases, overlaps, tail },
            made_from,
            joints,
            facts,
            is_projected,
        } = self;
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
        let entries = records.into_iter().map(|[pixel, face]| Entry { pixel, face }).collect();
        let bake = BakeFinishing {
            settings: &settings,
            canvas: &canvas,
            layout: &Layout { entries, aliases, overlaps, ..Layout::default() },
            seams: Seams {
                seams: tail.seams.into_iter().map(seam).collect(),
                islands: tail.islands,
                joints,
            },
            survey: Survey {
                zero_area_triangles: tail.zero_area_triangles,
                outside_triangles: tail.outside_triangles,
                zero_areas: tail.zero_areas.into_iter().map(triangle).collect(),
                zero_area_pixels: tail.zero_area_pixels,
            },
            origin: head.origin.into(),
            objects: head.objects,
            facts: &facts,
            is_projected,
        };
        Ok(Baked { shape: Some(head.shape), made_from, ..bake.finish(sums, cleaner)? })
    }
}

/// Reads what the parts of earlier releases end before.
fn take_or_default<'a, T: Default + Deserialize<'a>>(bytes: &'a [u8]) -> Option<(T, &'a [u8])> {
    if bytes.is_empty() {
        Some((T::default(), bytes))
    } else {
        postcard::take_from_bytes(bytes).ok()
    }
}

/// The planes of each layer.
fn planes(settings: &BakeSettings) -> impl Iterator<Item = u32> {
    let passes = settings.passes.iter().map(|&pass| settings.layout(pass).planes());
    passes.chain(settings.guides().iter().map(|_| 1))
}

impl Head {
    fn settings(&self, job: &Identity, level: Option<Level>) -> Option<BakeSettings> {
        let pass = |name: &String| {
            BakePass::ALL.iter().chain(BakePass::INNER).copied().find(|pass| pass.name() == name)
        };
        let mut settings = BakeSettings {
            passes: self.passes.iter().map(pass).collect::<Option<_>>()?,
            target: Worded::from_word(&self.target)?,
            normal_space: Worded::from_word(&self.normal_space)?,
            green: Worded::from_word(&self.green)?,
            id: Worded::from_word(&self.id)?,
            uv_set: self.uv_set,
            margin: self.margin,
            noise: job.get(NOISE).map(|word| word.parse()).transpose().ok()?,
            denoise: Denoise::stored(job)?,
            level: level.map(Arc::new),
            ..BakeSettings::default()
        };
        if settings.target != BakeTarget::Vertices {
            settings.size = self.size;
        }
        settings.check().ok().map(|()| settings)
    }
}

impl Stored {
    /// Whether every index leads somewhere.
    fn is_sound(&self, settings: &BakeSettings, facts: &Facts, sums: &[Sums]) -> bool {
        let [across, up] = Canvas::TILE_GRID;
        let tiles = Canvas::FIRST_TILE..Canvas::FIRST_TILE + across * up;
        let pixels =
            self.head.size.map(u128::from).iter().product::<u128>() * self.head.tiles.len() as u128;
        let pixels_of_records = || self.records.iter().map(|record| record[0]);
        let mut all_pixels = pixels_of_records()
            .chain(self.aliases.iter().map(|alias| alias.0))
            .chain(self.overlaps.iter().chain(&self.tail.zero_area_pixels).copied());
        let has_island = |face: u32| (face as usize) < self.tail.islands.len();
        (1..=MOST_TEXELS as u128).contains(&pixels)
            && settings.level.as_deref().is_none_or(Level::is_sound)
            && self.head.tiles.is_sorted_by(|a, b| a < b)
            && self.head.tiles.iter().all(|tile| tiles.contains(tile))
            && (settings.target == BakeTarget::Udim
                || self.head.tiles.len() == facts.sets.len().max(1))
            && facts.sets.iter().all(|name| sets::is_name(name))
            && all_pixels.all(|pixel| u128::from(pixel) < pixels)
            && pixels_of_records().is_sorted_by(|a, b| a < b)
            && self.aliases.iter().all(|alias| (alias.1 as usize) < self.records.len())
            && self.tail.seams.iter().flat_map(|seam| seam.2).all(has_island)
            && (self.tail.seams.is_empty() && settings.denoiser().is_none()
                || self.records.iter().all(|record| has_island(record[1])))
            && planes(settings)
                .map(|planes| planes as usize * self.records.len())
                .eq(sums.iter().map(Vec::len))
    }
}
