//! The third phase of a bake: from the records' sums to pictures.

pub(super) mod margin;
pub(super) mod report;
pub(super) mod seams;
pub(super) mod stored;

use rayon::prelude::*;
use scene::glam::{DVec3, Vec3, vec3};

use self::report::Survey;
use self::seams::Seams;
use crate::Picture;
use crate::bake::prepare::Plan;
use crate::bake::prepare::layout::{Canvas, Layout, NONE};
use crate::bake::{BakePass, BakeSettings, BakeTarget, Baked, Green, IdSource, NormalSpace};
use crate::job::work::Sums;

/// All that it takes to make pictures of a bake's sums. A part stores it for the merge.
#[derive(Debug)]
pub(crate) struct Finishing<'a> {
    pub(crate) settings: &'a BakeSettings,
    pub(crate) canvas: &'a Canvas,
    pub(crate) layout: &'a Layout,
    /// None, unless a margin may cross them.
    pub(crate) seams: Seams,
    pub(crate) survey: Survey,
    /// The world position that the sums of positions count from.
    pub(crate) origin: DVec3,
    pub(crate) objects: Vec<usize>,
}

impl<'a> Finishing<'a> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        let Plan { settings, canvas, layout, .. } = plan;
        let has_seams = settings.passes.iter().any(|&pass| settings.crosses_seams(pass));
        let (seams, survey) = rayon::join(
            || if has_seams { Seams::new(plan) } else { Seams::default() },
            || Survey::new(plan),
        );
        let (origin, objects) = (plan.packed.origin(), plan.objects.clone());
        Self { settings, canvas, layout, seams, survey, origin, objects }
    }
}

impl Plan<'_> {
    /// Makes all of a bake but its statistics. `sums` has, for each pass, those of every record.
    pub(crate) fn finish(&self, sums: Vec<Sums>) -> Baked {
        let _span = tracing::debug_span!("finish").entered();
        finish(&Finishing::new(self), sums)
    }
}

pub(crate) fn finish(bake: &Finishing, sums: Vec<Sums>) -> Baked {
    let Finishing { settings, canvas, layout, .. } = *bake;
    let misses = |sums: &Vec<[f32; 4]>| -> Vec<u32> {
        let missed = sums.par_iter().enumerate().filter(|(_, sum)| sum[3] <= 0.0);
        missed.map(|(record, _)| record as u32).collect()
    };
    let misses: Vec<Vec<u32>> = sums.iter().map(misses).collect();
    let (report, masks) = report::make(bake, &misses);

    let (margin, mut pictures) = (settings.margin_texels(), Vec::new());
    // The record that each pixel shows, and what that was made for.
    let (mut shown, mut made_for) = (Vec::new(), None);
    for ((&pass, sums), misses) in settings.passes.iter().zip(sums).zip(&misses) {
        let crosses = settings.crosses_seams(pass);
        if made_for.replace((misses, crosses)) != Some((misses, crosses)) {
            shown = layout.by_pixel(canvas.pixels(), |record| sums[record][3] > 0.0);
            if margin > 0 {
                shown =
                    margin::grow(canvas, layout, &shown, margin, crosses.then_some(&bake.seams));
            }
        }
        let pixel = |&record: &u32| match record {
            NONE => [0.0; 4],
            _ => bake.resolve(pass, sums[record as usize]).extend(1.0).to_array(),
        };
        pictures.extend(shown.chunks(canvas.tile_pixels()).map(|tile| {
            let pixels = tile.par_iter().with_min_len(4096).map(pixel).collect();
            Picture::new(pass.name(), pass.content(), canvas.size, pixels)
        }));
    }
    let (tiles, objects) = (canvas.tiles.clone(), bake.objects.clone());
    Baked { pictures, tiles, objects, report, masks, ..Baked::default() }
}

impl BakeSettings {
    fn margin_texels(&self) -> u32 {
        if self.target == BakeTarget::Vertices { 0 } else { self.margin }
    }

    /// Whether a pass has a margin, and means the same on both sides of a seam. Each side has its own
    /// tangent space.
    fn crosses_seams(&self, pass: BakePass) -> bool {
        let is_tangent = pass.is_normal() && self.normal_space == NormalSpace::Tangent;
        self.margin_texels() > 0 && !(is_tangent || matches!(pass, BakePass::Uv | BakePass::Id))
    }
}

impl Finishing<'_> {
    fn resolve(&self, pass: BakePass, [x, y, z, samples]: [f32; 4]) -> Vec3 {
        let quotient = if y > 0.0 { x / y } else { 0.0 };
        match pass {
            BakePass::Normal | BakePass::BentNormal => {
                let settings = self.settings;
                let flips =
                    settings.green == Green::Down && settings.normal_space == NormalSpace::Tangent;
                vec3(x, if flips { -y } else { y }, z).normalize_or(Vec3::Z) * 0.5 + 0.5
            }
            BakePass::Position => (DVec3::from(vec3(x, y, z)) + self.origin).as_vec3(),
            BakePass::Shadow => Vec3::splat(quotient),
            BakePass::Curvature => Vec3::splat((0.5 + quotient).clamp(0.0, 1.0)),
            BakePass::Id => {
                id_color(if self.settings.id == IdSource::Material { x } else { y } as u32)
            }
            _ => vec3(x, y, z) / samples,
        }
    }
}

/// A colour of whole 8-bit codes. Neighbouring indices are far apart, and the first 2²⁴ all differ:
/// the index's bits are dealt out to the channels from their top, on a start that is not black.
fn id_color(index: u32) -> Vec3 {
    let channel =
        |first: u32| (0..8).fold(0, |code, bit| code << 1 | (index >> (first + 3 * bit) & 1));
    vec3((channel(0) ^ 0xe0) as f32, (channel(1) ^ 0x40) as f32, (channel(2) ^ 0x40) as f32) / 255.0
}
