//! Finishes a job from its parts.

use std::path::Path;
use std::time::Instant;

use crate::bake::{self, BakeSpec};
use crate::job::kind::JobSpec;
use crate::job::merge::{Joined, join};
use crate::render::job::RenderSpec;
use crate::{BakeSettings, Baked, Encoding, Picture, Rendered, Result, Stats, render};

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
}

/// Joins all the parts of one job, in any order, to the pictures of a plain run. It needs neither
/// the scene nor a device. A part that is missing, repeated, damaged or of another job is
/// [`Error::Stored`](crate::Error::Stored).
pub fn merge(parts: &[impl AsRef<Path>], settings: &MergeSettings) -> Result<Merged> {
    let start = Instant::now();
    let Joined { job, sums, finishing_data, dropped_samples, damaged } = join(parts)?;
    let stats = |pictures: &[Picture]| Stats {
        seconds: start.elapsed().as_secs_f64(),
        dropped_samples,
        digest: Picture::digest(pictures),
        ..Stats::default()
    };
    match job.get("kind").map(String::as_str) {
        Some(RenderSpec::KIND) => {
            let pictures =
                render::finish::finish_stored(&job, &finishing_data, sums, settings.encoding)
                    .ok_or(damaged)??;
            Ok(Merged::Render(Box::new(Rendered { stats: stats(&pictures), pictures })))
        }
        Some(BakeSpec::KIND) => {
            let finished =
                bake::finish_stored(finishing_data, sums, settings.mask, settings.encoding);
            let (mut baked, made_with) = finished.ok_or(damaged)??;
            baked.stats = stats(&baked.pictures);
            Ok(Merged::Bake(Box::new((baked, made_with))))
        }
        _ => Err(damaged),
    }
}
