//! The third phase of a bake: from the records' sums to pictures.

mod border;
mod buried;
pub(super) mod charts;
mod denoise;
mod joints;
pub(super) mod made_from;
pub(super) mod margin;
pub(super) mod report;
pub(super) mod seams;
mod sharpen;
mod stitch;
pub(super) mod stored;

use rayon::prelude::*;
use scene::glam::{DVec3, Vec3};

use self::buried::{Burial, take_signs};
use self::denoise::Noisy;
use self::made_from::MadeFrom;
use self::report::{BakeReport, Survey};
use self::seams::Seams;
use self::stitch::Stitcher;
use super::options::BakeTarget;
use super::pass::BakePass;
use super::prepare::PreparedBake;
use super::prepare::facts::{Facts, Traits};
use super::prepare::layout::{Canvas, Layout, NONE};
use super::settings::BakeSettings;
use crate::denoise::cleaner::Cleaner;
use crate::job::host_plan::HostNeeds;
use crate::job::kind::Sums;
use crate::trace::adaptive::samples_of;
use crate::{Content, Encoding, Picture, Result, Stats};

/// A finished bake.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Baked {
    /// For each pass in order, a picture for each tile. A covered texel or one of the margin has
    /// alpha 1, and any other is all zeros.
    pub pictures: Vec<Picture>,
    /// The UDIM number of each tile. Texture sets are numbered from 1001 too, and any other bake has only that.
    pub tiles: Vec<u32>,
    /// For [`BakeTarget::Materials`] or [`BakeTarget::Objects`], the name of each tile's material or object. It is
    /// changed where a file's name could not hold it, and numbered where another is the same.
    pub sets: Vec<String>,
    /// The indices of the instances that were baked, in rising order.
    pub objects: Vec<usize>,
    /// If a base colour map was baked from high to low, the high meshes and cages of the scene's own file, which the
    /// baked objects now stand in for. [`GlbEdits::leave_out`](scene::GlbEdits::leave_out) takes them.
    pub replaced: Vec<usize>,
    /// What is wrong with the UVs or the projection.
    pub report: BakeReport,
    /// For each tile, a picture of where those faults are, if [`BakeSettings::mask`] asks: a sound texel is grey, an
    /// overlap red, a miss blue, a triangle without UV area green, a ray from inside magenta, and a buried texel yellow.
    pub masks: Vec<Picture>,
    /// The time and memory that it took, and its digest.
    pub stats: Stats,
    /// After a merge, a hash of the objects' triangles, to know their scene by.
    pub(crate) shape: Option<u64>,
    /// After a merge, the hashes of the whole scene, unless the parts are too old to have them.
    pub(crate) made_from: Option<MadeFrom>,
    /// For a level, each pixel's.
    pub(crate) cover: Vec<Cover>,
    /// [`Facts::high`].
    pub(crate) high: Option<Traits>,
}

/// What lies on a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cover {
    Nothing,
    Visible,
    Buried,
}

/// All that it takes to make pictures of a bake's sums. A part stores it for the merge.
#[derive(Debug)]
pub(crate) struct BakeFinishing<'a> {
    pub(crate) settings: &'a BakeSettings,
    pub(crate) canvas: &'a Canvas,
    pub(crate) layout: &'a Layout,
    /// They are found only if a pass crosses or stitches them, or needs the islands.
    pub(crate) seams: Seams,
    pub(crate) survey: Survey,
    /// The world position that the sums of positions count from.
    pub(crate) origin: DVec3,
    pub(crate) objects: Vec<usize>,
    pub(crate) facts: &'a Facts,
    /// Whether it goes from high to low.
    pub(crate) is_projected: bool,
}

impl<'a> BakeFinishing<'a> {
    pub(crate) fn new(bake: &'a PreparedBake) -> Self {
        let PreparedBake { settings, canvas, listing, .. } = bake;
        let layout = &listing.layout;
        let (seams, survey) = rayon::join(
            || if settings.has_seams() { Seams::new(bake) } else { Seams::default() },
            || Survey::new(bake),
        );
        let origin = bake.packed.origin();
        let objects = bake.objects.clone();
        Self {
            settings,
            canvas,
            layout,
            seams,
            survey,
            origin,
            objects,
            facts: &bake.facts,
            is_projected: settings.high_to_low.is_some(),
        }
    }

    /// Makes all of a bake but its statistics. `sums` has, for each pass and guide, those of every record.
    pub(crate) fn finish(
        &self,
        mut sums: Vec<Sums>,
        mut cleaner: Option<Cleaner>,
    ) -> Result<Baked> {
        let Self { settings, canvas, layout, .. } = *self;
        let guides = sums.split_off(settings.passes.len());
        let planes = Vec::from_iter(
            settings.passes.iter().map(|&pass| settings.layout(pass).planes() as usize),
        );
        let mut behind = Vec::from_iter(
            sums.iter_mut().zip(&planes).flat_map(|(sums, &planes)| take_signs(sums, planes)),
        );
        behind.sort();
        behind.dedup();
        let (buried, insides) =
            if self.is_projected { (Vec::new(), behind) } else { (behind, Vec::new()) };
        let burial = Burial::new(canvas, layout, &self.seams.islands, buried);
        let misses = |(sums, &planes): (&Sums, &usize)| -> Vec<u32> {
            let missed = sums.par_chunks(planes).enumerate().filter(|(_, sums)| sums[0][3] <= 0.0);
            missed.map(|(record, _)| record as u32).collect()
        };
        let misses: Vec<Vec<u32>> = sums.iter().zip(&planes).map(misses).collect();
        if let Some(index) = settings.passes.iter().position(|&pass| pass == BakePass::Samples) {
            count_samples(&mut sums, &planes, index);
        }
        let (report, masks) = report::make(
            canvas,
            layout,
            &self.survey,
            if self.facts.misses_are_holes { &[] } else { &misses },
            [&burial.records, &insides],
            settings.mask,
        );

        let margin = settings.margin_texels();
        let mut pictures = Vec::new();
        // The record that each pixel shows, and what that was made for.
        let mut shown = Vec::new();
        let mut made_for = None;
        let mut methods = 0..;
        for (((&pass, sums), planes), misses) in
            settings.passes.iter().zip(sums).zip(planes).zip(&misses)
        {
            let crosses = settings.crosses_seams(pass);
            let buries = settings.buries(pass);
            let burial = if buries { &burial } else { &Burial::default() };
            if made_for.replace((misses, crosses, buries)) != Some((misses, crosses, buries)) {
                shown = layout.by_pixel(canvas.pixels(), |record| sums[record * planes][3] > 0.0);
                // It has the other passes' counts, and so may show a texel that its own rays missed.
                made_for.take_if(|_| pass == BakePass::Samples);
                if margin > 0 {
                    shown = margin::grow(
                        canvas,
                        layout,
                        &shown,
                        margin,
                        crosses.then_some((&self.seams, burial)),
                    );
                }
            }
            let bounds = self.facts.bounds.unwrap_or_default();
            let resolve = pass.resolver(settings.pass_options(), self.origin, bounds);
            let plain = |record: u32| resolve(sums[record as usize * planes]);
            let sources =
                &burial.sources(layout.entries.len(), |record| plain(record) == Vec3::ZERO);
            let mut denoised: Option<Vec<Vec3>> = None;
            if let Some(cleaner) = cleaner.as_mut().filter(|_| pass.has_rays()) {
                let noisy = Noisy {
                    pass,
                    sums: sums.as_chunks().0,
                    guides: &guides,
                    resolve: &resolve,
                    sources,
                };
                denoised = methods
                    .next()
                    .map(|method| noisy.denoise(self, cleaner, method))
                    .transpose()?;
            }
            if settings.is_lightmap() && !BakePass::HARMONICS.contains(&pass) {
                let is_visible = |record: u32| {
                    sums[record as usize * planes][3] > 0.0 && !burial.contains(record)
                };
                denoised = denoised.map(|it| {
                    sharpen::sharpen((canvas, layout), &self.seams.islands, &it, is_visible)
                });
            }
            let value = |record: u32| {
                let record = sources.get(record as usize).copied().unwrap_or(record);
                denoised.as_ref().map_or_else(|| plain(record), |values| values[record as usize])
            };
            let pixel = |&record: &u32| {
                if record == NONE { [0.0; 4] } else { value(record).extend(1.0).to_array() }
            };
            let tile = |tile: &[u32]| tile.par_iter().with_min_len(4096).map(pixel).collect();
            let mut tiles: Vec<Vec<[f32; 4]>> =
                shown.chunks(canvas.tile_pixels()).map(tile).collect();
            if pass.is_stitched() {
                let stitcher = Stitcher {
                    canvas,
                    layout,
                    islands: &self.seams.islands,
                    value: |record: u32| {
                        (sums[record as usize * planes][3] > 0.0).then(|| value(record))
                    },
                    is_buried: |record| burial.contains(record),
                };
                let most =
                    Vec3::splat(if pass.content() == Content::Data { 1.0 } else { f32::MAX });
                for (at, value) in stitcher.stitch(&self.seams.joints) {
                    let pixel = &mut tiles[at as usize / canvas.tile_pixels()]
                        [at as usize % canvas.tile_pixels()];
                    if pixel[3] > 0.0 {
                        *pixel = value.clamp(Vec3::ZERO, most).extend(1.0).to_array();
                    }
                }
            }
            pictures.extend(
                tiles
                    .into_iter()
                    .map(|it| Picture::new(pass.name(), pass.content(), canvas.size, it)),
            );
        }
        let tiles = canvas.tiles.clone();
        let objects = self.objects.clone();
        Ok(Baked {
            pictures,
            tiles,
            objects,
            report,
            masks,
            sets: self.facts.sets.clone(),
            replaced: self.facts.replaced.clone(),
            high: self.facts.high,
            cover: self.cover(&burial),
            ..Baked::default()
        })
    }

    fn cover(&self, burial: &Burial) -> Vec<Cover> {
        if self.settings.level.is_none() {
            return Vec::new();
        }
        let entries = &self.layout.entries;
        let mut cover = vec![Cover::Nothing; self.canvas.pixels()];
        entries.iter().for_each(|entry| cover[entry.pixel as usize] = Cover::Visible);
        burial
            .records
            .iter()
            .for_each(|&it| cover[entries[it as usize].pixel as usize] = Cover::Buried);
        cover
    }
}

/// Gives each record of the pass at `index`, which has one plane, the most samples that it had in any pass.
fn count_samples(sums: &mut [Sums], planes: &[usize], index: usize) {
    let mut counts = std::mem::take(&mut sums[index]);
    for (sums, &planes) in sums.iter().zip(planes) {
        counts.par_iter_mut().zip(sums.par_chunks(planes)).for_each(|(count, sums)| {
            let own = if planes == 1 { sums[0][3] } else { samples_of(sums) as f32 };
            count[3] = count[3].max(own);
        });
    }
    sums[index] = counts;
}

/// What finishing and writing take of the host, without the seams.
pub(crate) fn host_needs(
    settings: &BakeSettings,
    canvas: &Canvas,
    records: u32,
    encoding: Encoding,
) -> HostNeeds {
    let passes = settings.passes.len() as u64;
    let masks = u64::from(settings.mask);
    let texels = canvas.pixels() as u64;
    let result = 16 * (passes + masks) * texels;
    // Each pass's sums are freed once it has its pictures, for which each texel names its record.
    let last_pass = result + 4 * texels - 16 * (passes - 1) * u64::from(records);
    // A record has a value and two places in lists. A sheet's texel has a result and three indices.
    let denoising = 20 * u64::from(records) + 28 * canvas.tile_pixels() as u64;
    let last_pass = last_pass + if settings.denoiser().is_some() { denoising } else { 0 };
    let files = (passes + masks) * canvas.tiles.len() as u64;
    HostNeeds {
        // Masks come first, and are drawn in one piece before they are cut into tiles.
        finishing: last_pass.max(2 * 16 * masks * texels),
        result,
        encoding: encoding.bytes(canvas.size, files.min(rayon::current_num_threads() as u64)),
        ..HostNeeds::default()
    }
}

impl BakeSettings {
    fn has_seams(&self) -> bool {
        self.denoiser().is_some()
            || self
                .passes
                .iter()
                .any(|&pass| self.crosses_seams(pass) || self.buries(pass) || self.stitches(pass))
    }

    fn margin_texels(&self) -> u32 {
        if self.target == BakeTarget::Vertices { 0 } else { self.margin }
    }

    /// Whether a pass has a margin that goes on across seams.
    fn crosses_seams(&self, pass: BakePass) -> bool {
        self.margin_texels() > 0 && pass.is_continuous(self.normal_space)
    }
}
