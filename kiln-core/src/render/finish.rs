//! From a render's sums to its pictures.

use std::borrow::Cow;

use denoiser::Planes;
use kernel_std::Tile;
use kernel_std::math::Vec4;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::pass::RenderPass;
use super::settings::RenderSettings;
use crate::denoise::Subject;
use crate::denoise::cleaner::{Cleaner, Denoising};
use crate::job::host_plan::HostNeeds;
use crate::job::kind::{Identity, Sums};
use crate::trace::film_layout::{FilmLayout, Plane};
use crate::trace::settings::NOISE;
use crate::{Background, Denoise, Encoding, Picture, Result};

/// The names of two settings in stored files.
pub(super) const BACKGROUND: &str = "background";
pub(super) const CATCHER: &str = "shadow catcher";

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
        background: job.get(BACKGROUND).map_or(Ok(Background::Sky), |word| word.parse()).ok()?,
        shadow_catcher: job.get(CATCHER).map(|word| word.parse()).transpose().ok()?,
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
    let picture = 16 * settings.tile().pixels();
    let result =
        picture * (settings.passes.len() as u64 + u64::from(settings.background.color().is_some()));
    let shadow = settings.shadow_catcher.and(settings.denoiser()).map_or(0, |_| picture);
    let is_in_place = settings.layout().planes() == 1 && settings.passes.len() == 1;
    HostNeeds {
        finishing: if is_in_place { 0 } else { result + shadow },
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
    let (layout, matte) = (settings.layout(), settings.matte());
    let picture = |(index, pass): (usize, &RenderPass)| {
        let pixels = match cleaner.as_mut().filter(|_| *pass == RenderPass::Combined) {
            Some(cleaner) => denoise(cleaner, settings, &sums)?,
            None if index + 1 < settings.passes.len() => {
                pass.pixels(layout, matte, Cow::Borrowed(&sums))
            }
            None => pass.pixels(layout, matte, Cow::Owned(std::mem::take(&mut sums))),
        };
        Ok(pass.picture(size(settings), settings.window(), settings.background.color(), pixels))
    };
    settings.passes.iter().enumerate().map(picture).collect()
}

fn denoise(cleaner: &mut Cleaner, settings: &RenderSettings, sums: &Sums) -> Result<Sums> {
    let (size, planes, matte) = (size(settings), guide_planes(settings.layout()), settings.matte());
    let count = planes.count as usize;
    let own = |pixel: usize| &sums[pixel * count..][..count];
    let mut clean = |staged: &(dyn Fn(usize) -> [[f32; 4]; 4] + Sync)| {
        let exposure = || denoiser::exposure(size, |[x, y]| staged((y * size[0] + x) as usize)[0]);
        cleaner.clean(0, size, exposure, |pixel, to| to.copy_from_slice(&staged(pixel)[..to.len()]))
    };
    let taken = [0, planes.albedo, planes.normal, planes.variance];
    let mut pixels = clean(&|pixel| taken.map(|plane| own(pixel)[plane as usize]))?;
    let shadow = |pixel| {
        let [sum, variance] = matte.shadow_planes(own(pixel).as_flattened());
        [sum, Vec4::ZERO, Vec4::ZERO, variance].map(Vec4::to_array)
    };
    if matte.behind != 0 {
        let shadows = if matte.shadow == 0 { Vec::new() } else { clean(&shadow)? };
        let all = pixels.par_iter_mut().zip(sums.par_chunks_exact(count)).enumerate();
        all.with_min_len(1 << 14).for_each(|(index, (pixel, own))| {
            let [color, shadow] = [Some(&*pixel), shadows.get(index)]
                .map(|it| Vec4::from(it.copied().unwrap_or_default()).xyz());
            *pixel = matte.apply(own.as_flattened(), color, shadow).to_array();
        });
    }
    Ok(pixels)
}
