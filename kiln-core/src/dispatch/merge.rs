//! Finishes a job from its parts.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::bake::{BakeSpec, StoredBake};
use crate::denoise::cleaner::{Cleaner, Denoising};
use crate::job::host_plan::HostNeeds;
use crate::job::kind::JobSpec;
use crate::job::merge::{Joined, join};
use crate::job::plan::is_on_host;
use crate::render::finish;
use crate::render::job::RenderSpec;
use crate::{BakeSettings, Baked, DeviceSpec, Encoding, Picture, Rendered, Result, Stats};

/// What the parts of a job give together.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Merged {
    /// The pictures of a render.
    Render(Box<Rendered>),
    /// A bake, with the settings to give to [`Baked::edits`]. Parts store only the settings that
    /// finishing needs, so the others are at their defaults.
    Bake(Box<(Baked, BakeSettings)>),
}

/// What a merge gives besides the pictures.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MergeSettings {
    /// Whether to draw a bake's [masks](Baked::masks).
    pub mask: bool,
    /// How the caller will write the pictures. A merge is refused if the host has no room for that.
    pub encoding: Encoding,
    /// The device that denoises. It is opened only if the job asked for that.
    pub device: DeviceSpec,
    /// The most bytes to allocate on it.
    pub memory_limit: Option<u64>,
    /// The folder of a neural denoiser's weights. Without it, the [usual one](crate::weights_folder).
    pub weights: Option<PathBuf>,
}

/// Joins all the parts of one job, in any order, to the pictures of a plain run. It denoises as the job
/// asked, and needs no scene. A part that is missing, repeated, damaged or of another job is
/// [`Error::Stored`](crate::Error::Stored).
pub fn merge(parts: &[impl AsRef<Path>], settings: &MergeSettings) -> Result<Merged> {
    let start = Instant::now();
    let Joined { job, mut sums, finishing_data, dropped_samples, damaged } = join(parts)?;
    let stats = |pictures: &[Picture]| Stats {
        seconds: start.elapsed().as_secs_f64(),
        dropped_samples,
        digest: Picture::digest(pictures),
        ..Stats::default()
    };
    match job.get("kind").map(String::as_str) {
        Some(RenderSpec::KIND) => {
            let mut made_with =
                finish::stored_settings(&job, &finishing_data, &sums).ok_or(damaged)?;
            made_with.weights = settings.weights.clone();
            let sums = sums.remove(0);
            let released = size_of_val(&sums[..]) as u64;
            let needs = HostNeeds { released, ..finish::host_needs(&made_with, settings.encoding) };
            let pictures = settings.finish(finish::denoising(&made_with)?, needs, |cleaner| {
                finish::finish(&made_with, sums, cleaner)
            })?;
            Ok(Merged::Render(Box::new(Rendered { stats: stats(&pictures), pictures })))
        }
        Some(BakeSpec::KIND) => {
            let mut bake = StoredBake::read(&job, finishing_data, &sums).ok_or(damaged)??;
            bake.settings.mask = settings.mask;
            bake.settings.weights = settings.weights.clone();
            let made_with = bake.settings.clone();
            let needs = bake.host_needs(settings.encoding);
            let mut baked = settings
                .finish(made_with.denoising()?, needs, |cleaner| bake.finish(sums, cleaner))?;
            baked.stats = stats(&baked.pictures);
            Ok(Merged::Bake(Box::new((baked, made_with))))
        }
        _ => Err(damaged),
    }
}

impl MergeSettings {
    /// Calls `finish` if the host has room, with a cleaner if there is a denoising.
    fn finish<T>(
        &self,
        denoising: Option<Denoising>,
        mut needs: HostNeeds,
        finish: impl FnOnce(Option<Cleaner>) -> Result<T>,
    ) -> Result<T> {
        let Some(denoising) = denoising else { return needs.check().and_then(|()| finish(None)) };
        let device = self.device.open(Some(rayon::current_num_threads()))?;
        let bytes = denoising.bytes(&*device, self.memory_limit)?;
        needs.finishing += if is_on_host(&*device) { bytes } else { 0 };
        needs.check()?;
        finish(Some(Cleaner::load(&denoising, &*device, self.memory_limit, &mut ())?))
    }
}
