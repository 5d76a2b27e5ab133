//! Joins the parts of a job.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Instant;

use super::Part;
use super::format::{self, Reader, Role};
use super::tally::Tally;
use crate::error::require;
use crate::render::Framing;
use crate::{BakeSettings, Baked, Error, Picture, Rendered, Result, Stats, bake};

/// What the parts of a job give together.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Merged {
    /// They were of a render.
    Render(Box<Rendered>),
    /// They were of a bake. Its settings are as they were in all that [`Baked::edits`] reads.
    Bake(Box<(Baked, BakeSettings)>),
}

/// What a merge gives besides the pictures.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MergeSettings {
    /// Whether to draw a bake's [masks](Baked::masks).
    pub mask: bool,
}

/// Joins all the parts of one job, in any order, to the pictures of a plain run. It needs neither
/// the scene nor a device. A part that is missing, repeated, damaged or of another job is
/// [`Error::Stored`].
pub fn merge(parts: &[impl AsRef<Path>], settings: &MergeSettings) -> Result<Merged> {
    let start = Instant::now();
    require!(!parts.is_empty(), "a merge needs a part");
    let first = Reader::open(parts[0].as_ref(), Role::Part)?;
    let paths = in_order(&first, parts)?;

    // The parts cover each layer once and are as long as they say, so this is no more than they hold.
    let mut tally = Tally::new(&first.header.layers(), Part::WHOLE)?;
    let (mut finishing, mut numerics, mut dropped_samples) = (None, BTreeSet::new(), 0u64);
    for path in &paths {
        let reader = open_like(&first, parts[0].as_ref(), path)?;
        numerics.extend(&reader.header.numerics);
        dropped_samples = dropped_samples.saturating_add(reader.header.dropped_samples);
        finishing.get_or_insert(reader.read(&mut tally.sheets)?);
    }
    format::warn_of_numerics("a part", &numerics);

    let finishing = finishing.unwrap_or_default();
    let sums = tally.into_sums();
    let stats = |pictures: &[Picture]| Stats {
        seconds: start.elapsed().as_secs_f64(),
        dropped_samples,
        digest: Picture::digest(pictures),
        ..Stats::default()
    };
    let merged = match first.header.job.get("kind").map(String::as_str) {
        Some("render") => Framing::finish_stored(&finishing, sums).map(|pictures| {
            Merged::Render(Box::new(Rendered { stats: stats(&pictures), pictures }))
        }),
        Some("bake") => {
            bake::finish_stored(&finishing, sums, settings.mask).map(|(baked, made_by)| {
                Merged::Bake(Box::new((Baked { stats: stats(&baked.pictures), ..baked }, made_by)))
            })
        }
        _ => None,
    };
    merged.ok_or_else(|| Role::Part.refuse(paths[0], "is damaged: its pictures are ill described"))
}

/// Opens a finished part of the same job as `first`.
fn open_like<'a>(first: &Reader, first_path: &Path, path: &'a Path) -> Result<Reader<'a>> {
    let reader = Reader::open(path, Role::Part)?;
    let (own, other) = (reader.header.layers(), first.header.layers());
    let samples = own.iter().zip(&other).find(|(own, other)| own.samples != other.samples);
    let count = first.part.count();
    let difference = reader
        .header
        .difference(&first.header.job)
        .or_else(|| samples.map(|(a, b)| format!("has {} samples, not {}", a.samples, b.samples)))
        .or_else(|| (own != other).then(|| "has other pixels".into()))
        .or_else(|| {
            let own = reader.part.count();
            (own != count).then(|| format!("is one of {own} parts, not {count}"))
        });
    if let Some(difference) = difference {
        let first = first_path.display();
        return Err(reader.refuse(format!("is not of the same job as {first}: it {difference}")));
    }
    for (index, layer) in own.iter().enumerate() {
        if reader.header.runs(index).any(|run| run.samples != layer.samples) {
            return Err(reader.refuse("is damaged: it lacks samples"));
        }
    }
    Ok(reader)
}

/// The paths by their parts' numbers, if they hold each part of `first`'s job once.
fn in_order<'a>(first: &Reader, parts: &'a [impl AsRef<Path>]) -> Result<Vec<&'a Path>> {
    let mut paths = BTreeMap::new();
    for path in parts.iter().map(AsRef::as_ref) {
        let reader = open_like(first, parts[0].as_ref(), path)?;
        if let Some(other) = paths.insert(reader.part.index(), path) {
            let (other, part) = (other.display(), reader.part);
            return Err(reader.refuse(format!("repeats {other}: both are part {part}")));
        }
    }
    let count = first.part.count();
    let mut missing = (0..count).filter(|index| !paths.contains_key(index));
    let named: Vec<String> = missing.by_ref().take(8).map(|i| format!("{i}/{count}")).collect();
    let (named, more) = (named.join(", "), missing.count());
    match count as usize - paths.len() {
        0 => Ok(paths.into_values().collect()),
        1 => Err(Error::Stored(format!("part {named} is missing; run it, and merge again"))),
        _ => {
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            Err(Error::Stored(format!(
                "parts {named}{more} are missing; run them, and merge again"
            )))
        }
    }
}
