//! From a render's sums to its pictures.

use std::borrow::Cow;

use denoiser::Planes;
use kernel_std::Tile;
use serde::{Deserialize, Serialize};

use super::pass::RenderPass;
use super::settings::RenderSettings;
use crate::denoise::Subject;
use crate::denoise::cleaner::{Cleaner, Denoising};
use crate::job::host_plan::HostNeeds;
use crate::job::kind::{Identity, Sums};
use crate::trace::film_layout::{FilmLayout, Plane};
use crate::trace::settings::NOISE;
use crate::{Denoise, Encoding, Picture, Result};

/// What part 0 stores of a render, as JSON.
#[derive(Serialize, Deserialize)]
pub(super) struct RenderFinishing {
    /// The region's width and height.
    size: [u32; 2],
    passes: Vec<String>,
}

impl RenderFinishing {
    pub(super) fn new(settings: &RenderSettings) -> Self {
        let passes = settings.passes.iter().map(|pass| pass.name().into()).collect();
        Self { size: size(settings), passes }
    }
}

fn size(settings: &RenderSettings) -> [u32; 2] {
    let Tile { width, height, .. } = settings.tile();
    [width, height]
}

/// The settings that finishing needs, unless a merge's sums and its finishing data do not agree.
pub(crate) fn stored_settings(
    job: &Identity,
    data: &[u8],
    sums: &[Sums],
) -> Option<RenderSettings> {
    let numbers = |name: &str, separator| -> Option<Vec<u32>> {
        job.get(name)?.split(separator).map(|number| number.parse().ok()).collect()
    };
    let pass = |name: &String| RenderPass::ALL.iter().copied().find(|pass| pass.name() == name);
    let finishing: RenderFinishing = serde_json::from_slice(data).ok()?;
    let mut settings = RenderSettings {
        size: numbers("size", 'x')?.try_into().ok()?,
        region: Some(numbers("region", ',')?.try_into().ok()?),
        passes: finishing.passes.iter().map(pass).collect::<Option<_>>()?,
        denoise: Denoise::stored(job)?,
        ..RenderSettings::default()
    };
    settings.tracing.noise = job.get(NOISE).map(|word| word.parse()).transpose().ok()?;
    (settings.check().is_ok() && finishing.size == size(&settings)).then_some(())?;
    let len = settings.tile().pixels() * u64::from(settings.layout().planes());
    matches!(sums, [sums] if sums.len() as u64 == len).then_some(settings)
}

/// The denoising that a render ends with.
pub(crate) fn denoising(settings: &RenderSettings) -> Result<Option<Denoising>> {
    let Some(denoise) = settings.denoiser() else { return Ok(None) };
    let methods = vec![denoise.method(Subject::Guided, settings.weights.as_deref())?];
    Ok(Some(Denoising { methods, size: size(settings), has_positions: false }))
}

/// What finishing and writing take of the host.
pub(crate) fn host_needs(settings: &RenderSettings, encoding: Encoding) -> HostNeeds {
    let result = 16 * settings.tile().pixels() * settings.passes.len() as u64;
    let is_in_place = settings.layout().planes() == 1 && settings.passes.len() == 1;
    HostNeeds {
        finishing: if is_in_place { 0 } else { result },
        result,
        encoding: encoding.bytes(size(settings), 1),
        ..HostNeeds::default()
    }
}

/// Where a denoiser finds its planes in a measured film.
pub(super) fn guide_planes(layout: FilmLayout) -> Planes {
    let [albedo, normal, variance] = [Plane::GuideAlbedo, Plane::GuideNormal, Plane::Variance]
        .map(|plane| layout.offset(plane).expect("the film is measured"));
    Planes { count: layout.planes(), albedo, normal, variance, position: 0 }
}

/// A picture for each pass. With a cleaner, the combined one is denoised.
pub(crate) fn finish(
    settings: &RenderSettings,
    mut sums: Sums,
    mut cleaner: Option<Cleaner>,
) -> Result<Vec<Picture>> {
    let layout = settings.layout();
    let picture = |(index, pass): (usize, &RenderPass)| {
        let pixels = match cleaner.as_mut().filter(|_| *pass == RenderPass::Combined) {
            Some(cleaner) => denoise(cleaner, size(settings), &sums, guide_planes(layout))?,
            None if index + 1 < settings.passes.len() => pass.pixels(layout, Cow::Borrowed(&sums)),
            None => pass.pixels(layout, Cow::Owned(std::mem::take(&mut sums))),
        };
        Ok(pass.picture(size(settings), settings.window(), pixels))
    };
    settings.passes.iter().enumerate().map(picture).collect()
}

fn denoise(cleaner: &mut Cleaner, size: [u32; 2], sums: &Sums, planes: Planes) -> Result<Sums> {
    let first = |pixel: usize| pixel * planes.count as usize;
    let exposure = || denoiser::exposure(size, |[x, y]| sums[first((y * size[0] + x) as usize)]);
    cleaner.clean(0, size, exposure, |pixel, staged| {
        for (staged, plane) in
            staged.iter_mut().zip([0, planes.albedo, planes.normal, planes.variance])
        {
            *staged = sums[first(pixel) + plane as usize];
        }
    })
}
